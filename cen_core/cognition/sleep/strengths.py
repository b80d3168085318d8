"""Raises what is entangled, grounded or often used, and lets the isolated and unused fade. Only the rank changes."""

from collections.abc import Collection, Mapping

from cen_core.cognition.concepts import RECURS
from cen_core.domain.atom import Kind
from cen_core.domain.clock import DAY
from cen_core.domain.records import PROVENANCE, Strength
from cen_core.domain.replies import Verdict
from cen_core.language.tokens import name_terms
from cen_core.state.view import View
from cen_core.truth.verdicts import assess

STEP = 0.25
FADED = -0.5
LASTS = 30 * DAY
"""How old a memory must be to fade, and how long a strength is safe from being lowered."""

_OFTEN = 3


def changes(view: View, rows: list[int], used: Mapping[str, int], cut_vertices: Collection[str]) -> list[Strength]:
    """Return the strengths of these atoms that differ from what they have."""
    rows, found = [row for row in rows if view.status(row).current], []
    names = {
        row: name_terms(view.passages.text(int(view.passages.first[row]))[1:]) for row in rows if _is_alone(view, row)
    }
    every = sorted(set().union(*names.values()))
    holding = view.passages.words.find(every, commonest=0).holding.tolist()
    concepts = {term for term, count in zip(every, holding, strict=True) if count >= RECURS}
    for row in rows:
        atom = view.atom(row)
        if atom.kind not in (Kind.FACT, Kind.EPISODE):
            continue
        value = max(_earned(view, row) + STEP * (used.get(atom.id, 0) >= _OFTEN), 3 * STEP * (atom.id in cut_vertices))
        known = view.strength(atom.id)
        is_idle = row in names and names[row].isdisjoint(concepts) and not value
        if is_idle and not used.get(atom.id):
            value = FADED
        if known is None:
            # Usage is counted in one process alone. A strength of 0 tells the others not to let this fade yet.
            differs = bool(value) or is_idle
        else:
            differs = value > known.value or (value < known.value and view.moment - known.learned > LASTS)
        if differs:
            found.append(Strength(atom=atom.id, value=value))
    return found


def _earned(view: View, row: int) -> float:
    edges = view.graph.touching(view.id(row))
    entangled = sum(edge.relation not in PROVENANCE and edge.confidence >= 0.5 for edge in edges)
    # What sleep made is grounded by the way that it was made, which earns it nothing.
    is_grounded = assess(view, row).verdict is Verdict.GROUNDED
    return STEP * (min(entangled, 2) + (is_grounded and view.latest(row).derived is None))


def _is_alone(view: View, row: int) -> bool:
    """Return whether an atom is old, was said once, and has no edge of any kind."""
    return (
        view.moment - view.latest(row).moment > LASTS
        and view.times_said(row) == 1
        and view.turn_before(row) is view.turn_after(row) is None
        and not (view.edges(row) or view.compared(row) or view.latest(row).about or view.status(row).pinned)
    )
