"""The one way into a vault's log. Whatever is written goes through a transaction: admit, derive, compare, commit."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial

from cen_core.domain.atom import Mention
from cen_core.domain.clock import Bound
from cen_core.domain.pacing import paced
from cen_core.domain.records import Link, Record, Reflection, Relation, atoms_named
from cen_core.domain.replies import Stored
from cen_core.domain.settings import Role, Settings
from cen_core.models.models import Models
from cen_core.state.replica import Replica
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.storage.seam import NOTES
from cen_core.writing import gates, turns
from cen_core.writing.erasure import Erasure, by_ids
from cen_core.writing.lease import Lease
from cen_core.writing.transaction import Transaction

_ATTEMPTS = 3
ACT: ContextVar[str | None] = ContextVar("act", default=None)
"""The batch of what this task writes, unless that has one of its own."""


class Writer:
    """A vault is created by its first write. Every method may raise StorageError."""

    def __init__(self, replica: Replica, settings: Settings, models: Models) -> None:
        self.name, self.settings, self.activity = replica.name, settings, replica.activity
        self._replica, self._models = replica, models
        self._deciding = asyncio.Lock()
        """Held from reading the vault to committing what was decided from it."""
        self._lease = Lease()

    async def view(self, as_of: Bound | None = None, now: float | None = None) -> View:
        return await self._replica.view(as_of, now)

    @property
    def models(self) -> VaultModels:
        """Those that go with the latest view."""
        return VaultModels(self._models, self._replica.state, self._replica.seam, self.activity)

    @asynccontextmanager
    async def transaction(self, batch: str | None = None, *, dry_run: bool = False) -> AsyncIterator[Transaction]:
        """Yield a transaction, and commit it unless the block raises. Its sayings are followed up in a second."""
        async with self._deciding:
            yield (writes := Transaction(await self.view(), self.models, self.settings, self.activity.hush))
            if not dry_run:
                await self._commit(writes.records, batch, said=bool(writes.said))
                if writes.said:
                    writes.noticed = await turns.notice(await self.view(), writes.said)
                    await self._commit(writes.noticed, batch)
        if writes.unsaid and not dry_run:
            await self.erase(Erasure(partial(by_ids, writes.unsaid), blocks=writes.unsaid))

    async def add(self, records: Sequence[Record], batch: str | None = None) -> None:
        """Commit records that need no gate."""
        async with self.transaction(batch) as writes:
            writes.add(*records)

    async def store(
        self,
        draft: Mention,
        replaces: Sequence[str] = (),
        caused_by: Sequence[str] = (),
        *,
        done: Sequence[str] = (),
        dropped: Sequence[str] = (),
    ) -> Stored:
        """Put a mention through the gates, and into the log if they let it pass."""
        async with self.transaction() as writes:
            decided = await writes.plan(draft, replaces, caused_by, done=done, dropped=dropped)
            writes.add(*decided.records)
        # The comparison has embedded a memory of one sentence. Other vectors follow in the background.
        atom = decided.mention.atom
        if not (decided.refusal or decided.is_known) and (vectors := writes.models.recent(atom)) is not None:
            await self.models.attach()
            await self.models.keep({atom: vectors})
        return gates.report(await self.view(), decided)

    async def erase(self, erasure: Erasure) -> None:
        """Carry an erasure out, and return once its texts are in no file.

        It waits for no other process. What one of them wrote just before is found in a second pass.
        """
        async with self._deciding:
            replica, end = self._replica, None
            while True:
                # The epoch is that of the plan: its positions mean other records in a vault that has taken the slot.
                view, epoch = await self.view(), replica.state.epoch
                if (
                    not (seam := replica.seam)
                    or not (step := await erasure.plan(view, end, seam.log.fingerprint)).positions
                ):
                    break
                if await seam.erase(step.positions, step.atoms, self._dated(step.records), epoch):
                    await self.view()
                    end = end or replica.state.position
        await self._replica.scrub()

    def lease(self) -> AbstractAsyncContextManager[bool]:
        """Yield whether this process has the vault's background work to itself; it keeps that right until it leaves."""
        return self._lease.taken(self._replica.seam)

    async def embed_some(self) -> bool:
        """Get one batch of the missing vectors. Return False if another process is making them."""
        models = self.models
        if not len(missing := await models.next_missing()):
            return True
        async with self.lease() as granted:
            if granted:
                await models.fill(missing)
            return granted

    async def tag_some(self) -> bool:
        """Get one batch of the missing claims. Return False if another process is at work."""
        tagger = self.models.tagger
        if not len(missing := await tagger.next_missing()):
            return True
        await self._models.require(Role.TAGGER, patient=True)
        async with self.lease() as granted:
            if granted:
                await tagger.tag(missing, background=True)
            return granted

    async def note(self, name: str) -> bytes | None:
        """Return how far some work has come. A note is derived, and may be lost."""
        return (await self._replica.seam.get([(NOTES, name)]))[0] if self._replica.seam else None

    async def keep_note(self, name: str, note: bytes) -> None:
        if self._replica.seam:
            await self._replica.seam.put({(NOTES, name): note}, None)

    async def is_own(self, position: int) -> bool:
        """Return whether this device wrote the record at a position."""
        return self._replica.seam is not None and await self._replica.seam.log.wrote(position)

    def records(self) -> AsyncIterator[Record]:
        return self._replica.records()

    async def _commit(self, records: Sequence[Record], batch: str | None, *, said: bool = False) -> None:
        """Append all of the records or none, but for those that an erasure or another process has overtaken."""
        if not records:
            return
        seam, replica = await self._replica.created(), self._replica
        if not replica.state.epoch.vault:
            await self.view()
        for attempt in itertools.count():
            view, epoch = View(replica.state), replica.state.epoch
            # Two servers that get one request twice must not both write it. A copy does no harm, so it ends there.
            seen = replica.state.position if said and attempt < _ATTEMPTS else None
            kept = [_in_batch(each, batch or each.batch or ACT.get()) for each in await _standing(view, records)]
            is_done = await seam.append(self._dated(kept), epoch, seen)
            await self.view()
            if is_done:
                return

    def _dated(self, records: Sequence[Record]) -> Sequence[Record]:
        """Return the records with this device's time, if the log's clock is ahead of it."""
        if self._replica.state.highest_clock <= (now := time.time()) * 1e6:
            return records
        return [each if each.clock or each.written else replace(each, written=now) for each in records]


