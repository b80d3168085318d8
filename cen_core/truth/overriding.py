"""Of the memories that answer a question, which does a later one override? It holds for that question alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cen_core.domain.atom import Kind
from cen_core.domain.records import Author
from cen_core.domain.text import clip
from cen_core.language.clauses import joined_facts
from cen_core.language.passages import sentences
from cen_core.models.judging import ANSWERS, MAY_ANSWER, NEARLY_SURE, OUTDATES, OVERRIDES, OVERRIDES_AGAIN, UNSURE, Odds
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.testimony import READ_BYTES, Testimony, differ_in_a_number, narrowed, share_an_occasion

_FOR_EACH = 2
"""With how many later sayings an earlier one is compared."""
_FOLLOWED, _SEQUELS, _NEAR = 2, 3, 0.25
"""For how many answers later texts are looked for, how many for each, and how near they must be."""


@dataclass(slots=True)
class Rulings:
    """By the row of a memory."""

    overridden_by: dict[int, Testimony] = field(default_factory=dict)
    unaffected_by: dict[int, list[Testimony]] = field(default_factory=dict)
    """Its copies, and the later memories that say nothing else on this question."""
    outdated: set[int] = field(default_factory=set)
    """The overridden one-line facts that the judge had all but retired."""


async def rule(view: View, models: VaultModels, question: str, heard: Sequence[Testimony], most: int) -> Rulings:
    """Compare at most so many pairs, the likeliest answers first. May raise ModelError."""
    found, sayings = Rulings(), _sayings([each for each in heard if each.probability >= MAY_ANSWER])
    for saying in sayings:
        found.unaffected_by |= {each.row: list(saying) for each in saying}
    answers = [saying for saying in sayings if saying[0].probability >= ANSWERS or saying[0] is sayings[0][0]]
    waiting = [(saying, _challengers(view, saying, sayings, heard)) for saying in answers]
    asked = clip(question, READ_BYTES)
    while turn := [(saying, later.pop(0)) for saying, later in waiting if later][:most]:
        most -= len(turn)
        cut = [[await narrowed(models, question, each) for each in (saying[0], later)] for saying, later in turn]
        pairs = [(f"{asked} || {later.reading}", earlier.reading) for earlier, later in cut]
        judged = await models.arbitrate(pairs)
        for (saying, _), (earlier, later), odds in zip(turn, cut, judged, strict=True):
            is_logged = any(later.row in doubters(view, each.row) for each in saying)
            chance = later.weigh(_change(odds, earlier, later), question)
            is_changed = chance >= (OVERRIDES_AGAIN if is_logged else OVERRIDES)
            is_nearly_retired = _was_nearly_retired(view, earlier, later)
            if is_nearly_retired or (is_changed and (is_logged or await _judge_concurs(models, earlier, later))):
                if is_nearly_retired and chance >= OUTDATES:
                    found.outdated.add(earlier.row)
                before = (each for each in heard if each.mention.order < later.mention.order)
                copies = (each for each in before if each.holds(earlier) or earlier.holds(each))
                found.overridden_by |= dict.fromkeys((each.row for each in (*saying, *copies)), later)
            else:
                for each in saying:
                    found.unaffected_by[each.row].append(later)
        waiting = [(saying, later) for saying, later in waiting if saying[0].row not in found.overridden_by]
    return found


def sequels(view: View, heard: Sequence[Testimony]) -> list[int]:
    """Return passages that may override the answers among those heard, and were not heard themselves.

    A change is often told without the question's words, and is nearer to what it changes than to the question.
    """
    index, read = view.passages, {each.row for each in heard}
    answers = sorted((each for each in heard if each.probability >= ANSWERS), key=lambda each: -each.logit)
    found = {row: int(index.first[row]) for each in answers for row in doubters(view, each.row)[:_SEQUELS]}
    for each in answers[:_FOLLOWED] if index.vectors is not None else ():
        assert index.vectors is not None
        rows, cosines = index.vectors.search(index.vectors.get(np.array([each.passage]))[0])
        near = (index.moments(rows) > each.mention.moment) & (index.vectors.space.similarity(cosines) > _NEAR)
        near &= ~np.isin(index.atom.at(rows), list(read))
        found |= {int(index.atom[row]): row for row in view.ranked(rows[near], cosines[near], _SEQUELS)}
    return [passage for row, passage in found.items() if row not in read and _is_saying(view, row)]


def _is_saying(view: View, row: int) -> bool:
    return (status := view.status(row)).current and not status.mention.derived and view.kind(row) is not Kind.SELF


def doubters(view: View, row: int) -> list[int]:
    """Return the later memories that the log sets against this one, other than on the caller's word."""
    status = view.status(row)
    others = [*([] if status.superseded_by is None else [status.superseded_by]), *status.conflicts]
    return [other for other in others if view.latest(other).order > status.mention.order and _is_open(view, row, other)]


