"""Makes things go wrong at random moments, and checks that nothing that was acknowledged is lost.

    python -m benchmarks.faults [FAULT ...] [--kills 200] [--trials 20] [--seed 0]

It prints what each fault did. The status is 1 if a count whose name starts with FAILED is not 0.

Kills hit four processes at a time. They share one vault, but imports, maskings and migrations make their own. Each has
been through its kind of work at least once, and a kill counts only if it lands inside that work. The models are off,
so that the time goes into writing, except for `dead-worker` and `ended-server`. `full-disk` has the system limit the
size of files. On Windows, that one and `ended-server` are left out.
"""

import argparse
import asyncio
import itertools
import json
import logging
import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar
from unittest import mock

from cen_core import Engine, Kind, Settings, StorageError
from cen_core.models.rendezvous import Rendezvous
from cen_core.storage import migrations
from cen_core.storage.seam import SNAPSHOT
from cen_core.storage.sqlite import vault_path

_T = TypeVar("_T")
_TOGETHER = 4
_ROWS = 600  # An import of them takes two transactions.
_NOBODY = 65534
_LEAD = bytes(4096)  # A snapshot's chunks begin with it. It is never read, so a flip there corrupts nothing.
# A later version's step. Cut off anywhere and not rolled back, it loses the log or cannot be run again.
_STEP = (
    "CREATE TABLE moved AS SELECT * FROM cen_records",
    "DELETE FROM cen_records",
    "INSERT INTO cen_records SELECT * FROM moved",
    "DROP TABLE moved",
)


def engine_in(home: Path) -> Engine:
    return Engine(Settings(home=home, embedder="off", judge="off"))


def later_version():
    return mock.patch.object(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, _STEP))


async def texts_in(engine: Engine, vault: str = "default") -> set[str]:
    async with engine.opened(vault) as opened:
        view = await opened.writer.view()
    return {view.atom(row).content for row in view.of_kind(*Kind)}


async def check(home: Path, kept: list[str], erased: list[str] = (), begun: list[str] = ()) -> Counter:
    """Open every vault of a data folder afresh, and count what is wrong with them."""
    found, held = Counter(), set()
    async with engine_in(home) as engine:
        for vault in await engine.backend.names():
            held |= await texts_in(engine, vault)
            found["FAILED: audit"] += bool((await engine.vault(vault).audit()).findings)
    files = b"".join(path.read_bytes() for path in vault_path(home, "default").parent.iterdir())
    found["FAILED: lost"] += len(set(kept) - held) + len(set(begun) - {text.partition(":")[0] for text in held})
    found["FAILED: erased, yet on disk"] += sum(text.encode() in files for text in erased)
    return found


def tell(kind: str, *values: object) -> None:
    print(json.dumps([kind, *values]), flush=True)


async def exposed(work: Awaitable[_T]) -> _T:
    """Do the work inside which a kill should land."""
    tell("begin", time.time())
    result = await work
    tell("end", time.time())
    return result


async def storing(engine: Engine, folder: Path, text: str) -> None:
    await exposed(engine.vault().store(text))
    tell("kept", text)


async def importing(engine: Engine, folder: Path, text: str) -> None:
    lines, file = [f"{text} line {row}" for row in range(_ROWS)], folder / f"{text}.csv"
    file.write_text("\n".join(["content", *lines]), encoding="utf-8")
    await exposed(engine.vault(text.partition("x")[0]).import_from(file))
    tell("kept", *lines)


async def sleeping(engine: Engine, folder: Path, text: str) -> None:
    await engine.vault().store(text, time="2020-01-01")
    await engine.vault().causal_learn(text, f"After {text}")
    tell("kept", text)

    async def night() -> int:
        while not (changes := (await engine.vault().sleep()).changes):  # Another's erasure or lease ends it early.
            await engine.vault().causal_learn(text, f"After {text} at {time.time()}")
        return changes

    tell("effect", await exposed(night()))


async def erasing(engine: Engine, folder: Path, text: str) -> None:
    stored = await engine.vault().store(text)
    await exposed(engine.vault().forget([stored.id], erase=True))
    tell("erased", text)


