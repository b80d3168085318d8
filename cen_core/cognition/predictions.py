"""The world model: a prediction comes due, is settled by what confirms or refutes it, and is scored."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from cen_core.domain.atom import Kind, Mention
from cen_core.domain.records import CONFIRMS, REFUTES
from cen_core.state.columns import Floats
from cen_core.state.standing import Standing

_BINS = 5


@dataclass(frozen=True)
class Bin:
    """The settled predictions with a probability from `low` up to `high`: their mean one, and how many came true."""

    low: float
    high: float
    count: int
    predicted: float
    observed: float


@dataclass(frozen=True, kw_only=True)
class Calibration:
    open: int
    due: int
    settled: int
    brier: float | None = None
    calibration: list[Bin] = field(default_factory=list)


def brier(probabilities: Floats, outcomes: Floats) -> float:
    """Return mean((p - o)^2): 0 for perfect foresight, 0.25 for always saying one half."""
    return float(np.mean((probabilities - outcomes) ** 2))


def outcome(standing: Standing, row: int) -> tuple[bool, int] | None:
    """Return whether a prediction came true and when the vault learned so, or None. The last word counts."""
    ledger = standing.ledger
    atom = ledger.atoms.ids[row]
    words = [
        edge
        for edge in ledger.graph.touching(atom)
        if edge.target == atom
        and edge.relation in (CONFIRMS, REFUTES)
        and (source := ledger.find(edge.source)) is not None
        and not standing.status(source).retracted
    ]
    last = max(words, key=lambda edge: (edge.clock, edge.relation), default=None)
    return (last.relation == CONFIRMS, last.clock) if last else None


def due(standing: Standing) -> list[Mention]:
    """Return the predictions that are past their date and not settled, the latest due first."""
    waiting = [standing.status(row).mentions[-1] for row in _current(standing) if outcome(standing, row) is None]
    found = [each for each in waiting if each.expires is not None and each.expires <= standing.moment]
    return sorted(found, key=lambda mention: -(mention.expires or 0))


def calibration(standing: Standing) -> Calibration:
    """Return the score of the settled predictions, each at the last probability given before its outcome."""
    scored, waiting = [], 0
    for row in _current(standing):
        if (settled := outcome(standing, row)) is None:
            waiting += 1
        else:
            mentions = standing.status(row).mentions
            before = [each for each in mentions if each.clock <= settled[1]] or mentions[:1]
            scored.append((before[-1].confidence, settled[0]))
    probabilities, outcomes = np.array(scored, float).reshape(-1, 2).T
    bins = np.minimum(np.round(probabilities * _BINS, 9).astype(int), _BINS - 1)
    return Calibration(
        open=waiting,
        due=len(due(standing)),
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


def _current(standing: Standing) -> Iterator[int]:
    rows = np.flatnonzero(standing.ledger.of_kind(Kind.PREDICTION)).tolist()
    return (row for row in rows if standing.status(row).current)
