"""L4, the guard: whether a memory can be believed, and why."""

from dataclasses import dataclass, field

from cen_core.domain.atom import Mention, Origin
from cen_core.domain.clock import MINUTE
from cen_core.domain.records import CITES, CONFIRMS, DERIVED_FROM, REFUTES
from cen_core.domain.replies import Verdict
from cen_core.state.standing import Standing

_ANOTHER_OCCASION = 30 * MINUTE
_DOUBT_LEFT = 0.6
"""The share of the doubt that is left after each independent source."""
_NAMED = 3
_COMPARED = 50


@dataclass(slots=True)
class Assessment:
    verdict: Verdict
    confidence: float
    reasons: list[str] = field(default_factory=list)

    def doubt(self, reason: str, factor: float = 1) -> None:
        """Add a reason for which the memory is at best uncertain."""
        self.reasons.append(reason)
        self.confidence *= factor
        if self.verdict is Verdict.GROUNDED:
            self.verdict = Verdict.UNCERTAIN


def independent(one: Mention, other: Mention) -> bool:
    """Return whether two mentions are two witnesses, and not a retry or an echo."""
    if any(each.origin is Origin.SLEEP or each.atom.is_assistant_turn for each in (one, other)):
        return False
    if one.source and other.source and one.source != other.source:
        return True
    if one.session and other.session:
        return one.session != other.session
    if one.time is None or other.time is None or (one.source and other.source):
        return False
    return abs(one.time - other.time) >= _ANOTHER_OCCASION


def assess(standing: Standing, row: int) -> Assessment:
    """Return the verdict on an atom that had been said by the standing's moment."""
    status, ids = standing.status(row), standing.ledger.atoms.ids
    if not status.current:
        return Assessment(Verdict.ERROR, 0.0, [_why_not(standing, row)])
    mention = status.mentions[-1]
    witnesses, reasons = (0, []) if status.plain else _corroboration(standing, row)
    found = Assessment(Verdict.GROUNDED, 1 - (1 - mention.confidence) * _DOUBT_LEFT ** min(witnesses, 4), reasons)
    if not witnesses:
        found.doubt("one source")
    if mention.time is None:
        found.doubt("its time is unknown")
    if status.superseded_by is not None:
        found.doubt(f"superseded, at least in part, by {ids[status.superseded_by]}", 0.5)
    if status.conflicts:
        found.doubt(f"in open conflict with {_listed(standing, status.conflicts)}", 0.7)
    if not status.plain and (refuting := _linked(standing, row, REFUTES)):
        found.doubt(f"refuted by {_listed(standing, refuting)}", 0.3)
    if status.replaces:
        found.reasons.append(f"replaces {_listed(standing, status.replaces)}")
    return found


def _why_not(standing: Standing, row: int) -> str:
    status = standing.status(row)
    if status.retracted:
        return "retracted"
    if status.replaced_by is not None:
        return f"replaced by {standing.ledger.atoms.ids[status.replaced_by]}"
    if status.replaced:
        return "replaced by a memory that was erased"
    return "expired" if status.mentions[-1].expires is not None else "its session has ended"


def _corroboration(standing: Standing, row: int) -> tuple[int, list[str]]:
    status = standing.status(row)
    witnesses = [status.mentions[-1]]

    said = status.mentions[-_COMPARED:-1]
    if witnesses[0].origin is Origin.SLEEP:  # It was said as often as the episodes that it settled from.
        sources = _linked(standing, row, DERIVED_FROM, outward=True)
        said += (mention for source in sources for mention in standing.status(source).mentions[-_COMPARED:])
        witnesses = [said.pop()] if said else witnesses

    def joins(mention: Mention) -> bool:
        if is_new := all(independent(mention, witness) for witness in witnesses):
            witnesses.append(mention)
        return is_new

    repeats = sum(map(joins, said[-_COMPARED:]))
    holding = [other for other in status.agrees if _holds(standing, other)]
    agreeing = [other for other in holding if any(map(joins, standing.status(other).mentions[-_COMPARED:]))]
    citing, confirming = _linked(standing, row, CITES), _linked(standing, row, CONFIRMS)
    reasons = [f"said on {repeats + 1} independent occasions"] if repeats else []
    for verb, others in (("agrees with", agreeing), ("cited by", citing), ("confirmed by", confirming)):
        if others:
            reasons.append(f"{verb} {_listed(standing, others)}")
    return repeats + len({*agreeing, *citing, *confirming}), reasons


def _holds(standing: Standing, row: int) -> bool:
    return (status := standing.status(row)).current and status.superseded_by is None


def _linked(standing: Standing, row: int, relation: str, *, outward: bool = False) -> list[int]:
    """Return the current atoms with an edge of this relation to the given one or, if `outward`, from it."""
    ledger = standing.ledger
    atom = ledger.atoms.ids[row]
    edges = [
        edge for edge in ledger.graph.touching(atom) if (edge.relation, edge.source == atom) == (relation, outward)
    ]
    others = (ledger.find(edge.other(atom)) for edge in edges[-_COMPARED:])
    return [other for other in others if other is not None and standing.status(other).current]


def _listed(standing: Standing, rows: list[int]) -> str:
    named = ", ".join(standing.ledger.atoms.ids[row] for row in rows[-_NAMED:])
    return named if len(rows) <= _NAMED else f"{named} and {len(rows) - _NAMED} more"
