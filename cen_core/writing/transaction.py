"""Several writes that reach the log together or not at all, and that meet each other at the gates on their way."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

import numpy as np

from cen_core.domain.atom import Mention
from cen_core.domain.records import Judgement, Record
from cen_core.models.jobs import Role
from cen_core.state import embedding
from cen_core.state.index import Index, documents
from cen_core.state.replica import Replica
from cen_core.storage.backend import Backend
from cen_core.writing import gates


class Transaction:
    """The records so far, and an index of them alone, so that no reader of the vault sees what may never be written."""

    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.records: list[Record] = []
        self._own = Replica(replica.name, replica.settings, replica.models, Backend(replica.settings))
        self._own.recent = replica.recent
        self._clock = 0

    @property
    def indexes(self) -> tuple[Index, Index]:
        """The vault's and the transaction's own."""
        return self.replica.state.index, self._own.state.index

    def require(self, atom_id: str, argument: str) -> Mention:
        """Return the latest mention of an atom, here or in the vault. Raise InputError if there is none."""
        held, own = (index.ledger for index in self.indexes)
        ledger = held if own.find(atom_id.strip().lower()) is None else own
        return ledger.latest(ledger.require(atom_id, argument))

    def add(self, *records: Record) -> None:
        self.records += records
        for record in records:
            self._clock = max(self._clock + 1, int(time.time() * 1e6))
            self._own.state.index.ledger.add(replace(record, clock=self._clock))
        self._own.state.index.extend()

    async def plan(self, draft: Mention, replaces: Sequence[str] = ()) -> gates.Plan:
        """Put a mention through the gates of the vault and of the earlier writes. `add` its records to keep it."""
        held, own = (index.ledger for index in self.indexes)
        ids = [self.require(each, "replaces").atom.id for each in replaces]
        decided = await gates.plan(self.replica, draft, [each for each in ids if held.find(each) is not None], ())
        if decided.refusal or not len(own.atoms):
            return decided
        await self.embed(waiting=False)
        inner = await gates.plan(self._own, decided.mention, [each for each in ids if own.find(each) is not None], ())
        if inner.refusal:
            return inner
        # The vault may have given the saying another id, to get past a retraction.
        same = {inner.mention.id: decided.mention.id}
        for each in (record for record in inner.records if not isinstance(record, Mention)):
            decided.records.append(
                replace(each, new=same.get(each.new, each.new), old=same.get(each.old, each.old))
                if isinstance(each, Judgement)
                else each
            )
        decided.threatened += inner.threatened
        decided.is_known |= inner.is_known
        decided.degraded = decided.degraded or inner.degraded
        return decided

    async def embed(self, *, waiting: bool = True) -> None:
        """Give the own index its vectors: those that the gates made or, if `waiting`, all. May raise ModelError."""
        index, recent = self._own.state.index, self.replica.recent
        await embedding.attach(self._own, self._own.state)
        for row in index.unembedded().tolist() if index.vectors is not None else ():
            pairs = [("document", text) for text in documents(index.ledger.atom(row))]
            made = [recent[Role.EMBEDDER, pair] for pair in pairs if (Role.EMBEDDER, pair) in recent]
            if len(made) == len(pairs) or waiting:
                vectors = made if len(made) == len(pairs) else await self.replica.models.run(Role.EMBEDDER, pairs)
                assert index.vectors is not None
                index.vectors.set(index.passages_of(row), np.array(vectors))


@asynccontextmanager
async def transaction(replica: Replica) -> AsyncIterator[Transaction]:
    """Yield a transaction, and append its records unless the block raises."""
    async with replica.writing:
        await replica.current()
        yield (opened := Transaction(replica))
        await replica.append(opened.records)
