"""The passages' vectors, a byte for each dimension, and a search that first narrows a large vault by sign bits."""

from collections.abc import Iterator

import numpy as np

from cen_core.domain.arrays import Array, Floats, Mask, Rows, best
from cen_core.models.space import Space
from cen_core.state.columns import Column, Saved

SHORTLIST = 4096

_CHUNK = 32_768
_SAMPLE, _PRIOR = 512, 20
"""The rows that give a vault's mean, and for how many the centre of the space counts in it."""
_CACHED = 128
"""Rows that fit in the processor's cache as float32."""
_UNTHREADED = 400_000
"""Elements of a matrix. A larger product would wake the threads of BLAS, to spin against those of the models."""


class Vectors(Saved):
    """A row for each passage. One whose vector has not come, or has gone, has a scale of 0 and is `missing`."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.missing = 0
        width = len(space.centre)
        self._scales = Column(np.float32)
        self._codes = Column(np.int8, width)
        self._signs = [Column(np.uint64) for _ in range(0, width, 64)]
        self._origin = Column(np.float32)
        """The mean that the signs are taken from, then the number of vectors that it was worked out over."""
        self._origin.pad(width + 1)
        self._matrix: Column | None = None
        """A small vault's vectors in float32, which is scanned three times faster. It is made on demand."""

    def __len__(self) -> int:
        return len(self._scales.values)

    @property
    def present(self) -> Mask:
        return self._scales.values > 0

    def grow(self, size: int) -> None:
        if size > len(self):
            self.missing += size - len(self)
            if size > SHORTLIST:
                self._matrix = None
            elif self._matrix is not None:
                self._matrix.pad(size)
            for column in (self._scales, self._codes, *self._signs):
                column.pad(size)

    def set(self, rows: Rows, vectors: Floats) -> None:
        # What all vectors share is in a few large dimensions, which would take up the whole range of a byte.
        offsets = vectors.astype(np.float32) - self.space.centre
        scales = np.abs(offsets).max(1).clip(min=1e-9) / 127
        self.missing -= int(np.count_nonzero(self._scales[rows] == 0))
        self._scales[rows] = scales
        self._codes[rows] = np.rint(offsets / scales[:, None])
        self._set_signs(rows, offsets)
        if self._matrix is not None:
            self._matrix[rows] = self.get(rows)

    def remove(self, rows: Rows) -> None:
        for column in (self._scales, self._codes, *self._signs):
            column[rows] = 0
        self._matrix = None
        self.unpack()

    def get(self, rows: Rows | slice) -> Floats:
        """Return the vectors, with zeros for those that are missing."""
        vectors: Floats = self._offsets(rows) + self.space.centre * (self._scales[rows, None] > 0)
        return vectors

    def directions(self, rows: Rows) -> Floats:
        """Return, at any length, the vectors less the centre of their space."""
        return self._codes.at(rows).astype(np.float32)

    def cosines(self, rows: Rows, vector: Floats) -> Floats:
        """Return each row's cosine with a unit vector, or that of an unrelated text where its own is missing."""
        scales, products = self._scales.at(rows), np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _CACHED):
            products[start : start + _CACHED] = self.directions(rows[start : start + _CACHED]).dot(vector)
        return np.where(scales > 0, products * scales + self.space.centre @ vector, self.space.floor)

    def mean(self) -> Floats:
        """Return what this vault's texts have in common. That of a few texts is mostly the centre of the space."""
        rows = np.arange(0, len(self), len(self) // _SAMPLE + 1)
        scales = self._scales.at(rows)
        mean: Floats = self.space.centre + scales.dot(self.directions(rows)) / (np.count_nonzero(scales) + _PRIOR)
        return mean

    def bearings(self, rows: Rows, request: Floats, mean: Floats) -> Floats:
        """Return each row's cosine with a request, both seen from the `mean`; 0 where its vector is missing."""
        theirs, own = self._offsets(rows) + (self.space.centre - mean), request - mean
        lengths = np.sqrt(np.vecdot(theirs, theirs) * own.dot(own) + 1e-12)
        bearings: Floats = theirs.dot(own) / lengths * (self._scales.at(rows) > 0)
        return bearings

    def search(self, vector: Floats, allowed: Mask | None = None) -> tuple[Rows, Floats]:
        """Return the allowed rows that may be nearest, and their cosines. Up to `SHORTLIST` rows, that is all."""
        if allowed is None and len(self) <= SHORTLIST:
            if self._matrix is None:
                self._matrix = Column(np.float32, len(vector))
                self._matrix.extend(self.get(slice(None)))
            step = _UNTHREADED // len(vector)
            products = [self._matrix[start : start + step].dot(vector) for start in range(0, len(self) or 1, step)]
            present = np.flatnonzero(self.present)
            return present, np.concatenate(products)[present]
        if self.missing:
            allowed = self.present if allowed is None else self.present & allowed
        if allowed is not None and np.count_nonzero(allowed) <= SHORTLIST:
            rows: Rows = np.flatnonzero(allowed)
        else:
            rows = self._shortlist(vector, allowed)
        return rows, self.cosines(rows, vector)

    def walk(self, name: str) -> Iterator[tuple[str, Saved]]:
        # The scales come first, so a vector that arrives while the others are being saved counts as missing.
        yield f"{name}.scales", self._scales
        yield f"{name}.codes", self._codes
        yield from ((f"{name}.signs{number}", column) for number, column in enumerate(self._signs))
        yield f"{name}.origin", self._origin
        yield name, self

    def pack(self) -> None:
        self._recentre()

    def unpack(self) -> None:
        self.missing = int(np.count_nonzero(~self.present))

    def _shortlist(self, vector: Floats, allowed: Mask | None) -> Rows:
        """Return the rows that differ in fewest signs. Half of the signs narrow the field, and all of them choose."""
        self._recentre()
        offset = vector - self.space.centre - self._origin[:-1]
        sizes = np.abs(offset)  # The smallest decide little of a cosine, and are left out of the count.
        wanted, telling = _pack(np.stack([offset > 0, sizes > np.sort(sizes)[int(0.35 * len(sizes))]]))
        words, half = list(zip(self._signs, wanted, telling, strict=True)), (len(wanted) + 1) // 2
        distances = np.zeros(len(self), np.min_scalar_type(64 * half))
        for start in range(0, len(self), _CHUNK):
            for column, signs, mask in words[:half]:
                distances[start : start + _CHUNK] += _differing(column[start : start + _CHUNK], signs, mask)
        rows = _lowest(distances, allowed, max(4 * SHORTLIST, len(self) // 12))
        agreement = -distances.take(rows).astype(np.int32)
        for column, signs, mask in words[half:]:
            agreement -= _differing(column.at(rows), signs, mask)
        return np.sort(best(rows, agreement, SHORTLIST))

    def _recentre(self) -> None:
        """Take the signs afresh whenever the vectors have doubled: they tell most when half of them are set."""
        if (count := len(self) - self.missing) < max(SHORTLIST, 2 * self._origin[-1]):
            return
        self._origin[:] = np.append(self._offsets(np.flatnonzero(self.present)[:: count // SHORTLIST]).mean(0), count)
        for start in range(0, len(self), SHORTLIST):
            chunk = slice(start, start + SHORTLIST)
            self._set_signs(chunk, self._offsets(chunk))

    def _offsets(self, rows: Rows | slice) -> Floats:
        offsets: Floats = self._codes[rows].astype(np.float32)
        offsets *= self._scales[rows, None]
        return offsets

    def _set_signs(self, rows: Rows | slice, offsets: Floats) -> None:
        for column, signs in zip(self._signs, _pack(offsets > self._origin[:-1]).T, strict=True):
            column[rows] = signs


def _differing(words: Array, signs: np.uint64, mask: np.uint64) -> Array:
    bits = words ^ signs
    bits &= mask
    counts: Array = np.bitwise_count(bits)
    return counts


def _lowest(distances: Array, allowed: Mask | None, count: int) -> Rows:
    """Return about `count` of the allowed rows. A sample finds the cut-off faster than a partition of them all."""
    step = 1 + len(distances) // _CHUNK
    sample = distances[::step] if allowed is None else distances[::step][allowed[::step]]
    if len(sample) <= count / step:
        return np.arange(len(distances)) if allowed is None else np.flatnonzero(allowed)
    near = distances <= int(np.bincount(sample).cumsum().searchsorted(count / step))
    return np.flatnonzero(near if allowed is None else near & allowed)


def _pack(bits: Mask) -> Array:
    return np.packbits(np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64))), axis=1).view(np.uint64)
