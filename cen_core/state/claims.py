"""What the tagger found in each atom. Like a vector it is derived, is cached, and goes with its atom."""

from collections.abc import Sequence

import numpy as np

from cen_core.domain.arrays import NONE, Mask, Rows
from cen_core.domain.claims import Claim, Sort
from cen_core.state.columns import Column, Saved

_SORTS = tuple(Sort)
_STEPS = 100


class Claims(Saved):
    """A row for each claim, in the order of tagging. An atom's are consecutive."""

    def __init__(self) -> None:
        self._atom = Column(np.int32)
        self._fields = Column(np.int32, 4)
        """As `packed` gives them."""
        self._rows = Column(np.int32, 2)
        """By atom, the [first, end) of its claims."""
        self.tagged = Column(np.bool_)

    def grow(self, atoms: int) -> None:
        self._rows.pad(atoms)
        self.tagged.pad(atoms)

    def of(self, atom: int) -> list[Claim]:
        rows = self._fields[slice(*self._rows[atom].tolist())].tolist()
        return [Claim((start, end), _SORTS[sort], sureness / _STEPS) for start, end, sort, sureness in rows]

    def having(self, *sorts: Sort) -> Mask:
        """Return which atoms have a claim of one of these sorts."""
        found, atoms = np.zeros(len(self.tagged), bool), self._atom.values
        found[atoms[np.isin(self._fields[:, 2], list(map(_SORTS.index, sorts))) & (atoms != NONE)]] = True
        return found

    def set(self, atom: int, claims: bytes) -> None:
        if not self.tagged[atom]:
            first, fields = len(self._atom), np.frombuffer(claims, "<i4").reshape(-1, 4)
            self._fields.extend(fields)
            self._atom.extend([atom] * len(fields))
            self._rows[atom], self.tagged[atom] = (first, len(self._atom)), True

    def remove(self, atoms: Rows) -> None:
        rows = np.isin(self._atom.values, atoms)
        self._atom[rows], self._fields[rows] = NONE, 0
        self._rows[atoms], self.tagged[atoms] = 0, False


def packed(claims: Sequence[Claim]) -> bytes:
    return np.array([(*span, _SORTS.index(sort), round(_STEPS * sure)) for span, sort, sure in claims], "<i4").tobytes()
