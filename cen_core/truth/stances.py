"""What memories say to a claim: the reader finds those that speak to it, and the arbiter their side."""

from dataclasses import dataclass, replace
from itertools import zip_longest

from cen_core.domain.records import Clash
from cen_core.domain.settings import Role
from cen_core.language.tokens import terms
from cen_core.models.judging import AGREES, MAY_ANSWER, OPPOSES, OPPOSES_ALONE, SUPPORTS, Odds
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.overriding import doubters, sequels
from cen_core.truth.rules import clash_of
from cen_core.truth.statements import Statement
from cen_core.truth.testimony import Testimony, hear, narrowed, numbers

_NEAREST = 8
"""By words, and as many by meaning."""
_JUDGED = 6
_DOUBTS, _LOGGED = 3, 0.5
"""How many of the log's doubts are heard, and the least logit that each gets."""


@dataclass(frozen=True, slots=True)
class Stance:
    """Some words of a memory are against a claim in this way or, with no `clash`, for it."""

    clash: Clash | None
    words: str
    is_firm: bool = True


async def stances(view: View, models: VaultModels, claim: Statement) -> dict[int, Stance]:
    """Return the stance of each memory that takes one, by row. May raise ModelError."""
    models.shared.start(Role.ARBITER)
    asked = claim.reading
    heard = await hear(view, models, asked, await _nearest(view, models, claim))
    heard += await hear(view, models, asked, sequels(view, heard))
    heard.sort(key=lambda each: -each.logit)
    bearing = [each for each in heard if each.probability >= MAY_ANSWER][:_JUDGED]
    sides = await _sides(models, asked, bearing)
    supporting = [each for each, side in sides if side >= SUPPORTS and _has_the_numbers(each.words, claim.text)]
    # What the log sets against a supporting text is heard out, whatever the reader makes of it.
    doubting = {other for each in supporting for other in doubters(view, each.row)} - {each.row for each in bearing}
    doubts = [replace(each, logit=max(each.logit, _LOGGED)) for each in heard if each.row in doubting][:_DOUBTS]
    sides += await _sides(models, asked, doubts)
    found = {each.row: Stance(None, each.words) for each in supporting}
    for each, side in sides:
        follows = any(other.mention.order < each.mention.order for other in supporting)
        if -side >= OPPOSES and each.row not in found:
            is_firm = follows or -side >= OPPOSES_ALONE
            found[each.row] = Stance(clash_of(each.words, claim.text), each.quoted(claim.text), is_firm)
    return found


async def _sides(models: VaultModels, claim: str, heard: list[Testimony]) -> list[tuple[Testimony, float]]:
    """Return the words of each that bear on the claim, with how surely they are for it (up to 1) or against (to -1)."""
    heard = [await narrowed(models, claim, each) for each in heard]
    judged = await models.arbitrate([(each.reading, claim) for each in heard])
    return [
        (each, each.weigh(odds.restates, claim) if odds.restates >= AGREES else _against(each, odds, claim))
        for each, odds in zip(heard, judged, strict=True)
    ]


def _against(testimony: Testimony, odds: Odds, claim: str) -> float:
    return -testimony.weigh(odds.replaces, claim) if odds.replaces > odds.restates else 0


async def _nearest(view: View, models: VaultModels, claim: Statement) -> list[int]:
    """Return the passages that may speak to the claim, with those of what succeeds them."""
    index, (vector,) = view.passages, await models.documents([claim.reading], {})
    by_words = view.ranked(*index.words.matches(terms(claim.text), len(index)), _NEAREST)
    by_meaning = view.ranked(*index.vectors.search(vector), _NEAREST) if index.vectors is not None else []
    near = [passage for pair in zip_longest(by_meaning, by_words) for passage in pair if passage is not None]
    rows = [int(index.atom[passage]) for passage in near]
    successors = {other for row in rows for other in (view.head(row), view.status(row).superseded_by)} - {*rows}
    near += (int(index.first[row]) for row in successors if row is not None)
    statuses = {passage: view.status(int(index.atom[passage])) for passage in near}
    return [
        passage for passage, each in statuses.items() if each.latest and not (each.retracted or each.latest.derived)
    ]


def _has_the_numbers(text: str, claim: str) -> bool:
    """Agreement needs the same value. A text with no digits may have it in words, which is left to the arbiter."""
    return not numbers(text) or numbers(claim) <= numbers(text)
