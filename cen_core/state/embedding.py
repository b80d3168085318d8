"""Gets vectors into a vault's index: from its cache on disk where they are there, and else from the embedder."""

from collections.abc import Sequence

import numpy as np

from cen_core.domain.atom import Atom, Origin
from cen_core.domain.errors import ModelError, StorageError
from cen_core.models.jobs import Pair, Role
from cen_core.state.columns import Floats, Rows
from cen_core.state.index import Index, documents
from cen_core.state.ledger import ORIGINS
from cen_core.state.replica import Replica
from cen_core.state.snapshot import State
from cen_core.state.vectors import Vectors

_ALONG = 8
_BATCH = 128
_LOOK_UP = 2000


async def embed(replica: Replica, pairs: Sequence[Pair]) -> Floats:
    """Return a vector for each ("query" or "document", text), and have the index ready to be searched with them.

    The few passages that were just written go through the same pass. Raise ModelError if the embedder is not there.
    """
    await replica.models.require(Role.EMBEDDER)
    state = replica.state
    await attach(replica, state)
    missing = state.index.unembedded()
    if not 0 < len(missing) <= _ALONG or _passages(state.index, missing).sum() > _ALONG:
        return await _run(replica, state, pairs)
    return await _embed(replica, state, await _look_up(replica, state, missing), pairs)


async def attach(replica: Replica, state: State) -> None:
    """Give the index the vectors that the cache has from the embedder in use. Those of another model are dropped."""
    index, space = state.index, replica.models.space
    if space is None:
        return
    if index.vectors is None or index.vectors.space.identity != space.identity:
        index.vectors, state.looked_up = Vectors(space), 0
        index.vectors.grow(len(index))
    start, end = state.looked_up, len(index.ledger.atoms)
    if start < end:
        missing = index.unembedded()
        missing = missing[missing >= start]
        replica.activity.cache_hits += 0 if start else end - len(missing)
        for first in range(0, len(missing), _LOOK_UP):
            await _look_up(replica, state, missing[first : first + _LOOK_UP])
        state.looked_up = end


async def embed_some(replica: Replica) -> bool:
    """Get one batch of the missing vectors, imported ones last. Return False if another process is making them."""
    await replica.models.require(Role.EMBEDDER, patient=True)
    state = replica.state
    await attach(replica, state)
    ledger, missing = state.index.ledger, state.index.unembedded()
    imported = ledger.mentions.origin[ledger.atoms.first[missing]] == ORIGINS.index(Origin.IMPORT)
    missing = np.concatenate([missing[~imported][:_BATCH], missing[imported][:_BATCH]])
    batch = missing[: _passages(state.index, missing).cumsum().searchsorted(_BATCH) + 1]
    uncached = await _look_up(replica, state, batch)
    if not len(uncached):
        return True
    async with replica.lease() as granted:
        if granted:
            await _embed(replica, state, await _look_up(replica, state, uncached), (), background=True)
        return granted


async def keep(replica: Replica, state: State, vectors: dict[Atom, Floats]) -> None:
    """Put the vectors of some atoms' passages in the index and in the cache."""
    index = state.index
    if index.vectors is None or replica.seam is None or not vectors:
        return
    halves = {atom.id: rows.astype(np.float16) for atom, rows in vectors.items()}
    _place(state, {row: half for atom, half in halves.items() if (row := index.ledger.find(atom)) is not None})
    replica.activity.cache_misses += len(vectors)
    identity = index.vectors.space.identity
    try:
        await replica.seam.put({(atom, identity): half.tobytes() for atom, half in halves.items()}, state.erasures)
        replica.activity.failures.pop("cache", None)
    except StorageError as error:  # The vectors are in use all the same, and a full disk must not stop a search.
        replica.activity.failures["cache"] = str(error)


async def _embed(
    replica: Replica, state: State, rows: Rows, pairs: Sequence[Pair], *, background: bool = False
) -> Floats:
    texts = {atom: documents(atom) for atom in map(state.index.ledger.atom, rows.tolist())}
    passages = [("document", text) for each in texts.values() for text in each]
    vectors = await _run(replica, state, [*pairs, *passages], background=background)
    own, *others = np.split(vectors, np.cumsum([len(pairs), *map(len, texts.values())])[:-1])
    await keep(replica, state, dict(zip(texts, others, strict=True)))
    return own


async def _run(replica: Replica, state: State, pairs: Sequence[Pair], *, background: bool = False) -> Floats:
    vectors = await replica.models.run(Role.EMBEDDER, pairs, background=background)
    if state.index.vectors is None or state.index.vectors.space.identity != replica.models.loaded.get(Role.EMBEDDER):
        raise ModelError("the embedder has changed")
    return vectors


async def _look_up(replica: Replica, state: State, rows: Rows) -> Rows:
    """Place the cached vectors of these atoms, and return the atoms that have none."""
    index = state.index
    if replica.seam is None or index.vectors is None or not len(rows):
        return rows
    space = index.vectors.space
    values = await replica.seam.get([(index.ledger.atoms.ids[row], space.identity) for row in rows.tolist()])
    found = {
        row: np.frombuffer(value, np.float16).reshape(count, -1)
        for row, value, count in zip(rows.tolist(), values, _passages(index, rows).tolist(), strict=True)
        if value and len(value) == 2 * count * len(space.centre)
    }
    _place(state, found)
    replica.activity.cache_hits += len(found)
    return rows[~np.isin(rows, list(found))]


def _place(state: State, vectors: dict[int, Floats]) -> None:
    if vectors and state.index.vectors is not None:
        rows = np.concatenate([state.index.passages_of(atom) for atom in vectors])
        state.index.vectors.set(rows, np.concatenate(list(vectors.values())))
        state.unsaved += len(vectors)


def _passages(index: Index, atoms: Rows) -> Rows:
    counts: Rows = index.first[atoms + 1] - index.first[atoms]
    return counts
