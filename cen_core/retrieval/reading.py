"""The guard's reading of the leading results with the question in mind: their order, their marks and their copies."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cen_core.domain.atom import Mention
from cen_core.domain.claims import Intent
from cen_core.domain.clock import DAY, to_datetime
from cen_core.domain.errors import ModelError
from cen_core.domain.records import Author
from cen_core.domain.replies import Via
from cen_core.domain.settings import Role
from cen_core.language.passages import focus
from cen_core.models.judging import AN_ITEM, ANSWERS, ARBITER_SURE, MAY_ANSWER
from cen_core.retrieval.hybrid import Recall
from cen_core.retrieval.query import Query
from cen_core.retrieval.results import Candidate, Marks
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import Status, View
from cen_core.truth.claims import changes
from cen_core.truth.logged import Logged
from cen_core.truth.occasions import is_hearsay, repeats, share_no_word
from cen_core.truth.overriding import Rulings, is_open, rule
from cen_core.truth.policy import protection
from cen_core.truth.testimony import QUOTED_BYTES, Testimony, hear


@dataclass(frozen=True)
class Depth:
    """How many results are read, how far below the best score, and how many pairs of them are compared."""

    results: int
    gap: float
    pairs: int


USUAL, LIST, DEEP = Depth(10, 7.0, 6), Depth(25, 9.0, 6), Depth(25, math.inf, 16)
_WEIGHT, _NO_ANSWER = 0.4, 0.0
"""What the reader's logit counts for in a result's score, and from where."""
_CLEARLY_ANSWERS, _AS_WELL = 1.0, 1.5
"""From which logit a text clearly answers, and how far below the best it does so about as well."""
_BY_DAY = 3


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
            _likeliest_first(question, leading, heard)
            if recall.query.intent is None and not recall.query.window:
                _latest_first(leading, heard)
            found.served = _ordered(view, served)
            if recall.query.intent is Intent.PAST:
                _unmark(view, leading)
                found.served = _ordered(view, served)
            elif depth.pairs and models.shared.is_on(Role.ARBITER):
                rulings = await rule(view, models, question, heard, depth.pairs)
                served = [*served, *_brought(recall, served, rulings)]
                _mark(view, recall.query, served, rulings)
                found.served = _ordered(view, served)
    except (ModelError, TimeoutError) as error:
        step = "read" if found.best is None else "checked for later changes"
        found.lack = f"the results were not {step}: {str(error) or 'the models took too long'}"
    found.served = _folded(view, found.served)
    return found


def _rescore(leading: Sequence[Candidate], heard: Sequence[Testimony]) -> None:
    """A text that answers gains. None loses, since it may be a step on the way to the answer."""
    for candidate, each in zip(leading, heard, strict=True):
        gain = _WEIGHT * max(each.logit - _NO_ANSWER, 0)
        candidate.score, candidate.shares = (candidate.score or 0) + gain, candidate.shares | {"L4": gain}
        candidate.may_not_answer = each.probability < MAY_ANSWER
        candidate.is_an_item = each.probability >= AN_ITEM


def _likeliest_first(question: str, leading: Sequence[Candidate], heard: Sequence[Testimony]) -> None:
    """Let the likeliest answer lead, where the best-ranked text neither answers nor has a word of the question."""
    pairs = list(zip(leading, heard, strict=True))
    first, its = max(pairs, key=lambda pair: pair[0].score or 0)
    likeliest, testimony = max(pairs, key=lambda pair: pair[1].logit)
    is_idle = first.may_not_answer and share_no_word(question, its.reading)
    if is_idle and testimony.probability >= ANSWERS:
        likeliest.score = math.nextafter(first.score or 0, math.inf)


def _latest_first(leading: Sequence[Candidate], heard: Sequence[Testimony]) -> None:
    """Let the best few that answer about equally well take their places by day: the arbiter may miss a change."""
    least = max(max(each.logit for each in heard) - _AS_WELL, _CLEARLY_ANSWERS)
    answers = [
        (each.mention.moment // DAY, candidate.score or 0, candidate)
        for candidate, each in zip(leading, heard, strict=True)
        if each.logit >= least and not each.mention.atom.is_assistant_turn
    ]
    answers = sorted(answers, key=lambda each: -each[1])[:_BY_DAY]
    scores = sorted(score for _, score, _ in answers)
    for (*_, candidate), score in zip(sorted(answers, key=lambda each: each[:2]), scores, strict=True):
        candidate.score = score


def _brought(recall: Recall, served: list[Candidate], rulings: Rulings) -> list[Candidate]:
    """Return what overrides a result and is none itself, where the filters let it through."""
    brought, held = dict[int, Candidate](), {each.atom for each in served}
    for old in served:
        later = rulings.overridden_by.get(old.atom)
        if later and later.row not in held and (recall.allowed is None or recall.allowed[later.passage]):
            via = Via(recall.view.id(old.atom), "supersedes")
            brought.setdefault(later.row, Candidate(later.row, later.passage, old.score, sources=("L2",), via=via))
    return list(brought.values())


def _mark(view: View, query: Query, candidates: Sequence[Candidate], rulings: Rulings) -> None:
    """Put the reading's word in place of the log's, which was given with no question in mind."""
    disputes = [(row, later.row) for row, later in rulings.overridden_by.items() if _is_dispute(view, row, later)]
    for candidate in candidates:
        row, status = candidate.atom, view.status(candidate.atom)
        against = rulings.logged.get(row) or Logged({part.row: part for part in changes(view, row)})
        cleared = {*against.elsewhere, *(each.row for each in rulings.unaffected_by.get(row, ()))}
        # A mere doubt stands only if its text speaks to the question too, and never between the items of a list.
        others = {*against.bearing, *status.conflicts} - (set() if query.intent is Intent.LIST else rulings.answering)
        if row in rulings.logged:
            cleared |= {other for other in others if _is_judged(view, row, other, against, ARBITER_SURE)}
        standing = [part for part in against.bearing.values() if part.row not in cleared]
        sure = [part.row for part in standing if part.is_sure and not status.pinned]
        successor = max(sure, key=lambda other: view.latest(other).order, default=None)
        conflicts = [
            other for other in status.conflicts if not (other in cleared or _is_judged_to_outdate(view, row, other))
        ]
        conflicts += (part.row for part in standing if not part.is_sure and successor is None)
        conflicts += (old for old, new in disputes if new == row)
        reasons = []
        if successor is None and status.superseded_by is not None:
            words = focus(view.atom(status.superseded_by).content, status.mention.atom.content, QUOTED_BYTES)
            reasons = [f"another part of it has changed: {_dated(view.latest(status.superseded_by), words)}"]
        if overriding := rulings.overridden_by.get(row):
            reasons = [f"later: {_dated(overriding.mention, overriding.quoted(query.text))}"]
            conflicts = [other for other in conflicts if other != overriding.row]
            if _only_doubts(overriding.mention, status):
                conflicts.append(overriding.row)
            else:
                successor = overriding.row
                candidate.fault = reasons[0] if row in rulings.outdated else None
        if successor is not None:  # The later texts that only doubt it would add nothing.
            conflicts = [other for other in conflicts if not _is_judged(view, row, other, against)]
        candidate.marks = Marks(successor, list(dict.fromkeys(conflicts)), reasons)


def _is_judged(view: View, row: int, other: int, against: Logged, below: float = math.inf) -> bool:
    """Return whether two memories clash only by the judge's word, given with a probability `below` this."""
    ruling = against.bearing[other].ruling if other in against.bearing else view.ruling(row, other)
    return ruling is not None and ruling.author is Author.JUDGE and ruling.probability < below


