"""What every transport runs on: one engine, warming up in the background."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cen_core.domain.errors import CenError
from cen_core.domain.settings import Settings
from cen_core.engine import Engine
from cen_server.hosts.events import answering
from cen_tools.toolbox import Toolbox

logger = logging.getLogger(__name__)


@asynccontextmanager
async def running(settings: Settings, locked: str | None) -> AsyncIterator[Toolbox]:
    async with Engine(settings) as engine, engine.syncing(locked), answering(engine, locked):
        engine.vault(locked)  # A wrong name is refused at the start.
        toolbox = Toolbox(engine, locked)
        warming = asyncio.create_task(_warm(engine, locked))
        try:
            yield toolbox
        finally:
            warming.cancel()
            await asyncio.wait([warming])


async def _warm(engine: Engine, vault: str | None) -> None:
    try:
        await engine.warmup(vault)
    except CenError as error:
        logger.warning("Not warmed up: %s", error)
