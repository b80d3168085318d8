"""A vault in one SQLite file, shared safely by any number of processes on one machine."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import aiosqlite

from cen_core.domain.errors import StorageError
from cen_core.storage.database import BUSY_SECONDS, Session, VaultGoneError
from cen_core.storage.log import slot_of
from cen_core.storage.migrations import check_format, latest_format, migrate
from cen_core.storage.turnstile import Turnstile

# A commit outlasts a loss of power only with EXTRA under a rollback journal, and only with `fullfsync` on macOS.
_PRAGMAS = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON"
SMALL_FILE = 16 << 20
"""The bytes up to which a file is rewritten in a moment."""
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# SQLite's own words for these do not tell the cause.
_LIKELY_CAUSES = {
    sqlite3.SQLITE_IOERR: " The disk may be full, or past a quota.",
    sqlite3.SQLITE_READONLY: " The file or its folder is read-only.",
    sqlite3.SQLITE_CANTOPEN: " Its folder may be read-only, or too many files are open.",
}

logger = logging.getLogger(__name__)


def vault_path(home: Path, name: str) -> Path:
    """Return the file of a vault. It is named by a digest, so that no name can become a path."""
    return home / "vaults" / f"{slot_of(name).hex()}.db"


def vault_paths(home: Path) -> list[Path]:
    return sorted((home / "vaults").glob("[!.]*.db"))  # macOS leaves a "._" file beside each on some drives.


class SqliteFile:
    """The `Database` of one file, and its one session. With `as_found`, an older format is migrated in a copy."""

    for_update = ""
    _db: aiosqlite.Connection

    def __init__(self, path: Path, *, wal: bool, as_found: bool = False) -> None:
        self._as_found = as_found
        self.place = str(path)
        self._path = path
        self._journal = "WAL" if wal else "DELETE"
        self._lock = asyncio.Lock()
        self._turnstile = Turnstile(path, wal=wal)
        self._opened: os.stat_result | None = None
        self._released = False
        self._watcher: sqlite3.Connection | None = None

    async def connect(self, *, create: bool) -> bool:
        async with self._using():
            if self._opened is None or self._was_removed():
                if not (create or self._path.exists()):
                    return False
                await self._disconnect()
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._db = await aiosqlite.connect(self._path, isolation_level=None, timeout=BUSY_SECONDS)
                self._opened = self._path.stat()
            await self._refuse_if_foreign()
            number = await self.stored_format(self)
            if number == 0 and not create:
                await self._disconnect()
                return False
            if self._as_found and number < latest_format():
                await self._work_on_copy()
            await self._db.executescript(_PRAGMAS)
            await self._set_journal()
            if number < latest_format():
                async with self._transaction("BEGIN IMMEDIATE"):
                    await self._migrate()
            if await self.run("SELECT 1 FROM cen_scrubs WHERE done < due"):
                try:
                    await self._scrub()
                except StorageError as error:  # On a full disk the vault must still open, if only to be deleted.
                    logger.warning("%s", error)
        return True

    def version(self) -> int | None:
        # On a connection of its own that never waits, since the way to the other's thread costs a tenth of a query.
        if self._opened is None or self._released:
            return None
        with suppress(sqlite3.Error, OSError):  # The caller then reads, which waits or names the cause.
            if not self._was_removed():
                self._watcher = self._watcher or sqlite3.connect(self._path, timeout=0, isolation_level=None)
                return int(self._watcher.execute("PRAGMA data_version").fetchall()[0][0])
        return None

    async def stored_format(self, session: Session) -> int:
        [(number,)] = await session.run("PRAGMA user_version")
        check_format(self._path, number)
        return int(number)

    @asynccontextmanager
    async def reading(self, *, snapshot: bool = False) -> AsyncIterator[Session]:
        async with self._using():
            self._check_open()
            if snapshot:
                async with self._transaction("BEGIN"):
                    yield self
            else:
                yield self

    @asynccontextmanager
    async def writing(self, *, scrub: bool = False) -> AsyncIterator[Session]:
        async with self._using():
            self._check_open()
            if self._was_removed():  # SQLite would go on writing to a file that nobody can open again.
                raise VaultGoneError
            async with self._transaction("BEGIN IMMEDIATE"):
                yield self
                if scrub:
                    await self.run("UPDATE cen_scrubs SET due = due + 1")
            if scrub:
                await self._scrub()

    async def clear_traces(self, *, thorough: bool) -> bool:
        # A record is only appended and shrunk, which never makes SQLite move it, so `secure_delete` clears its one
        # copy. Derived values do get moved, and can leave a copy behind that only a rewrite of the file clears.
        async with self.reading() as session:
            [(size,)] = await session.run("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        thorough = thorough or int(size) <= SMALL_FILE
        with self._explained():
            # On a connection of its own, so that this process can go on reading.
            async with aiosqlite.connect(self._path, isolation_level=None, timeout=BUSY_SECONDS) as db:
                await db.executescript(_PRAGMAS)
                await self._clear(db, rewrite=thorough)
        return thorough

    async def release(self) -> None:
        async with self._using():
            self._released = True
            self._stop_watching()
            try:
                if self._opened is not None and not self._was_removed():
                    await self._remove_if_emptied()
            finally:
                await self._disconnect()

    async def run(self, sql: str, *values: object) -> list[Any]:
        try:
            return list(await self._db.execute_fetchall(sql, values))
        except UnicodeDecodeError:  # SQLite's complaint quotes a damaged schema.
            error = sqlite3.DatabaseError("malformed database schema")
            error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
            raise error from None

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        await self._db.executemany(sql, rows)

    def _check_open(self) -> None:
        if self._released:
            raise StorageError(f"{self._path} is closed.")
        if self._opened is None:
            raise VaultGoneError

    def _was_removed(self) -> bool:
        try:
            return self._opened is not None and not os.path.samestat(self._opened, self._path.stat())
        except FileNotFoundError:
            return True

    def _stop_watching(self) -> None:
        if self._watcher:
            self._watcher.close()
            self._watcher = None

    async def _disconnect(self) -> None:
        self._stop_watching()
        if self._opened is not None:
            self._opened = None
            await self._db.close()

    async def _remove_if_emptied(self) -> None:
        """Remove the file of a deleted vault. It holds nothing, so it may stay where another process has it open."""
        emptied = "SELECT 1 FROM cen_scrubs WHERE due > 0 AND NOT EXISTS (SELECT 1 FROM cen_vaults)"
        with suppress(sqlite3.DatabaseError, PermissionError):
            if await self.run(emptied):
                # Only a file's sole user can leave WAL mode.
                await self._db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
                async with self._transaction("BEGIN EXCLUSIVE"):
                    if await self.run(emptied) and await self.run("PRAGMA journal_mode") == [("delete",)]:
                        self._path.unlink()
                        self._turnstile.remove()

    async def _scrub(self) -> None:
        [(due,)] = await self.run("SELECT due FROM cen_scrubs")
        await self._clear(self._db, rewrite=True)
        await self.run("UPDATE cen_scrubs SET done = max(done, ?)", due)

    async def _clear(self, db: aiosqlite.Connection, *, rewrite: bool) -> None:
        """Empty the journal, which holds earlier states of pages, after rewriting the file if asked to."""
        try:
            if rewrite:
                await self._run_alone(db, "VACUUM")
            deadline = time.monotonic() + BUSY_SECONDS
            # A checkpoint gives up at once while another process runs one.
            while (await self._run_alone(db, "PRAGMA wal_checkpoint(TRUNCATE)"))[0][0]:
                if time.monotonic() > deadline:
                    raise sqlite3.OperationalError("another program is reading it")
                await asyncio.sleep(0.05)
        except sqlite3.OperationalError as error:
            raise StorageError(
                f"What was removed is no longer served, but {self._path} could not be rewritten ({error}), so it may"
                " still hold traces. That is tried again when the vault is next opened."
            ) from error

    async def _run_alone(self, db: aiosqlite.Connection, sql: str) -> list[Any]:
        async with self._turnstile.passed():
            return list(await db.execute_fetchall(sql))

    async def _work_on_copy(self) -> None:
        copy = await aiosqlite.connect("", isolation_level=None)  # It has no name, so not even a crash leaves it.
        original, self._db, self._as_found = self._db, copy, False
        try:
            await original.backup(copy)
        finally:
            await original.close()

    async def _set_journal(self) -> None:
        # SQLite does not wait for the lock that a change of journal takes, as when two servers create one vault.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                await self.run(f"PRAGMA journal_mode = {self._journal}")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.02)

    async def _refuse_if_foreign(self) -> None:
        names = {name for (name,) in await self.run("SELECT name FROM sqlite_master")}
        if names and "cen_vaults" not in names:
            raise StorageError(f"{self._path} is a database, but not a vault. It was left as it is.")

    async def _migrate(self) -> None:
        number = await self.stored_format(self)  # Another process may have migrated while this one waited for the lock.
        if number == 0:
            await self.run("CREATE TABLE cen_scrubs AS SELECT 0 AS due, 0 AS done")
        await migrate(self, number)
        await self.run(f"PRAGMA user_version = {latest_format()}")

    @asynccontextmanager
    async def _using(self) -> AsyncIterator[None]:
        async with self._lock:
            with self._explained():
                yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _DAMAGED:
                raise StorageError(
                    f"{self._path} is damaged ({error}) and was left as it is. Move it away and restore a backup."
                ) from error
            if isinstance(error, PermissionError):
                code = sqlite3.SQLITE_READONLY
            raise StorageError(f"Cannot use {self._path}: {error}.{_LIKELY_CAUSES.get(code, '')}") from error

    @asynccontextmanager
    async def _transaction(self, begin: str) -> AsyncIterator[None]:
        async with nullcontext() if begin == "BEGIN" else self._turnstile.passed():
            try:
                await self.run(begin)
                yield
                await self._db.commit()
            except BaseException:
                await self._db.rollback()
                raise
