"""The guard's reading of the leading results with the question in mind: their order, their marks and their copies."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cen_core.domain.atom import Kind, Mention
from cen_core.domain.errors import ModelError
from cen_core.domain.replies import Via
from cen_core.domain.settings import Role
from cen_core.models.judging import ANSWERS, MAY_ANSWER
from cen_core.retrieval.hybrid import Recall
from cen_core.retrieval.results import Candidate, Marks
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import Status, View
from cen_core.truth.overriding import Rulings, doubters, rule
from cen_core.truth.policy import protection
from cen_core.truth.testimony import Testimony, hear, repeats


@dataclass(frozen=True)
class Depth:
    """How many results are read, how far below the best score, and how many pairs of them are compared."""

    results: int
    gap: float
    pairs: int


USUAL, DEEP = Depth(10, 7.0, 6), Depth(25, float("inf"), 16)
_FOLLOWED, _SEQUELS, _NEAR = 2, 3, 0.25
_WEIGHT = 0.6
"""What the reader's logit counts for in a result's score."""


@dataclass(slots=True)
class Reading:
    """The results in their new order, the reader's best logit if it read any, and what could not be done."""

    served: list[Candidate]
    best: float | None = None
    lack: str | None = None


async def read(models: VaultModels, recall: Recall, served: list[Candidate], depth: Depth) -> Reading:
    """Return the reading of as much as the models get to within their time."""
    view, question = recall.view, recall.query.text
    found, floor = Reading(served), max(each.score or 0 for each in served) - depth.gap
    leading = [each for each in served[: depth.results] if (each.score or 0) >= floor]
    try:
        async with asyncio.timeout(models.shared.patience):
            heard = await hear(view, models, question, [each.passage for each in leading])
            found.best = max(each.logit for each in heard)
            _rescore(leading, heard)
            found.served = _ordered(view, served)
            if depth.pairs and models.shared.is_on(Role.ARBITER):
                sequels = _sequels(view, leading, heard)
                heard += await hear(view, models, question, list(sequels.values()))
                rulings = await rule(view, models, question, heard, depth.pairs)
                _mark(view, question, leading, rulings)
                found.served = _ordered(view, [*served, *_brought(recall, served, rulings, sequels)])
    except (ModelError, TimeoutError) as error:
        step = "read" if found.best is None else "checked for later changes"
        found.lack = f"the results were not {step}: {str(error) or 'the models took too long'}"
    found.served = _folded(view, found.served)
    return found


def _rescore(leading: Sequence[Candidate], heard: Sequence[Testimony]) -> None:
    """None loses, or it would fall below those that were not read."""
    least = min(each.logit for each in heard)
    for candidate, each in zip(leading, heard, strict=True):
        gain = _WEIGHT * (each.logit - least)
        candidate.score, candidate.shares = (candidate.score or 0) + gain, candidate.shares | {"L4": gain}
        candidate.may_not_answer = each.probability < MAY_ANSWER


def _sequels(view: View, leading: Sequence[Candidate], heard: Sequence[Testimony]) -> dict[int, int]:
    """Return, by atom, passages that may override the answers but are not among the leading results.

    A change is often told without the question's words, and is nearer to what it changes than to the question.
    """
    index, read = view.passages, {each.row for each in heard}
    answers = [(each, one.passage) for one, each in zip(leading, heard, strict=True) if each.probability >= ANSWERS]
    answers.sort(key=lambda answer: -answer[0].logit)
    found = {row: int(index.first[row]) for each, _ in answers for row in doubters(view, each.row)[:_SEQUELS]}
    for each, passage in answers[:_FOLLOWED] if index.vectors is not None else ():
        assert index.vectors is not None
        rows, cosines = index.vectors.search(index.vectors.get(np.array([passage]))[0])
        near = (index.moments(rows) > each.mention.moment) & (index.vectors.space.similarity(cosines) > _NEAR)
        near &= ~np.isin(index.atom.at(rows), list(read))
        found |= {int(index.atom[row]): row for row in view.ranked(rows[near], cosines[near], _SEQUELS)}
    return {row: passage for row, passage in found.items() if row not in read and _is_saying(view, row)}


