"""The right to do a vault's background work, which one process has at a time."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cen_core.storage.seam import Seam

_SECONDS = 15


class Lease:
    def __init__(self) -> None:
        self._holder = uuid.uuid4().hex
        self._working = asyncio.Lock()

    @asynccontextmanager
    async def taken(self, seam: Seam | None) -> AsyncIterator[bool]:
        async with self._working:
            if seam is None or not await seam.log.lease(self._holder, _SECONDS):
                yield False
                return
            renewal = asyncio.create_task(self._renew(seam))
            try:
                yield True
            finally:
                renewal.cancel()
                await seam.log.lease(self._holder, 0)

    async def _renew(self, seam: Seam) -> None:
        while True:
            await asyncio.sleep(_SECONDS / 3)
            await seam.log.lease(self._holder, _SECONDS)
