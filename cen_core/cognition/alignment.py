"""Structure mapping: the one-to-one correspondence of parts under which two sets of relations agree most.

It is greedy, in the manner of the structure-mapping engine (Falkenhainer, Forbus and Gentner, 1989).
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from cen_core.language.relations import Part, Triple
from cen_core.language.verbs import KINDRED

_KINDRED = 0.5
_ALONE = 0.5
"""What a match is worth while it shares no part with another: a system of relations counts for more than its sum."""
_STARTS = 4
_MOST_MATCHES = 64

Match = tuple[Triple, Triple]


@dataclass(frozen=True, slots=True)
class Alignment:
    score: float
    """From 0 to 1, which it reaches if both sides are one system and all of their relations correspond."""
    matches: tuple[Match, ...] = ()

    @property
    def mapping(self) -> dict[Part, Part]:
        return {own: other for match in self.matches for own, other in _ends(match)}


def align(own: Sequence[Triple], other: Sequence[Triple], weights: Mapping[str, float]) -> Alignment:
    """Return the best alignment found. A relation weighs 1 unless `weights` says otherwise."""
    worth = {
        (mine, theirs): fit * min(weights.get(mine.relation, 1), weights.get(theirs.relation, 1))
        for mine in own
        for theirs in other
        if (fit := _fit(mine.relation, theirs.relation))
    }
    if not worth:
        return Alignment(0)
    order = sorted(worth, key=lambda match: -worth[match])[:_MOST_MATCHES]
    grown = (_grow(start, order) for start in order[:_STARTS])
    total, matches = max(((_total(each, worth), each) for each in grown), key=lambda each: each[0])
    total /= _ALONE if len(own) == len(other) == 1 else 1
    whole = math.sqrt(math.prod(sum(weights.get(each.relation, 1) for each in side) for side in (own, other)))
    return Alignment(total / whole, tuple(matches))


def _grow(start: Match, order: list[Match]) -> list[Match]:
    """Add the matches that agree with the mapping so far, first those that share a part with it."""
    chosen: list[Match] = []
    forth: dict[str, str] = {}
    back: dict[str, str] = {}
    following: Match | None = start
    while following:
        chosen.append(following)
        for own, other in _ends(following):
            forth[own.key], back[other.key] = other.key, own.key
        order = [
            match
            for match in order
            if match[0] is not following[0]
            and match[1] is not following[1]
            and all(forth.get(a.key, b.key) == b.key and back.get(b.key, a.key) == a.key for a, b in _ends(match))
        ]
        joined = (match for match in order if match[0].source.key in forth or match[0].target.key in forth)
        following = next(joined, order[0] if order else None)
    return chosen


def _total(matches: list[Match], worth: Mapping[Match, float]) -> float:
    uses = Counter(part.key for own, _ in matches for part in (own.source, own.target))
    return sum(
        worth[each] * (1 if uses[each[0].source.key] + uses[each[0].target.key] > 2 else _ALONE) for each in matches
    )


def _ends(match: Match) -> tuple[tuple[Part, Part], ...]:
    return (match[0].source, match[1].source), (match[0].target, match[1].target)


@cache
def _families() -> dict[str, int]:
    return {relation: number for number, family in enumerate(KINDRED) for relation in family.split()}


def _fit(one: str, other: str) -> float:
    return 1 if one == other else _KINDRED * (_families().get(one, -1) == _families().get(other, -2))