async def erasing_a_subject(engine: Engine, folder: Path, text: str) -> None:
    vault, name = engine.vault(), text.split()[1]
    await vault.store(text, about="last")
    await vault.store(labelled := f"Parcel {name[::-1]}", tags=[name])
    await exposed(vault.forget(subject=name, erase=True))
    tell("erased", text, labelled)


async def taking_back(engine: Engine, folder: Path, text: str) -> None:
    await engine.vault().record_turns([{"content": text}], session=text[6:])
    await exposed(engine.vault().record_turns([{"content": "Don't remember that."}], session=text[6:]))
    tell("erased", text)


async def masking(engine: Engine, folder: Path, text: str) -> None:
    """Until the masking is acknowledged the text must be there in one form or the other."""
    secret, vault = f"Zq7{text[6:][::-1]}Kd9", text.partition("x")[0]
    async with Engine(engine.settings.model_copy(update={"mask_secrets": False})) as earlier:
        await earlier.vault(vault).store(f"{text}: password={secret}")
    tell("begun", text)
    await exposed(engine.vault(vault).mask_secrets())
    tell("erased", secret)


async def syncing(engine: Engine, folder: Path, text: str) -> None:
    async with engine_in(folder / "other") as other:
        await other.vault().store(text)
        tell("kept", text)
        for device in (other, engine):
            outcome = await exposed(device.vault().sync(folder / "shared"))
            tell("effect", outcome.sent + outcome.received)


async def migrating(engine: Engine, folder: Path, text: str) -> None:
    async with engine_in(folder / "upgraded") as older:
        await older.vault(text).store(text)
    tell("upgraded", text)
    with later_version():
        async with engine_in(folder / "upgraded") as later:
            await exposed(later.vault(text).stats())


WORK = {
    "store": storing,
    "import": importing,
    "sleep": sleeping,
    "erase": erasing,
    "subject": erasing_a_subject,
    "off the record": taking_back,
    "mask": masking,
    "sync": syncing,
    "migration": migrating,
}


async def toil(folder: Path, work: str, name: str) -> None:
    # A killed process keeps its lease, for which the others would wait most of their short lives.
    with mock.patch("cen_core.writing.lease._SECONDS", 1):
        async with engine_in(folder / "home") as engine:
            for number in itertools.count():
                await WORK[work](engine, folder, f"Entry {name}x{number}x")


async def kill_during(folder: Path, work: str, name: str, chance: random.Random) -> list[list]:
    """Start a process, kill it some way into its work, and return what it told."""
    command = [sys.executable, "-m", "benchmarks.faults", "--toil", str(folder), work, name]
    process = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[1])
    told, marks, wanted = [], [], 2 * chance.randint(1, 2) + 1
    while len(marks) < wanted:
        if not (line := await process.stdout.readline()):
            raise RuntimeError(f"The {work} failed before it was killed.")
        told.append(json.loads(line))
        marks += told[-1][1:] if told[-1][0] in ("begin", "end") else ()
    output = asyncio.create_task(process.stdout.read())
    await asyncio.sleep(chance.uniform(0, marks[-2] - marks[-3]))  # As long as it took the last time.
    process.kill()
    await process.wait()
    return told + [json.loads(line) for line in (await output).split(b"\n")[:-1]]


