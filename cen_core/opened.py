"""A vault that this process has open, and the way to it that the parts of `Vault` share."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from cen_core.domain.clock import Bound, to_bound
from cen_core.domain.inputs import When
from cen_core.state.replica import Replica
from cen_core.storage.backend import Backend
from cen_core.writing import pin_copies
from cen_core.writing.writer import Writer


@dataclass(slots=True)
class OpenVault:
    replica: Replica
    writer: Writer
    users: int = 0
    _pin_copies: int = 0

    async def upgrade(self) -> None:
        """Turn any pins of format 1 that have come into marks."""
        if len((await self.writer.view()).history.pin_copies()) != self._pin_copies:
            await pin_copies.upgrade(self.writer)
            self._pin_copies = len((await self.writer.view()).history.pin_copies())


class Use(Protocol):
    def __call__(self, name: str, /, *, is_work: bool = True) -> AbstractAsyncContextManager[OpenVault]:
        """Yield the vault of a name, and keep it open meanwhile. What waits for idleness does not wait for a look."""


class Handle:
    """It holds nothing open between calls, so it is cheap to make and needs no closing."""

    def __init__(self, name: str, backend: Backend, use: Use) -> None:
        self.name = name
        self._backend, self._settings, self._use = backend, backend.settings, use

    @asynccontextmanager
    async def _opened(self) -> AsyncIterator[OpenVault]:
        async with self._use(self.name) as opened:
            await opened.upgrade()
            yield opened

    @asynccontextmanager
    async def _writer(self) -> AsyncIterator[Writer]:
        async with self._opened() as opened:
            yield opened.writer

    def _bound(self, when: When | None, *, end_of_day: bool = False) -> Bound | None:
        return to_bound(when, self._settings.timezone, end_of_day=end_of_day)