async def _judge_concurs(models: VaultModels, earlier: Testimony, later: Testimony) -> bool:
    """Of two stored one-line facts the judge misses hardly a change, and it knows their look-alikes better."""
    if not (_is_one_line(earlier) and _is_one_line(later)):
        return True
    (odds,) = await models.judge([(later.reading, earlier.reading)], background=False)
    return odds.replaces >= UNSURE


def _was_nearly_retired(view: View, earlier: Testimony, later: Testimony) -> bool:
    ruling = view.ruling(earlier.row, later.row)
    is_nearly_sure = bool(ruling and ruling.clash and ruling.judgement and ruling.judgement.probability >= NEARLY_SURE)
    return is_nearly_sure and _is_one_line(earlier)


def _is_one_line(testimony: Testimony) -> bool:
    atom = testimony.mention.atom
    return atom.kind is not Kind.EPISODE and len(sentences(atom.content)) == 1 and len(joined_facts(atom.content)) < 2


def _change(odds: Odds, earlier: Testimony, later: Testimony) -> float:
    """Return how likely the later overrides the earlier. To say the same with another number is to change it."""
    return odds.replaces + odds.restates * differ_in_a_number(earlier, later)


def _sayings(heard: list[Testimony]) -> list[list[Testimony]]:
    """Return the testimonies with their copies, the likeliest answers first."""
    sayings: list[list[Testimony]] = []
    for each in sorted(heard, key=lambda each: -each.logit):
        if saying := next((saying for saying in sayings if saying[0].is_copy_of(each)), None):
            saying.append(each)
        else:
            sayings.append([each])
    return sayings


def _challengers(
    view: View, saying: list[Testimony], sayings: list[list[Testimony]], heard: Sequence[Testimony]
) -> list[Testimony]:
    """Return the later sayings that may override this one: the likeliest answers, and those that the log names."""
    earlier, end = saying[0], max(each.mention.order for each in saying)
    later = []
    for other in sayings:
        first = min(other, key=lambda each: each.mention.atom.is_assistant_turn)
        if first.mention.order > end and _may_override(view, first, earlier):
            later.append(first)
    later.sort(key=lambda each: share_an_occasion(each.mention, earlier.mention))
    logged = {row for each in saying for row in doubters(view, each.row)} - {each.row for each in saying}
    return [*later[:_FOR_EACH], *(each for each in heard if each.row in logged and each not in later[:_FOR_EACH])]


def _may_override(view: View, later: Testimony, earlier: Testimony) -> bool:
    if Kind.PREDICTION in (later.mention.atom.kind, earlier.mention.atom.kind):
        return False
    return not view.gives_orders(later.row) and _is_open(view, earlier.row, later.row)


def _is_open(view: View, earlier: int, later: int) -> bool:
    """Return False where the caller has had a word on the two, or has restored the earlier one since."""
    ruling = view.ruling(earlier, later)
    return (ruling is None or ruling.author is not Author.CALLER) and view.restored_at(earlier) < view.latest(
        later
    ).clock
