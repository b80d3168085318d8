"""L1, hybrid recall: BM25 and embedding cosine over the whole vault, and what a passage shows by itself."""

from dataclasses import dataclass

import numpy as np

from cen_core.domain.arrays import NONE, Array, Floats, Mask, Rows
from cen_core.domain.clock import DAY
from cen_core.language.cues import Cue
from cen_core.language.tokens import pattern
from cen_core.retrieval.query import Query
from cen_core.state.index import Trait
from cen_core.state.view import View

Signals = dict[str, Array]
"""A value for each candidate, by the signal's name. One that would be 0 throughout may be left out."""

_NAMES_OR_VALUES = r"(?<=[a-z] )[A-Z][a-z]|[A-Z]{2}|\d{4}|[A-Za-z][-_./]\w|[a-z][A-Z]"
_TYPICAL_SPREAD = 0.4
_JUST_OUTSIDE = 0.4
_TOLD_WITHIN = 7 * DAY
_NOVELTY = np.log1p(np.arange(256).clip(max=8))
_ASKED = (
    ("date_asked", Cue.ASKS_WHEN, Trait.DATE),
    ("amount_asked", Cue.ASKS_AMOUNT, Trait.AMOUNT),
)


@dataclass(slots=True)
class Match:
    """How some rows match a query."""

    rows: Rows
    lexical: Floats
    """BM25, as a share of the best."""
    similarity: Floats
    """The cosine, on a scale where unrelated texts have 0."""
    fused: Floats
    """The two, each as a share of its peak, mixed. Words weigh more where a query has names."""
    held: Mask
    """Whether they hold each of the query's terms, which are the first axis."""


