"""Score the tagger on the held-out texts, chunk by chunk: python -m training.tagger.evaluate"""

import argparse
from pathlib import Path

from cen_core.domain.claims import Intent, Sort, overlap
from cen_core.domain.settings import Role
from cen_core.language.passages import chunk_groups
from cen_core.models import tagging
from cen_core.models.blueprint import SHIPPED, Blueprint
from cen_core.models.files import fetch
from cen_core.models.network import ChunkNetwork
from training.tagger import marked
from training.tagger.marked import Marked
from training.tagger.train import chunked, is_held_out


def labelled(network: ChunkNetwork, text: Marked) -> list[tuple[str | None, str | None, str]]:
    """Return each chunk's label, the tagger's, and its words."""
    found = []
    groups = [[(0, len(text.text))]] if text.speaker == tagging.QUERY else chunk_groups(text.text, tagging.MOST_CHUNKS)
    for chunks, example in zip(groups, chunked(text), strict=True):
        ((_, (row,)),) = network.batches([example[:2]])
        claims = tagging.claims(chunks, row)
        for chunk, label in zip(chunks, example.labels, strict=True):
            given = next((each.sort for each in claims if overlap(each.span, chunk)), None)
            given = tagging.intent(row) if text.speaker == tagging.QUERY else given
            found.append((tagging.LABELS[label], given, text.text[slice(*chunk)]))
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--adapter", type=Path, default=SHIPPED / "tagger.safetensors")
    parser.add_argument("--show", action="store_true", help="print the errors")
    given = parser.parse_args()
    network = ChunkNetwork(Role.TAGGER, fetch(Role.TAGGER, Blueprint.of(Role.TAGGER).name), given.adapter)
    rows = [row for text in marked.everything() if is_held_out(text) for row in labelled(network, text)]
    for name, labels in {**{str(each): {each} for each in Sort}, "any claim": {*Sort}}.items():
        hits = sum(truth in labels and found in labels for truth, found, _ in rows)
        told, due = (sum(row[side] in labels for row in rows) for side in (1, 0))
        print(f"{name}: precision {hits / max(told, 1):.2f}, recall {hits / due:.2f} of {due}")
    asked = [truth == found for truth, found, _ in rows if truth in {*Intent}]
    idle = sum(truth != found for truth, found, _ in rows if found in {*Intent})
    print(f"intents: recall {sum(asked) / len(asked):.2f} of {len(asked)}, {idle} given wrongly")
    for truth, found, words in rows if given.show else ():
        if truth != found:
            print(f"{truth} taken for {found}: {words}")
