"""BM25 over an inverted index that grows one text at a time."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from cen_core.domain.arrays import NONE, Array, Floats, Mask, Rows, ranked
from cen_core.state.columns import Column, Names, Saved

K1 = 1.5
B = 0.75

_COUNT_BITS = 5
_MOST_COUNTED = (1 << _COUNT_BITS) - 1
_SHORTEST_TAIL, _LONGEST_TAIL = 4096, 300_000
_HEAD_TERMS = 4


def idf(texts: int, holding: int) -> float:
    """Return ln(1 + (N - n + 0.5) / (n + 0.5)), which stays positive in a vault of two memories."""
    return math.log1p((texts - holding + 0.5) / (holding + 0.5))


def saturate(counts: Array, lengths: Array, mean_length: float) -> Floats:
    """Return f (k1 + 1) / (f + k1 (1 - b + b length / mean length))."""
    saturated: Floats = counts * (K1 + 1) / (counts + (K1 * (1 - B) + K1 * B / mean_length * lengths))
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


class _Lists(Saved):
    """A list of integers for each term's number: packed end to end, but for a tail of recent ones."""

    def __init__(self) -> None:
        self._starts = Column(np.uint32)
        self._starts.append(0)
        self._packed = Column(np.int32)
        self._tail: defaultdict[int, array[int]] = defaultdict(partial(array, "i"))
        self._tail_size = 0
        self._saved_tail = Column(np.int32, 2)
        """The tail as (term, value) pairs, for a snapshot."""

    def __getitem__(self, number: int | None) -> Array:
        starts, found = self._starts.values, self._packed.values
        if number is None:
            return found[:0]
        found = found[starts.item(number) : starts.item(number + 1)] if number + 1 < len(starts) else found[:0]
        return np.concatenate([found, self._tail[number]]) if number in self._tail else found

    def add(self, values: dict[int, int]) -> None:
        """Append a value to the list of each of some terms."""
        for number, value in values.items():
            self._tail[number].append(value)
        self._tail_size += len(values)
        if self._tail_size > min(max(_SHORTEST_TAIL, len(self._packed) // 8), _LONGEST_TAIL):
            self.merge()

    def remove(self, is_gone: Callable[[Array], Mask]) -> tuple[Rows, Array]:
        """Take values out. Return the terms that have none left, and the first value of those that lost their first."""
        self.merge()
        starts, gone = self._starts.values.astype(np.intp), np.flatnonzero(is_gone(self._packed.values))
        beheaded = np.flatnonzero(np.isin(starts[:-1], gone) & (starts[1:] > starts[:-1]))
        starts -= gone.searchsorted(starts)
        self._packed.replace(np.delete(self._packed.values, gone))
        self._starts.replace(starts.astype(np.uint32))
        is_empty = starts[beheaded + 1] == starts[beheaded]
        return beheaded[is_empty], self._packed[starts[beheaded[~is_empty]]]

    def merge(self) -> None:
        self._insert(self._tail_pairs())
        self._tail.clear()
        self._tail_size = 0

    def pack(self) -> None:
        self._saved_tail.replace(self._tail_pairs())

    def unpack(self) -> None:
        self._insert(self._saved_tail.values)

    def _tail_pairs(self) -> Array:
        numbers = np.array(list(self._tail), np.int32).repeat([len(each) for each in self._tail.values()])
        return np.column_stack([numbers, np.frombuffer(b"".join(self._tail.values()), np.int32)])

    def _insert(self, pairs: Array) -> None:
        if not len(pairs):
            return
        numbers, values = pairs.T
        starts = np.pad(self._starts.values, (0, max(0, numbers.max() + 2 - len(self._starts))), mode="edge")
        order = numbers.argsort(kind="stable")
        self._packed.replace(np.insert(self._packed.values, starts[numbers[order] + 1].astype(int), values[order]))
        added = np.bincount(numbers + 1, minlength=len(starts))
        starts += added.cumsum(dtype=starts.dtype)
        self._starts.replace(starts)


class Bm25(Saved):
    """A posting is one integer: the row, and in its low bits the count, of which more would add next to nothing."""

    def __init__(self) -> None:
        self.terms = Names()
        self.lengths = Column(np.int32)
        """`NONE` for a row that was removed."""
        self.removed = self._total_length = 0
        self._postings = _Lists()
        self._heads = _Lists()

    def __len__(self) -> int:
        return len(self.lengths.values)

    @property
    def mean_length(self) -> float:
        return self._total_length / (len(self) - self.removed) if self._total_length else 1.0

    def add(self, terms: Sequence[str], *, opens: bool = True) -> int:
        """Add a row, and return how many terms it was the first to have. It `opens` a text, or continues one."""
        row, known, numbers = len(self), len(self.terms), list(map(self.terms.add, terms))
        counts = Counter(numbers).items()
        self._postings.add({number: row << _COUNT_BITS | min(count, _MOST_COUNTED) for number, count in counts})
        self._heads.add(dict.fromkeys(numbers[: _HEAD_TERMS if opens else 0], row))
        self.lengths.append(len(terms))
        self._total_length += len(terms)
        return len(self.terms) - known

    def remove(self, rows: Rows) -> Rows:
        """Take rows out, and the terms that only they had. Return the new first row of each term that has one."""
        gone = np.zeros(len(self), bool)
        gone[rows] = True
        emptied, firsts = self._postings.remove(lambda postings: gone[postings >> _COUNT_BITS])
        self._heads.remove(gone.take)
        self.terms.remove(emptied.tolist())
        self.lengths[rows] = NONE
        self.unpack()
        return firsts >> _COUNT_BITS

    def find(self, terms: Iterable[str], commonest: float = math.inf) -> Postings:
        """Return the postings of the distinct terms, but none of those that more than `commonest` rows hold."""
        lists = [self._postings[self.terms.find(term)] for term in dict.fromkeys(terms)]
        holding, size = [len(each) for each in lists], len(self) - self.removed
        kept = [each if len(each) <= commonest else each[:0] for each in lists]
        packed = np.concatenate(kept, dtype=np.intp) if kept else np.empty(0, np.intp)
        return Postings(
            which=np.arange(len(kept)).repeat([len(each) for each in kept]),
            rows=packed >> _COUNT_BITS,
            counts=packed & _MOST_COUNTED,
            holding=np.array(holding, int),
            idf=np.array([idf(size, each) for each in holding]),
        )

    def holding_all(self, terms: Iterable[str]) -> Rows:
        postings = self.find(terms)
        rows, counts = np.unique(postings.rows, return_counts=True)
        holding: Rows = rows[counts == len(postings.idf)]
        return holding

    def rare(self, term: str, commonest: int) -> tuple[int, list[int], list[int]]:
        """Return how many rows hold a term, those rows, and those that open with it. A longer list is left empty."""
        number = self.terms.find(term)
        postings, heads = self._postings[number], self._heads[number]
        rows = [each >> _COUNT_BITS for each in postings.tolist()] if len(postings) <= commonest else []
        return len(postings), rows, heads.tolist() if len(heads) <= commonest else []

    def scores(self, postings: Postings) -> Floats:
        """Return the BM25 of every row, and a last 0 that stands for no row."""
        parts = saturate(postings.counts, self.lengths.at(postings.rows), self.mean_length)
        return np.bincount(postings.rows, parts * postings.idf[postings.which], len(self) + 1).astype(float, copy=False)

    def held(self, postings: Postings) -> Mask:
        """Return whether each term (the first axis) is in each row. The last holds none, and stands for no row."""
        table = np.zeros((len(postings.idf), len(self) + 1), bool)
        table[postings.which, postings.rows] = True
        return table

    def matches(self, terms: Iterable[str], end: int | None = None) -> tuple[Rows, Floats]:
        """Return the rows before `end` that hold any of the terms, and their scores."""
        scores = self.scores(self.find(terms))[:end]
        rows = np.flatnonzero(scores > 0)
        return rows, scores[rows]

    def best(self, terms: Iterable[str], count: int, end: int | None = None) -> list[int]:
        """Return up to `count` of those, the best first."""
        return ranked(*self.matches(terms, end), count)

    def unpack(self) -> None:
        self.removed = int(np.count_nonzero(self.lengths.values == NONE))
        self._total_length = int(self.lengths.values.sum()) + self.removed
