"""A first retrieval with reading, in stock embeddings of its query.

    python -m benchmarks.speed.reading SET... [--limit 6]

It takes the first vaults of the sets of `benchmarks.conversation changes`, and times the two by turns.
"""

import argparse
import asyncio
import statistics
import tempfile
from pathlib import Path

from sentence_transformers import SentenceTransformer

from benchmarks import sets
from benchmarks.conversation import Agent
from benchmarks.speed.corpus import median_ms, timed_ms
from cen_core import Engine, Settings
from cen_core.domain.settings import Role
from cen_core.models.files import fetch
from cen_tools.toolbox import Toolbox


async def measure(home: Path, paths: list[Path], limit: int) -> None:
    settings = Settings(home=home, model_wait=600, idle_after=86400)
    stock = SentenceTransformer(str(fetch(Role.EMBEDDER, settings.embedder)), device="cpu").float()
    async with Engine(settings) as engine:
        for role in (Role.RERANKER, Role.ARBITER):
            await engine.models.require(role, patient=True)
        for path in paths:
            ours, theirs = [], []
            for number, vault in enumerate(sets.read(path)[:limit]):
                await (agent := Agent(Toolbox(engine), f"{path.name}-{number}")).record(vault["turns"])
                for each in vault["questions"]:
                    ours.append(await timed_ms(agent.ask(query=each["question"], top_k=10, now=each.get("now"))))
                    theirs.append(median_ms(stock.encode, [each["question"]]))
            ours_ms, theirs_ms = statistics.median(ours), statistics.median(theirs)
            print(f"{path.name}: {ours_ms:.0f} ms, or {ours_ms / theirs_ms:.0f} times {theirs_ms:.1f}, of {len(ours)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--limit", type=int, default=6, help="how many vaults of each set")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), options.sets, options.limit))
