"""What memories say to a claim: the reader finds those that speak to it, and the arbiter their side."""

from dataclasses import dataclass
from itertools import zip_longest

from cen_core.domain.records import Clash
from cen_core.domain.settings import Role
from cen_core.language.tokens import terms
from cen_core.models.judging import MAY_ANSWER, OPPOSES, OPPOSES_FIRMLY, SUPPORTS
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.rules import clash_of
from cen_core.truth.statements import Statement
from cen_core.truth.testimony import hear, narrowed, numbers

_NEAREST = 8
"""By words, and as many by meaning."""
_JUDGED = 6


@dataclass(frozen=True, slots=True)
class Stance:
    """Some words of a memory are against a claim in this way or, with no `clash`, for it."""

    clash: Clash | None
    words: str
    is_firm: bool = True


async def stances(view: View, models: VaultModels, claim: Statement) -> dict[int, Stance]:
    """Return the stance of each memory that takes one, by row. May raise ModelError."""
    models.shared.start(Role.ARBITER)
    heard = await hear(view, models, claim.reading, await _nearest(view, models, claim))
    heard = sorted((each for each in heard if each.probability >= MAY_ANSWER), key=lambda each: -each.logit)[:_JUDGED]
    heard = [await narrowed(models, claim.reading, each) for each in heard]
    pairs, found = [(each.reading, claim.reading) for each in heard], {}
    for each, odds in zip(heard, await models.arbitrate(pairs), strict=True):
        against = each.discount(odds.replaces)
        if odds.restates >= SUPPORTS and _has_the_numbers(each.words, claim.text):
            found[each.row] = Stance(None, each.words)
        elif against >= OPPOSES:
            stance = Stance(clash_of(each.words, claim.text), each.quoted(claim.text), against >= OPPOSES_FIRMLY)
            found.setdefault(each.row, stance)
    return found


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
