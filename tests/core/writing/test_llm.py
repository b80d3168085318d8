import asyncio
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cen_core.domain.records import Author, Judgement, Relation


@pytest.fixture
def endpoint():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(
                (self.path, self.headers["Authorization"], self.rfile.read(int(self.headers["Content-Length"])))
            )
            if server.answer is None:
                server.released.wait()
                return
            self.send_response(server.status)
            self.send_header("Retry-After", "120")
            self.end_headers()
            self.wfile.write(
                json.dumps({"choices": [{"message": {"content": server.answer}, "finish_reason": server.end}]}).encode()
            )

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.released = [], threading.Event()
    server.status, server.end = 200, "stop"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


async def with_open_conflict(make_engine, endpoint, **settings):
    engine = make_engine(
        embedder="off", reranker="off", llm_url=f"http://127.0.0.1:{endpoint.server_port}/v1", llm_key="k", **settings
    )
    old, new = [await engine.vault().store(text) for text in ("Kim takes the tram", "Kim bought a car")]
    async with engine.opened() as opened:
        view = await opened.writer.view()
        first, second = view.latest(0), view.latest(1)
        doubt = Judgement(
            new=second.id, old=first.id, relation=Relation.CONTRADICTS, author=Author.JUDGE, time=second.moment
        )
        await opened.writer.add([doubt])
    return engine.vault(), old.id, new.id


async def stats_once(vault, condition):
    async with asyncio.timeout(30):
        while not condition(stats := await vault.stats()):
            await asyncio.sleep(0.02)
    return stats


@pytest.mark.parametrize(("answer", "outdated"), [("Replaces.", 1), ("<think>REPLACES?</think>COEXISTS", 0)])
async def test_the_llm_settles_an_open_conflict_and_can_be_overruled(make_engine, endpoint, answer, outdated):
    endpoint.answer = answer
    vault, old, _ = await with_open_conflict(make_engine, endpoint)
    assert (await stats_once(vault, lambda stats: not stats.open_conflicts)).outdated == outdated
    ((path, authorization, body),) = endpoint.asked
    assert (path, authorization, b"tram" in body) == ("/v1/chat/completions", "Bearer k", True)
    await vault.forget([old], restore=True)
    assert (await vault.stats()).outdated == 0


@pytest.mark.parametrize(
    ("answer", "end", "status", "cause"),
    [
        ("<think>Perhaps it REPLACES", "stop", 200, "among its thoughts"),
        ("Perhaps it REPLACES", "length", 200, "cut off"),
        ("", "stop", 200, "empty"),
        ("REPLACES", "stop", 400, "400"),
        ("REPLACES", "stop", 429, "429"),
    ],
)
async def test_a_broken_reply_is_no_ruling_and_is_asked_for_again(make_engine, endpoint, answer, end, status, cause):
    endpoint.answer, endpoint.end, endpoint.status = answer, end, status
    vault, _, _ = await with_open_conflict(make_engine, endpoint)
    stats = await stats_once(vault, lambda stats: stats.failures)
    assert (cause in stats.failures["llm"], stats.outdated, stats.open_conflicts) == (True, 0, 1)
    ((_, keeper),) = vault._use.__self__._open.values()
    assert (keeper._retry["llm"][0] - time.monotonic() > 60) == (status != 200)


async def test_an_llm_that_does_not_answer_leaves_the_conflict_open_and_shows_in_the_stats(make_engine, endpoint):
    endpoint.answer = None
    vault, old, new = await with_open_conflict(make_engine, endpoint, llm_timeout=0.1)
    assert "timed out" in (await stats_once(vault, lambda stats: stats.failures)).failures["llm"]
    found = (await vault.retrieve("tram")).results
    assert [(each.id, each.conflicts) for each in found] == [(new, (old,)), (old, (new,))]