def _is_saying(view: View, row: int) -> bool:
    return (status := view.status(row)).current and not status.mention.derived and view.kind(row) is not Kind.SELF


def _brought(recall: Recall, served: list[Candidate], rulings: Rulings, sequels: dict[int, int]) -> list[Candidate]:
    """Return the sequels that override a result, where the filters let them through."""
    brought: dict[int, Candidate] = {}
    for old in served:
        later = rulings.overridden_by.get(old.atom)
        if later and later.row in sequels and (recall.allowed is None or recall.allowed[sequels[later.row]]):
            via = Via(recall.view.id(old.atom), "supersedes")
            brought.setdefault(later.row, Candidate(later.row, sequels[later.row], old.score, sources=("L2",), via=via))
    return list(brought.values())


def _mark(view: View, question: str, leading: Sequence[Candidate], rulings: Rulings) -> None:
    for candidate in leading:
        status, reasons = view.status(candidate.atom), []
        successor, conflicts = status.superseded_by, list(status.conflicts)
        for later in rulings.unaffected_by.get(candidate.atom, ()):
            if later.row == successor:
                successor = None
                words = later.quoted(status.mention.atom.content)
                reasons.append(f'{view.id(later.row)} changes another part of it: "{words}"')
            conflicts = [row for row in conflicts if row != later.row]
        if overriding := rulings.overridden_by.get(candidate.atom):
            reasons = [f'later, {view.id(overriding.row)} says: "{overriding.quoted(question)}"']
            conflicts = [row for row in conflicts if row != overriding.row]
            if _only_doubts(overriding.mention, status):
                conflicts.append(overriding.row)
            else:
                successor = overriding.row
        candidate.marks = Marks(successor, conflicts, reasons)


def _only_doubts(later: Mention, earlier: Status) -> bool:
    """Return whether a later text is too weak a witness to supersede the earlier one."""
    is_hearsay = later.atom.is_assistant_turn and not earlier.mention.atom.is_assistant_turn
    return is_hearsay or later.time is None or protection(later, earlier.mention, pinned=earlier.pinned) is not None


def _ordered(view: View, served: list[Candidate]) -> list[Candidate]:
    """Return the candidates by score, each below what overrides it, and less those that were brought in vain."""
    by_atom = {each.atom: each for each in reversed(served)}
    ordered: dict[int, Candidate] = {}

    def place(candidate: Candidate, score: float | None) -> None:
        if by_atom.pop(candidate.atom, None):
            marks = candidate.marks or view.status(candidate.atom)
            for other in (marks.superseded_by, *marks.conflicts):
                if other in by_atom and view.latest(other).order > view.latest(candidate.atom).order:
                    place(by_atom[other], score)
            ordered[candidate.atom] = replace(candidate, score=score)

    for each in sorted(served, key=lambda each: -(each.score or 0)):
        if not (each.may_not_answer and each.via and each.via.edge in ("supersedes", "contradicts")):
            place(each, each.score)
    return list(ordered.values())


def _folded(view: View, served: list[Candidate]) -> list[Candidate]:
    """Let a result stand for those that only repeat it, in the place of the first of them."""
    kept: list[Candidate] = []
    for each in served:
        for place, other in enumerate(kept):
            whole, part = (other, each) if _stands_for(view, other, each) else (each, other)
            if _stands_for(view, whole, part):
                kept[place] = replace(whole, score=other.score, copies=(*whole.copies, part.atom, *part.copies))
                break
        else:
            kept.append(each)
    return kept


def _stands_for(view: View, whole: Candidate, part: Candidate) -> bool:
    """Copies with different marks are both shown, or one would lose its mark."""
    one, other = (each.marks or view.status(each.atom) for each in (whole, part))
    if (one.superseded_by, one.conflicts) != (other.superseded_by, other.conflicts) or view.status(part.atom).pinned:
        return False
    return repeats(view.status(part.atom).mention, view.status(whole.atom).mention)
