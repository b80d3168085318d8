"""Each stated limit is refused at once, by a process that has no memory to spare for what lies past it.

The cases run in a process of their own, which is this file as a script.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import pytest

from cen_core import CenError, Engine, Settings
from cen_core.exchange.sources import MAX_UNPACKED
from cen_core.exchange.sync.bundles import Shelf
from cen_tools.toolbox import Toolbox

SPARE = 200 << 20
STORE, RETRIEVE, TURNS, RUN = "memory_safe_store", "cen_memory_retrieve_v2", "laap_after_turn", "psilang_run"


def calls():
    text, many = "many words " * 2_000_000, 2_000_000
    return {
        "a memory": (STORE, {"content": text}, "100000"),
        "a claim": ("memory_verify", {"content": text}, "100000"),
        "a turn": (TURNS, {"messages": [text] * 200}, "100000"),
        "a query": (RETRIEVE, {"query": text}, "10000"),
        "a vault's name": (RETRIEVE, {"query": "a", "vault": text}, "200"),
        "a label": (STORE, {"content": "a note", "source": text}, "200"),
        "tags": (STORE, {"content": "a note", "tags": ["a"] * many}, "100"),
        "messages": (TURNS, {"messages": ["a note"] * many}, "200"),
        "wrong tags": (STORE, {"content": "a note", "tags": [None] * many}, "100"),
        "top_k": (RETRIEVE, {"query": "a", "top_k": 10**12}, "100"),
        "a reply": (RETRIEVE, {"query": "a", "max_bytes": 10**12}, "`max_bytes`"),
        "a program": (RUN, {"program": text}, "100000"),
        "calls": (RUN, {"program": 'learn("a");' * 9000}, "100 calls"),
        "nesting": (RUN, {"program": "a(" + "[" * 99_000}, "8 deep"),
    }


def write_files(folder: Path):
    """Write files that are sparse or declare their size, so that they cost no time and no disk."""
    for name in ("line.txt", "line.csv", "line.jsonl", "huge.bundle"):
        with (folder / name).open("wb") as file:
            file.truncate(4 * SPARE)
    with (folder / "item.json").open("wb") as file:
        file.write(b'[{"mapping": "' + b"a" * 33_000_000)
        file.truncate(4 * SPARE)
    with zipfile.ZipFile(folder / "bomb.zip", "w") as archive:
        archive.writestr("conversations.json", "[]")
        archive.filelist[0].file_size = MAX_UNPACKED + 1


async def exceed(folder: Path):
    """Print each limit, what its refusal must hold, the refusal, and the seconds that it took."""
    import resource

    async def imported(name):
        return (await engine.vault().import_from(folder / name)).errors

    async def unsealed(name):
        return Shelf(folder, b"key").read(folder / name)

    async with Engine(Settings(embedder="off", judge="off")) as engine:
        toolbox = Toolbox(engine)
        await toolbox.call(RUN, {"program": 'learn("The limits hold")'})
        cases = {name: (toolbox.call(tool, arguments), held) for name, (tool, arguments, held) in calls().items()}
        cases |= {name: (imported(name), "32,000,000") for name in ("line.txt", "line.csv", "line.jsonl", "item.json")}
        cases["a zip"] = imported("bomb.zip"), "2 GiB"
        cases["a bundle"] = unsealed("huge.bundle"), "None"
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + SPARE, used + SPARE))
        for name, (case, held) in cases.items():
            began = time.process_time()
            try:
                refusal = await case
            except (CenError, MemoryError) as error:
                refusal = error
            print(json.dumps([name, held, repr(refusal)[:500], time.process_time() - began]), flush=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to a cap on its memory")
def test_each_limit_is_refused_at_once_under_a_cap_on_memory():
    done = subprocess.run([sys.executable, __file__], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(results) > len(calls())
    # Seconds of the processor, which a busy machine does not add to. Taking any of these in would cost minutes.
    assert [name for name, held, refusal, seconds in results if held not in refusal or seconds > 5] == [], results


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch))
        asyncio.run(exceed(Path(scratch)))
