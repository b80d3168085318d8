"""A vault's log in one SQLite file, shared safely by any number of processes on one machine."""

import asyncio
import hashlib
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiosqlite

from cen_core.errors import StorageError
from cen_core.settings import Settings
from cen_core.storage.log import SALT_SIZE, Entry, Head, Page, chain
from cen_core.storage.migrations import MIGRATIONS

BUSY_SECONDS = 30
_KEYS_PER_QUERY = 500


def vault_path(home: Path, name: str) -> Path:
    """Return the file of a vault. It is named by a digest, so that no name can become a path."""
    return home / "vaults" / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}.db"


async def open_log(settings: Settings, name: str, *, create: bool) -> "SqliteLog | None":
    """Return the vault's log, migrated to the current format, or None if there is none and `create` is false."""
    path = vault_path(settings.home, name)
    try:
        if not path.exists():
            if not create:
                return None
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = await aiosqlite.connect(path, isolation_level=None, timeout=BUSY_SECONDS)
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"Cannot open {path}: {error}") from error
    log = SqliteLog(connection, path)
    try:
        await log.prepare(name, "WAL" if settings.journal == "wal" else "DELETE")
    except BaseException:
        await log.close()
        raise
    return log


async def stored_names(home: Path) -> list[bytes]:
    """Return the name that each vault's file holds."""
    names: list[bytes] = []
    for path in sorted((home / "vaults").glob("*.db")):
        async with aiosqlite.connect(path, timeout=BUSY_SECONDS) as connection:
            names += (row[0] for row in await connection.execute_fetchall("SELECT name FROM vault"))
    return names


class SqliteLog:
    """The `Log` of one file."""

    def __init__(self, connection: aiosqlite.Connection, path: Path) -> None:
        self._db = connection
        self._path = path
        self._lock = asyncio.Lock()
        self.secret = b""

    async def prepare(self, name: str, journal: str) -> None:
        """Set the connection up, run the missing migrations, and finish an erasure that was interrupted."""
        async with self._using():
            version = await self._version()
            await self._set_journal(journal)
            await self._db.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        if version < len(MIGRATIONS):
            async with self._transaction():
                await self._migrate(name)
        async with self._using():
            self.secret, unfinished = await self._one("SELECT secret, scrubbed < erasures FROM vault")
        if unfinished:
            await self._scrub()

    async def append(self, payloads: Sequence[bytes]) -> None:
        async with self._transaction():
            await self._insert(payloads)

    async def read(self, after: int, limit: int) -> Page:
        # One statement, so that the count of erasures and the entries come from the same moment.
        sql = """SELECT erasures, position, page.clock, payload FROM vault LEFT JOIN
                 (SELECT * FROM records WHERE position > ? AND payload NOT NULL ORDER BY position LIMIT ?) AS page
                 ORDER BY position"""
        async with self._using():
            rows = list(await self._db.execute_fetchall(sql, (after, limit)))
        return Page([Entry(row[1], row[2], row[3][SALT_SIZE:]) for row in rows if row[1] is not None], rows[0][0])

    async def erase(self, positions: Sequence[int], payloads: Sequence[bytes], prefixes: Sequence[bytes], seen: int) -> bool:
        ranges = [(prefix, prefix + b"\xff" * 32) for prefix in prefixes]
        async with self._transaction():
            if (await self._one("SELECT max(position) FROM records"))[0] != seen:
                return False
            await self._db.executemany("UPDATE records SET payload = NULL WHERE position = ?", zip(positions))
            await self._db.executemany("DELETE FROM derived WHERE key BETWEEN ? AND ?", ranges)
            await self._insert(payloads)
            await self._db.execute("UPDATE vault SET erasures = erasures + 1")
        await self._scrub()
        return True

    async def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        values: dict[bytes, bytes] = {}
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = keys[start : start + _KEYS_PER_QUERY]
            sql = f"SELECT key, value FROM derived WHERE key IN ({','.join('?' * len(some))})"
            async with self._using():
                values.update((row[0], row[1]) for row in await self._db.execute_fetchall(sql, some))
        return values

    async def put(self, values: Mapping[bytes, bytes], erasures: int) -> None:
        async with self._transaction():
            if (await self._one("SELECT erasures FROM vault"))[0] == erasures:
                await self._db.executemany("INSERT OR REPLACE INTO derived VALUES (?, ?)", values.items())

    async def lease(self, holder: str, seconds: float) -> bool:
        now = time.time()
        sql = "UPDATE vault SET lease_holder = ?, lease_until = ? WHERE lease_holder = ? OR lease_until <= ?"
        async with self._using():
            return (await self._db.execute(sql, (holder, now + seconds, holder, now))).rowcount == 1

    async def close(self) -> None:
        async with self._using():
            await self._db.close()

    async def _insert(self, payloads: Sequence[bytes]) -> None:
        head, records = chain(Head(*await self._one("SELECT writer, sequence, hash, clock FROM vault")), payloads)
        await self._db.executemany(
            "INSERT INTO records (writer, sequence, previous, clock, digest, payload) VALUES (?, ?, ?, ?, ?, ?)",
            [(*header, salted) for header, salted in records],
        )
        await self._db.execute("UPDATE vault SET sequence = ?, hash = ?, clock = ?", head[1:])

    async def _scrub(self) -> None:
        """Rewrite the file and empty the journal: pages that SQLite has rearranged can hold stale copies of a row."""
        async with self._using():
            (erasures,) = await self._one("SELECT erasures FROM vault")
            await self._db.execute("VACUUM")
            deadline = time.monotonic() + BUSY_SECONDS
            # A checkpoint gives up at once while another process runs one.
            while (await self._one("PRAGMA wal_checkpoint(TRUNCATE)"))[0]:
                if time.monotonic() > deadline:
                    raise StorageError(
                        f"The erased text is no longer served, but another program is reading {self._path}, so its"
                        " journal may still hold it. It is cleared when the vault is next opened."
                    )
                await asyncio.sleep(0.05)
            await self._db.execute("UPDATE vault SET scrubbed = ?", (erasures,))

    async def _set_journal(self, journal: str) -> None:
        # SQLite does not wait for the lock that a change of journal takes, as when two servers create one vault.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                await self._one(f"PRAGMA journal_mode = {journal}")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.02)

    async def _version(self) -> int:
        version: int = (await self._one("PRAGMA user_version"))[0]
        if version > len(MIGRATIONS):
            raise StorageError(
                f"{self._path} has format {version}, and this version reads up to {len(MIGRATIONS)}: upgrade cen-memory."
            )
        return version

    async def _migrate(self, name: str) -> None:
        version = await self._version()  # Another process may have migrated while this one waited for the lock.
        for step in MIGRATIONS[version:]:
            for statement in step:
                await self._db.execute(statement)
        if version == 0:
            row = name.encode(), os.urandom(32), os.urandom(8).hex()
            await self._db.execute("INSERT INTO vault (name, secret, writer) VALUES (?, ?, ?)", row)
        await self._db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    async def _one(self, sql: str) -> tuple[Any, ...]:
        return tuple(next(iter(await self._db.execute_fetchall(sql))))

    @asynccontextmanager
    async def _using(self) -> AsyncIterator[None]:
        async with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise StorageError(f"Cannot use {self._path}: {error}") from error

    @asynccontextmanager
    async def _transaction(self) -> AsyncIterator[None]:
        async with self._using():
            try:
                await self._db.execute("BEGIN IMMEDIATE")
                yield
                await self._db.commit()
            except BaseException:
                await self._db.rollback()
                raise
