"""The engine: the models, the storage, and a bounded number of open vaults."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import TypeAdapter, ValidationError

from cen_core import keeper
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_NAME, VaultName
from cen_core.domain.settings import Role, Settings
from cen_core.keeper import Keeper
from cen_core.models import files
from cen_core.models.client import WorkerClient
from cen_core.models.jobs import Job, Runner
from cen_core.models.models import Models
from cen_core.opened import OpenVault
from cen_core.schedule import Schedule
from cen_core.state.replica import Replica
from cen_core.state.view import View
from cen_core.storage.backend import Backend
from cen_core.storage.estate import Estate
from cen_core.vault import Vault
from cen_core.writing.writer import Writer

_BRIEF_SECONDS = 5


class Load(NamedTuple):
    """Of the vaults that are open: how many, the memories that await a model, and the kinds of work that failed."""

    vaults: int
    pending: int
    failures: int


class Engine:
    """Use it as `async with Engine() as engine`, in one event loop.

    The models run in the worker that all processes of a data folder share, unless a `runner` is given: pass
    `ModelHost(settings)` to have them in this process. Whoever gives a runner closes it.

    A `brief` engine is for a process that must end in seconds, as a hook does. It starts neither the worker nor any
    background work, which would still be under way, and hold the lease, at the end.
    """

    def __init__(self, settings: Settings | None = None, runner: Runner | None = None, *, brief: bool = False) -> None:
        self.settings = settings or Settings.load()
        self.backend = Backend(self.settings)
        self.estate = Estate(self.backend)
        self._brief, self._owns_runner = brief, runner is None
        self._runner = runner or WorkerClient(self.settings, start=not brief)
        self.models = Models(self.settings, self._runner)
        self._open: OrderedDict[str, tuple[OpenVault, Keeper]] = OrderedDict()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def vault(self, name: str | None = None) -> Vault:
        """Return the vault of this name, or the configured one. It is created by its first write."""
        return Vault(self._name(name), self.backend, self.opened)

    async def warmup(self, name: str | None = None) -> None:
        """Load the embedder and a vault's indexes, so that the first query is quick. Raise ModelError if it fails."""
        self.models.start(Role.EMBEDDER)
        if self.settings.enable_l4 and self.settings.reads:
            self.models.start(Role.RERANKER)
        self.models.start(Role.TAGGER)
        async with self.opened(name) as opened:
            await opened.writer.view()
            if self.settings.is_on(Role.EMBEDDER):
                await self.models.require(Role.EMBEDDER, patient=True)
                await opened.writer.models.attach()

    @asynccontextmanager
    async def syncing(self, only: str | None = None) -> AsyncIterator[None]:
        """Sync all paired vaults, or `only` one, in the background meanwhile, if `sync_folder` is set."""
        folder = self.settings.shared_folder
        task = folder and asyncio.create_task(Schedule(self.backend, self.opened, folder, only).run())
        try:
            yield
        finally:
            if task:
                task.cancel()
                await asyncio.wait([task])

    def load(self) -> Load:
        vaults = [opened for opened, _ in self._open.values()]
        pending = sum(sum(keeper.pending(View(each.replica.state), self.settings)) for each in vaults)
        return Load(
            len(vaults), pending, len(self.models.failures) + sum(len(each.writer.activity.failures) for each in vaults)
        )

    @staticmethod
    def start_models(settings: Settings) -> None:
        """Have the worker begin to load the embedder, while this process is still starting."""
        if settings.is_on(Role.EMBEDDER):
            client = WorkerClient(settings)
            # A failure is met again, and reported, when an engine asks for the model.
            client.submit(Job(Role.EMBEDDER)).add_done_callback(lambda _: client.close())

    @staticmethod
    def locate_model(settings: Settings, role: Role) -> Path | None:
        """Return a model's folder if it is switched on, and all of it is on this machine."""
        return files.locate(role, settings.model(role)) if settings.is_on(role) else None

    @staticmethod
    def fetch_model(settings: Settings, role: Role, announce: Callable[[str], None]) -> None:
        """Download a model that is on and missing, after telling `announce` its name. May raise ModelError."""
        if settings.is_on(role) and not files.locate(role, name := settings.model(role)):
            announce(name)
            files.fetch(role, name)

    async def close(self) -> None:
        """Stop the background work and close the vaults. What is left undone is taken up when they are next opened."""
        while self._open:
            await self._leave(*self._open.popitem()[1])
        self.models.close()
        if self._owns_runner:
            self._runner.close()
        await self.backend.close()

    @asynccontextmanager
    async def opened(self, name: str | None = None, *, is_work: bool = True) -> AsyncIterator[OpenVault]:
        """Yield what is under a vault, and keep it open meanwhile. It is for this package, and no public interface."""
        name = self._name(name)
        if name not in self._open:
            replica = Replica(name, self.backend, save_after=_BRIEF_SECONDS if self._brief else math.inf)
            opened = OpenVault(replica, Writer(replica, self.settings, self.models))
            self._open[name] = opened, Keeper(opened)
        self._open.move_to_end(name)
        opened, its_keeper = entry = self._open[name]
        opened.users += 1
        try:
            await self._make_room()
            yield opened
        finally:
            opened.users -= 1
            if is_work:
                opened.writer.activity.last_call = self.models.last_call = time.monotonic()
            if not self._brief and self._open.get(name) is entry:
                its_keeper.wake()

    async def _make_room(self) -> None:
        while len(self._open) > self.settings.max_open_vaults:
            unused = next((name for name, (opened, _) in self._open.items() if not opened.users), None)
            if unused is None:
                return
            await self._leave(*self._open.pop(unused))

    async def _leave(self, opened: OpenVault, its_keeper: Keeper) -> None:
        await its_keeper.close()
        await keeper.leave(opened, thorough=not self._brief)

    def _name(self, name: str | None) -> str:
        try:
            return self.settings.vault if name is None else _vault_name().validate_python(name)
        except ValidationError:
            raise InputError(f"`vault`: must be some text of up to {MAX_NAME} characters.") from None


@cache
def _vault_name() -> TypeAdapter[str]:
    return TypeAdapter(VaultName)
