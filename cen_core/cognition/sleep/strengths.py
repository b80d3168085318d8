"""Raises what is entangled, grounded or often used, and lets the isolated and unused fade. Only the rank changes."""

from collections.abc import Collection, Mapping

from cen_core.cognition.concepts import RECURS
from cen_core.domain.atom import Kind, Origin
from cen_core.domain.clock import DAY
from cen_core.domain.records import DERIVED_FROM, QUOTES, Strength
from cen_core.domain.replies import Verdict
from cen_core.language.tokens import name_terms
from cen_core.state.columns import NONE
from cen_core.state.index import Index
from cen_core.state.standing import Standing
from cen_core.truth.verdicts import assess

STEP = 0.25
FADED = -0.5
LASTS = 30 * DAY
"""How old a memory must be to fade, and how long a strength is safe from being lowered."""

_OFTEN = 3


def changes(index: Index, rows: range, used: Mapping[str, int], cut_vertices: Collection[str]) -> list[Strength]:
    """Return the strengths of these atoms that differ from what they have."""
    ledger, standing, found = index.ledger, Standing(index.ledger), []
    names = {row: name_terms(index.text(int(index.first[row]))[1:]) for row in rows if _is_alone(standing, row)}
    every = sorted(set().union(*names.values()))
    holding = index.words.find(every, commonest=0).holding.tolist()
    concepts = {term for term, count in zip(every, holding, strict=True) if count >= RECURS}
    for row in rows:
        atom = ledger.atom(row)
        if atom.kind not in (Kind.FACT, Kind.EPISODE) or not standing.status(row).current:
            continue
        value = max(
            _earned(standing, row) + STEP * (used.get(atom.id, 0) >= _OFTEN), 3 * STEP * (atom.id in cut_vertices)
        )
        known = ledger.strengths.get(atom.id)
        is_idle = row in names and names[row].isdisjoint(concepts) and not value
        if is_idle and not used.get(atom.id):
            value = FADED
        if known is None:
            # Usage is counted in one process alone. A strength of 0 tells the others not to let this fade yet.
            differs = bool(value) or is_idle
        else:
            differs = value > known.value or (value < known.value and standing.moment - known.clock / 1e6 > LASTS)
        if differs:
            found.append(Strength(atom=atom.id, value=value))
    return found


def _earned(standing: Standing, row: int) -> float:
    edges = standing.ledger.graph.touching(standing.ledger.atoms.ids[row])
    entangled = sum(edge.relation not in (DERIVED_FROM, QUOTES) and edge.confidence >= 0.5 for edge in edges)
    # What sleep made is grounded by the way that it was made, which earns it nothing.
    is_grounded = assess(standing, row).verdict is Verdict.GROUNDED
    return STEP * (min(entangled, 2) + (is_grounded and standing.ledger.latest(row).origin is not Origin.SLEEP))


def _is_alone(standing: Standing, row: int) -> bool:
    """Return whether an atom is old, was said once, and has no edge of any kind."""
    atoms = standing.ledger.atoms
    return bool(
        standing.moment - atoms.moment[row] > LASTS
        and atoms.first[row] == atoms.last[row]
        and atoms.before[row] == atoms.after[row] == NONE
        and not standing.ledger.graph.touching(atoms.ids[row])
        and not standing.rulings(row)
    )
