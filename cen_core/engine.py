"""The engine: the models, the storage, and a bounded number of open vaults."""

import time
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

from pydantic import TypeAdapter, ValidationError

from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_NAME, VaultName
from cen_core.domain.settings import Settings
from cen_core.keeper import Keeper
from cen_core.models.client import WorkerClient
from cen_core.models.jobs import Role, Runner
from cen_core.models.models import Models
from cen_core.state import embedding
from cen_core.state.replica import Replica
from cen_core.storage.backend import Backend
from cen_core.vault import Vault


@dataclass(slots=True)
class _Open:
    replica: Replica
    keeper: Keeper
    users: int = 0

    async def close(self) -> None:
        await self.keeper.close()
        await self.replica.close()


class Engine:
    """Use it as `async with Engine() as engine`, in one event loop.

    The models run in the worker that all processes of a data folder share, unless a `runner` is given: pass
    `ModelHost(settings)` to have them in this process. Whoever gives a runner closes it.
    """

    def __init__(self, settings: Settings | None = None, runner: Runner | None = None) -> None:
        self.settings = settings or Settings.load()
        self.backend = Backend(self.settings)
        self._owns_runner = runner is None
        self._runner = runner or WorkerClient(self.settings)
        self.models = Models(self.settings, self._runner)
        self._open: OrderedDict[str, _Open] = OrderedDict()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def vault(self, name: str | None = None) -> Vault:
        """Return the vault of this name, or the configured one. It is created by its first write."""
        return Vault(self.settings, partial(self.replica, self._name(name)))

    async def warmup(self, name: str | None = None) -> None:
        """Load the embedder and a vault's indexes, so that the first query is quick. Raise ModelError if it fails."""
        self.models.start(Role.EMBEDDER)
        async with self.replica(name) as replica:
            await replica.current()
            if self.models.is_on(Role.EMBEDDER):
                await self.models.require(Role.EMBEDDER, patient=True)
                await embedding.attach(replica, replica.state)

    async def close(self) -> None:
        """Stop the background work and close the vaults. What is left undone is taken up when they are next opened."""
        while self._open:
            await self._open.popitem()[1].close()
        self.models.close()
        if self._owns_runner:
            self._runner.close()
        await self.backend.close()

    @asynccontextmanager
    async def replica(self, name: str | None = None) -> AsyncIterator[Replica]:
        """Yield what is under a vault, and keep it open meanwhile. It is for this package, and no public interface."""
        name = self._name(name)
        if name not in self._open:
            replica = Replica(name, self.settings, self.models, self.backend)
            self._open[name] = _Open(replica, Keeper(replica))
        self._open.move_to_end(name)
        opened = self._open[name]
        opened.users += 1
        try:
            await self._make_room()
            yield opened.replica
        finally:
            opened.users -= 1
            opened.replica.activity.last_call = self.models.last_call = time.monotonic()
            if opened.replica.seam and self._open.get(name) is opened:
                opened.keeper.wake()

    def replicas(self) -> list[Replica]:
        """Return what is under the vaults that are open. Like `replica`, it is no public interface."""
        return [opened.replica for opened in self._open.values()]

    async def _make_room(self) -> None:
        while len(self._open) > self.settings.max_open_vaults:
            unused = next((name for name, opened in self._open.items() if not opened.users), None)
            if unused is None:
                return
            await self._open.pop(unused).close()

    def _name(self, name: str | None) -> str:
        try:
            return self.settings.vault if name is None else _vault_name().validate_python(name)
        except ValidationError:
            raise InputError(f"`vault`: must be some text of up to {MAX_NAME} characters.") from None


@cache
def _vault_name() -> TypeAdapter[str]:
    return TypeAdapter(VaultName)
