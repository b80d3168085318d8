"""How long `/health` waits on a real server while that answers the longest calls that are legal."""

import asyncio
import http.client
import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx2

from benchmarks.leaderboard import started
from benchmarks.speed import synthetic
from benchmarks.speed.versions import QUESTION, WAYS, Fact
from cen_core import Engine, Kind, Settings
from cen_core.cognition.psilang.syntax import MAX_CALLS
from cen_core.domain.atom import Atom
from cen_core.domain.inputs import MAX_CONTENT, MAX_MESSAGES, MAX_QUERY, MAX_TOP_K
from cen_server.http.replies import MAX_BODY_BYTES

_BETWEEN_POLLS = 0.02
_AFTERWARDS = 3.0
"""Seconds of polling after a call, which take in the snapshot that an idle server saves."""
_ROOM = MAX_BODY_BYTES - 1000
"""What a body has left beside its envelope."""


class Call(NamedTuple):
    name: str
    path: str
    body: dict[str, Any]


def _tool(name: str, tool: str, vault: str, **arguments: object) -> Call:
    params = {"name": tool, "arguments": arguments | {"vault": vault}}
    return Call(name, "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


def calls(size: int, latest: str, long_turns: int, messages: int) -> Iterator[Call]:
    """Yield the calls in order, given the large vault's size, the latest version's id and how many turns to send."""
    yield _tool("first opening, no snapshot", "cen_memory_retrieve_v2", "large", query=synthetic.words("query", 8))
    longest = synthetic.prose("store", MAX_CONTENT)
    yield _tool("longest store", "memory_safe_store", "large", content=longest)
    yield _tool("longest verify", "memory_verify", "large", content=longest)
    unbroken = synthetic.words("unbroken", MAX_CONTENT // 3)[:MAX_CONTENT]
    yield _tool("longest store, one sentence", "memory_safe_store", "large", content=unbroken)
    yield _tool("longest verify, one sentence", "memory_verify", "large", content=unbroken)
    query = synthetic.prose("query", MAX_QUERY)
    yield _tool("longest query", "cen_memory_retrieve_v2", "large", query=query, top_k=MAX_TOP_K)
    texts = (synthetic.prose(("learn", number), MAX_CONTENT // MAX_CALLS - 10) for number in range(MAX_CALLS))
    yield _tool("longest program", "psilang_run", "large", program="\n".join(f'learn("{each}")' for each in texts))
    doomed = Atom(Kind.EPISODE, "user", synthetic.memory(size // 2)).id
    yield _tool("erasure", "memory_forget", "large", ids=[doomed], erase=True)
    yield _tool("sleep", "sleep_consolidate", "large")
    yield _tool("stats on versions", "cen_memory_pipeline_stats", "versions")
    yield _tool("trace on versions", "cen_memory_trace", "versions", id=latest)
    yield _tool("context on versions", "cen_memory_context", "versions", query=QUESTION)
    yield _tool("sleep on versions", "sleep_consolidate", "versions")
    length = _ROOM // MAX_MESSAGES - len('{"content": ""}, ')
    turns = [{"content": synthetic.prose(("turn", number), length)} for number in range(long_turns)]
    yield _tool("long turns", "laap_after_turn", "turns", messages=turns)
    yield Call("/add, one message", "/add", {"user_id": "one", "messages": [synthetic.prose("add", _ROOM)]})
    count = min(messages, _ROOM // (synthetic.CHARACTERS + len('{"content": ""}, ')))
    short = [{"content": synthetic.sentence(("add", number))} for number in range(count)]
    yield Call("/add, short messages", "/add", {"user_id": "many", "messages": short})


class Poller(threading.Thread):
    """Asks for `/health` again and again, on a thread that nothing else in this process holds up for long."""

    def __init__(self, url: str) -> None:
        super().__init__(daemon=True)
        self._address, self._done = urlsplit(url).netloc, threading.Event()
        self.waits: list[tuple[float, float]] = []
        """When each request was sent, and its milliseconds."""
        self.has_ended_well = False

    def run(self) -> None:
        with closing(http.client.HTTPConnection(self._address)) as connection:
            while not self._done.wait(_BETWEEN_POLLS):
                began = time.perf_counter()
                connection.request("GET", "/health")
                if json.load(connection.getresponse()) != {"status": "ok"}:
                    return
                self.waits.append((began, 1000 * (time.perf_counter() - began)))
        self.has_ended_well = True

    def finish(self) -> None:
        self._done.set()
        self.join()
        if not self.has_ended_well:
            raise RuntimeError("/health failed.")


async def watch(client: httpx2.AsyncClient, call: Call) -> dict[str, float]:
    """Return how long a call took, and the longest wait for `/health` during it and just after it."""
    body, poller = json.dumps(call.body).encode(), Poller(str(client.base_url))
    poller.start()
    await asyncio.sleep(5 * _BETWEEN_POLLS)
    began = time.perf_counter()
    reply = await client.post(call.path, content=body)
    ended = time.perf_counter()
    await asyncio.sleep(_AFTERWARDS)
    await asyncio.to_thread(poller.finish)
    if not reply.is_success or "error" in (answer := reply.json()) or answer.get("result", {}).get("isError"):
        raise RuntimeError(f"{call.name} was refused: {reply.text[:500]}")
    return {
        "call_ms": 1000 * (ended - began),
        "longest_wait_ms": max(wait for sent, wait in poller.waits if sent < ended),
        "afterwards_ms": max((wait for sent, wait in poller.waits if sent >= ended), default=0),
    }


async def measure(
    settings: Settings,
    size: int,
    versions: int,
    turns: tuple[int, int],
    only: list[str],
    report: Callable[[str, dict], None],
) -> None:
    """Make the vaults, start a server, and report on each call, or on those with one of `only` in their name.

    `turns` is how many long and how many short ones are sent in one call.
    """
    await synthetic.write_memories(Settings(home=settings.home, judge="off"), "large", size)
    async with Engine(Settings(home=settings.home, embedder="off", judge="off")) as engine:
        fact = Fact(engine.vault("versions"), WAYS["both"])
        await fact.restate(versions)
    named = ("home", "embedder", "judge", "model_wait", "sleep_every_hours")
    env = {f"CEN_{name.upper()}": str(getattr(settings, name)) for name in named}
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    async with (
        started("serve", "--http", "--aml", "--no-token", **env) as (_, url),
        httpx2.AsyncClient(base_url=url, headers=headers, timeout=None, trust_env=False) as client,
    ):
        for call in calls(size, fact.latest, *turns):
            if not only or any(part in call.name for part in only):
                report(call.name, await watch(client, call))
