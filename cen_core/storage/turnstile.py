"""Keeps SQLite clear of its WAL race, by which a checkpoint beside another connection's commit can lose pages."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from cen_core.storage.database import BUSY_SECONDS

_MENDED = sqlite3.sqlite_version_info >= (3, 51, 3)
_FIRST_WAIT, _LONGEST_WAIT = 0.001, 0.02


class Turnstile:
    """Lets one connection to a file at a time, of any process, write or checkpoint. A commit's own checkpoint is in it.

    Readers never wait for it.
    """

    def __init__(self, database: Path, *, wal: bool) -> None:
        self._path = database.with_suffix(".lock") if wal and not _MENDED else None

    @asynccontextmanager
    async def passed(self) -> AsyncIterator[None]:
        """Raise sqlite3.OperationalError if another keeps it for too long, and OSError if it cannot be made."""
        if self._path is None:
            yield
            return
        lock, deadline, wait = FileLock(self._path, thread_local=False), time.monotonic() + BUSY_SECONDS, _FIRST_WAIT
        while not lock.is_locked:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                if time.monotonic() > deadline:
                    raise sqlite3.OperationalError("database is locked") from None
                await asyncio.sleep(wait := min(2 * wait, _LONGEST_WAIT))
        try:
            yield
        finally:
            lock.release()

    def remove(self) -> None:
        if self._path:
            with suppress(PermissionError):  # Windows refuses while it is held. It is empty.
                self._path.unlink(missing_ok=True)
