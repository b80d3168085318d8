"""Where the log holds a text or an id, also in records that no longer count. An erasure goes by this."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cen_core.domain.arrays import Rows
from cen_core.domain.atom import Mention
from cen_core.domain.records import Record, Tombstone
from cen_core.state.ledger import Ledger
from cen_core.state.tables import Fate


class Logged(NamedTuple):
    position: int
    mention: Mention


class Catalogue:
    """A part of the `View`."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._mentions = ledger, ledger.mentions

    @property
    def tombstones(self) -> Mapping[str, Sequence[Tombstone]]:
        """By the mention that they name."""
        return self._ledger.marks.tombstones

    def saying(self, text: str) -> list[Logged]:
        """Return the mentions with just this text, of any kind and speaker."""
        return self._logged(np.array(self._ledger.saying(text), int))

    def at(self, positions: Collection[int]) -> list[Logged]:
        return self._logged(np.flatnonzero(np.isin(self._mentions.position.values, list(positions))))

    def with_ids(self, mentions: Collection[str]) -> list[Logged]:
        rows = [row for row in map(self._mentions.ids.find, mentions) if row is not None]
        copies = (self._mentions.fate.values == Fate.COPY) & np.isin(self._mentions.sibling.values, rows)
        return self._logged(np.union1d(np.flatnonzero(copies), rows).astype(int))

    def every(self) -> Iterator[Logged]:
        """Yield each mention whose text the log holds, whether or not it counts."""
        for row in range(len(self._mentions)):
            if self._mentions.fate.values.item(row) != Fate.GONE:
                yield Logged(self._mentions.position.values.item(row), self._ledger.mention(row))

    def of_type(self, name: str) -> Iterator[tuple[int, Record]]:
        """Yield the records other than mentions that are stored under a type's name, each after its position."""
        return self._ledger.marks.naming(f'type":"{name}')

    def buried(self) -> list[Logged]:
        """Return the mentions that a tombstone names, and whose text the log still holds."""
        named = [row for row in map(self._mentions.ids.find, self.tombstones) if row is not None]
        others = np.flatnonzero(np.isin(self._mentions.fate.values, (Fate.COPY, Fate.VOID)))
        unnamed = others[self._mentions.ids.at(others) == b""] if self.tombstones else others[:0]
        return [
            each for each in self._logged(np.union1d(unnamed, named).astype(int)) if each.mention.id in self.tombstones
        ]

    def undone(self) -> Iterator[Mention]:
        """Yield the mentions that no longer count and whose text the log still holds, the latest first."""
        for row in np.flatnonzero(self._mentions.fate.values == Fate.VOID)[::-1].tolist():
            if self._mentions.fate[row] == Fate.VOID:  # It may have been erased since.
                yield self._ledger.mention(row)

    def derived(self) -> list[Logged]:
        return self._logged(np.flatnonzero(self._mentions.derived.values))

    def naming(self, name: str) -> Iterator[tuple[int, Record]]:
        """Yield the records other than mentions that hold an id, each after its position."""
        return self._ledger.marks.naming(name)

    def _logged(self, rows: Rows) -> list[Logged]:
        held = rows[self._mentions.fate[rows] != Fate.GONE].tolist()
        return [Logged(self._mentions.position.values.item(row), self._ledger.mention(row)) for row in held]