def _unmark(view: View, candidates: Sequence[Candidate]) -> None:
    """For a question on what was before, nothing that answers is outdated, and a change is no conflict."""
    for each in candidates:
        status = view.status(each.atom)
        disputed = [other for other in status.conflicts if not is_open(view, each.atom, other)]
        each.marks = Marks(status.superseded_by if each.may_not_answer else None, disputed, [])


def _dated(mention: Mention, words: str) -> str:
    day = "" if mention.time is None else f" ({to_datetime(mention.time, mention.tzinfo):%Y-%m-%d})"
    return f'"{words}"{day}'


def _is_judged_to_outdate(view: View, row: int, other: int) -> bool:
    """Return whether two memories conflict only since the judge was unsure that this one has replaced the other."""
    ruling, mention = view.ruling(row, other), view.status(row).mention
    is_later = mention.order > view.status(other).mention.order
    return (
        is_later
        and ruling is not None
        and ruling.author is Author.JUDGE
        and (mention.atom.is_assistant_turn or not _only_doubts(mention, view.status(other)))
    )


def _is_dispute(view: View, row: int, later: Testimony) -> bool:
    """Return whether the later text is in doubt too. The assistant's report of its own work is not."""
    return not later.mention.atom.is_assistant_turn and _only_doubts(later.mention, view.status(row))


def _only_doubts(later: Mention, earlier: Status) -> bool:
    """Return whether a later text is too weak a witness to supersede the earlier one."""
    is_weak = is_hearsay(later.atom, earlier.mention.atom) or later.time is None
    return is_weak or protection(later, earlier.mention, pinned=earlier.pinned) is not None


def _ordered(view: View, served: list[Candidate]) -> list[Candidate]:
    """Return the candidates by score, each answer below what overrides it, and less those brought in vain."""
    by_atom = {each.atom: each for each in reversed(served)}
    ordered: dict[int, Candidate] = {}

    def place(candidate: Candidate, score: float | None) -> None:
        if by_atom.pop(candidate.atom, None):
            marks = candidate.marks or view.status(candidate.atom)
            for other in (marks.superseded_by, *marks.conflicts):
                if other not in by_atom or (ordered and candidate.may_not_answer and by_atom[other].may_not_answer):
                    continue
                if view.latest(other).order > view.latest(candidate.atom).order:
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
