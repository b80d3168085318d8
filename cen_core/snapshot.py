"""A vault's ledger and index as stored arrays, so that opening it need not read the whole log."""

import json
import zlib
from dataclasses import dataclass, field
from datetime import tzinfo
from importlib.metadata import version

import numpy as np

from cen_core.columns import Array
from cen_core.ledger import Ledger
from cen_core.models.space import Space
from cen_core.retrieval.index import Index
from cen_core.retrieval.vectors import Vectors
from cen_core.storage.seam import WHOLE_VAULT, Key, Seam

_HEADER = WHOLE_VAULT, "snapshot"
_CHUNK = 8 << 20


@dataclass(slots=True)
class State:
    """What follows from the log up to the record at `position`, which has this `clock`."""

    index: Index
    position: int = 0
    clock: int = 0
    erasures: int = 0
    undone: set[str] = field(default_factory=set)
    unsaved: int = 0
    """How many records and vectors a snapshot lacks."""
    looked_up: int = 0
    """The atoms before this row have been looked for in the cache of vectors."""

    @classmethod
    def empty(cls, zone: tzinfo, erasures: int = 0, undone: set[str] | None = None) -> "State":
        return cls(Index(Ledger(), zone), erasures=erasures, undone=undone or set())


class RejectedError(Exception):
    """The snapshot cannot be trusted. The log is read in its place."""


async def save(seam: Seam, state: State, *, piecemeal: bool = False) -> None:
    """Replace the snapshot, unless there has been an erasure that `state` does not know of.

    `piecemeal` needs no copy of the index in memory, but leaves no valid snapshot if the state changes meanwhile.
    """
    vectors, began = state.index.vectors, (state.position, state.unsaved)
    values: dict[Key, bytes] = {}
    arrays, count = {}, 0
    for name, array in state.index.dump("index"):
        flat, first = _bytes_of(array), count
        for start in range(0, len(flat), _CHUNK):
            values[_chunk(count)] = flat[start : start + _CHUNK].tobytes()
            count += 1
            if piecemeal and sum(map(len, values.values())) >= _CHUNK:
                await seam.put(values, state.erasures)
                values.clear()
                if began != (state.position, state.unsaved):
                    return
        arrays[name] = array.dtype.str, array.shape, first, zlib.crc32(flat.data)
    header = {
        "made_by": _maker(state.index.zone),
        "position": state.position,
        "clock": state.clock,
        "erasures": state.erasures,
        "undone": sorted(state.undone),
        "space": None
        if vectors is None
        else (vectors.space.identity, vectors.space.centre.tolist(), vectors.space.floor),
        "arrays": arrays,
    }
    unsaved = state.unsaved
    await seam.put(values | {_HEADER: json.dumps(header).encode()}, state.erasures)
    state.unsaved -= unsaved


async def load(seam: Seam, zone: tzinfo) -> State | None:
    """Return the snapshot's state, or None if there is none. Raise RejectedError if it is stale or damaged."""
    (stored,) = await seam.get([_HEADER])
    if stored is None:
        return None
    try:
        header = json.loads(stored)
        if header["made_by"] != _maker(zone):
            raise RejectedError("it was made by another version, or in another time zone")
        records, erasures, _ = await seam.read(header["position"] - 1)
        last = [(position, record.clock, erasures) for position, record in records[:1]]
        if last != [(header["position"], header["clock"], header["erasures"])]:
            raise RejectedError("it does not match the log")
        state = State.empty(zone, erasures, set(header["undone"]))
        state.position, state.clock = header["position"], header["clock"]
        if header["space"]:
            identity, centre, floor = header["space"]
            state.index.vectors = Vectors(Space(identity, np.array(centre, np.float32), floor))
        state.index.load("index", {name: await _read(seam, *about) for name, about in header["arrays"].items()})
    except (ValueError, KeyError, TypeError) as error:
        raise RejectedError(f"it is damaged ({type(error).__name__})") from error
    return state


async def _read(seam: Seam, dtype: str, shape: list[int], first: int, checksum: int) -> Array:
    array = np.empty(shape, dtype)
    flat = _bytes_of(array)
    for number, start in enumerate(range(0, len(flat), _CHUNK), first):
        (chunk,) = await seam.get([_chunk(number)])
        flat[start : start + _CHUNK] = np.frombuffer(chunk or b"", np.uint8)
    if zlib.crc32(flat.data) != checksum:
        raise RejectedError("it is damaged (checksum)")
    return array


def _bytes_of(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _chunk(number: int) -> Key:
    return WHOLE_VAULT, f"snapshot {number}"


def _maker(zone: tzinfo) -> str:
    return f"{version('cen-memory')} {zone}"
