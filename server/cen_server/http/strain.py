"""What keeps a server up under strain: a deadline for each request's arrival, a bounded log, and files to spare."""

import asyncio
import logging
import sys
import time
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from cen_core.domain.settings import Settings

ARRIVAL_SECONDS = 10.0
_BYTES_A_SECOND = 8192
"""A request has `ARRIVAL_SECONDS` to arrive, and a second more for each so many bytes that it has sent."""
_FILES_FOR_A_VAULT = 5
_MOST_FILES = 8192
_SAME_LINE_SECONDS = 60


class Impatient(H11Protocol):
    """Closes a connection whose request stays half sent. A reply may take as long as it needs."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._timer: asyncio.TimerHandle | None = None
        self._expect(0)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        is_arriving = self.cycle is None or self.cycle.response_complete or self.cycle.more_body
        if is_arriving:
            self._expect(len(data))
        else:
            self._stop_waiting()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def _expect(self, received: int) -> None:
        deadline = self._timer.when() if self._timer else self.loop.time() + ARRIVAL_SECONDS
        self._stop_waiting()
        self._timer = self.loop.call_at(deadline + received / _BYTES_A_SECOND, self._give_up)

    def _give_up(self) -> None:
        self._timer = None
        if self.flow.read_paused:  # It is we who are not reading.
            self._expect(0)
        else:
            self.transport.abort()

    def _stop_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None


class OnceAMinute(logging.Filter):
    """Lets each message through once a minute. Out of files, asyncio would log one for every waiting connection."""

    def __init__(self) -> None:
        super().__init__()
        self._last: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        now, key = time.monotonic(), str(record.msg)[:40]
        self._last = {each: then for each, then in self._last.items() if now - then < _SAME_LINE_SECONDS}
        return self._last.setdefault(key, now) is now


def within_file_limit(settings: Settings) -> Settings:
    """Raise the limit on open files if we may, and keep no more vaults open than half of it allows."""
    if sys.platform == "win32":
        return settings
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _MOST_FILES:
        soft = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    most = settings.max_open_vaults if soft < 0 else max(1, soft // 2 // _FILES_FOR_A_VAULT)
    return settings.model_copy(update={"max_open_vaults": min(settings.max_open_vaults, most)})
