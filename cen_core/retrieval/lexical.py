"""BM25 over an inverted index that grows one text at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cen_core.columns import Array, Column, Floats, Names, Rows, Stored

K1 = 1.5
B = 0.75

_LONGEST_TAIL = 512


def idf(texts: int, holding: Array) -> Floats:
    """Return ln(1 + (N - n + 0.5) / (n + 0.5)), which stays positive in a vault of two memories."""
    weights: Floats = np.log1p((texts - holding + 0.5) / (holding + 0.5))
    return weights


def saturate(counts: Array, relative_length: Array | float) -> Floats:
    """Return f (k1 + 1) / (f + k1 (1 - b + b length / mean length))."""
    saturated: Floats = counts * (K1 + 1) / (counts + K1 * (1 - B + B * relative_length))
    return saturated


@dataclass(frozen=True, slots=True)
class Postings:
    """Every occurrence of some terms: which of them, in which row, and how often."""

    which: Rows
    rows: Rows
    counts: Array
    holding: Array
    """For each term, the number of rows that hold it."""
    idf: Floats
    size: int

    def table(self, rows: Rows) -> Floats:
        """Return the count of each term (a column) in each of `rows`. The row -1 holds none."""
        slots = np.zeros(self.size + 1, np.int32)
        slots[rows] = np.arange(1, len(rows) + 1)
        cells = np.zeros((len(rows) + 1, len(self.idf)), np.float32)
        cells[slots[self.rows], self.which] = self.counts  # Slot 0 takes what was not asked for.
        return cells[slots[rows]]


class Bm25(Stored):
    """The postings are a sparse matrix by term, and a short tail of recent ones that is merged in when it is long."""

    def __init__(self) -> None:
        self.terms = Names()
        self.lengths = Column(np.int32)
        self._total = Column(np.int64)
        self._total.append(0)
        self._starts = Column(np.int64)
        self._starts.append(0)
        self._rows = Column(np.int32)
        self._counts = Column(np.uint8)
        self._tail = Column(np.int32, 3)

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def mean_length(self) -> float:
        return float(self._total[0]) / len(self) if self._total[0] else 1.0

    def add(self, texts: Iterable[Sequence[str]]) -> list[int]:
        """Add a row for each list of terms, and return how many terms each was the first to have."""
        firsts: list[int] = []
        postings: list[int] = []
        lengths: list[int] = []
        for row, terms in enumerate(texts, len(self)):
            lengths.append(len(terms))
            known = len(self.terms)
            for term, count in Counter(terms).items():
                postings += self.terms.add(term), row, count
            firsts.append(len(self.terms) - known)
        self.lengths.extend(lengths)
        self._total[0] += sum(lengths)
        self._tail.extend(np.array(postings, np.int32).reshape(-1, 3))
        if len(self._tail) > max(_LONGEST_TAIL, len(self._rows) // 16):
            self._merge()
        return firsts

    def find(self, terms: Sequence[str], commonest: int | None = None) -> Postings:
        """Return the postings of distinct terms, but none of those that more than `commonest` rows hold."""
        if len(self._tail) > max(_LONGEST_TAIL, len(self._rows) // 256):
            self._merge()
        unknown = len(self.terms)
        numbers = np.array([unknown if (found := self.terms.find(term)) is None else found for term in terms], int)
        starts = self._starts.values.take(numbers, mode="clip")
        sizes = self._starts.values.take(numbers + 1, mode="clip") - starts
        slots = np.zeros(unknown + 1, np.int32)
        slots[numbers] = np.arange(1, len(terms) + 1)
        recent = self._tail[np.flatnonzero(slots[self._tail[:, 0]])]
        recent_which = slots[recent[:, 0]] - 1
        holding = sizes + np.bincount(recent_which, minlength=len(terms))
        if commonest is not None:
            sizes = sizes * (holding <= commonest)
            rare = holding[recent_which] <= commonest
            recent, recent_which = recent[rare], recent_which[rare]
        places = np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
        return Postings(
            which=np.concatenate([np.repeat(np.arange(len(terms)), sizes), recent_which]),
            rows=np.concatenate([self._rows[places], recent[:, 1]]),
            counts=np.concatenate([self._counts[places], recent[:, 2]]),
            holding=holding,
            idf=idf(len(self), holding),
            size=len(self),
        )

    def scores(self, postings: Postings) -> Floats:
        """Return the BM25 of every row, and a last 0 that stands for no row."""
        parts = saturate(postings.counts, self.lengths[postings.rows] / self.mean_length) * postings.idf[postings.which]
        return np.bincount(postings.rows, parts, len(self) + 1).astype(float, copy=False)

    def dump(self, name: str) -> Iterator[tuple[str, Array]]:
        self._merge()
        return super().dump(name)

    def _merge(self) -> None:
        shape = len(self.terms), len(self)
        terms, rows, counts = self._tail.values.T
        starts = np.pad(self._starts.values, (0, shape[0] + 1 - len(self._starts)), mode="edge")
        merged = sparse.csr_matrix((self._counts.values, self._rows.values, starts), shape)
        merged += sparse.csr_matrix((counts.clip(max=255).astype(np.uint8), (terms, rows)), shape)
        self._starts.replace(merged.indptr.astype(np.int64))
        self._rows.replace(merged.indices.astype(np.int32, copy=False))
        self._counts.replace(merged.data)
        self._tail = Column(np.int32, 3)
