"""The models as one vault uses them: its index gets the vectors that it lacks, and recent answers are kept."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from cen_core.domain.arrays import Floats, Rows
from cen_core.domain.atom import Atom, Kind
from cen_core.domain.errors import ModelError, StorageError
from cen_core.domain.settings import Role
from cen_core.models.jobs import Pair
from cen_core.models.judging import Odds
from cen_core.models.models import Models
from cen_core.state.activity import Activity
from cen_core.state.history import History
from cen_core.state.index import documents
from cen_core.state.state import State
from cen_core.state.vault_tagger import VaultTagger
from cen_core.state.vectors import Vectors
from cen_core.storage.seam import Seam

_WITH_A_QUERY = 8
"""Up to so many passages that lack their vector are embedded in the same pass as a query."""
_BATCH = 128
_LOOK_UP = 2000
_Answer = TypeVar("_Answer")


class VaultModels:
    """A method that runs a model raises ModelError if that is not there. Vectors are cached behind the `seam`."""

    def __init__(
        self, shared: Models, state: State, seam: Seam | None, activity: Activity, *, memos: State | None = None
    ) -> None:
        self.shared = shared
        self._state, self._index, self._seam, self._activity = state, state.index, seam, activity
        self._memo = (memos or state).memo
        self.tagger = VaultTagger(shared, state, seam, activity)

    def over(self, draft: State) -> "VaultModels":
        """Return the same models, with their recent answers, for a state that is in no log."""
        return VaultModels(self.shared, draft, None, Activity(), memos=self._state)

    async def embed(self, pairs: Sequence[Pair]) -> Floats:
        """Return a vector for each (use, text), and have the index ready to be searched with them."""
        await self.shared.require(Role.EMBEDDER)
        await self.attach()
        missing = self._index.unembedded()
        if not 0 < len(missing) <= _WITH_A_QUERY or self._sizes(missing).sum() > _WITH_A_QUERY:
            return await self._run(pairs)
        return await self._embed(await self._look_up(missing), pairs)

    async def documents(self, texts: Sequence[str], known: dict[str, Floats]) -> list[Floats]:
        """Return the vectors of some sentences, given those that are `known`. Recent ones are not made again."""
        memo = self._memo("vectors")
        known = known | {text: memo[text] for text in texts if text in memo}
        if missing := [text for text in dict.fromkeys(texts) if text not in known]:
            memo.update(
                made := dict(zip(missing, await self.embed([("document", text) for text in missing]), strict=True))
            )
            known |= made
        return [known[text] for text in texts]

    def recent(self, atom: Atom) -> Floats | None:
        """Return the vectors of an atom's passages, if `documents` has just made them all."""
        memo, texts = self._memo("vectors"), documents(atom)
        return np.array([memo[text] for text in texts]) if all(text in memo for text in texts) else None

    async def judge(self, pairs: Sequence[Pair], *, background: bool) -> list[Odds]:
        """Return the odds for each (newer, older) pair of statements. Recent ones are not judged again.

        The judge knows one-line facts best and the arbiter conversation, so what the one finds is put to the other.
        """
        if pairs:
            self.shared.start(Role.ARBITER)
        odds = await self._remembered("odds", pairs, partial(self.shared.judge, background=background))
        found = [pair for pair, each in zip(pairs, odds, strict=True) if each.is_finding]
        seconds = dict(zip(found, await self.arbitrate(found, background=background), strict=True))
        return [
            each.seconded(seconds[pair]) if pair in seconds else each for pair, each in zip(pairs, odds, strict=True)
        ]

    async def arbitrate(self, pairs: Sequence[Pair], *, background: bool = False) -> list[Odds]:
        return await self._remembered("rulings", pairs, partial(self.shared.arbitrate, background=background))

    async def read(self, pairs: Sequence[Pair]) -> list[float]:
        return await self._remembered("logits", pairs, self.shared.read)

    async def attach(self) -> None:
        """Give the index the cached vectors of the embedder in use. Those of another model are dropped."""
        state, index, space = self._state, self._index, self.shared.space
        if space is None:
            return
        if index.vectors is None or index.vectors.space.identity != space.identity:
            index.vectors, state.looked_up = Vectors(space), 0
            index.vectors.grow(len(index))
        start, end = state.looked_up, len(state.ledger.atoms)
        if start < end:
            missing = index.unembedded()
            missing = missing[missing >= start]
            self._activity.cache_hits += 0 if start else int(state.ledger.of_kind(*Kind).sum()) - len(missing)
            for first in range(0, len(missing), _LOOK_UP):
                await self._look_up(missing[first : first + _LOOK_UP])
            state.looked_up = end

    async def next_missing(self) -> Rows:
        """Return some atoms that have no vectors even in the cache, imported ones last. It waits for the embedder."""
        await self.shared.require(Role.EMBEDDER, patient=True)
        await self.attach()
        missing = self._index.unembedded()
        imported = History(self._state.ledger).are_imported(missing)
        missing = np.concatenate([missing[~imported][:_BATCH], missing[imported][:_BATCH]])
        return await self._look_up(missing[: self._sizes(missing).cumsum().searchsorted(_BATCH) + 1])

    async def fill(self, atoms: Rows) -> None:
        """Make the vectors of these atoms, as background work, unless another process just has."""
        await self._embed(await self._look_up(atoms), (), background=True)

    async def keep(self, vectors: dict[Atom, Floats]) -> None:
        """Put the vectors of some atoms' passages in the index and in the cache."""
        if self._index.vectors is None:
            return
        held = {atom.id: row for atom in vectors if (row := self._state.ledger.find(atom.id)) is not None}
        halves = {atom.id: rows.astype(np.float16) for atom, rows in vectors.items() if atom.id in held}
        self._place({held[atom]: half for atom, half in halves.items()})
        if self._seam is None or not halves:
            return
        self._activity.cache_misses += len(halves)
        identity = self._index.vectors.space.identity
        try:
            await self._seam.put({(atom, identity): half.tobytes() for atom, half in halves.items()}, self._state.epoch)
            self._activity.failures.pop("cache", None)
        except StorageError as error:  # The vectors are in use all the same, and a full disk must not stop a search.
            self._activity.failures["cache"] = str(error)

    async def _remembered(
        self, name: str, pairs: Sequence[Pair], run: Callable[[list[Pair]], Awaitable[list[_Answer]]]
    ) -> list[_Answer]:
        memo = self._memo(name)
        if missing := [pair for pair in dict.fromkeys(pairs) if pair not in memo]:
            memo.update(zip(missing, await run(missing), strict=True))
        return [memo[pair] for pair in pairs]

    async def _embed(self, rows: Rows, pairs: Sequence[Pair], *, background: bool = False) -> Floats:
        atoms = (self._state.ledger.latest(row).atom for row in rows.tolist())
        texts = {atom: documents(atom) for atom in atoms}
        passages = [("document", text) for each in texts.values() for text in each]
        vectors = await self._run([*pairs, *passages], background=background)
        own, *others = np.split(vectors, np.cumsum([len(pairs), *map(len, texts.values())])[:-1])
        await self.keep(dict(zip(texts, others, strict=True)))
        return own

    async def _run(self, pairs: Sequence[Pair], *, background: bool = False) -> Floats:
        vectors, held = await self.shared.embed(pairs, background=background), self._index.vectors
        if held is None or held.space.identity != self.shared.loaded.get(Role.EMBEDDER):
            raise ModelError("the embedder has changed")
        return vectors

    async def _look_up(self, rows: Rows) -> Rows:
        """Place the cached vectors of these atoms, and return the atoms that have none."""
        if self._seam is None or self._index.vectors is None or not len(rows):
            return rows
        space, ids = self._index.vectors.space, self._state.ledger.atoms.ids
        values = await self._seam.get([(ids[row], space.identity) for row in rows.tolist()])
        held = ids.at(rows) != b""  # Some may have been removed meanwhile.
        found = {
            row: np.frombuffer(value, np.float16).reshape(count, -1)
            for row, value, count, is_held in zip(rows.tolist(), values, self._sizes(rows).tolist(), held, strict=True)
            if is_held and value and len(value) == 2 * count * len(space.centre)
        }
        self._place(found)
        self._activity.cache_hits += len(found)
        lacking: Rows = rows[held & ~np.isin(rows, list(found))]
        return lacking

    def _place(self, vectors: dict[int, Floats]) -> None:
        if vectors and self._index.vectors is not None:
            rows = np.concatenate([self._index.passages_of(atom) for atom in vectors])
            self._index.vectors.set(rows, np.concatenate(list(vectors.values())))
            self._state.unsaved += len(vectors)

    def _sizes(self, atoms: Rows) -> Rows:
        counts: Rows = self._index.first[atoms + 1] - self._index.first[atoms]
        return counts
