"""What the tagger is given, and what its answers mean. `training/tagger` has its model card."""

from collections.abc import Sequence

import numpy as np

from cen_core.domain.claims import Claim, Intent, Sort, Span
from cen_core.models.jobs import Matrix

MODEL = "tagger-1"
"""Raise the number with a better adapter: every memory is then tagged again."""

LABELS = (None, *Sort, *Intent)
"""A chunk's logits are one for each of these, None being narration, and one for its continuing the chunk before."""
UNREAD = 10 * np.eye(len(LABELS) + 1)[0]
"""The logits of a chunk for which there was no room."""
MOST_CHUNKS = 48
BETWEEN_CHUNKS = "\x1f"
QUERY = "query"
"""The voice of a query. That of a memory is user, assistant, note or person."""

_IS_CLAIM = 0.5
_IS_ASKED, _IS_PAST = 0.6, 0.9
"""More is asked of the past, since nothing is marked as outdated for such a question."""
_SORTS = slice(1, 1 + len(Sort))


def worded(text: str, chunks: Sequence[Span]) -> str:
    """Return the chunks as the tagger reads them. Its tokenizer would take a line break for a space."""
    words = (
        text[start:end].replace(BETWEEN_CHUNKS, " ") + " ¶" * (text[end : end + 1] in "\r\n") for start, end in chunks
    )
    return BETWEEN_CHUNKS.join(words)


def claims(chunks: Sequence[Span], row: Matrix) -> list[Claim]:
    """Return the claims that the tagger's row makes of some chunks."""
    odds, continues = _read(row, len(chunks))
    runs: list[list[int]] = []
    for place in np.flatnonzero(odds[:, _SORTS].sum(1) >= _IS_CLAIM).tolist():
        if runs and runs[-1][-1] == place - 1 and continues[place]:
            runs[-1].append(place)
        else:
            runs.append([place])
    found = []
    for run in runs:
        mean = np.average(odds[run, _SORTS], 0, [chunks[place][1] - chunks[place][0] for place in run])
        found.append(Claim((chunks[run[0]][0], chunks[run[-1]][1]), list(Sort)[mean.argmax()], float(mean.sum())))
    return found


def intent(row: Matrix) -> Intent | None:
    odds = _read(row, 1)[0][0, -len(Intent) :]
    best = list(Intent)[odds.argmax()]
    return best if odds.max() >= (_IS_PAST if best is Intent.PAST else _IS_ASKED) else None


def _read(row: Matrix, count: int) -> tuple[Matrix, list[bool]]:
    logits = row.reshape(MOST_CHUNKS, -1)[:count]
    odds = np.exp(logits[:, :-1] - logits[:, :-1].max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True), (logits[:, -1] > 0).tolist()
