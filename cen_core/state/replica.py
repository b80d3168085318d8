"""This process's copy of one vault. It follows the log, and keeps the snapshot."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import nullcontext, suppress
from zoneinfo import ZoneInfo

from cen_core.domain.atom import Mention
from cen_core.domain.clock import Bound
from cen_core.domain.errors import StorageError
from cen_core.domain.pacing import paced
from cen_core.domain.records import Record, Undo
from cen_core.state import snapshot, succession
from cen_core.state.activity import Activity
from cen_core.state.state import State
from cen_core.state.view import View
from cen_core.storage.backend import Backend
from cen_core.storage.database import RolledBackError, VaultGoneError
from cen_core.storage.log import Log
from cen_core.storage.seam import SNAPSHOT, Epoch, Seam

_TRIES = 3

logger = logging.getLogger(__name__)


class Replica:
    """A vault that does not exist yet reads as empty.

    A process that may be ended before it has read a long log gives `save_after`: having read for so many seconds, it
    saves a snapshot, for the next one to go on from.
    """

    def __init__(self, name: str, backend: Backend, *, save_after: float = math.inf) -> None:
        self.name = name
        self.seam: Seam | None = None
        self.state = State(backend.settings.timezone)
        self.activity = Activity()
        self.erasure_seen = -math.inf
        """When it last followed an erasure."""
        self.record_seen = -math.inf
        """When it last read a new record, whichever process wrote that."""
        self._cleared: dict[bool, Epoch] = {}
        """Up to which erasure `scrub` is known to be done, thoroughly and not."""
        self._backend, self._save_after = backend, save_after
        self._seen: tuple[Log, int | None] | None = None
        self._following = asyncio.Lock()
        self._saving = asyncio.Lock()

    async def view(self, as_of: Bound | None = None, now: float | None = None) -> View:
        """Return the vault as of a moment, or as it is now, once the state has caught up with the log."""
        async with self._following:
            if seam := await self._open(create=False):
                log, version = seam.log, seam.log.database.version()
                if version is None or (log, version) != self._seen:
                    self._seen = None
                    await self._follow(seam)
                    self._seen = log, version
        return View(self.state, as_of, now)

    async def created(self) -> Seam:
        """Return the vault's seam, creating the vault if need be."""
        async with self._following:
            seam = await self._open(create=True)
        assert seam is not None
        return seam

    async def records(self) -> AsyncIterator[Record]:
        """Yield, in order of arrival, the records that count: not those that were erased or undone, nor copies."""
        await self.view()
        state, seam, position = self.state, self.seam, 0
        ledger, epoch, end = state.ledger, state.epoch, state.position
        seen: set[str] = set()
        while seam and position < end:
            page, now, _ = await seam.read(position)
            async for _, _, record in paced(each for each in page if each.position <= end):
                if (now, state.epoch) != (epoch, epoch):
                    raise StorageError("Something was erased from the vault while it was being read. Try again.")
                if isinstance(record, Undo) or ledger.undone.find(record.batch or "") is not None:
                    continue
                if not isinstance(record, Mention):
                    yield record
                elif record.id not in seen and (row := ledger.find_mention(record.id)) is not None:
                    seen.add(record.id)
                    yield ledger.mention(row)
            position = page[-1].position if page else end

    @property
    def wants_snapshot(self) -> bool:
        state = self.state
        return state.position > 0 and state.unsaved >= min(max(200, state.index.size // 10), 10_000)

    async def save_snapshot(self) -> bool:
        async with self._saving:
            saved = bool(
                self.seam and self.state.position and await snapshot.save(self.seam, self.state, self._following)
            )
        if saved:
            self.activity.snapshot = "saved"
        return saved

    async def scrub(self, *, thorough: bool = False) -> None:
        """Take what was erased out of the snapshot and the files, unless that is done. See `Database.clear_traces`."""
        seam, epoch = self.seam, self.state.epoch
        if seam is None or not epoch.erasures or self._cleared.get(thorough) == epoch:
            return
        try:
            vault = await seam.log.row()
            if vault.scrubbed < vault.erasures:
                await self._renew_snapshot(seam)
            if vault.scrubbed < vault.erasures or (thorough and 0 <= vault.rewritten < vault.erasures):
                await seam.log.clear_traces(vault.erasures, thorough=thorough)
            self._cleared[thorough] = epoch
        except VaultGoneError:  # Whoever deleted or replaced it has rewritten the file.
            return

    async def close(self) -> None:
        if self.seam:
            await self.seam.log.close()

    async def _renew_snapshot(self, seam: Seam) -> None:
        """Save the snapshot afresh if there is one; or drop it, if other processes keep getting in the way."""
        tries = _TRIES if (await seam.holder(SNAPSHOT))(snapshot.HEADER) else 0
        for _ in range(tries):
            await self.view()
            if await self.save_snapshot():
                return
        while self.state.epoch.vault and not await seam.put_only(SNAPSHOT, {}, (), self.state.epoch):
            await self.view()
        self.state.unsaved = self.state.position

    async def _open(self, *, create: bool) -> Seam | None:
        if self.seam is None:
            self.seam = await self._backend.open(self.name, create=create)
        return self.seam

    async def _follow(self, seam: Seam) -> None:
        due, more = time.monotonic() + self._save_after, True
        if not self.state.epoch.vault:
            await self._start(seam)
        while more:
            state = self.state
            try:
                records, epoch, more = await seam.read(state.position, state.digest)
            except RolledBackError:
                if seam.log.vault.id == state.epoch.vault:
                    logger.warning(
                        "%s has been put back to an earlier state. The vault is read afresh.", seam.log.database.place
                    )
                await self._start(seam)
                continue
            if epoch.vault != state.epoch.vault or epoch.erasures < state.epoch.erasures:
                self.state, more = State(self._backend.settings.timezone), bool(epoch.vault)
                if more:
                    await self._start(seam)
                continue
            if epoch != state.epoch and state.position:
                state.erase(await seam.log.removed(state.epoch.erasures, epoch.erasures))
                self.erasure_seen = time.monotonic()
                self.activity.retrieved = self._still_held()
            state.epoch = epoch
            async for position, digest, record in paced(records):
                state.apply(position, record)
                state.digest = digest
            succession.refresh(state.ledger)
            if records:
                self.record_seen = time.monotonic()
            if more and time.monotonic() > due:
                due = math.inf
                with suppress(StorageError):  # A full disk must not stop the reading.
                    await snapshot.save(seam, state, nullcontext())

    async def _start(self, seam: Seam) -> None:
        """Begin on the vault that is in the slot now: from its snapshot, or else from nothing."""
        vault, header = seam.log.vault, None
        zone = ZoneInfo(vault.zone) if vault.zone else self._backend.settings.timezone
        self.activity.snapshot = "none"
        for _ in range(_TRIES):
            state, before = State(zone, Epoch(vault.id)), header
            try:
                if await snapshot.load(seam, state):
                    self.activity.snapshot = "loaded"
            except VaultGoneError:
                break
            except snapshot.RejectedError as error:
                self.activity.snapshot = f"rebuilt, as {error}"
                # Another process may have replaced it while it was being read.
                if (header := await seam.get([(SNAPSHOT, snapshot.HEADER)])) == before:
                    break
            else:
                self.state = state
                return
        self.state = State(zone, Epoch(vault.id))

    def _still_held(self) -> Counter[str]:
        return Counter(
            {atom: count for atom, count in self.activity.retrieved.items() if self.state.ledger.find(atom) is not None}
        )
