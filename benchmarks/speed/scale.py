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
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.published import Published
from benchmarks.remembering import RememberingRunner
from benchmarks.speed.corpus import Corpus, median_ms, resident_mb, timed_ms
from cen_core import Engine, ModelHost, Settings
from cen_core.models.space import Space
from cen_core.retrieval.vectors import Vectors

QUERIES = 100


def agreement(corpus: Corpus) -> float:
    """Return the share of the exact top 10 that the index finds, on the real vectors alone."""
    vectors = Vectors(Space.of("", corpus.vectors[:: len(corpus.vectors) // 14]))
    vectors.grow(len(corpus.vectors))
    vectors.set(np.arange(len(corpus.vectors)), corpus.vectors)
    shares = []
    for query in corpus.asked[:300]:
        rows, cosines = vectors.search(query)
        shares.append(np.isin(rows[np.argsort(-cosines)[:10]], np.argsort(-(corpus.vectors @ query))[:10]).mean())
    return float(np.mean(shares))


async def build(corpus: Corpus, settings: Settings, size: int, answers: Path) -> float:
    """Write a vault, and return the milliseconds that its indexes take to build from the log and the cached vectors."""
    runner = RememberingRunner(settings, answers)
    async with Engine(settings, runner) as engine:
        await corpus.write(engine, size)
        rebuilding = await timed_ms(engine.warmup())
    runner.close()
    return rebuilding


async def use(settings: Settings, questions: list[str], answers: Path) -> dict[str, float]:
    found = {}
    runner = RememberingRunner(settings, answers)
    async with Engine(settings, runner) as engine:
        await engine.warmup("another")
        before = resident_mb()
        found["open"] = await timed_ms(engine.warmup())
        found["engine"] = statistics.median([await timed_ms(engine.vault().retrieve(each)) for each in questions])
        found["memory"] = resident_mb() - before
    runner.close()
    host = ModelHost(settings)
    async with Engine(settings, host) as engine:
        await engine.warmup()

        async def store_and_retrieve(number: int) -> None:
            await engine.vault().store(f"Note {number}: {questions[number].rstrip('?？')} was settled today.")
            await engine.vault().retrieve(questions[-number])

        found["store"] = statistics.median([await timed_ms(store_and_retrieve(number)) for number in range(40)])
    host.close()
    return found


def use_afresh(*arguments) -> dict[str, float]:
    return asyncio.run(use(*arguments))


def baselines(corpus: Corpus, size: int) -> dict[str, float]:
    matrix = np.concatenate([corpus.noisy(start, min(size, start + 50_000)) for start in range(0, size, 50_000)])
    found = {"scan": median_ms(lambda query: matrix @ query, corpus.asked[:20])}
    if size <= 100_000:
        rows = np.arange(size)
        neighbours = np.stack([rows - 1, np.where(rows + 1 < size, rows + 1, -1)], 1)
        published = Published([corpus.text(row) for row in rows], matrix, neighbours)
        found["published"] = median_ms(
            lambda at: published.search(corpus.questions[at], corpus.asked[at], 5), range(30)
        )
    return found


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
    corpus, results = Corpus.read(options.sets, options.answers), {}
    print(f"top 10 as exact search gives it, on {len(corpus.texts)} real vectors: {agreement(corpus):.3f}", flush=True)
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as home:
            settings = Settings(home=home, judge="off", model_wait=600)
            found = results[size] = {"rebuild": asyncio.run(build(corpus, settings, size, options.answers))}
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                found |= fresh.submit(use_afresh, settings, corpus.questions[:QUERIES], options.answers).result()
        found |= baselines(corpus, size)
        print(f"{size} memories: " + ", ".join(f"{name} {value:.1f}" for name, value in found.items()) + " (ms, or MB)")
        ratios = {
            "published / engine": found.get("published", np.nan) / found["engine"],
            "engine / scan": found["engine"] / found["scan"],
            "open / rebuild": found["open"] / found["rebuild"],
            "store and retrieval / the same in the smallest": found["store"] / results[options.sizes[0]]["store"],
        }
        print("    " + ", ".join(f"{name} {value:.3f}" for name, value in ratios.items()), flush=True)
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