def _in_batch(record: Record, batch: str | None) -> Record:
    return record if batch == record.batch else replace(record, batch=batch)


async def _standing(view: View, records: Sequence[Record]) -> list[Record]:
    """Return the records that are still new, and of which all that they speak of is still there."""
    mentions = [each async for each in paced(records) if isinstance(each, Mention) and _is_new(view, each)]
    ids, atoms = {each.id for each in mentions}, {each.atom.id for each in mentions}
    return [
        each
        async for each in paced(records)
        if (each.id in ids if isinstance(each, Mention) else _has_its_atoms(view, each, atoms))
    ]


def _is_new(view: View, mention: Mention) -> bool:
    source = None if mention.clock or mention.written or not mention.derived else mention.derived.mention
    known = view.mention(mention.id)
    is_handed_over = known is not None and mention.clock == known.clock and mention.batch not in (None, known.batch)
    is_new = not view.was_erased(mention.id) and (known is None or is_handed_over)
    return is_new and (source is None or view.mention(source) is not None)


def _has_its_atoms(view: View, record: Record, new: Collection[str]) -> bool:
    if record.clock or record.written:  # It is restored from an export, where it may come before what it names.
        return True
    named = atoms_named(record)
    # These two name a statement that was refused, and so never was there.
    if isinstance(record, Reflection):
        named = record.against
    elif isinstance(record, Link) and record.relation == Relation.REPLACES:
        named = (record.source,)
    return all(atom in new or view.find(atom) is not None for atom in named)
