"""Measures the Agent Memory Leaderboard's routes, on a scratch data folder.

    python -m benchmarks.leaderboard load [--users 2000] [--adds 64] [--searches 256]
    python -m benchmarks.leaderboard recall SET [--answers FILE]

`load` starts `cen-memory serve --http --aml`, which takes the CEN_* variables as they are set. `recall` compares
/add and /search with the tools, on a set in the format of `benchmarks.sets`.
"""

import argparse
import asyncio
import json
import os
import random
import socket
import statistics
import sys
import tempfile
import time
from asyncio.subprocess import PIPE, STDOUT
from collections import Counter, defaultdict
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from itertools import groupby
from pathlib import Path

import httpx2
from mcp import Client
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import sets
from benchmarks.remembering import RememberingRunner
from cen_core import Engine, Settings
from cen_core.domain.atom import Atom, Kind, Mention
from cen_core.writing.intake import admit
from cen_server.http import app, listening
from cen_server.http.aml import vault_of
from cen_server.http.tokens import Tokens
from cen_tools.toolbox import Toolbox

RETRIES = 5
PER_ADD = 20
_RETRIED = (408, 425, 429)


@asynccontextmanager
async def serving(application):
    """Serve an app in this process, on a free port of loopback, and yield its URL."""
    with listening.listen("127.0.0.1", 0) as listener:
        server = listening.server_of(application)
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield listening.url_of(listener)
        finally:
            server.should_exit = True
            await task


