"""Growable arrays. A million memories as Python objects would take gigabytes, and minutes to load."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Rows = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

NONE = -1


def distinct(*rows: Rows) -> Rows:
    """Return the sorted union. For a few hundred rows it is several times faster than `np.unique`."""
    ordered = np.sort(np.concatenate(rows))
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


class Stored:
    """Something that a snapshot holds as named arrays: by default, those of its attributes that are `Stored`."""

    def dump(self, name: str) -> Iterator[tuple[str, Array]]:
        for attribute, part in vars(self).items():
            if isinstance(part, Stored):
                yield from part.dump(f"{name}.{attribute}")

    def load(self, name: str, arrays: Mapping[str, Array]) -> None:
        for attribute, part in vars(self).items():
            if isinstance(part, Stored):
                part.load(f"{name}.{attribute}", arrays)


class Column(Stored):
    """An array that grows at its end in constant amortised time."""

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._room: Array = np.zeros((0, *width), dtype)
        self.values = self._room

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Any:
        return self.values[rows]

    def __setitem__(self, rows: Any, values: ArrayLike) -> None:
        self.values[rows] = values

    def append(self, value: Any) -> None:
        self.pad(len(self.values) + 1)
        self.values[-1] = value

    def extend(self, values: Any) -> None:
        start = len(self.values)
        self.pad(start + len(values))
        self.values[start:] = values

    def pad(self, size: int) -> None:
        """Grow to `size` rows, with zeros."""
        if size > len(self._room):
            # Pages of zeros take no memory until they are written.
            self._room = np.zeros((max(16, size + size // 2), *self._room.shape[1:]), self._room.dtype)
            self._room[: len(self.values)] = self.values
        if size > len(self.values):
            self.values = self._room[:size]

    def replace(self, values: Array) -> None:
        self._room = self.values = values

    def dump(self, name: str) -> Iterator[tuple[str, Array]]:
        yield name, self.values

    def load(self, name: str, arrays: Mapping[str, Array]) -> None:
        self.replace(arrays[name])


class Blobs(Stored):
    """Byte strings, packed end to end."""

    def __init__(self) -> None:
        self._bytes = Column(np.uint8)
        self._ends = Column(np.int64)

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, row: int) -> bytes:
        return bytes(self._bytes[self._ends[row - 1] if row else 0 : self._ends[row]].data)

    def append(self, blob: bytes) -> None:
        self._bytes.extend(np.frombuffer(blob, np.uint8))
        self._ends.append(len(self._bytes))


class Names(Stored):
    """Numbers distinct strings from 0, in the order in which they are first seen."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self.names: list[str] = []

    def __len__(self) -> int:
        return len(self.names)

    def find(self, name: str) -> int | None:
        return self._numbers.get(name)

    def add(self, name: str | None) -> int:
        """Return the string's number, or `NONE` for None."""
        if name is None:
            return NONE
        number = self._numbers.setdefault(name, len(self.names))
        if number == len(self.names):
            self.names.append(name)
        return number

    def dump(self, name: str) -> Iterator[tuple[str, Array]]:
        yield name, np.frombuffer(json.dumps(self.names).encode(), np.uint8)

    def load(self, name: str, arrays: Mapping[str, Array]) -> None:
        self.names = json.loads(arrays[name].tobytes())
        self._numbers = {name: number for number, name in enumerate(self.names)}


class Ids(Stored):
    """Numbers ASCII ids of up to `width` characters. The older ones are found by bisection, and need no dictionary."""

    def __init__(self, width: int) -> None:
        self._ids = Column(f"S{width}")
        self._order = Column(np.int64)
        self._recent: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, row: int) -> str:
        return str(self._ids.values[row].decode())

    def find(self, key: str) -> int | None:
        if (row := self._recent.get(key)) is not None or not len(self._order):
            return row
        wanted, ids = key.encode(), self._ids[: len(self._order)]
        if len(wanted) > ids.itemsize:
            return None
        place = ids.searchsorted(np.array(wanted, ids.dtype), sorter=self._order.values)
        return int(self._order[place]) if place < len(ids) and ids[self._order[place]] == wanted else None

    def add(self, key: str) -> int:
        """Return the row of an id that is not yet there."""
        self._recent[key] = row = len(self._ids)
        self._ids.append(key)
        if len(self._recent) > max(50_000, row // 4):
            self._settle()
        return row

    def dump(self, name: str) -> Iterator[tuple[str, Array]]:
        self._settle()
        return super().dump(name)

    def _settle(self) -> None:
        if self._recent:
            self._order.replace(self._ids.values.argsort())
            self._recent = {}
