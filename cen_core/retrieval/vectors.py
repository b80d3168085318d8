"""The passages' vectors, a byte for each dimension, and a search that first narrows a large vault by sign bits."""

import numpy as np

from cen_core.columns import Array, Column, Floats, Mask, Rows, Stored
from cen_core.models.space import Space

SHORTLIST = 4096

_CHUNK = 8192
_CACHED = 128
"""Rows that fit in the processor's cache as float32."""


class Vectors(Stored):
    """A row for each passage. One whose vector has not come yet has a scale of 0."""

    def __init__(self, space: Space) -> None:
        self.space = space
        width = len(space.centre)
        self._scales = Column(np.float32)
        self._codes = Column(np.int8, width)
        self._signs = Column(np.uint64, -(-width // 64))
        self._origin = Column(np.float32)
        """The mean that the signs are taken from, then the number of vectors that it was worked out over."""
        self._origin.pad(width + 1)

    def __len__(self) -> int:
        return len(self._scales)

    @property
    def present(self) -> Mask:
        return self._scales.values > 0

    def grow(self, size: int) -> None:
        for column in (self._scales, self._codes, self._signs):
            column.pad(size)

    def set(self, rows: Rows, vectors: Floats) -> None:
        # What all vectors share is in a few large dimensions, which would take up the whole range of a byte.
        offsets = vectors.astype(np.float32) - self.space.centre
        scales = np.abs(offsets).max(1).clip(min=1e-9) / 127
        self._scales[rows] = scales
        self._codes[rows] = np.rint(offsets / scales[:, None])
        self._signs[rows] = self._sign_bits(offsets)

    def get(self, rows: Rows) -> Floats:
        """Return the vectors, with zeros for those that are missing."""
        vectors: Floats = self.offsets(rows) + self.space.centre * (self._scales[rows, None] > 0)
        return vectors

    def offsets(self, rows: Rows | slice) -> Floats:
        """Return the vectors less the centre of their space."""
        offsets: Floats = self._codes[rows].astype(np.float32)
        offsets *= self._scales[rows, None]
        return offsets

    def cosines(self, rows: Rows | slice, vector: Floats) -> Floats:
        """Return each row's cosine with a unit vector, or that of an unrelated text where its own is missing."""
        codes, scales = self._codes[rows], self._scales[rows]
        products = np.empty(len(codes), np.float32)
        for start in range(0, len(codes), _CACHED):
            products[start : start + _CACHED] = codes[start : start + _CACHED].astype(np.float32) @ vector
        return np.where(scales > 0, products * scales + self.space.centre @ vector, self.space.floor)

    def search(self, vector: Floats, allowed: Mask | None = None) -> tuple[Rows, Floats]:
        """Return the allowed rows that may be nearest, and their cosines. Up to `SHORTLIST` rows, that is all."""
        allowed = self.present if allowed is None else self.present & allowed
        count = int(np.count_nonzero(allowed))
        if count == len(self) <= SHORTLIST:
            return np.arange(count), self.cosines(slice(None), vector)
        rows = np.flatnonzero(allowed) if count <= SHORTLIST else self._shortlist(vector, allowed)
        return rows, self.cosines(rows, vector)

    def _shortlist(self, vector: Floats, allowed: Mask) -> Rows:
        self._recentre()
        offset = vector - self.space.centre
        wanted = self._sign_bits(offset[None])[0]
        # The query's largest dimensions decide most of a cosine, so its smallest are left out of the count.
        sizes = np.abs(offset - self._origin[:-1])
        telling = self._pack(sizes[None] > np.quantile(sizes, 0.35))[0]
        wanted, telling = np.tile(wanted, _CHUNK), np.tile(telling, _CHUNK)
        words, ones = self._signs.values.shape[1], np.ones(self._signs.values.shape[1], np.float32)
        distances = np.empty(len(self), np.float32)
        for start in range(0, len(self), _CHUNK):
            signs = self._signs[start : start + _CHUNK].ravel()
            differing = signs ^ wanted[: len(signs)]
            differing &= telling[: len(signs)]
            distances[start : start + _CHUNK] = np.bitwise_count(differing).astype(np.float32).reshape(-1, words) @ ones
        distances[~allowed] = np.inf
        # A sample finds the cut-off in a fraction of the time that a partition of all rows takes.
        step = max(1, len(self) // 65_536)
        limit = np.partition(distances[::step], SHORTLIST // step - 1)[SHORTLIST // step - 1]
        rows = np.flatnonzero((distances <= limit) & allowed)
        return rows if len(rows) <= 2 * SHORTLIST else rows[distances[rows].argpartition(SHORTLIST)[:SHORTLIST]]

    def _recentre(self) -> None:
        """Take the signs afresh whenever the vault has doubled: they tell most when half of them are set."""
        if len(self) < 2 * self._origin[-1]:
            return
        rows = np.flatnonzero(self.present)
        self._origin[:] = np.append(self.offsets(rows[:: len(rows) // SHORTLIST]).mean(0), len(self))
        for start in range(0, len(self), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            self._signs[chunk] = self._sign_bits(self.offsets(chunk))

    def _sign_bits(self, offsets: Floats) -> Array:
        return self._pack(offsets > self._origin[:-1])

    def _pack(self, bits: Mask) -> Array:
        return np.packbits(np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64))), axis=1).view(np.uint64)
