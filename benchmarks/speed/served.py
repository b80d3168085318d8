"""The server as a host runs it, against stock libraries: start, a retrieval and an import.

    python -m benchmarks.speed.served SET... --answers answers.db

The sets, in the format of `benchmarks/sets.py`, give texts and questions. It needs Linux, for /proc.
"""

import argparse
import asyncio
import csv
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from mcp import Client, StdioServerParameters
from sentence_transformers import SentenceTransformer

from benchmarks.speed.corpus import Corpus, median_ms, resident_mb, timed_ms
from cen_core import Engine, Settings
from cen_core.domain.settings import Role
from cen_core.models.files import fetch

SIZE, IMPORTED, QUERIES = 2500, 3000, 100
COMMAND = [sys.executable, "-m", "cen_server"]
BARE = [sys.executable, "-c", "from mcp.server.mcpserver import MCPServer; MCPServer('bare').run()"]


def client(command: list[str], home: str) -> Client:
    env = os.environ | {"CEN_HOME": home, "CEN_MODEL_WAIT": "600"}
    return Client(StdioServerParameters(command=command[0], args=command[1:], env=env), mode="legacy")


async def handshake_ms(command: list[str], home: str) -> float:
    began = time.perf_counter()
    async with client(command, home):
        return 1000 * (time.perf_counter() - began)


def servers_mb() -> list[float]:
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return [resident_mb(pid) for pid in children if b"serve" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def report(measure: str, ours: float, stock: float) -> None:
    print(f"{measure}: {ours / stock:.2f} ({ours:.1f} ms against {stock:.1f})", flush=True)


async def measure(corpus: Corpus, home: str) -> None:
    settings = Settings(home=home, model_wait=600)
    stock = SentenceTransformer(
        str(fetch(Role.EMBEDDER, settings.embedder)), device="cpu", model_kwargs={"dtype": torch.float32}
    )
    starts = [[await handshake_ms(each, home) for each in ([*COMMAND, "serve"], BARE)] for _ in range(5)]
    report("handshake / a bare server's", *np.median(starts, 0))
    async with Engine(settings) as engine:
        await corpus.write(engine, "default", SIZE)
    async with client([*COMMAND, "serve"], home) as host:
        questions = iter(corpus.questions * 10)

        def ask():
            return timed_ms(host.call_tool("cen_memory_retrieve_v2", {"query": next(questions), "enable_l4": False}))

        async def ask_later() -> float:
            await asyncio.sleep(0.2)
            return await ask()

        for _ in range(20):
            await ask()
        idle, embeddings = [], []
        for first in range(20, 3 * QUERIES, 10):  # By turns, with a pause in which the other's threads stop spinning.
            idle += [await ask() for _ in range(10)]
            await asyncio.sleep(0.3)
            embeddings.append(median_ms(stock.encode, corpus.questions[first : first + 10]))
            await asyncio.sleep(0.3)
        report("retrieval / stock embedding", statistics.median(idle), statistics.median(embeddings))
        async with client([*COMMAND, "serve"], home) as second:
            await second.call_tool("cen_memory_retrieve_v2", {"query": next(questions)})
            print(f"memory, each further server: {servers_mb()[-1]:.0f} MB")

        turns, file = corpus.texts[:: len(corpus.texts) // IMPORTED], Path(home) / "turns.csv"
        with file.open("w", encoding="utf-8", newline="") as opened:
            csv.writer(opened).writerows([("speaker", "content"), *(("user", text) for text in turns)])

        async def run_import(vault: str) -> None:
            command = [*COMMAND, "import", str(file), "--vault", vault]
            process = await asyncio.create_subprocess_exec(*command, env=os.environ | {"CEN_HOME": home})
            assert await process.wait() == 0
            while (await host.call_tool("cen_memory_pipeline_stats", {"vault": vault})).structured_content["pending"]:  # noqa: ASYNC110
                await asyncio.sleep(0.2)

        ours = await timed_ms(run_import("imported"))
        report("stock batch embedding / import until all vectors are in", median_ms(stock.encode, [turns]), ours)
        idle = [await ask_later() for _ in range(QUERIES)]
        importing, busy = asyncio.create_task(run_import("default")), []
        while not importing.done():
            busy.append(await ask_later())
        await importing
        report("retrieval during an import / idle, p95", np.percentile(busy, 95), np.percentile(idle, 95))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--answers", type=Path, required=True, help="a file that keeps the vectors between runs")
    options = parser.parse_args()
    corpus = Corpus.read(options.sets, options.answers)
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(measure(corpus, home))


if __name__ == "__main__":
    main()
