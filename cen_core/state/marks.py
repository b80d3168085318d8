"""The records that hold no text. They are far fewer than mentions, and are kept as objects, by the ids that they name.

One may arrive before what it names.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cen_core.domain.arrays import NONE, Mask
from cen_core.domain.records import (
    Judgement,
    Link,
    Pin,
    Record,
    Reflection,
    Relation,
    Retraction,
    Review,
    Strength,
    Tombstone,
    decode,
    encode,
)
from cen_core.state.columns import Blobs, Column, Saved
from cen_core.state.graph import Graph


class Marks(Saved):
    """A row for each record. One that was undone no longer counts, but is kept, since an erasure must find it."""

    def __init__(self) -> None:
        self.position = Column(np.uint32)
        self.batch = Column(np.int32)
        self._clock = Column(np.int64)
        self._payload = Blobs()
        self._counts = Column(np.bool_)
        self._records: dict[int, Record] = {}
        self.graph = Graph()
        self.judgements: dict[str, list[Judgement]] = {}
        """By each of the two mentions."""
        self.contradictions: dict[int, Judgement] = {}
        """By row."""
        self.retractions: dict[str, list[Retraction]] = {}
        self.pins: dict[str, list[Pin]] = {}
        self.strengths: dict[str, list[Strength]] = {}
        self.reflections: dict[int, Reflection] = {}
        self.tombstones: dict[str, list[Tombstone]] = {}
        self.early_reviews: dict[str, list[Review]] = {}

    def add(self, position: int, batch: int, record: Record, *, counts: bool) -> None:
        row = len(self.position)
        self.position.append(position)
        self.batch.append(batch)
        self._clock.append(record.clock)
        self._payload.append(encode(record))
        self._counts.append(counts)
        if counts:
            self._file(row, record)

    def remove(self, which: Mask, *, erased: bool) -> list[Record]:
        """Take out some rows, and return the records of those that had counted."""
        removed = [self._unfile(row) for row in np.flatnonzero(which & self._counts.values).tolist()]
        self._counts[which] = False
        for row in np.flatnonzero(which).tolist() if erased else ():
            self._payload.blank(row)
            self.batch[row] = NONE
        return removed

    def naming(self, name: str) -> Iterator[tuple[int, Record]]:
        """Yield the position and the record of each that holds an id, whether or not it counts."""
        for row in self._payload.holding(f'"{name}"'.encode()):
            yield self.position.values.item(row), self._decode(row)

    def counted(self) -> Mask:
        return self._counts.values

    def unpack(self) -> None:
        for row in np.flatnonzero(self._counts.values).tolist():
            self._file(row, self._decode(row))

    def _decode(self, row: int) -> Record:
        return decode(self._payload[row], self._clock.values.item(row))

    def _file(self, row: int, record: Record) -> None:
        self._records[row] = record
        for table, key in self._places(record):
            table.setdefault(key, []).append(record)
        match record:
            case Link():
                self.graph.add(record)
            case Reflection():
                self.reflections[row] = record
            case Judgement(relation=Relation.CONTRADICTS):
                self.contradictions[row] = record

    def _unfile(self, row: int) -> Record:
        record = self._records.pop(row)
        for table, key in self._places(record):
            table[key] = [each for each in table[key] if each is not record]
            if not table[key]:
                del table[key]
        if isinstance(record, Link):
            self.graph.remove(record)
        self.reflections.pop(row, None)
        self.contradictions.pop(row, None)
        return record

    def _places(self, record: Record) -> list[tuple[dict[str, list[Any]], str]]:
        match record:
            case Judgement():
                return [(self.judgements, mention) for mention in {record.new, record.old}]
            case Retraction():
                return [(self.retractions, record.atom)]
            case Pin():
                return [(self.pins, record.atom)]
            case Strength():
                return [(self.strengths, record.atom)]
            case Tombstone():
                return [(self.tombstones, mention) for mention in set(record.mentions)]
            case Review():
                return [(self.early_reviews, record.mention)]
        return []
