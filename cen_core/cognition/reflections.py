"""What the agent has yet to think over: open conflicts, and statements that were refused for contradicting a memory."""

from dataclasses import dataclass

from cen_core.domain.clock import DAY
from cen_core.domain.records import Reflection, Relation
from cen_core.language.orders import gives_orders
from cen_core.language.passages import excerpt
from cen_core.state.ledger import Ledger
from cen_core.state.standing import Standing
from cen_core.truth.conflicts import unsettled

_REFUSALS_LAST = 7 * DAY
_SHOWN = 3
_GIST_BYTES = 200
_READ = 8000


@dataclass(frozen=True, kw_only=True)
class Side:
    """One side of a conflict, with enough of its words to settle it by."""

    id: str
    content: str | None = None


@dataclass(frozen=True, kw_only=True)
class OpenReflection(Side):
    """A statement, and the earlier memories that it is at odds with. The text of a `refused` one was not kept."""

    against: list[Side]
    refused: bool = False


def open_reflections(standing: Standing, since: int = 0) -> list[OpenReflection]:
    """Return the latest few that arose after a clock. `causal_learn` with `replaces` or `coexists` closes one."""
    ledger = standing.ledger
    clocks: dict[tuple[str, tuple[str, ...], bool], int] = {}
    for judgement in unsettled(standing)[:_SHOWN]:
        new, old = (ledger.atoms.ids[ledger.atom_of(each) or 0] for each in (judgement.new, judgement.old))
        clocks[new, (old,), False] = judgement.clock
    for reflection in ledger.reflections:
        if standing.moment - reflection.clock / 1e6 < _REFUSALS_LAST and (against := _opposed(standing, reflection)):
            clocks[reflection.refused, against, True] = reflection.clock
    latest = sorted((key for key in clocks if clocks[key] > since), key=lambda key: -clocks[key])[:_SHOWN]
    return [
        OpenReflection(
            id=own,
            content=None if refused else _gist(ledger, own, against[0]),
            against=[Side(id=each, content=_gist(ledger, each, each if refused else own)) for each in against],
            refused=refused,
        )
        for own, against, refused in latest
    ]


def _gist(ledger: Ledger, atom: str, other: str) -> str | None:
    """Return the part of a memory that bears on another. Nobody asked for it, so it may give no orders."""
    own, theirs = (ledger.atom(ledger.require(each, "id")).content[:_READ] for each in (atom, other))
    return None if gives_orders(own) else excerpt(own, theirs, _GIST_BYTES)


def _opposed(standing: Standing, reflection: Reflection) -> tuple[str, ...]:
    """Return the memories that still stand against a refused statement, and were not since upheld over it."""
    ledger, refused = standing.ledger, reflection.refused
    if (row := ledger.find(refused)) is not None and standing.status(row).current:
        return ()
    return tuple(
        each
        for each in reflection.against
        if (row := ledger.find(each)) is not None
        and standing.status(row).current
        and not ledger.graph.edge(each, refused, Relation.REPLACES)
    )
