"""What the agent has yet to think over: open conflicts, and statements that were refused for contradicting a memory."""

from dataclasses import dataclass

from cen_core.clock import DAY
from cen_core.governance.conflicts import unsettled
from cen_core.records import Reflection, Relation
from cen_core.standing import Standing

_REFUSALS_LAST = 7 * DAY
_SHOWN = 3


@dataclass(frozen=True)
class Question:
    """A statement, and the memories that it is at odds with. A `refused` one was not stored, so its text is gone."""

    id: str
    against: tuple[str, ...]
    refused: bool = False


def open_reflections(standing: Standing) -> list[Question]:
    """Return the latest few. `causal_learn` with `replaces` or `coexists` closes one."""
    ledger, found = standing.ledger, {}
    for judgement in unsettled(standing)[:_SHOWN]:
        new, old = (ledger.atoms.ids[ledger.atom_of(each) or 0] for each in (judgement.new, judgement.old))
        found[Question(new, (old,))] = judgement.clock
    for reflection in ledger.reflections:
        if standing.moment - reflection.clock / 1e6 < _REFUSALS_LAST and (against := opposed(standing, reflection)):
            found[Question(reflection.refused, against, refused=True)] = reflection.clock
    return sorted(found, key=lambda question: -found[question])[:_SHOWN]


def opposed(standing: Standing, reflection: Reflection) -> tuple[str, ...]:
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
