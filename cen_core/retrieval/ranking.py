"""L1 to L3 add up to one score: each layer gives named signals, and `weights.json` says what each is worth."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from cen_core.domain.arrays import NONE, Floats, Mask, Rows
from cen_core.retrieval import hybrid, quantum
from cen_core.retrieval.amplify import Spread
from cen_core.retrieval.hybrid import Match, Recall, Signals, distinct
from cen_core.retrieval.query import Query
from cen_core.state.view import View

WEIGHTS = Path(__file__).with_name("weights.json")
POOL = 50
L1, L2, L3, L4 = "L1_hybrid", "L2_amplify", "L3_quantum", "L4_guard"

_STRENGTH = 0.3
_FOR_EACH_PART = 8
_TELLING_TERMS = 4
_BY_WORDS = frozenset({"bm25", "uncovered", "shared_name", "named_head", "onward", "information"})
"""The signals that mean something only where the query's words have led somewhere."""


@dataclass(frozen=True, slots=True)
class Weights:
    """What `training/ranking` fitted. A signal has a weight for standalone memories and one for turns of a dialogue."""

    signals: Mapping[str, tuple[float, float]]
    answerable: Mapping[str, float]
    _tables: dict[tuple[str, ...], Floats] = field(default_factory=dict, init=False)

    def score(self, signals: Signals, in_dialogue: Mask) -> Floats:
        if (names := tuple(signals)) not in self._tables:
            self._tables[names] = np.array([self.signals.get(name, (0.0, 0.0)) for name in names]).T.copy()
        both = self._tables[names].dot(np.concatenate(list(signals.values()), dtype=float).reshape(len(names), -1))
        scores: Floats = np.where(in_dialogue, both[1], both[0])
        return scores


@cache
def shipped_weights() -> Weights:
    return Weights(**json.loads(WEIGHTS.read_bytes()))


class Stopwatch:
    """Milliseconds for each layer. `lap` gives a layer the time since the lap before."""

    def __init__(self) -> None:
        self.timings: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, layer: str) -> None:
        began, self._last = self._last, time.perf_counter()
        self.timings[layer] = self.timings.get(layer, 0) + 1000 * (self._last - began)


@dataclass
class Ranking:
    """The candidate passages, with each layer's signals and its share of their scores."""

    recall: Recall
    spread: Spread | None
    match: Match
    bearing: Floats
    in_dialogue: Mask
    weights: Weights
    scores: Floats
    signals: dict[str, Signals] = field(default_factory=dict)
    shares: dict[str, Floats] = field(default_factory=dict)

    @property
    def rows(self) -> Rows:
        return self.match.rows

    @cached_property
    def coverage(self) -> Floats:
        """The share of the query's idf that each candidate holds."""
        coverage: Floats = self.recall.term_shares @ self.match.held
        return coverage

    @cached_property
    def by_words(self) -> float:
        """How far words can be trusted: fully if a candidate has four of the query's or all, or with no vector."""
        shared = max(self.match.held.sum(0).max() / _TELLING_TERMS, self.coverage.max())
        return 1.0 if self.recall.vector is None else min(float(shared), 1.0)

    def signal(self, layer: str, name: str, place: int) -> float:
        values = self.signals.get(layer, {}).get(name)
        return 0.0 if values is None else float(values.item(place))

    def in_time(self, place: int) -> float:
        """Return how far a candidate was said in, or speaks of, the time that the query asks about."""
        return max(self.signal(L1, "said_in_window", place), self.signal(L1, "dated_in_window", place))

    def add(self, layer: str, signals: Signals) -> None:
        self.signals[layer] = signals = {
            name: each * self.by_words if name in _BY_WORDS else each for name, each in signals.items()
        }
        self.credit(layer, self.weights.score(signals, self.in_dialogue))

    def credit(self, layer: str, gains: Floats) -> None:
        self.shares[layer] = self.shares[layer] + gains if layer in self.shares else gains
        self.scores = self.scores + gains

    def order(self) -> Rows:
        """Return the places in `rows` of each atom's best passage, the best first and, of equals, the latest."""
        index = self.recall.index
        places = np.lexsort((-index.moments(self.rows), -self.scores))
        if len(index) == len(index.first) - 1:
            return places
        return places[np.sort(np.unique(index.atom[self.rows[places]], return_index=True)[1])]


def rank(
    view: View,
    query: Query,
    vectors: Floats | None,
    *,
    request: Floats | None = None,
    allowed: Mask | None = None,
    pool: int = POOL,
    amplify: bool = True,
    refine: bool = True,
    weights: Weights | None = None,
    stopwatch: Stopwatch | None = None,
) -> Ranking:
    """Score the `allowed` passages that match the query or, with `amplify` (L2), are near a match. `refine` is L3.

    `vectors` are those of the query's `topics`, and `request` is its topic's as a request.
    """
    weights, stopwatch = weights or shipped_weights(), stopwatch or Stopwatch()
    index, recall = view.passages, Recall(view, query, None if vectors is None else vectors[0], request, allowed, pool)
    stopwatch.lap(L1)
    of_parts: dict[int, float] = {}
    if refine:
        for number, part in enumerate(query.parts, 1):
            own = None if vectors is None else vectors[number:]
            _note_best(of_parts, rank(view, part, own, allowed=allowed, amplify=amplify, weights=weights))
        stopwatch.lap(L3)
    spread, reached = None, []
    if amplify and len(recall.seeds):
        spread = Spread(recall)
        reached = spread.rows if allowed is None else [row for row in spread.rows if allowed[row]]
        stopwatch.lap(L2)
    rows = distinct(recall.seeds, list(of_parts), reached)
    match, before, after = recall.match(rows), index.before(rows), index.after(rows)
    bearing, in_dialogue = recall.bearing(rows), np.maximum(before, after) != NONE
    ranking = Ranking(recall, spread, match, bearing, in_dialogue, weights, np.zeros(len(rows)))
    if not len(rows):
        return ranking
    stopwatch.lap(L1)
    of_spread = spread.signals(match, before, after) if spread else {}
    stopwatch.lap(L2 if spread else L1)
    # What a rare name leads to is found by words, be they not the query's.
    by_words = np.maximum(of_spread.get("shared_name", 0), ranking.by_words)
    ranking.add(L1, hybrid.signals(recall, match, bearing, by_words))
    if view.has_strengths:
        known = (view.strength(view.id(atom)) for atom in index.atom[rows].tolist())
        ranking.credit(L1, _STRENGTH * np.array([each.value if each else 0 for each in known]))
    stopwatch.lap(L1)
    if spread:
        ranking.add(L2, of_spread)
        stopwatch.lap(L2)
    if refine:
        by_parts = {"part": np.array([of_parts.get(row, 0) for row in rows.tolist()])} if of_parts else {}
        ranking.add(L3, quantum.signals(recall, match, ranking.scores) | by_parts)
        stopwatch.lap(L3)
    return ranking


def _note_best(of_parts: dict[int, float], ranking: Ranking) -> None:
    """Raise the best rows for one part of a query, by their rank, so that no part crowds out another."""
    for place, row in enumerate(ranking.rows[ranking.order()[:_FOR_EACH_PART]].tolist()):
        of_parts[row] = max(of_parts.get(row, 0), 0.7**place)
