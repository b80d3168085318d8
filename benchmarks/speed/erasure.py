"""An erasure and an undone import in a large vault, against a rebuild, and as other processes meet them."""

import asyncio
import itertools
import multiprocessing
import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from benchmarks.speed import synthetic
from benchmarks.speed.corpus import timed_ms
from cen_core import Engine, Kind, Settings, Vault
from cen_core.domain.atom import Atom
from cen_core.storage.sqlite import vault_path

_ERASURES = 3
_IMPORTED = 200
_BETWEEN_QUERIES = 0.05
_BETWEEN_STORES = 1
_AROUND = 1.5
"""The seconds for which the others are watched before and after a change. Each has called by then."""

Report = Callable[[str, dict[str, Any]], None]


class Span(NamedTuple):
    """When a call began and ended, by a clock that all processes share."""

    began: float
    ended: float

    @classmethod
    async def of(cls, job: Awaitable) -> "Span":
        began = time.time()
        await job
        return cls(began, time.time())

    @property
    def ms(self) -> float:
        return 1000 * (self.ended - self.began)


class Caller:
    """Makes one call after another, with a pause, and notes each from the moment at which it was due."""

    def __init__(self, call: Callable[[int], Awaitable], pause: float) -> None:
        self._call, self._pause = call, pause
        self._numbers = itertools.count()
        self._spans: list[Span] = []
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        await self._call(next(self._numbers))  # A process's first call pays for what it loads on demand.
        self._spans, self._task = [], asyncio.create_task(self._run())

    async def stop(self) -> list[Span]:
        task, self._task = self._task, None
        await task
        return self._spans

    async def _run(self) -> None:
        due = time.time()
        while True:
            await self._call(next(self._numbers))
            self._spans.append(Span(due, time.time()))
            if self._task is None:
                return
            due = time.time() + self._pause
            await asyncio.sleep(self._pause)


def _reader(vault: Vault) -> Caller:
    return Caller(lambda number: vault.retrieve(synthetic.words(("query", number), 8)), _BETWEEN_QUERIES)


def _storer(vault: Vault) -> Caller:
    return Caller(lambda number: vault.store(synthetic.sentence(("store", number))), _BETWEEN_STORES)


class Probe:
    """What is asked of a process that does nothing between questions."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    async def serves(self, text: str) -> tuple[float, bool]:
        began = time.perf_counter()
        found = await self._vault.retrieve(text)
        return 1000 * (time.perf_counter() - began), any(each.content == text for each in found.results)

    async def snapshot(self) -> str:
        return (await self._vault.stats()).snapshot


class Peer:
    """Another process with the vault open. `ask` calls a method of its role there."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self.opening_ms = 0.0

    async def ask(self, method: str, *arguments: object) -> Any:
        self._pipe.send((method, arguments))
        return await asyncio.to_thread(self._pipe.recv)


