"""What memories say to a claim: the reader finds those that speak to it, and the arbiter their side."""

import math
from dataclasses import dataclass, replace

from cen_core.domain.claims import Sort
from cen_core.domain.records import Clash
from cen_core.domain.settings import Role
from cen_core.models.judging import AGREES, MAY_ANSWER, OPPOSES, OPPOSES_ALONE, SUPPORTS, Odds, against_claim
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.claims import claims_of, validity_of
from cen_core.truth.logged import logged, sequels
from cen_core.truth.occasions import numbers
from cen_core.truth.rules import clash_of
from cen_core.truth.statements import Statement, neighbours
from cen_core.truth.testimony import Testimony, hear, narrowed

_JUDGED = 7
_DOUBTS, _LOGGED = 4, 1.0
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
    asked, (vector,) = claim.reading, await models.documents([claim.reading], {})
    near = {int(view.passages.atom[each]): each for each in neighbours(view, claim, vector, for_a_claim=True)[::-1]}
    heard = await hear(view, models, asked, list(near.values()))
    heard.sort(key=lambda each: -each.logit)
    bearing = [each for each in heard if each.probability >= MAY_ANSWER][:_JUDGED]
    sides = await _sides(models, asked, bearing)

    # What came after a supporting text may take it back in other words than the claim's.
    supporting = _supporting(sides, claim)
    against = await logged(view, models, asked, heard)
    doubting = {row: part for each in supporting for row, part in against[each.row].bearing.items()}
    later = [each for each in heard if each not in bearing] + await hear(
        view, models, asked, sequels(view, supporting, against)
    )
    doubts = [replace(each, logit=max(each.logit, _LOGGED)) for each in later if each.row in doubting]
    doubts += (each for each in later if each.probability >= MAY_ANSWER and each.row not in {*doubting, *near})
    sides += await _sides(models, asked, doubts[:_DOUBTS])

    supporting = _supporting(sides, claim)
    found = {each.row: _in_its_time(view, each, claim) for each in supporting}
    for each, side in (pair for pair in sides if pair[0].row not in found):
        follows = any(other.mention.order < each.mention.order for other in supporting)
        is_logged = each.row in doubting and doubting[each.row].is_sure and side < AGREES
        if -side >= OPPOSES or is_logged:
            is_firm = follows or -side >= OPPOSES_ALONE
            found[each.row] = Stance(clash_of(each.words, claim.text), each.quoted(claim.text), is_firm)
    return found


def _supporting(sides: list[tuple[Testimony, float]], claim: Statement) -> list[Testimony]:
    """Agreement needs the same value. A text with no digits may have it in words, which is left to the arbiter."""
    agreeing = (each for each, side in sides if side >= SUPPORTS)
    return [each for each in agreeing if not numbers(each.words) or numbers(claim.text) <= numbers(each.words)]


def _in_its_time(view: View, support: Testimony, claim: Statement) -> Stance:
    """A text that holds for a stated time is against a claim outside that, unless the claim states the time too."""
    is_rule = any(each.sort is Sort.RULE for each in claims_of(view, support.row))
    since, until = validity_of(support.mention, support.words, Sort.RULE if is_rule else None)
    stated = validity_of(support.mention, claim.text, Sort.RULE)
    is_outside = (view.moment < since and stated.since == -math.inf) or (
        view.moment >= until and stated.until == math.inf
    )
    return Stance(Clash.TEMPORAL if is_outside else None, support.words, view.moment >= since or not is_outside)


async def _sides(models: VaultModels, claim: str, heard: list[Testimony]) -> list[tuple[Testimony, float]]:
    """Return the words of each that bear on the claim, with how surely they are for it (up to 1) or against (to -1)."""
    heard = await narrowed(models, claim, heard)
    judged = await models.arbitrate([against_claim(each.reading, claim) for each in heard])
    return [
        (each, each.weigh(odds.restates, claim) if odds.restates >= AGREES else _against(each, odds, claim))
        for each, odds in zip(heard, judged, strict=True)
    ]


def _against(testimony: Testimony, odds: Odds, claim: str) -> float:
    return -testimony.weigh(odds.replaces, claim) if odds.replaces > odds.restates else 0
