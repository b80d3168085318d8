"""A vault's state as stored arrays, so that opening it need not read the whole log.

The arrays are cut into chunks, each stored under its hash. So a save writes only the chunks that have changed, and
an erasure takes its text out of the snapshot by rewriting the few that held it.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Any

import numpy as np

from cen_core.domain.pacing import paced
from cen_core.models import tagging
from cen_core.models.space import Space
from cen_core.state import succession
from cen_core.state.columns import Bytes, Column
from cen_core.state.state import State
from cen_core.state.vectors import Vectors
from cen_core.storage.seam import SNAPSHOT, Seam

HEADER = "header"

_LAYOUT = 6
"""Raise it with any change to what an index holds, terms and time phrases included."""
_CHUNK = 256 << 10
_CHUNKS_AT_ONCE = 32
_ZEROS = ""
"""The name of a chunk that is all zeros, which is not stored."""
_LEAD = bytes(4096)
"""SQLite can leave stale copies of up to a page from the start of a value, so a chunk's content begins after that."""


class RejectedError(Exception):
    """The snapshot cannot be trusted. The log is read in its place."""


async def save(seam: Seam, state: State, still: AbstractAsyncContextManager[Any]) -> bool:
    """Replace the snapshot. Return False if an erasure, or another process's save, came between.

    The state may change while the chunks are written. Only then is it held `still`, for the few that have changed.
    """
    is_stored, written = await seam.holder(SNAPSHOT), set[str]()
    async for _, part in paced(list(state.index.walk("index"))):
        part.merge()
    began = state.ledger.version, state.unsaved
    header = await _write_chunks(seam, state, is_stored, written)
    async with still:
        if header and began != (state.ledger.version, state.unsaved):
            header = await _write_chunks(seam, state, is_stored, written)
        epoch, unsaved = state.epoch, state.unsaved
    if header is None or header["erasures"] != epoch.erasures:
        return False
    header["digest"] = (await seam.log.digest_at(header["position"]) or b"").hex()
    chunks = {name for _, names in header["parts"].values() for name in names} - {_ZEROS}
    if not await seam.put_only(SNAPSHOT, {HEADER: json.dumps(header).encode()}, chunks, epoch):
        return False
    state.unsaved -= unsaved
    return True


async def load(seam: Seam, state: State) -> bool:
    """Fill an empty state. Return False if there is no snapshot; raise RejectedError if it is stale or damaged."""
    (stored,) = await seam.get([(SNAPSHOT, HEADER)])
    if stored is None:
        return False
    try:
        header = json.loads(stored)
        if header["made_by"] != _maker():
            raise RejectedError("it was made by another version")
        digest = await seam.log.digest_at(header["position"])
        if not digest or digest.hex() != header["digest"] or header["erasures"] > (await seam.log.row()).erasures:
            raise RejectedError("it does not match the log")
        state.position, state.digest, state.highest_clock = header["position"], digest, header["highest_clock"]
        state.epoch = state.epoch._replace(erasures=header["erasures"])
        if header["space"]:
            identity, centre, floor = header["space"]
            state.index.vectors = Vectors(Space(identity, np.array(centre, np.float32), floor))
        for name, leaf in _leaves(state).items():
            await _read(seam, leaf, *header["parts"][name])
        async for _, part in paced(list(state.index.walk("index"))):
            part.unpack()
    except (ValueError, KeyError, TypeError) as error:
        raise RejectedError(f"it is damaged ({type(error).__name__})") from error
    return True


async def _write_chunks(
    seam: Seam, state: State, is_stored: Callable[[str], bool], written: set[str]
) -> dict[str, Any] | None:
    """Store the chunks that are new, and return the header that lists all; or None if there has been an erasure."""
    succession.refresh(state.ledger)
    vectors, epoch, leaves = state.index.vectors, state.epoch, _leaves(state)
    space = None if vectors is None else (vectors.space.identity, vectors.space.centre.tolist(), vectors.space.floor)
    header = {"made_by": _maker(), "position": state.position, "highest_clock": state.highest_clock}
    async for _, saved in paced(list(state.index.walk("index"))):
        saved.pack()
    parts: dict[str, tuple[int, list[str]]] = {name: (len(leaf.raw()), []) for name, leaf in leaves.items()}
    fresh = {}
    async for part, start in paced((part, at) for part, (size, _) in parts.items() for at in range(0, size, _CHUNK)):
        chunk = bytes(leaves[part].raw()[start : start + _CHUNK])
        parts[part][1].append(name := _name(chunk))
        if name != _ZEROS and name not in written and not is_stored(name):
            written.add(name)
            fresh[SNAPSHOT, name] = _LEAD + chunk
        if len(fresh) == _CHUNKS_AT_ONCE:
            if not await seam.put(fresh, epoch):
                return None
            fresh = {}
    if fresh and not await seam.put(fresh, epoch):
        return None
    return header | {"erasures": epoch.erasures, "space": space, "parts": parts}


async def _read(seam: Seam, leaf: Bytes | Column, size: int, names: list[str]) -> None:
    leaf.reserve(size)
    stored = [(number * _CHUNK, name) for number, name in enumerate(names) if name != _ZEROS]
    with memoryview(leaf.raw()) as room:
        for first in range(0, len(stored), _CHUNKS_AT_ONCE):
            some = stored[first : first + _CHUNKS_AT_ONCE]
            for (start, name), value in zip(some, await seam.get([(SNAPSHOT, name) for _, name in some]), strict=True):
                chunk = memoryview(value or b"")[len(_LEAD) :]
                if _hash(chunk) != name:
                    raise RejectedError("it is damaged (checksum)")
                room[start : start + _CHUNK] = chunk


def _leaves(state: State) -> dict[str, Bytes | Column]:
    return {name: part for name, part in state.index.walk("index") if isinstance(part, Bytes | Column)}


def _name(chunk: bytes) -> str:
    return _ZEROS if chunk == bytes(len(chunk)) else _hash(chunk)


def _hash(chunk: bytes | memoryview) -> str:
    return hashlib.sha256(chunk).hexdigest()[:32]


def _maker() -> str:
    return f"{version('cen-memory')} {_LAYOUT} {tagging.MODEL}"
