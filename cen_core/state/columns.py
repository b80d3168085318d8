"""Growable arrays. A million memories as Python objects would take gigabytes, and minutes to load."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from cen_core.domain.arrays import NONE, Array, Rows

_NAMES_A_LINE = 10_000


class Saved:
    """Something that a snapshot holds, as the `Bytes` and `Column`s among its attributes, at any depth."""

    def walk(self, name: str) -> Iterator[tuple[str, "Saved"]]:
        """Yield the parts and then the whole, each with a name of its own."""
        for attribute, part in vars(self).items():
            if isinstance(part, Saved):
                yield from part.walk(f"{name}.{attribute}")
        yield name, self

    def merge(self) -> None:
        """Sort what is recent in among the rest. That shifts the parts, so a snapshot asks for it only at its start."""

    def pack(self) -> None:
        """Before a snapshot, put into the parts whatever is kept outside them."""

    def unpack(self) -> None:
        """Once the parts are loaded, derive whatever is kept outside them."""


class Bytes(Saved):
    """A run of bytes. The system's allocator can grow it without a copy."""

    def __init__(self) -> None:
        self.data = bytearray()

    def raw(self) -> bytearray | memoryview:
        return self.data

    def reserve(self, size: int) -> None:
        """Make it `size` bytes long, to be loaded into `raw`."""
        self.data = bytearray(size)


class Column(Saved):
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


class Blobs(Saved):
    """Byte strings, packed end to end."""

    def __init__(self) -> None:
        self._bytes = Bytes()
        self._ends = Column(np.int64)

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, row: int) -> bytes:
        return bytes(self._bytes.data[self._span(row)])

    def append(self, blob: bytes) -> None:
        self._bytes.data += blob
        self._ends.append(len(self._bytes.data))

    def blank(self, row: int) -> None:
        """Overwrite a blob with zeros."""
        span = self._span(row)
        self._bytes.data[span] = bytes(span.stop - span.start)

    def holding(self, part: bytes) -> list[int]:
        """Return the rows in which these bytes start."""
        starts, start = [], -1
        while (start := self._bytes.data.find(part, start + 1)) >= 0:
            starts.append(start)
        return sorted(set(self._ends.values.searchsorted(starts, "right").tolist()))

    def _span(self, row: int) -> slice:
        return slice(self._ends.values.item(row - 1) if row else 0, self._ends.values.item(row))


class Names(Saved):
    """Numbers distinct strings from 0, in the order in which they are first seen. No number is given twice."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._names: list[str | None] = []
        self._packed = Bytes()

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, number: int) -> str | None:
        return None if number == NONE else self._names[number]

    def find(self, name: str) -> int | None:
        return self.numbers.get(name)

    def add(self, name: str | None) -> int:
        """Return the string's number, or `NONE` for None."""
        if name is None:
            return NONE
        number = self.numbers.setdefault(name, len(self._names))
        if number == len(self._names):
            self._names.append(name)
        return number

    def remove(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            if (name := self[number]) is not None:
                del self.numbers[name]
                self._names[number] = None

    def remove_unused(self, numbers: Array, used: Array) -> None:
        """Remove those of `numbers` that are not among the `used`."""
        self.remove(np.setdiff1d(numbers, used[np.isin(used, numbers)]).tolist())

    def pack(self) -> None:
        self._packed.data = bytearray()
        for start in range(0, len(self._names), _NAMES_A_LINE):
            line = json.dumps(self._names[start : start + _NAMES_A_LINE], ensure_ascii=False)
            self._packed.data += f"{line}\n".encode()

    def unpack(self) -> None:
        self._names = [name for line in self._packed.data.splitlines() for name in json.loads(line)]
        self._packed.data = bytearray()
        self.numbers = {name: number for number, name in enumerate(self._names) if name is not None}


class Ids(Saved):
    """Numbers ASCII ids of up to `width` characters. The older ones are found by bisection, and need no dictionary.

    An id that is added again is found in its latest row. The empty id is never found.
    """

    def __init__(self, width: int) -> None:
        self._ids = Column(f"S{width}")
        self._order = Column(np.int64)
        self._recent: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, row: int) -> str:
        name: str = self._ids.values.item(row).decode()
        return name

    def at(self, rows: Rows) -> Array:
        return self._ids.at(rows)

    def find(self, key: str) -> int | None:
        if (row := self._recent.get(key)) is not None or not len(self._order):
            return row if key else None
        wanted, ids = key.encode(), self._ids[: len(self._order)]
        if not 0 < len(wanted) <= ids.itemsize:
            return None
        row = self._order.values.item(ids.searchsorted(np.array(wanted, ids.dtype), "right", self._order.values) - 1)
        return row if ids.item(row) == wanted else None

    def add(self, key: str) -> int:
        self._recent[key] = row = len(self._ids)
        self._ids.append(key)
        if row - len(self._order) > 50_000:
            self.merge()
        return row

    def blank(self, rows: Rows) -> None:
        self.merge()
        self._ids[rows] = b""
        order = self._order.values
        blanked = np.isin(order, rows)
        self._order.replace(np.concatenate([order[blanked], order[~blanked]]))

    def unpack(self) -> None:
        self.merge()

    def merge(self) -> None:
        if (known := len(self._order)) < len(self._ids):
            recent = known + self._ids[known:].argsort(kind="stable")
            places = self._ids[:known].searchsorted(self._ids[recent], "right", self._order.values)
            self._order.replace(np.insert(self._order.values, places, recent))
            self._recent = {}
