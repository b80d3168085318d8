"""Of what the log holds against a memory, what bears on a question. A change to another part of it does not."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cen_core.domain.atom import Kind
from cen_core.models.judging import ANSWERS, sigmoid
from cen_core.state.index import spoken
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.claims import Part, changes, lines
from cen_core.truth.testimony import NEARLY, Testimony, logits

_FOLLOWED, _SEQUELS, _NEAR = 2, 3, 0.25
"""For how many answers later texts are looked for, how many for each, and how near they must be."""


@dataclass(slots=True)
class Logged:
    """The later memories that the log sets against the words that were asked about, and against others."""

    bearing: dict[int, Part] = field(default_factory=dict)
    elsewhere: dict[int, Part] = field(default_factory=dict)


async def logged(view: View, models: VaultModels, question: str, heard: Sequence[Testimony]) -> dict[int, Logged]:
    """Return it by row. The reader says which claims of a memory the question is about. May raise ModelError."""
    found = {each.row: Logged({part.row: part for part in changes(view, each.row)}) for each in heard}
    changed = [(each, line) for each in heard for line in lines(view, each.row) if line.changes]
    partial = [(each, line) for each, line in changed if len(line.text) < len(each.mention.atom.content.strip()) - 1]
    read = await logits(models, question, (spoken(each.mention.atom, line.text) for each, line in partial))
    beside = [
        line
        for (each, line), logit in zip(partial, read, strict=True)
        if logit < each.logit - NEARLY and (sigmoid(logit) < ANSWERS or logit < each.logit - 2 * NEARLY)
    ]
    for line in beside:
        found[line.row].elsewhere |= {part.row: found[line.row].bearing.pop(part.row, part) for part in line.changes}
    bearing = ((line.row, part) for _, line in changed if line not in beside for part in line.changes)
    for row, part in sorted(bearing, key=lambda each: each[1].probability):  # The surest stands for its memory.
        found[row].bearing[part.row] = part
        found[row].elsewhere.pop(part.row, None)
    return found


def sequels(view: View, answers: Sequence[Testimony], against: dict[int, Logged]) -> list[int]:
    """Return passages that may override these answers, the likeliest of which come first, and are yet to be heard.

    A change is often told without the question's words, and is nearer to what it changes than to the question.
    """
    index, parts = (
        view.passages,
        [part for each in answers for part in [*against[each.row].bearing.values()][-_SEQUELS:]],
    )
    found = {part.row: index.passage_at(part.row, part.span[0] if part.span else 0) for part in parts}
    for each in answers[:_FOLLOWED] if index.vectors is not None else ():
        assert index.vectors is not None
        rows, cosines = index.vectors.search(index.vectors.get(np.array([each.passage]))[0])
        near = (index.moments(rows) > each.mention.moment) & (index.vectors.space.similarity(cosines) > _NEAR)
        near &= ~np.isin(index.atom.at(rows), list(against))
        found = {int(index.atom[row]): row for row in view.ranked(rows[near], cosines[near], _SEQUELS)} | found
    return [passage for row, passage in found.items() if row not in against and _is_saying(view, row)]


def _is_saying(view: View, row: int) -> bool:
    return (status := view.status(row)).current and not status.mention.derived and view.kind(row) is not Kind.SELF
