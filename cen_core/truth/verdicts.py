"""Whether a memory can be believed, and why."""

from dataclasses import dataclass, field

from cen_core.domain.atom import Mention
from cen_core.domain.clock import MINUTE
from cen_core.domain.records import CITES, CONFIRMS, DERIVED_FROM, REFUTES
from cen_core.domain.replies import Verdict
from cen_core.state.view import NEAREST, Status, View
from cen_core.truth.occasions import share_an_occasion

_ANOTHER_OCCASION = 30 * MINUTE
_DOUBT_LEFT = 0.6
"""The share of the doubt that is left after each independent source."""
_NAMED = 3
_COMPARED = 50
_COUNTED = 10
"""Witnesses. More add nothing to the confidence, and each is compared with all others."""


@dataclass(slots=True)
class Assessment:
    verdict: Verdict
    confidence: float
    reasons: list[str] = field(default_factory=list)
    lacks_only_a_witness: bool = False

    def doubt(self, reason: str, factor: float = 1) -> None:
        """Add a reason for which the memory is at best uncertain."""
        self.reasons.append(reason)
        self.lacks_only_a_witness = False
        self.confidence *= factor
        if self.verdict is Verdict.GROUNDED:
            self.verdict = Verdict.UNCERTAIN


def independent(one: Mention, other: Mention) -> bool:
    """Return whether two mentions are two witnesses, and not a retry, an echo or a note."""
    if any(each.derived or each.atom.is_assistant_turn for each in (one, other)) or share_an_occasion(one, other):
        return False
    if one.source and other.source and one.source != other.source:
        return True
    if one.session and other.session:
        return one.session != other.session
    if one.time is None or other.time is None or (one.source and other.source):
        return False
    return abs(one.time - other.time) >= _ANOTHER_OCCASION


def assess(view: View, row: int, status: Status | None = None) -> Assessment:
    """Return the verdict on an atom that had been said by the view's moment, and stands so or as the view has it."""
    status = status or view.status(row)
    if not status.current:
        return Assessment(Verdict.ERROR, 0.0, [_why_not(view, row)])
    mention = status.mention
    witnesses, reasons = (0, []) if status.plain else _corroboration(view, row)
    found = Assessment(Verdict.GROUNDED, 1 - (1 - mention.confidence) * _DOUBT_LEFT ** min(witnesses, 4), reasons)
    if not witnesses:
        found.doubt("one source")
        found.lacks_only_a_witness = True
    if mention.time is None:
        found.doubt("its time is unknown")
    if status.superseded_by is not None:
        found.doubt("superseded, at least in part", 0.5)
    if status.conflicts:
        found.doubt("in open conflict", 0.7)
    if not status.plain and (refuting := _linked(view, row, REFUTES)):
        found.doubt(f"refuted by {_listed(view, refuting)}", 0.3)
    if status.replaces:
        found.reasons.append(f"replaces {_listed(view, status.replaces, is_cut=len(status.replaces) == NEAREST)}")
    return found


def _why_not(view: View, row: int) -> str:
    status = view.status(row)
    if status.retracted:
        return "retracted"
    if status.replaced_by is not None:
        return f"replaced by {view.id(status.replaced_by)}"
    if status.replaced:
        return "replaced by a memory that was erased"
    return "expired" if status.mention.expires is not None else "its session has ended"


def _corroboration(view: View, row: int) -> tuple[int, list[str]]:
    status = view.status(row)
    *said, latest = view.mentions(row, _COMPARED)
    witnesses = [latest]
    if latest.derived:  # It was said as often as the episodes that it settled from.
        sources = _linked(view, row, DERIVED_FROM, outward=True)
        said += (mention for source in sources for mention in view.mentions(source, _COMPARED))
        witnesses = [said.pop()] if said else witnesses

    def joins(mention: Mention) -> bool:
        if is_new := len(witnesses) < _COUNTED and all(independent(mention, witness) for witness in witnesses):
            witnesses.append(mention)
        return is_new

    repeats = sum(map(joins, said[-_COMPARED:]))
    holding = [other for other in status.agrees if _holds(view, other)]
    agreeing = [other for other in holding if any(map(joins, view.mentions(other, _COMPARED)))]
    citing, confirming = _linked(view, row, CITES), _linked(view, row, CONFIRMS)
    reasons = (
        [f"said on {repeats + 1}{' or more' * (repeats + 1 == _COUNTED)} independent occasions"] if repeats else []
    )
    for verb, others in (("agrees with", agreeing), ("cited by", citing), ("confirmed by", confirming)):
        if others:
            reasons.append(f"{verb} {_listed(view, others)}")
    return repeats + len({*agreeing, *citing, *confirming}), reasons


def _holds(view: View, row: int) -> bool:
    return (status := view.status(row)).current and status.superseded_by is None


def _linked(view: View, row: int, relation: str, *, outward: bool = False) -> list[int]:
    """Return the current atoms with an edge of this relation to the given one or, if `outward`, from it."""
    atom = view.id(row)
    edges = [edge for edge in view.edges(row) if (edge.relation, edge.source == atom) == (relation, outward)]
    others = (view.find(edge.other(atom)) for edge in edges[-_COMPARED:])
    return [other for other in others if other is not None and view.status(other).current]


def _listed(view: View, rows: list[int], *, is_cut: bool = False) -> str:
    named = ", ".join(map(view.id, rows[-_NAMED:]))
    return named if len(rows) <= _NAMED else f"{named} and {'earlier ones' if is_cut else f'{len(rows) - _NAMED} more'}"