@asynccontextmanager
async def peer(settings: Settings, role: Callable[[Vault], object]) -> AsyncIterator[Peer]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(_play, settings, role, theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        other = Peer(ours)
        other.opening_ms = await asyncio.to_thread(ours.recv)
        yield other
    finally:
        ours.close()
        await asyncio.to_thread(process.join)


def _run(job: Callable[..., Coroutine], *arguments: object) -> None:
    asyncio.run(job(*arguments))


async def _play(settings: Settings, role: Callable[[Vault], object], pipe: Connection) -> None:
    # A probe has no background work, which would follow a change before that is timed, or rewrite the file.
    async with Engine(settings, synthetic.RandomEmbedder(), brief=role is Probe) as engine:
        actor = role(engine.vault())
        pipe.send(await timed_ms(engine.warmup()))
        while True:
            try:
                method, arguments = await asyncio.to_thread(pipe.recv)
            except EOFError:
                return
            pipe.send(await getattr(actor, method)(*arguments))


def _on_disk(settings: Settings, number: int) -> list[str]:
    """Return which parts of a memory are in some file. Closing a file drops its locks, so run it in a new process."""
    text = synthetic.memory(number)
    parts = {
        "text": text.encode(),
        "word": synthetic.mark(number).encode(),
        "vector": synthetic.vectors_of([text]).astype(np.float16).tobytes()[:64],
    }
    contents = (path.read_bytes() for path in settings.home.rglob("*") if path.is_file())
    return sorted({name for content in contents for name, part in parts.items() if part in content})


class Trial:
    """The process that makes the changes, and its measures."""

    def __init__(self, engine: Engine, size: int, report: Report) -> None:
        self._engine, self._settings, self._vault, self._report = engine, engine.settings, engine.vault(), report
        self._doomed = _spread(size)
        self._rebuild_ms = 0.0

    async def run(self) -> None:
        await self._rebuild()
        with multiprocessing.get_context("spawn").Pool(1) as self._searcher:
            async with peer(self._settings, Probe) as follower:
                await self._erase_alone(follower)
                await self._undo("undo", follower)
                async with peer(self._settings, _reader) as reader, peer(self._settings, _storer) as storer:
                    await self._among_others(reader, storer)

    async def _rebuild(self) -> None:
        reading = await timed_ms(self._vault.stats())
        self._rebuild_ms = reading + await timed_ms(self._engine.warmup())
        async with self._engine.opened() as opened:
            saving = await timed_ms(opened.replica.save_snapshot())
        file = vault_path(self._settings.home, self._vault.name)
        self._report(
            "rebuild",
            {
                "ms": self._rebuild_ms,
                "of_it_vectors_ms": self._rebuild_ms - reading,
                "first_snapshot_ms": saving,
                "file_mb": file.stat().st_size / 1e6,
            },
        )

    async def _erase_alone(self, follower: Peer) -> None:
        for number in itertools.islice(self._doomed, _ERASURES):
            text = synthetic.memory(number)
            if len(await self._on_disk(number)) < 3 or not (await follower.ask("serves", text))[1]:
                raise RuntimeError("The memory is not found even before its erasure.")
            took = await timed_ms(self._erase(number))
            left = {"on_disk": await self._on_disk(number)}
            self._report("erase", self._cost(took) | left | await self._followed(follower, text))
        self._report("erase, then a new process", await self._opened_afresh())

    async def _undo(self, name: str, follower: Peer) -> None:
        text = await self._import(name)
        if not (await follower.ask("serves", text))[1]:
            raise RuntimeError("The import is not found even before it is undone.")
        self._report(name, self._cost(await timed_ms(self._vault.undo_import())) | await self._followed(follower, text))
        self._report(f"{name}, then a new process", await self._opened_afresh())

    async def _among_others(self, reader: Peer, storer: Peer) -> None:
        own = _reader(self._vault)

        async def watched(job: Awaitable) -> dict[str, float]:
            await asyncio.gather(own.start(), reader.ask("start"), storer.ask("start"))
            await asyncio.sleep(_AROUND)
            span = await Span.of(job)
            await asyncio.sleep(_AROUND)
            calls = await asyncio.gather(own.stop(), reader.ask("stop"), storer.ask("stop"))
            found = self._cost(span.ms)
            for name, spans in zip(("own_retrieval", "other_retrieval", "other_store"), calls, strict=True):
                found[f"{name}_usual_ms"] = statistics.median(each.ms for each in spans if each.began < span.began)
                found[f"{name}_longest_ms"] = max(each.ms for each in spans if each.ended > span.began)
            return found

        for number in itertools.islice(self._doomed, _ERASURES):
            self._report("erase among others", await watched(self._erase(number)))
        await self._import("among others")
        self._report("undo among others", await watched(self._vault.undo_import()))
        async with self._engine.opened() as opened:  # What an idle or a closing process does.
            found = await watched(opened.replica.scrub(thorough=True))
        self._report("rewrite among others", found | {"on_disk": await self._on_disk(number)})

    async def _erase(self, number: int) -> None:
        await self._vault.forget([Atom(Kind.EPISODE, "user", synthetic.memory(number)).id], erase=True)

    async def _import(self, name: str) -> str:
        """Import a small file, and return one of its texts."""
        texts = [synthetic.sentence((name, number)) for number in range(_IMPORTED)]
        file = self._settings.home / f"{name}.csv"
        file.write_text("\n".join(["content", *texts]), encoding="utf-8")
        await self._vault.import_from(file)
        await self._vault.catch_up()
        return texts[0]

    async def _on_disk(self, number: int) -> list[str]:
        return await asyncio.to_thread(self._searcher.apply, _on_disk, (self._settings, number))

    async def _followed(self, follower: Peer, text: str) -> dict[str, Any]:
        took, is_served = await follower.ask("serves", text)
        again, _ = await follower.ask("serves", text)
        return {"other_next_retrieval_ms": took, "the_one_after_ms": again, "still_served": is_served}

    async def _opened_afresh(self) -> dict[str, Any]:
        async with peer(self._settings, Probe) as fresh:
            return {"open_ms": fresh.opening_ms, "snapshot": await fresh.ask("snapshot")}

    def _cost(self, ms: float) -> dict[str, float]:
        return {"ms": ms, "of_a_rebuild": ms / self._rebuild_ms}


def _spread(size: int) -> Iterator[int]:
    """Yield a marked memory for each erasure, from all over the vault."""
    step = size // (2 * _ERASURES + 1) // synthetic.MARKED_EVERY * synthetic.MARKED_EVERY
    return iter(range(step, size, step))


async def measure(settings: Settings, size: int, report: Report) -> None:
    await synthetic.write_memories(settings, settings.vault, size)
    async with Engine(settings, synthetic.RandomEmbedder()) as engine:
        await Trial(engine, size, report).run()
