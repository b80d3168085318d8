"""What is done to the vaults of a data folder or database as a whole."""

from collections.abc import AsyncIterator
from pathlib import Path

from cen_core.domain.errors import InputError
from cen_core.storage import transfer
from cen_core.storage.backend import Backend
from cen_core.storage.cipher import new_key, spell_key


class Estate:
    """`Engine.estate` is one. See `transfer` for what each step guarantees."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.survey, self.keys = backend.survey, backend.keys

    async def exists(self, name: str) -> bool:
        if seam := await self._backend.open(name, create=False):
            await seam.log.close()
        return seam is not None

    async def delete(self, name: str) -> None:
        await transfer.delete(self._backend, name)

    async def restore(self, path: Path, name: str | None = None, *, replace: bool = False) -> transfer.Restored:
        return await transfer.restore(self._backend, path, name, replace=replace)

    async def move(self, only: str | None, *, to_postgres: bool) -> AsyncIterator[tuple[str, int]]:
        """Move all vaults, or `only` one, into or out of the database. Yield each name, with its number of records."""
        if self._backend.settings.database_url is None:
            raise InputError("Set database_url (CEN_DATABASE_URL) to the PostgreSQL database, for either direction.")
        local = Backend(self._backend.settings.model_copy(update={"database_url": None}))
        source, target = (local, self._backend) if to_postgres else (self._backend, local)
        for name in await source.names() if only is None else [only]:
            yield name, await transfer.move(source, target, name)

    async def add_master_key(self) -> int:
        """Put a new master key first, and return how many vaults are not encrypted."""
        plain = sum(not summary.encrypted for summary in await self._backend.readable())
        self.keys.write([new_key(), *self.keys.read()])
        return plain

    async def rewrap(self) -> int:
        return await transfer.rewrap(self._backend)

    @staticmethod
    def spell_new_key() -> str:
        return spell_key(new_key())
