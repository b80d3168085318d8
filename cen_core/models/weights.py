"""A checkpoint's weights, with an adapter merged, in the forms that a graph takes.

A hole in a graph is named `model.KEY` for the weight as it is stored, `model.KEY:turned` for its transpose, and
`model.KEY:int8` with `model.KEY:scales` for that in integers.
"""

import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cen_core.models.jobs import Matrix

_TYPES = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16}
# Processors without VNNI add two products of bytes in 16 bits, which larger weights would overflow.
_LARGEST = 64


class Checkpoint:
    """A safetensors file. It is read and not mapped, since a mapping would soon have all of it resident."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self.tensors: dict[str, Any] = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._start = file.tell()

    def read(self, key: str, rows: Iterable[int] | None = None) -> Matrix:
        """Return a tensor, or some of its rows."""
        tensor = self.tensors[key]
        (first, end), (count, *shape) = tensor["data_offsets"], tensor["shape"]
        size = (end - first) // count
        spans = [(0, end - first)] if rows is None else [(row * size, size) for row in rows]
        parts = []
        with self._path.open("rb") as file:
            for offset, length in spans:
                file.seek(self._start + first + offset)
                parts.append(file.read(length))
        values = np.frombuffer(b"".join(parts), _TYPES[tensor["dtype"]])
        if len(values) != math.prod(shape) * (count if rows is None else len(spans)):
            raise OSError(f"{self._path} is cut short")
        if tensor["dtype"] == "BF16":
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32).reshape(-1, *shape)


def bound(holes: list[str], base: Checkpoint, adapter: Checkpoint | None) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield each hole's name with what goes into it."""
    for hole in holes:
        name, _, form = hole.partition(":")
        if form == "scales":
            continue
        weight = _adapted(name.removeprefix("model."), base, adapter)
        if form == "int8":
            scales = np.abs(weight).max(1).clip(min=1e-12) / _LARGEST
            yield f"{name}:scales", scales
            weight = np.rint(weight / scales[:, None]).astype(np.int8)
        yield hole, np.ascontiguousarray(weight.T if form else weight)


def _adapted(key: str, base: Checkpoint, adapter: Checkpoint | None) -> Matrix:
    """Return the adapter's own weight of this name if it has one, W + up @ down if it has those, else W."""
    weight, name = (adapter if adapter and key in adapter.tensors else base).read(key), key.removesuffix(".weight")
    if adapter and f"{name}.up" in adapter.tensors:
        weight += adapter.read(f"{name}.up") @ adapter.read(f"{name}.down")
    return weight
