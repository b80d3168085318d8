"""The one place that chooses where vaults live and whether they are encrypted."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from cen_core.domain.errors import CenError, StorageError
from cen_core.domain.settings import Settings
from cen_core.storage.cipher import Cipher, Keyed, Plain, new_key
from cen_core.storage.database import Database, NoVaultError
from cen_core.storage.extras import import_extra
from cen_core.storage.keys import Device, MasterKeys
from cen_core.storage.log import NAME, VAULT_COLUMNS, Log, VaultRow, add_vault, find_vault, new_id, slot_of
from cen_core.storage.seam import Opened, Seam
from cen_core.storage.sqlite import SqliteFile, vault_path, vault_paths

if TYPE_CHECKING:
    from cen_core.storage.postgres import Postgres


class Summary(NamedTuple):
    name: str
    records: int
    encrypted: bool
    paired: bool
    place: str


class Backend:
    """The vaults of one data folder or database. With a master key set, each new vault is encrypted."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.keys = MasterKeys(settings)
        self.device = Device(settings)
        self._postgres: Postgres | None = None
        if settings.database_url is not None:
            postgres = import_extra("cen_core.storage.postgres", "postgres")
            self._postgres = postgres.Postgres(settings.database_url.get_secret_value())

    async def open(self, name: str, *, create: bool) -> Seam | None:
        """Return the vault's seam, or None if there is no such vault and `create` is false."""
        database = self.database(name)
        opened, reopen = None, partial(self._attach, database, name)
        try:
            opened = await reopen(create)
        finally:
            if opened is None:
                await database.release()
        return opened and Seam(opened, reopen)

    @asynccontextmanager
    async def using(self, name: str, *, create: bool = False) -> AsyncIterator[Seam]:
        """Open a vault for one job; raise InputError if there is none."""
        if (seam := await self.open(name, create=create)) is None:
            raise NoVaultError(name)
        try:
            yield seam
        finally:
            await seam.log.close()

    async def names(self) -> list[str]:
        """Return the names of all vaults, sorted. Raise StorageError if one cannot be read."""
        return [summary.name for summary in await self.readable()]

    async def readable(self) -> list[Summary]:
        """Return all vaults by name. Raise StorageError if one cannot be read."""
        summaries, failures = await self.survey()
        if failures:
            raise failures[0]
        return summaries

    async def survey(self) -> tuple[list[Summary], list[CenError]]:
        """Return the vaults by name, and an error for each that cannot be read."""
        summaries, failures = [], []
        files = (SqliteFile(path, wal=self.settings.journal == "wal") for path in vault_paths(self.settings.home))
        for database in [self._postgres] if self._postgres else files:
            try:
                vaults = await vaults_in(database)
            except CenError as error:
                vaults = []
                failures.append(error)
            finally:
                await database.release()
            for vault in vaults:
                try:
                    name = name_of(vault, await self.cipher(vault, database.place), database.place)
                except CenError as error:
                    failures.append(error)
                else:
                    flags = vault.wrapped_key is not None, vault.pairing is not None
                    summaries.append(Summary(name, vault.position, *flags, database.place))
        return sorted(summaries), failures

    async def close(self) -> None:
        """Let go of what the vaults share. Each seam's log is closed by whoever opened it."""
        if self._postgres is not None:
            await self._postgres.close()

    def database(self, name: str) -> Database:
        """Return where the vault lives, not yet connected."""
        return self._postgres or SqliteFile(vault_path(self.settings.home, name), wal=self.settings.journal == "wal")

    def token_database(self) -> Database:
        """Return where the tokens for HTTP are, not yet connected."""
        return self._postgres or SqliteFile(self.settings.home / "tokens.db", wal=self.settings.journal == "wal")

    async def cipher(self, vault: VaultRow, place: str) -> Cipher:
        if vault.wrapped_key is None:
            return Plain()
        # In a thread, since a keyring may wait for its user.
        return Keyed(await asyncio.to_thread(self.keys.unwrap, vault.wrapped_key, place))

    async def new_cipher(self) -> tuple[bytes, Cipher]:
        """Return a new vault key, wrapped, and its cipher."""
        key = new_key()
        return await asyncio.to_thread(self.keys.wrap, key), Keyed(key)

    async def _attach(self, database: Database, name: str, create: bool) -> Opened | None:
        vault, slot = None, slot_of(name)
        if await database.connect(create=False):
            async with database.reading() as session:
                vault = await find_vault(session, slot)
        if vault is None:
            if not create:
                return None
            wrapped, cipher = await self.new_cipher() if self.keys.configured else (None, Plain())
            vault = VaultRow(new_id(), slot, wrapped, cipher.seal(name.encode(), NAME), new_key(), new_key())
            vault = vault._replace(zone=str(self.settings.timezone))
            await database.connect(create=True)
            async with database.writing() as session:
                vault = await add_vault(session, vault)
        if not vault.zone:
            async with database.writing() as session:
                sql = "UPDATE cen_vaults SET zone = ? WHERE id = ? AND zone = ''"
                await session.run(sql, str(self.settings.timezone), vault.id)
                vault = await find_vault(session, slot) or vault
        return Log(database, vault, self.device), await self.cipher(vault, database.place)


async def vaults_in(database: Database) -> list[VaultRow]:
    if not await database.connect(create=False):
        return []
    async with database.reading() as session:
        return [VaultRow(*row) for row in await session.run(f"SELECT {VAULT_COLUMNS} FROM cen_vaults")]


def name_of(vault: VaultRow, cipher: Cipher, place: str) -> str:
    try:
        return cipher.open(vault.name, NAME).decode()
    except ValueError:
        raise StorageError(f"The name of a vault in {place} is damaged.") from None