@asynccontextmanager
async def started(*arguments: str, program: tuple[str, ...] = (sys.executable, "-m", "cen_server"), **env: str):
    """Run the command on a free port, and yield the process, once it listens, and its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = *program, *arguments, "--port", str(port)
    process = await asyncio.create_subprocess_exec(*command, env=os.environ | env, stdout=PIPE, stderr=STDOUT)
    try:
        line = (await process.stdout.readline()).decode()
        if f":{port}" not in line:
            raise RuntimeError(line + (await process.stdout.read()).decode())
        yield process, next(word for word in line.split() if word.startswith("http")).removesuffix("/mcp")
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


class Harness:
    """Calls as the leaderboard does: it retries what may be retried, and any other refusal ends the run."""

    def __init__(self) -> None:
        self.retries: Counter[int] = Counter()
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)

    async def post(self, http: httpx2.AsyncClient, path: str, body: dict) -> dict:
        began = time.perf_counter()
        for attempt in range(RETRIES + 1):
            wait = 1.0
            with suppress(httpx2.TransportError):
                reply = await http.post(path, json=body)
                if reply.status_code < 500 and reply.status_code not in _RETRIED:
                    self.retries[attempt] += 1
                    self.seconds[path].append(time.perf_counter() - began)
                    return reply.raise_for_status().json()
                wait = float(reply.headers.get("retry-after", wait))
            await asyncio.sleep(wait)
        raise RuntimeError(f"{path} failed after {RETRIES} retries")


async def load(url: str, users: int, adds: int, searches: int, messages: int = 4) -> dict:
    """Send one Add for each user, every fifth twice at once, while Searches ask for what was acknowledged."""
    harness, chance = Harness(), random.Random(0)
    waiting, added, first = list(range(users)), [], asyncio.Event()
    wrong: Counter[str] = Counter()
    peaks: defaultdict[str, float] = defaultdict(float)

    def connect() -> httpx2.AsyncClient:  # One for each caller: a pool of hundreds costs more than the server does.
        return httpx2.AsyncClient(base_url=url, timeout=120, verify=False)

    async def add() -> None:
        async with connect() as http:
            while waiting:
                user = waiting.pop()
                said = [f"My locker number {n} has the label mark{user}x." for n in range(messages)]
                turns = [{"role": "user", "content": text, "timestamp": 1704067200000} for text in said]
                body = {"request_id": "r", "user_id": f"u{user}", "session_id": "s", "messages": turns}
                await asyncio.gather(*(harness.post(http, "/add", body) for _ in range(1 if user % 5 else 2)))
                added.append(user)
                first.set()

    async def search() -> None:
        await first.wait()
        async with connect() as http:
            while True:
                user = chance.choice(added)
                body = {"query": "What label does my locker have?", "user_id": f"u{user}", "top_k": 100}
                found = (await harness.post(http, "/search", body))["data"]
                own = sum(f"mark{user}x" in item["content"] for item in found)
                wrong.update(missed=messages - own, foreign=len(found) - own)
                if not waiting:
                    return

    async def watch() -> None:
        async with connect() as http:
            while True:
                for family in text_string_to_metric_families((await http.get("/metrics")).text):
                    for sample in family.samples:
                        peaks[sample.name] = max(peaks[sample.name], sample.value)
                await asyncio.sleep(0.5)

    began, watching = time.perf_counter(), asyncio.create_task(watch())
    await asyncio.gather(*(add() for _ in range(adds)), *(search() for _ in range(searches)))
    watching.cancel()
    await asyncio.wait([watching])
    return {
        "seconds": round(time.perf_counter() - began, 1),
        "adds": len(harness.seconds["/add"]),
        "searches": len(harness.seconds["/search"]),
        "most_retries": max(harness.retries),
        "missed": wrong["missed"],
        "foreign": wrong["foreign"],
        "slowest_s": round(max(map(max, harness.seconds.values())), 1),
        "peak_open_vaults": int(peaks["cen_open_vaults"]),
        "peak_open_files": int(peaks["process_open_fds"]),
        "peak_memory_mb": int(peaks["process_resident_memory_bytes"]) >> 20,
    }


async def written(engine: Engine, user: str) -> int:
    """Count the turns in the log itself, since the engine would read two copies of one as one."""
    async with engine.backend.using(vault_of(user)) as seam:
        return sum([isinstance(record, Mention) async for _, _, record in seam.scan()])


async def run_load(home: Path, options: argparse.Namespace) -> dict:
    async with started("serve", "--http", "--aml", "--no-token", CEN_HOME=str(home)) as (process, url):
        relaying = asyncio.create_task(_relay(process.stdout))
        figures = await load(url, options.users, options.adds, options.searches, options.messages)
    await relaying
    async with Engine(Settings.load(home=home)) as engine:
        counts = [await written(engine, f"u{user}") for user in range(options.users)]
    return figures | {"users_with_a_wrong_count": sum(count != options.messages for count in counts)}


async def run_recall(home: Path, options: argparse.Namespace) -> dict:
    settings = Settings.load(home=home, judge="off", model_wait=600)
    runner, shares = RememberingRunner(settings, options.answers or home / "answers.db"), defaultdict(list)
    async with (
        Engine(settings, runner) as engine,
        Tokens(engine) as tokens,
        serving(app.create(Toolbox(engine), tokens, aml=True, anonymous=True)) as url,
        Client(f"{url}/mcp") as client,
        httpx2.AsyncClient(base_url=url, timeout=600) as http,
    ):
        for number, row in enumerate(sets.read(options.set)):
            user, harness = f"v{number}", Harness()
            for count, (session, batch) in enumerate(_batches(row["turns"])):
                said = [{"content": t["text"], "speaker": t.get("speaker", "user"), "time": _time(t)} for t in batch]
                await client.call_tool("laap_after_turn", {"vault": user, "session": session, "messages": said})
                body = {"request_id": count, "user_id": user, "session_id": session}
                await harness.post(http, "/add", body | {"messages": list(map(_as_message, said))})
            await engine.vault(user).catch_up()
            ids = {
                turn["id"]: Atom(Kind.EPISODE, turn.get("speaker", "user"), admit(turn["text"], settings).text).id
                for turn in row["turns"]
            }
            for question in (each for each in row["questions"] if each["evidence"]):
                asked = {"query": question["question"], "top_k": options.k}
                tool = asked | {"vault": user, "now": question.get("now")}
                found = {
                    "tools": (await client.call_tool("cen_memory_retrieve_v2", tool)).structured_content["results"],
                    "search": (await harness.post(http, "/search", asked | {"user_id": user}))["data"],
                    "search_100": (await harness.post(http, "/search", asked | {"user_id": user, "top_k": 100}))[
                        "data"
                    ],
                }
                for way, items in found.items():
                    served = {item["id"] for item in items}
                    shares[way].append(statistics.fmean(ids.get(turn) in served for turn in question["evidence"]))
    runner.close()
    return {way: round(statistics.fmean(each), 3) for way, each in shares.items()} | {"questions": len(shares["tools"])}


async def _relay(output: asyncio.StreamReader) -> None:
    async for line in output:
        print(line.decode(), end="", file=sys.stderr, flush=True)


def _batches(turns: list[dict]):
    for session, group in groupby(turns, key=lambda turn: turn.get("session")):
        whole = list(group)
        yield from ((session, whole[start : start + PER_ADD]) for start in range(0, len(whole), PER_ADD))


def _time(turn: dict) -> str:
    return datetime.fromisoformat(turn.get("time", sets.UNDATED)).astimezone().isoformat()


def _as_message(turn: dict) -> dict:
    stamp = 1000 * datetime.fromisoformat(turn["time"]).timestamp()
    return {"role": turn["speaker"], "content": turn["content"], "timestamp": stamp}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    jobs = parser.add_subparsers(required=True)
    (loading := jobs.add_parser("load")).set_defaults(job=run_load)
    for name, default in {"users": 2000, "adds": 64, "searches": 256, "messages": 4}.items():
        loading.add_argument(f"--{name}", type=int, default=default)
    (recalling := jobs.add_parser("recall")).set_defaults(job=run_recall)
    recalling.add_argument("set", type=Path)
    recalling.add_argument("-k", type=int, default=10)
    recalling.add_argument("--answers", type=Path, help="keep the models' answers here between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        print(json.dumps(asyncio.run(options.job(Path(home), options))))


if __name__ == "__main__":
    main()
