"""Whether a turn deserves attention now, and why. That decides what is shown, and never what is kept."""

from dataclasses import dataclass

from cen_core.domain.claims import Sort
from cen_core.state.view import View
from cen_core.truth.claims import claims_of

_REASONS = {
    Sort.VITAL: "health or safety",
    Sort.RULE: "a rule",
    Sort.FACT: "a lasting fact",
    Sort.TASK: "a task",
    Sort.PLAN: "a plan",
    Sort.DROPPED: "something called off",
}


@dataclass(frozen=True)
class Salience:
    id: str
    score: float
    reasons: tuple[str, ...]


def salience(view: View, row: int) -> Salience | None:
    """Return the tagger's belief that a person's turn holds something new that lasts, or 1 if it is a correction."""
    if view.atom(row).is_assistant_turn or view.times_said(row) > 1:
        return None
    scores = {_REASONS[sort]: sureness for _, sort, sureness in claims_of(view, row) if sort in _REASONS}
    if any(each.clash and view.atom_of(each.new) == row for each in view.judgements(row)):
        scores["a correction"] = 1.0
    return Salience(view.id(row), max(scores.values()), tuple(scores)) if scores else None
