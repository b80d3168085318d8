"""What a change costs: many versions of one fact, an erasure in a large vault, and a server that is kept busy.

    python -m benchmarks.speed.changing versions [--versions 2000] [--repeats 5000] [--embedder]
    python -m benchmarks.speed.changing erasure [--memories 100000]
    python -m benchmarks.speed.changing health [--memories 100000] [--versions 2000] [--embedder] [--only NAME ...]
                                               [--long-turns 40] [--messages 20000]

It needs no data set, and no model unless --embedder is given. The large vault has made-up turns with random vectors of
the real width, so that its file and its snapshot have their real size. Each measure is printed as a line of JSON.

The aims: at many versions, at most twice the time at ten; an erasure in a hundredth of a rebuild, with its text then in
no file; and no wait for /health of over half a second.
"""

import argparse
import asyncio
import json
import tempfile
from typing import Any

from benchmarks.speed import erasure, health, versions
from cen_core import Engine, Settings


def report(name: str, figures: dict[str, Any]) -> None:
    rounded = {key: float(f"{each:.3g}") if isinstance(each, float) else each for key, each in figures.items()}
    print(json.dumps({name: rounded}), flush=True)


async def run_versions(settings: Settings, options: argparse.Namespace) -> None:
    async with Engine(settings) as engine:
        await engine.warmup()
        for name, way in versions.WAYS.items():
            count = options.versions if any(way) else options.repeats
            report(f"{name}, {count} against {versions.FEW}", await versions.compare(engine, name, count))


async def run_erasure(settings: Settings, options: argparse.Namespace) -> None:
    await erasure.measure(settings, options.memories, report)


async def run_health(settings: Settings, options: argparse.Namespace) -> None:
    turns = options.long_turns, options.messages
    await health.measure(settings, options.memories, options.versions, turns, options.only, report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    jobs = parser.add_subparsers(required=True)
    (restating := jobs.add_parser("versions")).set_defaults(job=run_versions)
    (erasing := jobs.add_parser("erasure")).set_defaults(job=run_erasure, embedder=True)  # It brings its own.
    (serving := jobs.add_parser("health")).set_defaults(job=run_health)
    for each in (restating, serving):
        each.add_argument("--versions", type=int, default=2000)
        each.add_argument("--embedder", action="store_true", help="use the real one; /add then embeds 16 MB")
    for each in (erasing, serving):
        each.add_argument("--memories", type=int, default=100_000, help="at least 1000")
    restating.add_argument("--repeats", type=int, default=5000, help="how often one text is said")
    serving.add_argument("--long-turns", type=int, default=40, help="in one call; 200 fill the body")
    serving.add_argument("--messages", type=int, default=20_000, help="in one /add; 100000 fill the body")
    serving.add_argument("--only", nargs="+", default=[], metavar="NAME", help="the calls with this in their name")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        embedder = {} if options.embedder else {"embedder": "off"}
        settings = Settings(home=home, judge="off", reranker="off", model_wait=600, sleep_every_hours=0, **embedder)
        asyncio.run(options.job(settings, options))


if __name__ == "__main__":
    main()
