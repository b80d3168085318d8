"""Sync in a running server: a round for each paired vault, every `sync_every` seconds."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from cen_core.domain.errors import CenError
from cen_core.domain.settings import Settings
from cen_core.engine import Engine
from cen_core.exchange.sync.rounds import Syncer

logger = logging.getLogger(__name__)


def configured_folder(settings: Settings) -> Path | None:
    return settings.sync_folder and settings.home / settings.sync_folder.expanduser()


@asynccontextmanager
async def scheduled(engine: Engine, only: str | None = None) -> AsyncIterator[None]:
    """Sync all paired vaults, or `only` one, in the background meanwhile, if `sync_folder` is set.

    A failure is logged, and shows in the vault's stats.
    """
    folder = configured_folder(engine.settings)
    task = folder and asyncio.create_task(_Schedule(engine, folder, only).run())
    try:
        yield
    finally:
        if task:
            task.cancel()
            await asyncio.wait([task])


class _Schedule:
    def __init__(self, engine: Engine, folder: Path, only: str | None) -> None:
        self._engine, self._folder, self._only = engine, folder, only
        self._syncers: dict[str, Syncer] = {}
        self._failures: dict[str, str] = {}

    async def run(self) -> None:
        while True:
            summaries, failures = await self._engine.backend.survey()
            self._note("", " ".join(map(str, failures)))
            names = [summary.name for summary in summaries if summary.paired and self._only in (None, summary.name)]
            self._syncers = {
                name: self._syncers.get(name) or Syncer(self._engine, name, self._folder) for name in names
            }
            for name, syncer in self._syncers.items():
                await self._sync(name, syncer)
            await asyncio.sleep(self._engine.settings.sync_every)

    async def _sync(self, name: str, syncer: Syncer) -> None:
        try:
            outcome = await syncer.run()
            if outcome.received:
                async with self._engine.replica(name) as replica:
                    await replica.current()  # Vectors and the judge follow, as after a call.
            failure = " ".join(outcome.refusals())
        except CenError as error:
            failure = str(error)
        except Exception as error:
            failure = f"internal error: {type(error).__name__}"
            logger.exception("Sync failed.")
        if self._note(name, failure):
            async with self._engine.replica(name) as replica:
                replica.activity.failures.pop("sync", None)
                if failure:
                    replica.activity.failures["sync"] = failure

    def _note(self, name: str, failure: str) -> bool:
        """Log a failure once, not at every round. Return whether it is news."""
        is_news = self._failures.get(name, "") != failure
        self._failures[name] = failure
        if is_news and failure:
            logger.warning("Sync failed: %s", failure)
        return is_news
