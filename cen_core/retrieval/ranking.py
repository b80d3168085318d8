"""L1 to L3 add up to one score: each layer gives named signals, and `weights.json` says what each is worth."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from cen_core.columns import NONE, Floats, Mask, Rows, distinct
from cen_core.retrieval import hybrid, quantum
from cen_core.retrieval.amplify import Spread
from cen_core.retrieval.hybrid import Recall, Signals
from cen_core.retrieval.index import Index
from cen_core.retrieval.query import Query

WEIGHTS = Path(__file__).with_name("weights.json")
POOL = 50
L1, L2, L3, L4 = "L1_hybrid", "L2_amplify", "L3_quantum", "L4_guard"

_STRENGTH = 0.3
_FOR_EACH_PART = 8


@dataclass(frozen=True, slots=True)
class Weights:
    """What `training/ranking` fitted. A signal has a weight for standalone memories and one for turns of a dialogue."""

    signals: Mapping[str, tuple[float, float]]
    answerable: Mapping[str, float]

    def score(self, signals: Signals, in_dialogue: Mask) -> Floats:
        both = np.array([self.signals.get(name, (0, 0)) for name in signals]).T @ np.array(
            list(signals.values()), float
        )
        scores: Floats = np.where(in_dialogue, both[1], both[0])
        return scores


@cache
def shipped_weights() -> Weights:
    return Weights(**json.loads(WEIGHTS.read_bytes()))


class Stopwatch:
    """Milliseconds for each layer."""

    def __init__(self) -> None:
        self.timings: dict[str, float] = {}

    @contextmanager
    def __call__(self, layer: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.timings[layer] = self.timings.get(layer, 0) + 1000 * (time.perf_counter() - began)


@dataclass(slots=True)
class Ranking:
    """The candidate passages, with each layer's signals and its share of their scores."""

    recall: Recall
    spread: Spread | None
    rows: Rows
    counts: Floats
    in_dialogue: Mask
    weights: Weights
    signals: dict[str, Signals] = field(default_factory=dict)
    shares: dict[str, Floats] = field(default_factory=dict)

    @property
    def scores(self) -> Floats:
        return sum(self.shares.values(), np.zeros(len(self.rows)))

    def add(self, layer: str, signals: Signals) -> None:
        self.signals[layer] = signals
        self.shares[layer] = self.weights.score(signals, self.in_dialogue)

    def raise_by(self, gains: Mapping[int, float]) -> None:
        """Add what `deep` gives to some rows."""
        self.shares["deep"] = np.array([gains.get(row, 0) for row in self.rows.tolist()])

    def order(self) -> Rows:
        """Return the places in `rows` of each atom's best passage, the best first and, of equals, the latest."""
        index = self.recall.index
        places = np.lexsort((-index.moments(self.rows), -self.scores))
        if len(index) == len(index.ledger.atoms):
            return places
        return places[np.sort(np.unique(index.atom[self.rows[places]], return_index=True)[1])]


def rank(
    index: Index,
    query: Query,
    vectors: Floats | None,
    *,
    allowed: Mask | None = None,
    pool: int = POOL,
    amplify: bool = True,
    refine: bool = True,
    weights: Weights | None = None,
    stopwatch: Stopwatch | None = None,
) -> Ranking:
    """Score the `allowed` passages that match the query or, with `amplify` (L2), are near a match. `refine` is L3.

    `vectors` are those of the query's `topics`.
    """
    weights, stopwatch = weights or shipped_weights(), stopwatch or Stopwatch()
    with stopwatch(L1):
        recall = Recall(index, query, None if vectors is None else vectors[0], allowed, pool)
    of_parts: dict[int, float] = {}
    rows, spread = recall.seeds, None
    if refine and query.parts:
        with stopwatch(L3):
            for number, part in enumerate(query.parts, 1):
                own = None if vectors is None else vectors[number:]
                _note_best(of_parts, rank(index, part, own, allowed=allowed, amplify=amplify, weights=weights))
            rows = distinct(rows, np.array(list(of_parts), int))
    if amplify and len(rows):
        with stopwatch(L2):
            spread = Spread(recall)
            rows = distinct(rows, spread.rows if allowed is None else spread.rows[allowed[spread.rows]])
    with stopwatch(L1):
        in_dialogue = (index.before(rows) != NONE) | (index.after(rows) != NONE)
        ranking = Ranking(recall, spread, rows, recall.postings.table(rows), in_dialogue, weights)
        if not len(rows):
            return ranking
        ranking.add(L1, hybrid.signals(recall, rows))
        if strengths := index.ledger.strengths:
            known = (strengths.get(index.ledger.atoms.ids[atom]) for atom in index.atom[rows].tolist())
            ranking.shares[L1] += _STRENGTH * np.array([each.value if each else 0 for each in known])
    if spread:
        with stopwatch(L2):
            ranking.add(L2, spread.signals(rows, ranking.counts))
    if refine:
        with stopwatch(L3):
            part_signal = {"part": np.array([of_parts.get(row, 0) for row in rows.tolist()])}
            ranking.add(L3, quantum.signals(recall, rows, ranking.counts, ranking.scores) | part_signal)
    return ranking


def _note_best(of_parts: dict[int, float], ranking: Ranking) -> None:
    """Raise the best rows for one part of a query, by their rank, so that no part crowds out another."""
    for place, row in enumerate(ranking.rows[ranking.order()[:_FOR_EACH_PART]].tolist()):
        of_parts[row] = max(of_parts.get(row, 0), 0.7**place)
