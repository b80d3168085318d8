"""This tree beside a release, by turns: a cold start, a retrieval, an import, a judge's pass, memory and install size.

    python -m benchmarks.speed.release a4d0b76

Both run in this environment, which must have the extra `dev`. It needs git, and Linux for /proc.
"""

import argparse
import asyncio
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from random import Random

from mcp import Client, StdioServerParameters

from benchmarks.speed.corpus import resident_mb, timed_ms
from training.reader import stories

ROOT = Path(__file__).parents[2]
IMPORTED, QUERIES = 600, 60
JUDGE = """
import json, statistics, sys, time
from cen_core import ModelHost, Settings
from cen_core.models.jobs import Job, Role
host, times = ModelHost(Settings()), []
for pair in json.load(sys.stdin):
    began = time.perf_counter()
    host.submit(Job(Role.JUDGE, [tuple(pair)])).result()
    times.append(1000 * (time.perf_counter() - began))
print(statistics.median(times))
"""


def checked_out(release: str, scratch: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", "--prefix=release/", release], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=scratch, check=True)
    return scratch / "release"


def variables(tree: Path, home: Path) -> dict[str, str]:
    """Return the environment in which a tree's code runs on a data folder."""
    paths = os.pathsep.join(str(tree / each) for each in ("", "server", "tools"))
    return os.environ | {"PYTHONPATH": paths, "CEN_HOME": str(home), "CEN_MODEL_WAIT": "600"}


def processes_mb(home: Path) -> float:
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    servers = [pid for pid in children if b"serve" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    workers = [json.loads(file.read_bytes())[2] for file in (home / "run").glob("*.json")]
    return sum(map(resident_mb, servers + workers))


async def measure(tree: Path, home: Path, texts: list[str], questions: list[str]) -> dict[str, float]:
    env, command, found = variables(tree, home), ["-P", "-m", "cen_server"], {}
    server = StdioServerParameters(command=sys.executable, args=[*command, "serve"], env=env)
    with (home / "turns.csv").open("w", encoding="utf-8", newline="") as opened:
        csv.writer(opened).writerows([("speaker", "content"), *(("user", text) for text in texts)])

    async def ask(host: Client, question: str, **options: object) -> None:
        reply = await host.call_tool("cen_memory_retrieve_v2", {"query": question, **options})
        assert "degraded" not in reply.structured_content, reply

    async def run_import(host: Client) -> None:
        process = await asyncio.create_subprocess_exec(
            sys.executable, *command, "import", home / "turns.csv", env=env, stdout=subprocess.DEVNULL
        )
        assert await process.wait() == 0
        while (await host.call_tool("cen_memory_pipeline_stats", {})).structured_content["pending"]:  # noqa: ASYNC110
            await asyncio.sleep(0.2)

    async with Client(server, mode="legacy") as host:
        await host.call_tool("memory_safe_store", {"content": texts[0], "vault": "warm"})
        found["an import until all vectors are in, ms"] = await timed_ms(run_import(host))
    await asyncio.sleep(4)  # The worker ends.
    began = time.perf_counter()
    async with Client(server, mode="legacy") as host:
        await ask(host, questions[0], enable_l4=False)
        found["from a cold start to an answer by meaning, ms"] = 1000 * (time.perf_counter() - began)
        found["a retrieval without L4, ms"] = statistics.median(
            [await timed_ms(ask(host, each, enable_l4=False)) for each in questions]
        )
        found["memory, idle, MB"] = processes_mb(home)
        for value in (10, 44):
            await host.call_tool("memory_safe_store", {"content": f"The printer is at 192.0.2.{value}"})
        await host.call_tool("memory_verify", {"content": "The printer's address is 192.0.2.44"})
        await ask(host, questions[0], deep=True)
        found["memory with every model, MB"] = processes_mb(home)
    pairs = json.dumps([(one[:60], other[:60]) for one, other in zip(texts[:30], texts[30:], strict=False)])
    judged = await asyncio.to_thread(
        subprocess.check_output, [sys.executable, "-P", "-c", JUDGE], input=pairs, env=env, text=True
    )
    return found | {"a judge's pass, ms": float(judged)}


def installed_mb(requirement: str, folder: Path) -> float:
    """Return the size of a fresh environment with this in it, once the demo has run there."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    for command in (["pip", "install", "--quiet", requirement], ["cen-memory", "demo"]):
        subprocess.run([folder / "bin" / command[0], *command[1:]], check=True, env=env, stdout=subprocess.DEVNULL)
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink()) / 1e6


def compare(release: Path, scratch: Path, rounds: int) -> None:
    told = Random(0).sample(stories.everything(), IMPORTED)
    texts, questions = [each.texts[0].words for each in told], [each.questions[0].words for each in told[:QUERIES]]
    figures = defaultdict(list)
    for _ in range(rounds):
        for tree in (ROOT, release):
            home = Path(tempfile.mkdtemp(dir=scratch))
            for name, value in asyncio.run(measure(tree, home, texts, questions)).items():
                figures[name].append(value)
    for name, values in figures.items():
        ours, theirs = statistics.median(values[::2]), statistics.median(values[1::2])
        print(f"{name}: {ours:.0f} against {theirs:.0f}, or {ours / theirs:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", help="a commit")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-installs", action="store_true", help="leave out the fresh environments")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        compare(checked_out(options.release, scratch), scratch, options.rounds)
        if not options.no_installs:
            subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, ROOT], check=True)
            sources = {"wheel": str(next(scratch.glob("*.whl"))), "git": f"git+{ROOT.as_uri()}"}
            for source, requirement in sources.items():
                print(f"a fresh environment, from {source}: {installed_mb(requirement, scratch / source):.0f} MB")


if __name__ == "__main__":
    main()
