"""This process's copy of one vault: it follows the log, and every read and write goes through it."""

import asyncio
import time
import uuid
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from cen_core.domain.records import Record, Undo
from cen_core.domain.settings import Settings
from cen_core.models.jobs import Pair, Role
from cen_core.models.models import Models
from cen_core.state import snapshot
from cen_core.state.columns import Floats
from cen_core.state.index import Index
from cen_core.state.snapshot import State
from cen_core.storage.backend import Backend
from cen_core.storage.log import Log
from cen_core.storage.seam import Seam

_LEASE_SECONDS = 15


@dataclass(slots=True)
class Activity:
    """What this process has seen of a vault. It is never stored, and never touches a verdict."""

    last_call: float = field(default_factory=time.monotonic)
    timings: defaultdict[str, deque[float]] = field(default_factory=lambda: defaultdict(lambda: deque(maxlen=200)))
    verdicts: Counter[str] = field(default_factory=Counter)
    retrieved: Counter[str] = field(default_factory=Counter)
    """How often each atom was served."""
    cache_hits: int = 0
    cache_misses: int = 0
    failures: dict[str, str] = field(default_factory=dict)
    """The cause, for each kind of background work that last failed."""
    snapshot: str = "none"


class Replica:
    """A vault that does not exist yet reads as empty, and is created by its first write."""

    def __init__(self, name: str, settings: Settings, models: Models, backend: Backend) -> None:
        self.name, self.settings, self.models = name, settings, models
        self.seam: Seam | None = None
        self.state = State.empty(settings.timezone)
        self.activity = Activity()
        self.writing = asyncio.Lock()
        """Held by whoever decides what to write from what they have read."""
        self.recent: dict[tuple[Role, Pair], Floats] = {}
        """The models' latest answers about sentences. They are dropped with the state, as an erasure requires."""
        self._backend = backend
        self._seen: tuple[Log, int | None] | None = None
        self._reading = asyncio.Lock()
        self._working = asyncio.Lock()
        self._holder = uuid.uuid4().hex

    async def current(self) -> Index:
        """Return the index, with its ledger, once it has caught up with the log. Rows hold within one index alone."""
        async with self._reading:
            if seam := await self._open(create=False):
                version = seam.log.database.version()
                if version is None or (seam.log, version) != self._seen:
                    log, self._seen = seam.log, None
                    while not await self._follow(seam):
                        self.recent.clear()
                        await self._load_snapshot(seam)  # Whoever erased or undid may have made one since.
                    self._seen = log, version
        return self.state.index

    async def append(self, records: Sequence[Record]) -> Index:
        """Add the records, all or none, and return the index that has them."""
        if records:
            await (await self.created()).append(records)
        return await self.current()

    async def created(self) -> Seam:
        """Return the vault's seam, creating the vault if need be."""
        async with self._reading:
            seam = await self._open(create=True)
        assert seam is not None
        return seam

    @asynccontextmanager
    async def lease(self) -> AsyncIterator[bool]:
        """Yield whether this process has the vault's background work to itself; it keeps that right until it leaves."""
        async with self._working:
            seam = self.seam
            if seam is None or not await seam.log.lease(self._holder, _LEASE_SECONDS):
                yield False
                return
            renewal = asyncio.create_task(self._renew(seam))
            try:
                yield True
            finally:
                renewal.cancel()
                await seam.log.lease(self._holder, 0)

    async def close(self) -> None:
        if self.seam:
            await self.seam.log.close()

    async def _renew(self, seam: Seam) -> None:
        while True:
            await asyncio.sleep(_LEASE_SECONDS / 3)
            await seam.log.lease(self._holder, _LEASE_SECONDS)

    async def _open(self, *, create: bool) -> Seam | None:
        if self.seam is None and (seam := await self._backend.open(self.name, create=create)):
            self.seam = seam
            await self._load_snapshot(seam)
        return self.seam

    async def _load_snapshot(self, seam: Seam) -> None:
        try:
            if (state := await snapshot.load(seam, self.settings.timezone)) and state.undone >= self.state.undone:
                self.state, self.activity.snapshot = state, "loaded"
        except snapshot.RejectedError as error:
            self.activity.snapshot = f"rebuilt, as {error}"

    async def _follow(self, seam: Seam) -> bool:
        """Read to the end of the log. Return False, with an empty state, on meeting an erasure or an undo."""
        state, more = self.state, True
        while more:
            records, erasures, more = await seam.read(state.position)
            undoes = any(isinstance(record, Undo) and record.of not in state.undone for _, record in records)
            if erasures != state.erasures or undoes:
                later: set[str] = set()
                if undoes:
                    later = {each.of async for _, _, each in seam.scan(state.position) if isinstance(each, Undo)}
                self.state = State.empty(self.settings.timezone, erasures, state.undone | later)
                return False
            for position, record in records:
                if record.batch not in state.undone:
                    state.index.ledger.add(record)
                state.position, state.clock = position, record.clock
            state.unsaved += len(records)
            state.index.extend()
        return True