async def kills(folder: Path, chance: random.Random, count: int) -> Counter:
    found, acknowledged = Counter(), {"kept": [], "erased": [], "begun": [], "upgraded": []}
    (folder / "shared").mkdir()
    async with engine_in(folder / "home") as engine, engine_in(folder / "other") as other:
        await other.vault().pair(await engine.vault().pair())
    works, names = itertools.islice(itertools.cycle(WORK), count), itertools.count()

    async def keep_killing() -> None:
        for work in works:
            is_inside = False
            while not is_inside:
                own_chance = random.Random(chance.random())
                for kind, *values in await kill_during(folder, work, f"n{next(names)}", own_chance):
                    if kind in acknowledged:
                        acknowledged[kind] += values
                    elif kind == "effect":
                        found[f"records moved by {work}"] += values[0]
                    else:
                        is_inside = kind == "begin"
                found[f"killed in {work}" if is_inside else "killed in between"] += 1

    await asyncio.gather(*(keep_killing() for _ in range(_TOGETHER)))
    found.update({f"texts {kind}": len(texts) for kind, texts in acknowledged.items()})
    async with engine_in(folder / "home") as engine, engine_in(folder / "other") as other:
        for device in (other, engine, other):
            await device.vault().sync(folder / "shared")
        found["FAILED: devices differ"] += await texts_in(engine) != await texts_in(other)
    found.update(await check(folder / "home", acknowledged["kept"], acknowledged["erased"], acknowledged["begun"]))
    found.update(await check(folder / "other", [], acknowledged["erased"]))
    with later_version():
        found.update(await check(folder / "upgraded", acknowledged["upgraded"]))
    return found


async def filled(home: Path, count: int) -> list[str]:
    """Make a vault, which has a snapshot from 200 texts on, and return its texts."""
    texts = [f"Parcel {number} went to dock {number % 7}" for number in range(count)]
    async with engine_in(home) as engine:
        await engine.vault().record_turns([{"content": text} for text in texts])
    return texts


async def refusal(work: Awaitable[object], cause: str) -> Counter:
    """Count whether the work raised an error that names the cause."""
    try:
        await work
    except StorageError as error:
        return Counter(["refused" if cause in str(error) else f"FAILED: {error}"])
    return Counter(["FAILED: not refused"])


