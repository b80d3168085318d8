"""Kills a process at random moments of its work, and checks that nothing it had acknowledged is lost.

    python -m benchmarks.faults [--kills 200] [--seed 0]

The models are off, so that the time goes into writing. Four processes at a time share one vault.
"""

import argparse
import asyncio
import itertools
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cen_core import Engine, Settings
from cen_core.exchange.importing import import_path
from cen_core.exchange.options import Options
from cen_core.exchange.sync.pairing import KEY_SIZE, set_pairing
from cen_core.exchange.sync.rounds import Syncer
from cen_core.storage.audit import audit

WORK = ("store", "import", "sleep", "erase", "sync", "migration")
TOGETHER = 4
_ROWS = 30


def engine_in(folder: Path, device: str = "home") -> Engine:
    return Engine(Settings(home=folder / device, embedder="off", judge="off"))


async def toil(folder: Path, work: str, name: str) -> None:
    """Work until killed. Each line of output acknowledges that a vault holds a text, or has erased it."""

    def acknowledge(vault: str, text: str, *, held: bool = True) -> None:
        print(json.dumps([vault, text, held]), flush=True)

    async with engine_in(folder) as engine:
        await engine.vault().stats()
        print(flush=True)
        for number in itertools.count():
            text = f"Entry {name}x{number}x"
            # A new vault runs every migration.
            vault = text if work == "migration" else "default"
            stored = await engine.vault(vault).store(text, time="2020-01-01")
            if work == "erase":
                await engine.vault().forget([stored.id], erase=True)
            acknowledge(vault, text, held=work != "erase")
            if work == "import":
                lines, file = [f"{text} line {row}" for row in range(_ROWS)], folder / f"{name}-{number}.csv"
                file.write_text("\n".join(["content", *lines]))
                async with engine.replica() as replica:
                    await import_path(replica, file, Options())
                for line in lines:
                    acknowledge(vault, line)
            elif work == "sleep":
                await engine.vault().sleep(seconds=0.2)
            elif work == "sync":
                await Syncer(engine, vault, folder / "shared").run()


async def kill_one(folder: Path, work: str, name: str, delay: float) -> list[list]:
    command = [sys.executable, "-m", "benchmarks.faults", "--toil", str(folder), work, name]
    process = await asyncio.create_subprocess_exec(
        *command, stdout=asyncio.subprocess.PIPE, cwd=Path(__file__).parents[1]
    )
    await process.stdout.readline()
    output = asyncio.create_task(process.stdout.read())
    await asyncio.sleep(delay)
    assert process.returncode is None, f"the {work} failed before it was killed"
    process.kill()
    await process.wait()
    return [json.loads(line) for line in (await output).split(b"\n")[:-1]]


async def check(folder: Path, acknowledged: list[list]) -> Counter:
    found = Counter(acknowledged=len(acknowledged))
    async with engine_in(folder) as engine, engine_in(folder, "other") as other:
        for each in (engine, other):
            await Syncer(each, "default", folder / "shared").run()
        held = {}
        for holder, vault in [(other, "default"), *((engine, name) for name in await engine.backend.names())]:
            async with holder.replica(vault) as replica:
                ledger = (await replica.current()).ledger
                held[holder, vault] = {ledger.atom(row).content for row in range(len(ledger.atoms))}
                found["failed audits"] += bool((await audit(replica.seam)).findings)
    files = b"".join(path.read_bytes() for path in (folder / "home").rglob("*") if path.is_file())
    for vault, text, is_held in acknowledged:
        found["lost"] += is_held and text not in held.get((engine, vault), ())
        found["erased, yet on disk"] += not is_held and text.encode() in files
    found["devices that differ"] += held[engine, "default"] != held[other, "default"]
    return found


async def run(kills: int, seed: int) -> Counter:
    chance, acknowledged = random.Random(seed), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "shared").mkdir()
        for device in ("home", "other"):
            async with engine_in(folder, device) as engine, engine.backend.using("default", create=True) as seam:
                await set_pairing(seam, bytes(KEY_SIZE))
        for first in range(0, kills, TOGETHER):
            numbers = range(first, min(kills, first + TOGETHER))
            killed = (kill_one(folder, WORK[each % len(WORK)], f"n{each}", chance.uniform(0, 1.5)) for each in numbers)
            acknowledged += itertools.chain(*await asyncio.gather(*killed))
        return await check(folder, acknowledged)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--toil", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.toil:
        asyncio.run(toil(Path(options.toil[0]), *options.toil[1:]))
    print(json.dumps(asyncio.run(run(options.kills, options.seed))))


if __name__ == "__main__":
    main()
