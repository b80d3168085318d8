"""The prompt hook of this tree beside that of a release, by turns, each with its server running on a large vault.

    python -m benchmarks.speed.hook a4d0b76 [--memories 50000]

The texts are stories with a serial number, and their vectors are random. The reader and the tagger are off.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from random import Random

from mcp import Client, StdioServerParameters

from benchmarks.speed.corpus import timed_ms
from benchmarks.speed.release import ROOT, checked_out, variables
from training.reader import stories

PROMPTS = 20
FILL = """
import asyncio, json, sys, numpy
from benchmarks.speed.corpus import Corpus
from cen_core import Engine
async def fill(texts, size):
    async with Engine() as engine:
        await Corpus(texts, numpy.random.randn(len(texts), 384), [], None).write(engine, "default", size)
        await engine.warmup()
asyncio.run(fill(*json.load(sys.stdin)))
"""


async def python(env: dict[str, str], given: object, *arguments: str) -> str:
    command = [sys.executable, "-P", *arguments]
    return await asyncio.to_thread(subprocess.check_output, command, input=json.dumps(given), env=env, text=True)


async def hook(env: dict[str, str], prompt: str) -> None:
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": ".", "prompt": prompt}
    assert "did nothing" not in await python(env, event, "-m", "cen_server.hosts.hook")


async def compare(trees: list[Path], scratch: Path, size: int) -> None:
    told = stories.everything()
    texts, prompts = [each.texts[0].words for each in told], [each.questions[0].words for each in told]
    off = {"CEN_RERANKER": "off", "CEN_TAGGER": "off", "CEN_IDLE_AFTER": "86400"}
    envs, times = [variables(tree, scratch / str(number)) | off for number, tree in enumerate(trees)], []
    async with AsyncExitStack() as stack:
        for env in envs:
            await python(env, [texts, size], "-c", FILL)
            server = StdioServerParameters(command=sys.executable, args=["-P", "-m", "cen_server", "serve"], env=env)
            host = await stack.enter_async_context(Client(server, mode="legacy"))
            await host.call_tool("cen_memory_retrieve_v2", {"query": prompts[0]})
        for prompt in Random(0).sample(prompts, PROMPTS):
            times += [await timed_ms(hook(env, prompt)) for env in envs]
    ours, theirs = statistics.median(times[::2]), statistics.median(times[1::2])
    print(f"the prompt hook: {ours:.0f} ms against {theirs:.0f}, or {ours / theirs:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", help="a commit")
    parser.add_argument("--memories", type=int, default=50_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(compare([ROOT, checked_out(options.release, Path(name))], Path(name), options.memories))
