"""Sync in a running server: a round for each paired vault, every `sync_every` seconds."""

import asyncio
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from cen_core.domain.errors import CenError
from cen_core.opened import Use
from cen_core.storage.backend import Backend
from cen_core.vault import Vault

if TYPE_CHECKING:
    from cen_core.exchange.sync.rounds import Syncer

logger = logging.getLogger(__name__)


class Schedule:
    """Syncs all paired vaults, or `only` one. A failure is logged, and shows in the vault's stats."""

    def __init__(self, backend: Backend, use: Use, folder: Path, only: str | None) -> None:
        self._backend, self._use, self._folder, self._only = backend, use, folder, only
        self._syncers: dict[str, Syncer] = {}
        self._failures: dict[str, str] = {}

    async def run(self) -> None:
        while True:
            summaries, failures = await self._backend.survey()
            self._note("", " ".join(map(str, failures)))
            names = [summary.name for summary in summaries if summary.paired and self._only in (None, summary.name)]
            self._syncers = {
                name: self._syncers.get(name) or Vault(name, self._backend, self._use).syncer(self._folder)
                for name in names
            }
            for name, syncer in self._syncers.items():
                await self._sync(name, syncer)
            await asyncio.sleep(self._backend.settings.sync_every)

    async def _sync(self, name: str, syncer: "Syncer") -> None:
        try:
            outcome = await syncer.run()
            if outcome.received:
                async with self._use(name) as opened:
                    await opened.replica.view()  # Vectors and the judge follow, as after a call.
            failure = " ".join(outcome.refusals())
        except CenError as error:
            failure = str(error)
        except Exception as error:
            failure = f"internal error: {type(error).__name__}"
            logger.exception("Sync failed.")
        if self._note(name, failure):
            async with self._use(name) as opened:
                opened.writer.activity.failures.pop("sync", None)
                if failure:
                    opened.writer.activity.failures["sync"] = failure

    def _note(self, name: str, failure: str) -> bool:
        """Log a failure once, not at every round. Return whether it is news."""
        is_news = self._failures.get(name, "") != failure
        self._failures[name] = failure
        if is_news and failure:
            logger.warning("Sync failed: %s", failure)
        return is_news
