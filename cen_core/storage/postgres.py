"""All vaults in one PostgreSQL database, shared by any number of servers."""

import asyncio
import itertools
import logging
import re
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlencode

import asyncpg

from cen_core.domain.errors import InputError, StorageError
from cen_core.storage.database import BUSY_SECONDS, Session
from cen_core.storage.migrations import check_format, latest_format, migrate

_HOST = r"(?:\[[^\]]*\]|[^@/?#:,\[\]]*)(?::\d{1,5})?"
_URL = re.compile(rf"postgres(?:ql)?://(?:[^@/?#]*@)?(?P<place>{_HOST}(?:,{_HOST})*(?:/[^@?#]*)?)(?:\?[^@#]*)?")
_WRONG_URL = (
    "database_url must be like postgresql://user:password@host:5432/name?option=value, with any of / ? # @ in the"
    " password percent-encoded."
)
_CONNECTIONS = 10
_RESTART_SECONDS = 10
_MIGRATION_LOCK = int.from_bytes(b"cen")
_FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# The limits keep a server that hangs in mid-write from holding a vault's lock for good.
_WRITE = (
    f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{BUSY_SECONDS}s';"
    f" SET LOCAL idle_in_transaction_session_timeout = '{2 * BUSY_SECONDS}s'"
)
_REWRITE = "BEGIN; SET LOCAL lock_timeout = '2s'"
_SMALL_TABLES, _LARGEST_REWRITE = 16 << 20, 1 << 30
# libpq's options that the driver would take for settings of the server's, which refuses them.
_OF_LIBPQ = (
    r"connect_timeout|channel_binding|keepalives\w*|tcp_user_timeout|gssencmode|load_balance_hosts|sslsni|pgbouncer"
)

logger = logging.getLogger(__name__)


