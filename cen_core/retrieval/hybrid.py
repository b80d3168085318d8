"""L1, hybrid recall: BM25 and embedding cosine over the whole vault, and what a passage shows by itself."""

import numpy as np

from cen_core.clock import DAY
from cen_core.columns import NONE, Array, Floats, Mask, Rows, distinct
from cen_core.language.cues import Cue
from cen_core.language.tokens import pattern
from cen_core.retrieval.index import Index, Trait
from cen_core.retrieval.query import Query

Signals = dict[str, Array]

_NAMES_OR_VALUES = r"(?<=[a-z] )[A-Z][a-z]|[A-Z]{2}|\d{4}|[A-Za-z][-_./]\w|[a-z][A-Z]"
_TYPICAL_SPREAD = 0.4
_JUST_OUTSIDE = 0.4
_TOLD_WITHIN = 7 * DAY


class Recall:
    """One query's match with any row of the index. The row `NONE` matches nothing."""

    def __init__(self, index: Index, query: Query, vector: Floats | None, allowed: Mask | None, size: int) -> None:
        """Find `seeds`: of the `allowed` rows, the `size` best by each of words and meaning, best first."""
        self.index, self.query, self.allowed = index, query, allowed
        self.vector = None if index.vectors is None else vector
        self.postings = index.words.find(query.terms)
        self.bm25 = index.words.scores(self.postings)
        self._similarity = np.zeros(len(index) + 1, np.float32)
        self._known = np.zeros(len(index) + 1, bool)
        self._known[NONE] = True

        worded = np.flatnonzero(self.bm25 > 0 if allowed is None else (self.bm25[:-1] > 0) & allowed)
        near = self._search()
        lists = [(worded, self.bm25[worded]), (near, self._similarity[near])]
        found = [best(rows, scores, size) for rows, scores in lists]
        if query.window:
            found += [best(rows, scores + 100 * self.timely(rows), size // 2) for rows, scores in lists]
        self.is_full = max(len(worded), len(near)) > size
        seeds = distinct(*found)
        self.peak_bm25 = float(self.bm25[seeds].max(initial=0))
        self.peak_similarity = float(self.similarity(seeds).max(initial=0))
        self._lexical_weight = 0.6 if pattern(_NAMES_OR_VALUES).search(query.topic) else 0.45
        self.seeds: Rows = seeds[np.argsort(-self.fused(seeds), kind="stable")]

    def similarity(self, rows: Rows) -> Floats:
        """Return the cosine with the query, on a scale where unrelated texts have 0."""
        if self.vector is not None and self.index.vectors is not None and len(new := rows[~self._known[rows]]):
            self._remember(new, self.index.vectors.cosines(new, self.vector))
        similarities: Floats = self._similarity[rows]
        return similarities

    def closeness(self, rows: Rows) -> Floats:
        """Return how far the similarity is below the best. Without a vector, the words stand in for the meaning."""
        if self.vector is None:
            return _TYPICAL_SPREAD * (self.lexical(rows) - 1)
        return self.similarity(rows) - self.peak_similarity

    def lexical(self, rows: Rows) -> Floats:
        shares: Floats = self.bm25[rows] / (self.peak_bm25 or 1)
        return shares

    def semantic(self, rows: Rows) -> Floats:
        shares: Floats = self.similarity(rows).clip(min=0) / (self.peak_similarity or 1)
        return shares

    def fused(self, rows: Rows) -> Floats:
        """Return the two matches, each as a share of its peak, mixed. Words weigh more where a query has names."""
        weight = 1.0 if self.vector is None else self._lexical_weight
        return weight * self.lexical(rows) + (1 - weight) * self.semantic(rows) ** 2

    def coverage(self, counts: Array) -> Floats:
        """Return, for each row of a table of counts, the share of the query's idf that it holds."""
        share: Floats = (counts > 0) @ self.postings.idf / (self.postings.idf.sum() or 1)
        return share

    def timely(self, rows: Rows) -> Floats:
        """Return 1 for what was said in the query's window, falling off after it: things are told after they happen."""
        if self.query.window is None:
            return np.zeros(len(rows))
        since, until = self.query.window
        moments = self.index.moments(rows)
        lateness: Floats = (moments - until).clip(min=0) / _TOLD_WITHIN + (since - moments).clip(min=0) / DAY
        return np.where((since <= moments) & (moments < until), 1, _JUST_OUTSIDE * np.exp(-lateness))

    def dated(self, rows: Rows) -> Floats:
        """Return the share of the time that each passage speaks of which lies in the query's window, softened."""
        if self.query.window is None:
            return np.zeros(len(rows))
        since, until = self.index.event[rows].T
        shared = np.minimum(until, self.query.window[1]) - np.maximum(since, self.query.window[0])
        share: Floats = np.nan_to_num(shared / (until - since)).clip(0, 1) ** 0.25
        return share

    def by_speaker(self, rows: Rows) -> Floats:
        """Return how surely each row is the word of someone that the query is about, or a statement about them."""
        if not self.query.speakers:
            return np.zeros(len(rows))
        speakers = self.index.ledger.atoms.speaker[self.index.atom[rows]]
        own = sum((speakers == number) * sureness for number, sureness in self.query.speakers.items())
        unattributed = speakers == self.index.ledger.speakers.find("user")
        if unattributed.any():
            unattributed &= self.index.words.find(self.query.speaker_terms).table(rows).any(1)
        surely: Floats = np.maximum(own, unattributed)
        return surely

    def _search(self) -> Rows:
        if self.vector is None or self.index.vectors is None:
            return np.empty(0, int)
        rows, cosines = self.index.vectors.search(self.vector, self.allowed)
        self._remember(rows, cosines)
        return rows[cosines > 0]

    def _remember(self, rows: Rows, cosines: Floats) -> None:
        assert self.index.vectors is not None
        self._similarity[rows] = self.index.vectors.space.similarity(cosines)
        self._known[rows] = True


def best(rows: Rows, scores: Array, count: int) -> Rows:
    """Return the `count` rows with the highest scores, in no order."""
    return rows if len(rows) <= count else rows[scores.argpartition(-count)[-count:]]


def signals(recall: Recall, rows: Rows) -> Signals:
    """Return L1's signals for some rows."""
    index, query = recall.index, recall.query
    return {
        "bm25": recall.lexical(rows),
        "similarity": recall.closeness(rows),
        "speaker": recall.by_speaker(rows),
        "said_in_window": recall.timely(rows),
        "dated_in_window": recall.dated(rows),
        "novelty": np.log1p(index.novelty[rows].clip(max=8), dtype=float),
        "has_name": index.has(rows, Trait.NAME),
        "first_person": index.has(rows, Trait.FIRST_PERSON),
        "question": index.has(rows, Trait.QUESTION),
        "date_asked": ~np.isnan(index.event[rows, 0]) & query.has(Cue.ASKS_WHEN),
        "amount_asked": index.has(rows, Trait.AMOUNT) & query.has(Cue.ASKS_AMOUNT),
        "cause_asked": index.has(rows, Trait.CAUSE) & query.has(Cue.ASKS_WHY),
        "bias": np.ones(len(rows)),
    }
