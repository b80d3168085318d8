"""The world model: a prediction comes due, is settled by what confirms or refutes it, and is scored."""

from collections.abc import Iterator

import numpy as np

from cen_core.domain.arrays import Floats
from cen_core.domain.atom import Kind, Mention
from cen_core.domain.records import CONFIRMS, REFUTES
from cen_core.domain.replies import Bin, Calibration
from cen_core.state.view import View

_BINS = 5


def brier(probabilities: Floats, outcomes: Floats) -> float:
    """Return mean((p - o)^2): 0 for perfect foresight, 0.25 for always saying one half."""
    return float(np.mean((probabilities - outcomes) ** 2))


def outcome(view: View, row: int) -> tuple[bool, int] | None:
    """Return whether a prediction came true and when the vault learned so, or None. The last word counts."""
    atom = view.id(row)
    words = [
        edge
        for edge in view.graph.touching(atom)
        if edge.target == atom
        and edge.relation in (CONFIRMS, REFUTES)
        and (source := view.find(edge.source)) is not None
        and not view.status(source).retracted
    ]
    last = max(words, key=lambda edge: (edge.clock, edge.relation), default=None)
    return (last.relation == CONFIRMS, last.clock) if last else None


def due(view: View) -> list[Mention]:
    """Return the predictions that are past their date and not settled, the latest due first."""
    waiting = [view.status(row).mention for row in _current(view) if outcome(view, row) is None]
    found = [each for each in waiting if each.expires is not None and each.expires <= view.moment]
    return sorted(found, key=lambda mention: -(mention.expires or 0))


def calibration(view: View) -> Calibration:
    """Return the score of the settled predictions, each at the last probability given before its outcome."""
    scored, waiting = [], 0
    for row in _current(view):
        if (settled := outcome(view, row)) is None:
            waiting += 1
        else:
            mentions = view.mentions(row)
            before = [each for each in mentions if each.clock <= settled[1]] or mentions[:1]
            scored.append((before[-1].confidence, settled[0]))
    probabilities, outcomes = np.array(scored, float).reshape(-1, 2).T
    bins = np.minimum(np.round(probabilities * _BINS, 9).astype(int), _BINS - 1)
    return Calibration(
        open=waiting,
        due=len(due(view)),
        settled=len(scored),
        brier=round(brier(probabilities, outcomes), 4) if scored else None,
        calibration=[
            Bin(
                each / _BINS,
                (each + 1) / _BINS,
                int(np.count_nonzero(bins == each)),
                *(round(float(values[bins == each].mean()), 3) for values in (probabilities, outcomes)),
            )
            for each in np.unique(bins).tolist()
        ],
    )


def _current(view: View) -> Iterator[int]:
    rows = view.of_kind(Kind.PREDICTION)
    return (row for row in rows if view.status(row).current)
