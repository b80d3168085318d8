"""Growable arrays. A million memories as Python objects would take gigabytes, and minutes to load."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Rows = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

NONE = -1

_NAMES_A_LINE = 10_000


def best(rows: Rows, scores: Array, count: int) -> Rows:
    """Return the `count` rows with the highest scores, in no order."""
    return rows if len(rows) <= count else rows[scores.argpartition(-count)[-count:]]


def ranked(rows: Rows, scores: Array, count: int) -> list[int]:
    """Return the `count` rows with the highest scores, the best first."""
    places = best(np.arange(len(rows)), scores, count)
    ordered: list[int] = rows[places[np.argsort(-scores[places], kind="stable")]].tolist()
    return ordered


class Stored:
    """Something that a snapshot holds, as the `Bytes` and `Column`s among its attributes, at any depth."""

    def walk(self, name: str) -> Iterator[tuple[str, "Stored"]]:
        """Yield the parts and then the whole, each with a name of its own."""
        for attribute, part in vars(self).items():
            if isinstance(part, Stored):
                yield from part.walk(f"{name}.{attribute}")
        yield name, self

    def pack(self) -> None:
        """Before a snapshot, put into the parts whatever is kept outside them."""

    def unpack(self) -> None:
        """Once the parts are loaded, derive whatever is kept outside them."""


class Bytes(Stored):
    """A run of bytes. The system's allocator can grow it without a copy."""

    def __init__(self) -> None:
        self.data = bytearray()

    def raw(self) -> bytearray | memoryview:
        return self.data

    def reserve(self, size: int) -> None:
        """Make it `size` bytes long, to be loaded into `raw`."""
        self.data = bytearray(size)


class Column(Stored):
    """An array that grows at its end in constant amortised time. `at` gives `none` for the row `NONE`."""

    def __init__(self, dtype: DTypeLike, *width: int, none: float = 0) -> None:
        self._none = none
        self.values: Array = np.zeros((0, *width), dtype)
        self._room: Array
        self._make_room(0)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Any:
        return self.values[rows]

    def __setitem__(self, rows: Any, values: ArrayLike) -> None:
        self.values[rows] = values

    def at(self, rows: Rows) -> Array:
        return self._room.take(rows, 0)

    def append(self, value: Any) -> None:
        size = len(self.values) + 1
        if size >= len(self._room):
            self._make_room(size)
        self._room[size - 1] = value
        self.values = self._room[:size]

    def extend(self, values: Any) -> None:
        start = len(self.values)
        self.pad(start + len(values))
        self.values[start:] = values

    def pad(self, size: int) -> None:
        """Grow to `size` rows, with zeros."""
        if size >= len(self._room):
            self._make_room(size)
        if size > len(self.values):
            self.values = self._room[:size]

    def replace(self, values: Array) -> None:
        """Hold these values and no others. They are not copied, so there is no row `NONE` until it next grows."""
        self._room = self.values = values

    def raw(self) -> bytearray | memoryview:
        return self.values.reshape(-1).view(np.uint8).data

    def reserve(self, size: int) -> None:
        """Make it `size` bytes long, to be loaded into `raw`."""
        self.pad(size // self._room.strides[0])

    def _make_room(self, size: int) -> None:
        # Pages of zeros take no memory until they are written.
        self._room = np.zeros((16 + size + size // 2, *self.values.shape[1:]), self.values.dtype)
        self._room[: len(self.values)], self._room[NONE] = self.values, self._none
        self.values = self._room[: len(self.values)]


class Blobs(Stored):
    """Byte strings, packed end to end."""

    def __init__(self) -> None:
        self._bytes = Bytes()
        self._ends = Column(np.int64)

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, row: int) -> bytes:
        return bytes(self._bytes.data[self._ends[row - 1] if row else 0 : self._ends[row]])

    def append(self, blob: bytes) -> None:
        self._bytes.data += blob
        self._ends.append(len(self._bytes.data))


class Names(Stored):
    """Numbers distinct strings from 0, in the order in which they are first seen."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self.names: list[str] = []
        self._packed = Bytes()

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

    def pack(self) -> None:
        self._packed = Bytes()
        for start in range(0, len(self.names), _NAMES_A_LINE):
            line = json.dumps(self.names[start : start + _NAMES_A_LINE], ensure_ascii=False)
            self._packed.data += f"{line}\n".encode()

    def unpack(self) -> None:
        self.names = [name for line in self._packed.data.splitlines() for name in json.loads(line)]
        self._packed = Bytes()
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
        name: str = self._ids.values.item(row).decode()
        return name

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
            self.pack()
        return row

    def pack(self) -> None:
        if self._recent:
            self._order.replace(self._ids.values.argsort())
            self._recent = {}
