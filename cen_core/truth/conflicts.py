"""The conflicts that are open, and the caller's word on them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cen_core.domain.atom import Tier
from cen_core.domain.inputs import Keep
from cen_core.domain.records import Judgement, Relation
from cen_core.state.view import View
from cen_core.truth.timing import callers_word


class OpenConflict(NamedTuple):
    """Two atoms, and when the vault found them at odds. Where one is pinned, no `judgement` need have said so."""

    newer: int
    older: int
    clock: int
    judgement: Judgement | None = None


def open_conflicts(view: View) -> Iterator[OpenConflict]:
    """Yield those against pins, and then all others, the latest first."""
    seen = set()
    for pinned in view.pinned():
        for other in view.status(pinned).conflicts:
            ruling = view.ruling(pinned, other)
            if ruling and ruling.relation is not Relation.CONTRADICTS and frozenset((pinned, other)) not in seen:
                seen.add(frozenset((pinned, other)))
                yield _conflict(view, pinned, other, ruling.clock)
    for judgement in view.contradictions():
        new, old = view.atom_of(judgement.new), view.atom_of(judgement.old)
        if new is None or old is None or not (ruling := view.ruling(new, old)) or ruling.judgement is not judgement:
            continue
        if view.status(new).current and old in view.status(new).conflicts:
            yield _conflict(view, new, old, judgement.clock, judgement)


def needs_a_look(view: View, conflict: OpenConflict) -> bool:
    """Return whether one side is protected, or is undated and so neither the newer nor the older."""
    sides = map(view.status, conflict[:2])
    return any(each.pinned or each.mention.time is None or each.mention.atom.kind.tier is Tier.SELF for each in sides)


def settlements(view: View, conflicts: Sequence[OpenConflict], keep: Keep) -> Iterator[Judgement]:
    """Of two exclusive memories the one with the later ruling holds, so in a chain the last winner is ruled on last."""
    relation = Relation.COEXISTS if keep == "both" else Relation.REPLACES
    pairs = [(each.older, each.newer) if keep == "older" else (each.newer, each.older) for each in conflicts]
    pairs.sort(key=lambda pair: view.latest(pair[0]).order, reverse=keep == "older")
    times: dict[int, float] = {}
    for winner, loser in pairs:
        word = callers_word(view, view.latest(winner), view.latest(loser), relation)
        times[winner] = max(word.time, *(times.get(row, word.time) for row in (winner, loser)))
        yield replace(word, time=times[winner])


def _conflict(view: View, one: int, other: int, clock: int, judgement: Judgement | None = None) -> OpenConflict:
    older, newer = sorted((one, other), key=lambda row: view.latest(row).order)
    return OpenConflict(newer, older, clock, judgement)
