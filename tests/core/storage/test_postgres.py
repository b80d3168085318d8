import asyncio
import os
import socket
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import httpx2
import pytest

from cen_core.domain.atom import Mention
from cen_core.domain.errors import InputError, StorageError
from cen_core.exchange.sync.pairing import KEY_SIZE, set_pairing
from cen_core.storage.audit import audit


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.mark.parametrize(
    "url", ["mysql://cen:hunter2@127.0.0.1/cen", "postgresql://cen:hunter2/x@127.0.0.1/cen", "password=hunter2"]
)
def test_a_wrong_url_is_refused_without_showing_its_password(files, url):
    pytest.importorskip("asyncpg")
    with pytest.raises(InputError, match="database_url must be like") as raised:
        files.backend(database_url=url)
    assert "hunter2" not in str(raised.value)


async def test_a_url_that_only_the_driver_finds_wrong_is_refused_too(database):
    with pytest.raises(InputError, match="database_url must be like"):
        await database.open(database_url=f"{database.url}?sslmode")


async def test_a_database_that_is_not_there_is_named_without_its_password(database):
    url = database.url.replace("cen@", "cen:hunter2@") + "_missing"
    with pytest.raises(StorageError, match=r"PostgreSQL at 127.0.0.1:\d+/postgres_missing.*does not exist") as raised:
        await database.open(database_url=url)
    assert "hunter2" not in str(raised.value)


async def test_a_slow_commit_is_not_overtaken_and_holds_up_no_other_vault(database, said, texts):
    slow, quick, reader = [await database.open() for _ in range(3)]
    neighbour = await database.open("other")
    async with slow.log.locked() as (session, vault):
        await slow.log.write(session, vault, await slow._bodies(said("slow")))
        waiting = asyncio.create_task(quick.append(said("quick")))
        await neighbour.append(said("unhindered"))
        assert not (await asyncio.wait([waiting], timeout=0.2))[0]
        assert await texts(reader) == []
    await waiting
    assert await texts(reader) == ["slow", "quick"]


async def test_a_vault_in_postgres_syncs_with_a_laptop_s_file(database, make_engine, tmp_path):
    async def meet():
        for engine in (*engines, engines[0]):
            await engine.vault().syncer(tmp_path).run()

    places = {"database_url": database.url, "master_key": database.key}, {"home": tmp_path / "laptop"}
    engines = [make_engine(None, embedder="off", judge="off", **place) for place in places]
    for engine, text in zip(engines, ("The tea is marigold", "The locker word is quillfern"), strict=True):
        stored = await engine.vault().store(text)
        async with engine.backend.using("default") as seam:
            await set_pairing(seam, bytes(KEY_SIZE))
    await meet()
    assert (await engines[0].vault().retrieve("locker")).results[0].id == stored.id
    await engines[1].vault().forget([stored.id], erase=True)
    await meet()
    for engine in engines:
        found = await engine.vault().retrieve("tea locker")
        assert [result.content for result in found.results] == ["The tea is marigold"]
        async with engine.backend.using("default") as seam:
            report = await audit(seam)
        assert (report.erased, report.findings) == (1, [])


class Servers:
    """Two `cen-memory serve --http`, each with a data folder of its own, on one database."""

    def __init__(self, site, folder):
        self.ports, self.running = [free_port(), free_port()], {}
        self._site, self._folder = site, folder

    def start(self, number):
        settings = {"home": self._folder / str(number), "database_url": self._site.url, "embedder": "off"}
        settings |= {"judge": "off", "master_key": self._site.key, "device_key": self._site.key}
        env = os.environ | {f"CEN_{name.upper()}": str(value) for name, value in settings.items()}
        command = [
            sys.executable,
            "-m",
            "cen_server",
            "serve",
            "--http",
            "--no-token",
            "--port",
            str(self.ports[number]),
        ]
        self.running[number] = subprocess.Popen(command, env=env)

    def kill(self, number):
        self.running[number].kill()
        self.running[number].wait()

    async def call(self, http, number, tool, **arguments):
        """Return the tool's reply, or None if the call failed."""
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        with suppress(httpx2.TransportError):
            reply = await http.post(f"http://127.0.0.1:{self.ports[number]}/mcp", json=request)
            return reply.json().get("result", {}).get("structuredContent")
        return None


async def test_two_servers_keep_every_acknowledged_write_once_through_a_kill_and_a_restart(database, tmp_path):
    async def write(writer):
        while not stopped:
            text, tries = f"w{writer}n{len(acknowledged)}", 0
            said = {"content": text, "time": "2026-03-01"}
            while not await servers.call(http, number := (writer + tries) % 2, "memory_safe_store", **said):
                tries += 1
                await asyncio.sleep(0.1)
            acknowledged.append((text, number, tries))

    async def progress():
        target = len(acknowledged) + 20
        while len(acknowledged) < target:
            await asyncio.sleep(0.01)

    async def ready(number):
        while not await servers.call(http, number, "cen_memory_pipeline_stats"):
            await asyncio.sleep(0.1)

    servers, acknowledged, stopped = Servers(database, tmp_path), [], False
    client = httpx2.AsyncClient(headers={"Accept": "application/json, text/event-stream"}, verify=False, timeout=60)
    try:
        async with asyncio.timeout(180), client as http:
            servers.start(0)
            servers.start(1)
            await asyncio.gather(ready(0), ready(1))
            async with asyncio.TaskGroup() as writers:
                for writer in range(16):
                    writers.create_task(write(writer))
                await progress()
                servers.kill(0)
                await progress()
                await asyncio.to_thread(database.server.crash)
                await asyncio.to_thread(database.server.start)
                await progress()
                stopped = True
            servers.start(0)
            await ready(0)
            for number in (0, 1):
                assert (await servers.call(http, number, "cen_memory_pipeline_stats"))["atoms"] == len(acknowledged)
                for text, _, _ in acknowledged:
                    found = await servers.call(http, number, "cen_memory_retrieve_v2", query=text, top_k=1)
                    assert found["results"][0]["content"] == text
    finally:
        for number in servers.running:
            servers.kill(number)
    seam = await database.open("default", master_key=database.key, device_key=database.key)
    stored = Counter([record.atom.content async for _, _, record in seam.scan() if isinstance(record, Mention)])
    assert stored == Counter(text for text, _, _ in acknowledged)
    assert {number for _, number, _ in acknowledged} == {0, 1}
    assert any(tries for _, _, tries in acknowledged)
    assert (await audit(seam)).findings == []
    assert not database.reveals("w1n0")
