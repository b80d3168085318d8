"""The engine against the size of a vault: its share of a query, a store, opening, and memory.

    python -m benchmarks.speed.scale SET... --answers answers.db [--sizes 2500 100000 1000000] [--plot speed.png]

The sets, in the format of `benchmarks/sets.py`, give texts and questions. CEN_* variables apply, so a master key
measures what encryption costs.
"""

import argparse
import asyncio
import multiprocessing
import statistics
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.published import Published
from benchmarks.remembering import RememberingRunner
from benchmarks.speed.corpus import Corpus, median_ms, resident_mb, timed_ms
from cen_core import Engine, ModelHost, Settings
from cen_core.domain.settings import Role
from cen_core.models.jobs import Job
from cen_core.models.models import Models
from cen_core.models.space import PROBES, Space
from cen_core.state.vectors import Vectors

WARMING, ROUNDS, QUERIES, BASELINE_QUERIES, STORES = 200, 12, 50, 5, 40
REAL_VECTORS = LARGEST_PUBLISHED = 100_000


class TimedModels(Models):
    """It keeps count of the milliseconds that the engine waits for a model."""

    spent = 0.0

    async def run(self, *arguments, **options) -> np.ndarray:
        began = time.perf_counter()
        rows = await super().run(*arguments, **options)
        self.spent += 1000 * (time.perf_counter() - began)
        return rows


def agreement(corpus: Corpus, answers: Path) -> None:
    exact = corpus.real_vectors(REAL_VECTORS, answers)
    with closing(RememberingRunner(Settings(), answers)) as runner:
        vectors = Vectors(
            Space.of(*runner.submit(Job(Role.EMBEDDER, [("document", each) for each in PROBES])).result())
        )
    vectors.grow(len(exact))
    vectors.set(np.arange(len(exact)), exact)
    shares = []
    for query in corpus.asked[:300]:
        rows, cosines = vectors.search(query)
        shares.append(np.isin(rows[np.argsort(-cosines)[:10]], np.argsort(-(exact @ query))[:10]).mean())
    print(f"top 10 as exact search gives it, on {len(exact)} real vectors: {np.mean(shares):.3f}", flush=True)


async def build(corpus: Corpus, settings: Settings, size: int, answers: Path) -> dict[str, float]:
    """Write a vault, and time the building of its indexes from the log and the cached vectors."""
    with closing(RememberingRunner(settings, answers)) as runner:
        async with Engine(settings, runner) as engine:
            await corpus.write(engine, str(size), size)
            return {"rebuild": await timed_ms(engine.warmup(str(size)))}


async def reopen(settings: Settings, size: int, questions: list[str], answers: Path) -> dict[str, float]:
    with closing(RememberingRunner(settings, answers)) as runner:
        async with Engine(settings, runner) as engine:
            await engine.warmup()
            before, opening = resident_mb(), await timed_ms(engine.warmup(str(size)))
            for question in questions:
                await engine.vault(str(size)).retrieve(question)
            return {"open": opening, "memory": resident_mb() - before}


def reopen_afresh(*arguments) -> dict[str, float]:
    return asyncio.run(reopen(*arguments))


async def query(corpus: Corpus, settings: Settings, size: int, answers: Path) -> dict[str, float]:
    """Time the engine and its baselines by turns, so that they meet the same machine. No question comes twice."""
    matrix = np.concatenate([corpus.noisy(start, min(size, start + 50_000)) for start in range(0, size, 50_000)])
    baselines = {"scan": lambda at: matrix @ corpus.asked[at]}
    if size <= LARGEST_PUBLISHED:
        rows = np.arange(size)
        neighbours = np.stack([rows - 1, np.where(rows + 1 < size, rows + 1, -1)], 1)
        published = Published([corpus.text(row) for row in rows], matrix, neighbours)
        baselines["published"] = lambda at: published.search(corpus.questions[at], corpus.asked[at], 5)
    times = defaultdict(list)
    with closing(RememberingRunner(settings, answers)) as runner:
        async with Engine(settings, runner) as engine:
            engine.models = models = TimedModels(settings, runner)
            await engine.warmup(str(size))
            vault = engine.vault(str(size))
            for question in corpus.questions[-WARMING:]:
                await vault.retrieve(question)
            for first in range(0, ROUNDS * QUERIES, QUERIES):
                for question in corpus.questions[first : first + QUERIES]:
                    models.spent = 0
                    times["engine"].append(await timed_ms(vault.retrieve(question)) - models.spent)
                for name, search in baselines.items():
                    times[name].append(median_ms(search, range(first, first + BASELINE_QUERIES)))
                await asyncio.sleep(0.2)  # The threads of BLAS spin for a while.
    return {name: statistics.median(each) for name, each in times.items()}


async def store(corpus: Corpus, settings: Settings, sizes: list[int]) -> dict[int, float]:
    """Time a store and then a retrieval, with the real embedder, in each vault by turns."""
    times = defaultdict(list)
    with closing(ModelHost(settings)) as host:
        async with Engine(settings, host) as engine:

            async def both(size: int, number: int) -> None:
                vault, asked = engine.vault(str(size)), corpus.questions[number].rstrip("?？")
                await vault.store(f"Note {number}: {asked} was settled today.")
                await vault.retrieve(corpus.questions[-number])

            for number in range(STORES):
                for size in sizes:
                    times[size].append(await timed_ms(both(size, number)))
    return {size: statistics.median(each) for size, each in times.items()}


def plot(results: dict[int, dict[str, float]], path: Path) -> None:
    figure = Figure((6, 3.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    lines = {
        "published": ("the published design", "tan"),
        "scan": ("a float32 scan alone", "0.6"),
        "engine": ("cen-memory", "teal"),
    }
    for key, (label, colour) in lines.items():
        points = [(size, found[key]) for size, found in results.items() if key in found]
        axes.loglog(*zip(*points, strict=True), "o-", label=label, color=colour)
    axes.set(xlabel="memories", ylabel="ms for a query, without the model")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--answers", type=Path, required=True, help="a file that keeps the vectors between runs")
    parser.add_argument("--sizes", nargs="+", type=int, default=[2500, 100_000, 1_000_000])
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    corpus, answers, results = Corpus.read(options.sets, options.answers), options.answers, {}
    agreement(corpus, answers)
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=home, judge="off", reranker="off", model_wait=600)
        for size in options.sizes:
            found = results[size] = asyncio.run(build(corpus, settings, size, answers))
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                found |= fresh.submit(reopen_afresh, settings, size, corpus.questions[:QUERIES], answers).result()
            found |= asyncio.run(query(corpus, settings, size, answers))
            print(f"{size} memories, in ms or MB: " + ", ".join(f"{name} {each:.1f}" for name, each in found.items()))
            for one, other in (("published", "engine"), ("engine", "scan"), ("open", "rebuild")):
                print(f"    {one} / {other}: {found.get(one, np.nan) / found[other]:.3f}", flush=True)
        stores = asyncio.run(store(corpus, settings, options.sizes))
    for size, each in stores.items():
        print(
            f"a store and a retrieval at {size}: {each:.1f} ms, {each / stores[options.sizes[0]]:.2f} of the smallest"
        )
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
