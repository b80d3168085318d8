"""All that is derived from a vault's log, up to one of its records."""

from collections import defaultdict
from datetime import tzinfo
from typing import Any

import numpy as np

from cen_core.domain.arrays import Rows
from cen_core.domain.records import Record, Undo
from cen_core.state.index import Index
from cen_core.state.ledger import Ledger
from cen_core.storage.seam import Epoch

_MEMO_ENTRIES = 4096


class State:
    """`zone` is that of the mentions that name none."""

    def __init__(self, zone: tzinfo, epoch: Epoch | None = None) -> None:
        self.ledger = Ledger(zone)
        self.index = Index(self.ledger)
        self.epoch = epoch or Epoch()
        self.position = 0
        self.digest = b""
        """That of the record at `position`."""
        self.highest_clock = 0
        self.unsaved = 0
        """How many records, vectors and removed rows a snapshot lacks."""
        self.looked_up = 0
        """The atoms before this row have been looked for in the cache of vectors."""
        self._memos: defaultdict[str, dict[Any, Any]] = defaultdict(dict)

    def apply(self, position: int, record: Record) -> None:
        """Take in the next record of the log."""
        if isinstance(record, Undo):
            self._remove(self.ledger.undo(record.of))
        else:
            self.ledger.add(position, record)
            self.index.extend()
        self.position, self.highest_clock = position, max(self.highest_clock, record.clock)
        self.unsaved += 1

    def erase(self, positions: list[int]) -> None:
        """Scrub out the records that an erasure has emptied. All other rows keep their numbers."""
        self._remove(self.ledger.erase(np.array(positions, np.uint32)))

    def memo(self, name: str) -> dict[Any, Any]:
        """Return a small cache for what was worked out from texts. A removal empties it."""
        if len(self._memos[name]) > _MEMO_ENTRIES:
            del self._memos[name]
        return self._memos[name]

    def _remove(self, atoms: Rows) -> None:
        self.index.remove(atoms)
        self.index.extend()
        self.unsaved += len(atoms)
        self._memos.clear()