@contextmanager
def room_for(size: int) -> Iterator[None]:
    """Have the system refuse to let a file grow past a size."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


async def full_disk(home: Path, chance: random.Random) -> Counter:
    kept = await filled(home, 20)

    async def fill(engine: Engine) -> None:
        for number in range(100):
            text = f"Crate {number} holds {chance.randbytes(chance.randrange(1, 3000)).hex()}"
            stored = await engine.vault().store(text)
            if chance.random() < 0.1:
                await engine.vault().forget([stored.id], erase=True)
            else:
                kept.append(text)

    async with engine_in(home) as engine:
        with room_for(chance.randrange(150_000)):
            found = await refusal(fill(engine), "disk")
        await engine.vault().store(text := "There is room again")
    found.update(await check(home, [*kept, text]))
    return found


@contextmanager
def read_only(home: Path) -> Iterator[None]:
    """Take away the right to write. Root has it regardless, so root is somebody else meanwhile."""
    modes = {path: path.stat().st_mode for path in (home.parent, home, *home.rglob("*"))}
    for path in modes:
        path.chmod(0o555 if path.is_dir() else 0o444)
    if is_root := os.name == "posix" and os.geteuid() == 0:
        os.seteuid(_NOBODY)
    try:
        yield
    finally:
        if is_root:
            os.seteuid(0)
        for path, mode in modes.items():
            path.chmod(mode)


async def read_only_folder(home: Path, chance: random.Random) -> Counter:
    kept, found = await filled(home, chance.randint(1, 200)), Counter()
    async with engine_in(home) as engine:
        await engine.vault("warm").store("Whatever a store imports is imported while that can be read")
        with read_only(home):
            for vault in ("default", "new") if os.name == "posix" else ("default",):
                found += await refusal(engine.vault(vault).store("It cannot be kept"), "read-only")
        await engine.vault().store(text := "It can be written again")
    found.update(await check(home, [*kept, text]))
    return found


def spoiled(content: bytes, chance: random.Random, start: int = 0, size: int | None = None) -> bytes:
    """Return the bytes with one bit flipped, among `size` of them from `start`."""
    place = start + chance.randrange(size or len(content))
    return content[:place] + bytes([content[place] ^ 1 << chance.randrange(8)]) + content[place + 1 :]


async def corrupt_snapshot(home: Path, chance: random.Random) -> Counter:
    kept = await filled(home, 200)
    async with engine_in(home) as engine, engine.backend.using("default") as seam:
        found = Counter({"FAILED: no snapshot to corrupt": int((await engine.vault().stats()).snapshot != "loaded")})
        keys = await seam.log.keys(seam.prefix(SNAPSHOT))
    with closing(sqlite3.connect(vault_path(home, "default"))) as database, database:
        rows = database.execute("SELECT key, value FROM cen_derived ORDER BY rowid").fetchall()
        key, value = chance.choice([row for row in rows if row[0] in keys])
        padding = len(_LEAD) if value.startswith(_LEAD) else 0
        value = spoiled(value, chance, padding, len(value) - padding)
        database.execute("UPDATE cen_derived SET value = ? WHERE key = ?", (value, key))
    async with engine_in(home) as engine:
        is_rebuilt = (await engine.vault().stats()).snapshot.startswith("rebuilt")
        found["rebuilt" if is_rebuilt else "FAILED: not rebuilt"] += 1
        text = chance.choice(kept)
        found["FAILED: not found"] += (await engine.vault().retrieve(text)).results[0].content != text
    found.update(await check(home, kept))
    return found


async def corrupt_log(home: Path, chance: random.Random) -> Counter:
    text, path = chance.choice(await filled(home, 50)), vault_path(home, "default")
    content = path.read_bytes()
    if chance.random() < 0.5:
        content = content[: chance.randrange(100, len(content) - 4096)]
    else:
        while text.encode() in content:  # SQLite leaves stale copies where it has rearranged a page.
            content = spoiled(content, chance, content.index(text.encode()), len(text))
    path.write_bytes(content)
    return await left_as_it_is(home, "is damaged")


async def newer_format(home: Path, chance: random.Random) -> Counter:
    kept = await filled(home, chance.randint(1, 200))
    async with engine_in(home) as running:
        await running.vault().stats()
        with later_version():
            async with engine_in(home) as later:
                await later.vault().store(text := "From the later version")
        found = await refusal(running.vault().store("From the older version"), "upgrade cen-memory")
    found += await left_as_it_is(home, "upgrade cen-memory")
    with later_version():
        found.update(await check(home, [*kept, text]))
    return found


async def left_as_it_is(home: Path, cause: str) -> Counter:
    before = vault_path(home, "default").read_bytes()
    async with engine_in(home) as engine:
        found = await refusal(engine.vault().retrieve("parcel"), cause)
        found += await refusal(engine.vault().store("One more"), cause)
    found["FAILED: overwritten"] += vault_path(home, "default").read_bytes() != before
    return found


async def cancelled_calls(home: Path, chance: random.Random) -> Counter:
    found, kept = Counter(), []
    async with engine_in(home) as engine, engine_in(home) as other:
        for number in range(10):
            began = time.perf_counter()
            stored = await other.vault().store(f"Doomed {number}")  # It waits if a cancelled call has kept a lock.
            took, turns = time.perf_counter() - began, [f"Turn {number} of {part}" for part in "abc"]
            vault, erases = engine.vault(), chance.random() < 0.3
            call = asyncio.create_task(
                vault.forget([stored.id], erase=True)
                if erases
                else vault.record_turns([{"content": text} for text in turns])
            )
            await asyncio.sleep(chance.uniform(0, 2 * took))
            while call.cancel():  # As the server's library does, at every wait until the call has ended.
                await asyncio.wait([call], timeout=0)
            found["cancelled" if call.cancelled() else "answered"] += 1
            kept += () if call.cancelled() or erases else turns
            found["FAILED: half written"] += len(await texts_in(engine) & set(turns)) not in (0, len(turns))
        found["FAILED: processes differ"] += await texts_in(engine) != await texts_in(other)
    found.update(await check(home, kept))
    return found


async def dead_worker(home: Path, chance: random.Random) -> Counter:
    settings, found, kept = Settings(home=home, judge="off", model_wait=1), Counter(), []
    async with Engine(settings) as engine:
        await engine.warmup()
        worker, vault = Rendezvous(settings).read().pid, engine.vault()
        asyncio.get_running_loop().call_later(chance.uniform(0, 0.3), os.kill, worker, signal.SIGTERM)
        async with asyncio.timeout(300):
            is_degraded = False
            # A worker that dies between two jobs is replaced with no degraded reply.
            while is_degraded or (address := Rendezvous(settings).read()) is None or address.pid == worker:
                await vault.store(text := f"Parcel {len(kept)} has arrived")
                kept.append(text)
                reply = await vault.retrieve(text)
                is_degraded = "worker" in (reply.degraded or "")
                found["degraded replies"] += is_degraded
                found["FAILED: not found"] += text not in [each.content for each in reply.results]
                await asyncio.sleep(0.5 if found["degraded replies"] else 0)
            await vault.catch_up()
        found["restarted" if Rendezvous(settings).read().pid != worker else "FAILED: not restarted"] += 1
    with Rendezvous(settings).lock.acquire(timeout=60):  # The worker must have ended before its folder goes.
        found.update(await check(home, kept))
    return found


async def ended_servers(folder: Path, chance: random.Random, count: int) -> Counter:
    """Start servers one after another, and end each while its worker is starting, working or about to end."""
    found, home = Counter(), folder / "home"
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "faults", "version": "1"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    for _ in range(count):
        command, env = [sys.executable, "-m", "cen_server", "serve"], os.environ | {"CEN_HOME": str(home)}
        server = await asyncio.create_subprocess_exec(*command, env=env, **pipes)
        server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}).encode())
        server.stdin.write(b"\n")
        found["FAILED: no handshake"] += b"cen-memory" not in await server.stdout.readline()
        await asyncio.sleep(chance.uniform(0, 2))
        found["ended with a worker running"] += await workers_of(home) > 0
        found[ending := chance.choice(["input closed", "killed"])] += 1
        (server.kill if ending == "killed" else server.stdin.close)()
        await asyncio.wait_for(server.wait(), 60)
    for _ in range(120):
        if not (left := await workers_of(home)):
            break
        await asyncio.sleep(1)
    found["FAILED: processes left"] += left
    return found


async def workers_of(home: Path) -> int:
    """Count the processes that have the data folder among their arguments, as a worker does."""
    listing = await asyncio.create_subprocess_exec("ps", "-A", "-ww", "-o", "args", stdout=subprocess.PIPE)
    return (await listing.communicate())[0].count(bytes(home))


TRIALS = {
    "full-disk": full_disk,
    "read-only": read_only_folder,
    "corrupt-snapshot": corrupt_snapshot,
    "corrupt-log": corrupt_log,
    "newer-format": newer_format,
    "cancelled-call": cancelled_calls,
    "dead-worker": dead_worker,
}
SERIES = {"kill": kills, "ended-server": ended_servers}
"""These are told how often, since what one time leaves behind is there for the next."""
FAULTS = [fault for fault in (*SERIES, *TRIALS) if os.name == "posix" or fault not in ("full-disk", "ended-server")]


async def run(fault: str, count: int, seed: int) -> Counter:
    chance, found = random.Random(f"{fault} {seed}"), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        if fault in SERIES:
            return await SERIES[fault](Path(scratch), chance, count)
        for number in range(count):
            found.update(await TRIALS[fault](Path(scratch, f"home-{number}"), chance))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=f"of {', '.join(FAULTS)}; by default all")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--trials", type=int, default=20, help="of each other fault")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--toil", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.toil:
        asyncio.run(toil(Path(options.toil[0]), *options.toil[1:]))
    if unknown := set(options.faults) - set(FAULTS):
        parser.error(f"there is no fault {min(unknown)!r}")
    logging.disable(logging.WARNING)  # The faults are meant.
    # The worker takes many seconds to load its model again.
    counts, failed = {"kill": options.kills, "dead-worker": min(options.trials, 3)}, False
    for fault in options.faults or FAULTS:
        found = asyncio.run(run(fault, counts.get(fault, options.trials), options.seed))
        print(json.dumps({fault: dict(sorted(found.items()))}), flush=True)
        failed |= any(name.startswith("FAILED") for name in +found)
    sys.exit(failed)


if __name__ == "__main__":
    main()
