"""Train the tagger's adapter: python -m training.tagger.train OUTPUT"""

import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForTokenClassification

from cen_core.domain.claims import Span
from cen_core.domain.settings import Role
from cen_core.language.passages import chunk_groups
from cen_core.models import tagging
from cen_core.models.blueprint import Blueprint
from cen_core.models.files import fetch
from cen_core.models.pieces import Pieces
from training import adapting
from training.reader import stories
from training.tagger import marked
from training.tagger.marked import Marked

RECIPE = adapting.Recipe(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    rank=32,
    maps=r".*layer\..*(query|key|value|dense)",
    batch_tokens=700,
    head_rate=6,
)
SHAPE = {"num_labels": len(tagging.LABELS) + 1, "num_hidden_layers": 8}
"""The base model's last four layers leave its tokens too much alike to be told apart."""
PARTS = 4
"""In so many rounds each text comes once."""
HELD_OUT_PERCENT = 4
PLAIN_QUESTIONS = 250


class Chunks(NamedTuple):
    """One input, and for each chunk its label and whether it continues a claim."""

    voice: str
    words: str
    labels: list[int]
    continues: list[bool]


def voice(text: Marked) -> str:
    return text.speaker if text.speaker in ("user", "assistant", "note", tagging.QUERY) else "person"


def is_held_out(text: Marked) -> bool:
    return zlib.crc32(text.text.encode()) % 100 < HELD_OUT_PERCENT


def chunked(text: Marked) -> Iterator[Chunks]:
    """Yield a text as the server cuts it. A chunk belongs to the mark that covers at least 40% of it."""
    is_query = text.speaker == tagging.QUERY
    for chunks in [[(0, len(text.text))]] if is_query else chunk_groups(text.text, tagging.MOST_CHUNKS):
        marks = [_mark_of(chunk, text) for chunk in chunks]
        labels = [tagging.LABELS.index(mark and mark[2]) for mark in marks]
        continues = [mark is not None and mark == before for before, mark in zip([None, *marks], marks, strict=False)]
        yield Chunks(voice(text), tagging.worded(text.text, chunks), labels, continues)


def _mark_of(chunk: Span, text: Marked) -> tuple[int, int, str] | None:
    shared = {mark: min(chunk[1], mark[1]) - max(chunk[0], mark[0]) for mark in text.spans}
    best = max(shared, key=shared.get, default=None)
    return best if best and shared[best] >= 0.4 * (chunk[1] - chunk[0]) else None


class Tagger(adapting.Adapted):
    """A chunk's logits are the mean of its tokens'."""

    def base(self) -> torch.nn.Module:
        return AutoModelForTokenClassification.from_pretrained(self.recipe.base, dtype=torch.float32, **SHAPE)

    def tokens(self, example: Chunks) -> list[int]:
        return [token for part in _pieces().encode_chunks(*example[:2]) for token in part]

    def loss(self, tokens: dict[str, Tensor], examples: Sequence[Chunks]) -> tuple[Tensor, float]:
        means = []
        for logits, example in zip(self.model(**tokens).logits, examples, strict=True):
            ends = list(accumulate(map(len, _pieces().encode_chunks(*example[:2]))))[:-1]
            means += (logits[start:end].sum(0) / max(end - start, 1) for start, end in pairwise(ends))
        logits = torch.stack(means)
        labels = torch.tensor([label for each in examples for label in each.labels])
        continues = torch.tensor([float(flag) for each in examples for flag in each.continues])
        loss = functional.cross_entropy(logits[:, :-1], labels, label_smoothing=adapting.SMOOTHING, reduction="sum")
        loss += functional.binary_cross_entropy_with_logits(
            logits[labels > 0, -1], continues[labels > 0], reduction="sum"
        )
        return loss / 4, float((logits[:, :-1].argmax(-1) != labels).float().mean()) * len(examples)


@cache
def _pieces() -> Pieces:
    return Pieces(fetch(Role.TAGGER, RECIPE.base), Blueprint.of(Role.TAGGER))


@cache
def _plain_questions() -> list[Marked]:
    """Return the reader's questions on one thing that changed. They ask for no overview, no list and nothing past."""
    asked = (each for story in stories.everything() for each in story.questions)
    return [Marked(tagging.QUERY, each.words, []) for each in asked if len(each.chains) == 1 and each.overrides]


def draw(number: int, chance: Random) -> list[Chunks]:
    texts = [each for each in marked.everything() if not is_held_out(each)]
    Random(number // PARTS).shuffle(texts)
    drawn = [*texts[number % PARTS :: PARTS], *chance.sample(_plain_questions(), PLAIN_QUESTIONS)]
    return [each for text in drawn for each in chunked(text)]


if __name__ == "__main__":
    parser = adapting.options(__doc__, 11 * PARTS, (1e-3, 1e-4))
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    adapting.fit(Tagger(RECIPE, given.start), draw, given.output, range(*given.rounds), given.rates)