class Postgres:
    """The `Database` behind one URL: a pool of connections that all vaults share."""

    for_update = " FOR UPDATE"

    def __init__(self, url: str) -> None:
        if (parts := _URL.fullmatch(url)) is None:  # The driver's own message can quote a part of the password.
            raise InputError(_WRONG_URL)
        self.place = f"PostgreSQL at {parts['place']}"
        self._url, self._timeout = _for_the_driver(url)
        self._pool: Any = None
        self._ready = False
        self._lock = asyncio.Lock()

    async def connect(self, *, create: bool) -> bool:
        async with self._lock:
            if self._pool is None:
                self._pool = await asyncpg.create_pool(
                    self._url,
                    min_size=0,
                    max_size=_CONNECTIONS,
                    timeout=self._timeout,
                    statement_cache_size=0,  # Behind PgBouncer, the next transaction may get another connection.
                    command_timeout=10 * BUSY_SECONDS,
                    reset=_keep_as_is,
                )
            if not self._ready:
                async with self.writing() as session:
                    await self._migrate(session)
                self._ready = True
        return True

    async def stored_format(self, session: Session) -> int:
        [(number,)] = await session.run("SELECT version FROM cen_format")
        check_format(self.place, number)
        return int(number)

    def version(self) -> int | None:
        return None

    def reading(self, *, snapshot: bool = False) -> AbstractAsyncContextManager[Session]:
        return self._session(_SNAPSHOT if snapshot else None)

    @asynccontextmanager
    async def writing(self, *, scrub: bool = False) -> AsyncIterator[Session]:
        async with self._session(_WRITE) as session:
            yield session
        if scrub:
            await self.clear_traces(thorough=True)

    async def clear_traces(self, *, thorough: bool) -> bool:
        """Write the tables anew, which locks all vaults out meanwhile. A large one only has its dead rows freed."""
        async with self.reading() as session:
            [(size,)] = await session.run("SELECT pg_table_size('cen_records') + pg_table_size('cen_derived')")
        if not thorough and size > _SMALL_TABLES:
            return False
        for table in ("cen_records", "cen_derived"):
            try:
                async with self._session(_REWRITE if size <= _LARGEST_REWRITE else None) as session:
                    await session.run(
                        f"CLUSTER {table} USING {table}_pkey" if size <= _LARGEST_REWRITE else f"VACUUM {table}"
                    )
            except StorageError as error:
                logger.warning("What was removed is no longer served, but may stay in dead rows. %s", error)
                return False
        return True

    async def release(self) -> None:
        """Do nothing: a vault holds no connection of its own."""

    async def close(self) -> None:
        if self._pool is not None:
            await self._pool.close()

    async def _migrate(self, session: Session) -> None:
        await session.run("SELECT pg_advisory_xact_lock(?)", _MIGRATION_LOCK)
        if (await session.run("SELECT to_regclass('cen_format')"))[0][0] is None:
            await session.run("CREATE TABLE cen_format AS SELECT 0 AS version")
        if (number := await self.stored_format(session)) < latest_format():
            await migrate(session, number)
            await session.run("UPDATE cen_format SET version = ?", latest_format())

    @asynccontextmanager
    async def _session(self, begin: str | None) -> AsyncIterator[Session]:
        doubt = ""
        try:
            connection = await self._acquire(begin)
            try:
                yield _Connection(connection)
                if begin is _WRITE:
                    doubt = " This was at the commit, so the write may have been kept, whole."
                if begin:
                    await connection.execute("COMMIT")
            except BaseException:
                connection.terminate()  # Rolls back, even where the task is cancelled or the server is gone.
                raise
            finally:
                await self._pool.release(connection)
        except _FAILURES as error:
            cause = getattr(error, "message", None) or str(error) or type(error).__name__
            raise StorageError(f"Cannot use {self.place}: {cause}.{doubt}") from error

    async def _acquire(self, begin: str | None) -> Any:
        """Return a connection that has begun. Wait for a database that has worked before: it may be restarting."""
        deadline = time.monotonic() + (_RESTART_SECONDS if self._ready else 0)
        while True:
            try:
                connection = await self._pool.acquire(timeout=BUSY_SECONDS)
                try:
                    if begin:
                        await connection.execute(begin)
                except BaseException:
                    await self._pool.release(connection)
                    raise
                return connection
            except _FAILURES:
                if time.monotonic() >= deadline or self._pool.is_closing():
                    raise
                await asyncio.sleep(0.1)
            except (ValueError, OverflowError):  # The driver reads the URL only now.
                raise InputError(_WRONG_URL) from None


class _Connection:
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def run(self, sql: str, *values: object) -> list[Any]:
        return list(await self._connection.fetch(_numbered(sql), *values))

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        await self._connection.executemany(_numbered(sql), rows)


def _for_the_driver(url: str) -> tuple[str, float]:
    """Return a URL that libpq would take as the driver takes it, and the seconds that connecting may take."""
    address, _, query = url.partition("?")
    try:
        options = dict(parse_qsl(query, strict_parsing=True))
    except ValueError:
        raise InputError(_WRONG_URL) from None
    if options.get("channel_binding") == "require" and options.get("sslmode") not in ("verify-ca", "verify-full"):
        logger.warning("The driver has no channel binding. For the same protection, give sslmode=verify-full.")
    seconds = options.get("connect_timeout", "")
    kept = {name: value for name, value in options.items() if not re.fullmatch(_OF_LIBPQ, name)}
    if "," in address.rpartition("@")[2]:  # Of several hosts, the first may be a standby.
        kept.setdefault("target_session_attrs", "read-write")
    return f"{address}?{urlencode(kept)}", (seconds.isdecimal() and int(seconds)) or _RESTART_SECONDS


async def _keep_as_is(_connection: object) -> None:
    """Spare the pool its round trip to reset a connection: no session leaves any state behind."""


@lru_cache(maxsize=128)
def _numbered(sql: str) -> str:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)
