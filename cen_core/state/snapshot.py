"""A vault's ledger and index as stored arrays, so that opening it need not read the whole log."""

import json
import zlib
from dataclasses import dataclass, field
from datetime import tzinfo
from importlib.metadata import version

import numpy as np

from cen_core.models.space import Space
from cen_core.state.columns import Bytes, Column
from cen_core.state.index import Index
from cen_core.state.ledger import Ledger
from cen_core.state.vectors import Vectors
from cen_core.storage.seam import WHOLE_VAULT, Key, Seam

_HEADER = WHOLE_VAULT, "snapshot"
_CHUNK = 8 << 20
_LAYOUT = 1
"""Raise it with any change to what an index holds, terms and time phrases included."""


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


async def save(seam: Seam, state: State) -> None:
    """Replace the snapshot, unless there has been an erasure that `state` does not know of.

    A large one is written in pieces, so that it needs no copy in memory and holds up no call. If the state changes
    meanwhile, there is no valid snapshot until the next.
    """
    vectors, began = state.index.vectors, (state.position, state.unsaved)
    for _, part in state.index.walk("index"):
        part.pack()
    values: dict[Key, bytes] = {}
    parts, count = {}, 0
    for name, part in _leaves(state.index).items():
        size, first, checksum = len(part.raw()), count, 0
        for start in range(0, size, _CHUNK):
            values[_chunk(count)] = chunk = bytes(part.raw()[start : start + _CHUNK])
            count, checksum = count + 1, zlib.crc32(chunk, checksum)
            if sum(map(len, values.values())) >= _CHUNK:
                await seam.put(values, state.erasures)
                values.clear()
                if began != (state.position, state.unsaved):
                    return
        parts[name] = size, first, checksum
    header = {
        "made_by": _maker(state.index.zone),
        "position": state.position,
        "clock": state.clock,
        "erasures": state.erasures,
        "undone": sorted(state.undone),
        "space": None
        if vectors is None
        else (vectors.space.identity, vectors.space.centre.tolist(), vectors.space.floor),
        "parts": parts,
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
        for name, leaf in _leaves(state.index).items():
            await _read(seam, leaf, *header["parts"][name])
        for _, part in state.index.walk("index"):
            part.unpack()
    except (ValueError, KeyError, TypeError) as error:
        raise RejectedError(f"it is damaged ({type(error).__name__})") from error
    return state


def _leaves(index: Index) -> dict[str, Bytes | Column]:
    return {name: part for name, part in index.walk("index") if isinstance(part, Bytes | Column)}


async def _read(seam: Seam, leaf: Bytes | Column, size: int, first: int, checksum: int) -> None:
    leaf.reserve(size)
    with memoryview(leaf.raw()) as room:
        for number, start in enumerate(range(0, size, _CHUNK), first):
            (chunk,) = await seam.get([_chunk(number)])
            room[start : start + _CHUNK] = chunk or b""
        if zlib.crc32(room) != checksum:
            raise RejectedError("it is damaged (checksum)")


def _chunk(number: int) -> Key:
    return WHOLE_VAULT, f"snapshot {number}"


def _maker(zone: tzinfo) -> str:
    return f"{version('cen-memory')} {_LAYOUT} {zone}"
