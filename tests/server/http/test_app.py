import asyncio
import os
import re
import signal
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx2
import pytest
from mcp.client.sse import sse_client

from benchmarks.leaderboard import serving, started
from cen_core import Settings
from cen_core.domain.errors import InputError
from cen_core.models.host import ModelHost
from cen_core.storage.sqlite import vault_path
from cen_server.http import app
from cen_server.http.metrics import Metrics


async def test_a_host_stores_and_retrieves_over_each_transport(serve, transport):
    site = await serve(token="k3y")
    async with site.host("k3y", transport) as host:
        assert "memory_safe_store" in [tool.name for tool in (await host.client.list_tools()).tools]
        stored = await host.call("memory_safe_store", content="会议改到周三 🎉")
        [found] = (await host.call("cen_memory_retrieve_v2", query="会议"))["results"]
    assert (found["id"], found["content"]) == (stored["id"], "会议改到周三 🎉")


async def test_the_released_routes_and_metrics_are_there_and_in_the_manual(serve):
    site = await serve()
    manual = (Path(__file__).parents[3] / "docs/team.md").read_text(encoding="utf-8")
    router = app.router_of(app.Toolbox(site.engine), site.tokens, Metrics(site.engine), aml=True)
    routes = {route.path for route in router.routes}
    assert routes >= {"/mcp", "/sse", "/messages", "/health", "/ready", "/metrics", "/add", "/search"}
    assert routes == set(re.findall(r"`(/\w+)/?`", manual))
    metrics = set(re.findall(r"# TYPE (cen_\w+)", (await site.get("/metrics")).text))
    listed = set(re.findall(r"`(cen_\w+)`", manual.partition("## Metrics")[2].partition("\n## ")[0]))
    assert {name for name in metrics if not name.endswith("_created")} == listed


async def test_any_server_answers_a_call_with_no_session(serve, storage):
    one, other = await serve(**storage), await serve(**storage)
    async with one.host(transport="http-legacy") as host:
        await host.call("memory_safe_store", content="The kiln fires on Mondays.")
    call = {"name": "cen_memory_retrieve_v2", "arguments": {"query": "kiln"}}
    reply = await other.post("/mcp", jsonrpc="2.0", id=1, method="tools/call", params=call)
    assert "fires on Mondays" in reply.json()["result"]["structuredContent"]["results"][0]["content"]


async def test_it_refuses_to_start_off_loopback_without_a_token(monkeypatch):
    monkeypatch.setattr(app, "listen", lambda *_: pytest.fail("it went on to listen"))
    with pytest.raises(InputError, match=r"needs 127\.0\.0\.1"):
        await app.serve(Settings(host="0.0.0.0", embedder="off"), None, anonymous=True)


async def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="another --port"):
        await app.serve(Settings(port=taken.getsockname()[1], embedder="off"), None)


async def test_the_leaderboard_needs_its_flag_and_no_locked_vault(serve):
    site = await serve(lambda engine, tokens: app.create(app.Toolbox(engine), tokens, anonymous=True))
    assert (await site.post("/search", user_id="u", query="x")).status_code == 404
    with pytest.raises(InputError, match="--vault"):
        await app.serve(Settings(), "one", aml=True)


async def test_it_is_alive_at_once_and_ready_when_the_embedder_is_up(serve):
    site = await serve(embedder=...)
    assert (await site.get("/health")).json() == {"status": "ok"}
    assert "still loading" in (await site.get("/ready")).json()["detail"]["reason"]
    await site.engine.warmup()
    assert (await site.get("/ready")).status_code == 200


async def test_it_is_not_ready_with_an_embedder_that_fails_and_an_add_may_be_retried(serve, tmp_path):
    with closing(ModelHost(Settings(embedder=str(tmp_path)))) as runner:
        site = await serve(runner=runner, embedder=str(tmp_path))
        added = await site.post("/add", request_id="r", user_id="u", messages=[{"content": "I keep bees."}])
        ready = await site.get("/ready")
    assert (added.status_code, ready.status_code) == (503, 503)
    assert "retry-after" in added.headers
    assert "embedder" in ready.json()["detail"]["reason"]


async def test_it_is_not_ready_while_the_database_is_down(serve, postgres):
    site = await serve(database_url=postgres.url, token="k3y")
    assert (await site.get("/ready", "k3y")).status_code == 200
    postgres.crash()
    try:
        assert [(await site.get(path, "k3y")).status_code for path in ("/health", "/ready")] == [200, 503]
    finally:
        postgres.start()
    assert (await site.get("/ready", "k3y")).status_code == 200


async def test_a_request_that_outlasts_a_stop_is_told_to_retry(serve, monkeypatch):
    site, reached = await serve(), asyncio.Event()

    async def endless(*_):
        reached.set()
        await asyncio.Event().wait()

    monkeypatch.setattr("cen_server.http.listening.STOP_SECONDS", 0.1)
    monkeypatch.setattr("cen_server.http.aml.read_object", endless)
    async with serving(app.create(app.Toolbox(site.engine), site.tokens, aml=True, anonymous=True)) as url:
        under_way = asyncio.create_task(site.post(f"{url}/add"))
        await reached.wait()
    assert ((await under_way).status_code, (await under_way).headers["retry-after"]) == (503, "2")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM that a process can catch")
async def test_sigterm_answers_the_call_under_way_and_closes_the_engine(home):
    async with (
        started("serve", "--http", "--no-token", CEN_EMBEDDER="off", CEN_JUDGE="off") as (process, url),
        httpx2.AsyncClient(base_url=url, timeout=60) as http,
        sse_client(f"{url}/sse"),
    ):

        async def store(content):
            call = {"name": "memory_safe_store", "arguments": {"content": content}}
            reply = await http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
            return reply.json()["result"]["structuredContent"]["status"]

        await store("The kiln fires on Mondays.")
        with closing(sqlite3.connect(vault_path(home, "default"), isolation_level=None)) as lock:
            lock.execute("BEGIN IMMEDIATE")
            under_way = asyncio.create_task(store("The glaze is celadon."))
            await asyncio.wait([under_way], timeout=0.5)
            process.send_signal(signal.SIGTERM)
            await asyncio.wait([under_way], timeout=1)
            assert not under_way.done()
        assert await under_way == "stored"
        assert await process.wait() == 0
        assert await process.stdout.read() == b""
    # SQLite removes its journal when the last connection is closed, and not when a process just ends.
    assert sorted(path.suffix for path in (home / "vaults").iterdir()) == [".db", ".lock"], "no WAL is left"