class Recall:
    """One query's match with any row of the index. The row `NONE` matches nothing."""

    def __init__(
        self, view: View, query: Query, vector: Floats | None, request: Floats | None, allowed: Mask | None, size: int
    ) -> None:
        """Find `seeds`: of the `allowed` rows, the `size` best by each of words, meaning and bearing, best first."""
        self.view, self.query, self.allowed = view, query, allowed
        self.index = index = view.passages
        self.vector = None if index.vectors is None else vector
        self.postings = postings = index.words.find(query.terms)
        self.term_shares = postings.idf / (sum(postings.idf.tolist()) or 1)
        """Each term's share of the query's idf."""
        self._bm25, self._held = index.words.scores(postings), index.words.held(postings)
        self._similarity = np.zeros(len(index) + 1, np.float32)
        self._unknown: Mask | None = None

        (worded,) = (self._bm25 > 0 if allowed is None else (self._bm25[:-1] > 0) & allowed).nonzero()
        lists = [(worded, self._bm25[worded]), self._search()]
        found = [view.best(rows, scores, size) for rows, scores in lists]
        self._request: tuple[Floats, Floats] | None = None
        """The query's vector as a request, and the vault's mean vector."""
        if request is not None and index.vectors is not None:
            self._request = (request, mean := index.vectors.mean())
            lists.append((lists[1][0], index.vectors.cosines(lists[1][0], request - mean)))
            found.append(view.best(*lists[-1], size // 2))
        if "assistant" in view.speakers:  # Its long replies would take every place.
            theirs = [(rows[own], scores[own]) for rows, scores in lists for own in [~self.by_assistant(rows)]]
            found += [view.best(rows, scores, size // 2) for rows, scores in theirs]
        if query.window:
            found += [view.best(rows, scores + 100 * self.timely(rows), size // 2) for rows, scores in lists[:2]]
        self.is_full = any(len(rows) > len(taken) >= size for (rows, _), taken in zip(lists[:2], found, strict=False))
        seeds = distinct(*found)
        bm25, similarity = self._bm25[seeds], self._similarities(seeds)
        self._peak_bm25, self.peak_similarity = (max([0.0, *each.tolist()]) for each in (bm25, similarity))
        self._weight = 1.0 if self.vector is None else 0.6 if pattern(_NAMES_OR_VALUES).search(query.topic) else 0.45
        fused = self._fuse(bm25 / (self._peak_bm25 or 1), similarity)
        order = (-fused).argsort(kind="stable")
        self.seeds: Rows = seeds[order]
        self.amplitudes: list[float] = fused[order].tolist()
        """The seeds' fused match."""

    def match(self, rows: Rows) -> Match:
        lexical, similarity = self._bm25.take(rows) / (self._peak_bm25 or 1), self._similarities(rows)
        return Match(rows, lexical, similarity, self._fuse(lexical, similarity), self.held(rows))

    def held(self, rows: Rows) -> Mask:
        return self._held.take(rows, 1)

    def closeness(self, match: Match) -> Floats:
        """Return how far the similarity is below the best. Without a vector, the words stand in for the meaning."""
        return _TYPICAL_SPREAD * (match.lexical - 1) if self.vector is None else match.similarity - self.peak_similarity

    def bearing(self, rows: Rows) -> Floats:
        """Return how far each row bears on the query, be it in other words: 0 for the vault's usual text, up to 1."""
        if self._request is None or self.index.vectors is None:
            return np.zeros(len(rows))
        return self.index.vectors.bearings(rows, *self._request)

    def timely(self, rows: Rows) -> Floats:
        """Return 1 for what was said in the query's window, falling off after it: things are told after they happen."""
        assert self.query.window is not None
        since, until = self.query.window
        moments = self.index.days(rows)
        lateness: Floats = np.maximum((moments - until) / _TOLD_WITHIN, (since - moments) / DAY)
        return np.where((since <= moments) & (moments < until), 1, _JUST_OUTSIDE * np.exp(-np.abs(lateness)))

    def dated(self, rows: Rows) -> Floats:
        """Return the share of the time that each passage speaks of which lies in the query's window, softened."""
        assert self.query.window is not None
        since, until = self.index.event.at(rows).T
        shared = np.minimum(until, self.query.window[1]) - np.maximum(since, self.query.window[0])
        share: Floats = np.fmax(shared / (until - since), 0) ** 0.25
        return share

    def by_assistant(self, rows: Rows) -> Mask:
        theirs: Mask = self.index.speakers(rows) == self.view.speakers.get("assistant", NONE - 1)
        return theirs

    def by_speaker(self, rows: Rows) -> Floats:
        """Return how surely each row is the word of someone that the query is about, or a statement about them."""
        words, speakers = self.index.words, self.index.speakers(rows)
        own = sum((speakers == number) * sureness for number, sureness in self.query.speakers.items())
        unattributed = speakers == self.view.speakers.get("user")
        if unattributed.any():
            unattributed &= np.isin(rows, words.find(self.query.speaker_terms).rows)
        surely: Floats = np.maximum(own, unattributed)
        return surely

    def _fuse(self, lexical: Floats, similarity: Floats) -> Floats:
        squared: Floats = np.maximum(similarity, 0) ** 2
        return self._weight * lexical + (1 - self._weight) / (self.peak_similarity or 1) ** 2 * squared

    def _search(self) -> tuple[Rows, Floats]:
        if self.vector is None or (vectors := self.index.vectors) is None:
            return np.empty(0, int), np.empty(0)
        rows, cosines = vectors.search(self.vector, self.allowed)
        similarity = vectors.space.similarity(cosines)
        if len(rows) == len(vectors):
            self._similarity[:-1] = similarity
        else:
            self._similarity[rows] = similarity
            self._unknown = np.ones(len(vectors) + 1, bool)
            self._unknown[rows] = self._unknown[NONE] = False
        return (rows, similarity) if cosines.min(initial=1) > 0 else (rows[cosines > 0], similarity[cosines > 0])

    def _similarities(self, rows: Rows) -> Floats:
        if self._unknown is not None and len(new := rows[self._unknown[rows]]):
            assert self.index.vectors is not None
            assert self.vector is not None
            self._similarity[new] = self.index.vectors.space.similarity(self.index.vectors.cosines(new, self.vector))
            self._unknown[new] = False
        return self._similarity.take(rows)


def distinct(*rows: Rows | list[int]) -> Rows:
    """Return the sorted union, without `NONE`."""
    ordered = np.concatenate([[NONE], *filter(len, rows)])
    ordered.sort()
    union: Rows = ordered[1:][ordered[1:] != ordered[:-1]]
    return union


def signals(recall: Recall, match: Match, bearing: Floats, by_words: Floats) -> Signals:
    """Return L1's signals for the candidates."""
    index, query, rows = recall.index, recall.query, match.rows
    bearing = bearing - bearing.max() if bearing.any() else recall.closeness(match)
    found = {
        "bm25": match.lexical,
        "similarity": recall.closeness(match),
        "bearing": bearing,
        "bearing_alone": bearing * (1 - by_words),
        "by_assistant": recall.by_assistant(rows),
        "novelty": _NOVELTY.take(index.novelty.at(rows)),
        "first_person": index.has(rows, Trait.FIRST_PERSON),
        "question": index.has(rows, Trait.QUESTION),
        "bias": np.ones(len(rows)),
        **{name: index.has(rows, trait) for name, cue, trait in _ASKED if query.has(cue)},
    }
    if query.speakers:
        found["speaker"] = recall.by_speaker(rows)
    if query.window:
        found |= {"said_in_window": recall.timely(rows), "dated_in_window": recall.dated(rows)}
    return found
