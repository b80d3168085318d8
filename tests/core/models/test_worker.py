"""A worker that hangs, or can no longer be reached."""

import asyncio
import os
import signal
from pathlib import Path

import pytest

from cen_core import Engine, Settings
from cen_core.models import client
from cen_core.models.rendezvous import Rendezvous


@pytest.mark.skipif(os.name != "posix", reason="it needs signals and sockets in files")
@pytest.mark.parametrize("fault", ["stopped", "socket deleted"])
async def test_an_answer_comes_by_keyword_and_then_from_a_new_worker(monkeypatch, fault):
    monkeypatch.setattr(client, "SILENT_SECONDS", 6)
    settings = Settings(judge="off", reranker="off", tagger="off", model_wait=2)
    async with Engine(settings) as engine, asyncio.timeout(120):
        await engine.warmup()
        vault, first = engine.vault(), Rendezvous(settings).read()
        await vault.store("My cat is called Miso")
        if fault == "stopped":
            os.kill(first.pid, signal.SIGSTOP)
            found = await vault.retrieve("Miso")
            assert (len(found.results), "by keyword" in found.degraded) == (1, True)
            assert Rendezvous(settings).read().pid == first.pid
        else:
            await asyncio.to_thread(Path(first.path).unlink)
        while (await vault.retrieve("my pet")).degraded or getattr(
            Rendezvous(settings).read(), "pid", first.pid
        ) == first.pid:
            await asyncio.sleep(0.2)
