"""The mean reciprocal rank of a system's analogue, for crossings and for the embedding alone.

python -m benchmarks.analogies SET [--answers FILE]

SET is JSON Lines, a pair of analogous systems on each: {lang, system_a_background, system_b_background}, as in SCAR.
All backgrounds of a language go into one vault, and each is asked about in turn. A rank past 100 counts as 0.
"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.remembering import RememberingRunner
from benchmarks.sets import embed, read
from cen_core import Engine, Settings
from cen_core.domain.atom import Atom, Kind
from cen_core.domain.inputs import MAX_TOP_K
from cen_core.state.index import documents

UNDATED = "2026-01-01T00:00:00Z"


async def measure(engine: Engine, runner: RememberingRunner, language: str, texts: list[str]) -> dict[str, float]:
    """The analogue of each text is its neighbour: 0 and 1 are a pair, 2 and 3, and so on."""
    vault, ids = engine.vault(language), []
    for start in range(0, len(texts), 100):
        ids += (await vault.record_turns([{"content": text, "time": UNDATED} for text in texts[start:][:100]])).ids
    await vault.catch_up()
    vectors = np.array([embed(runner, "document", documents(Atom(Kind.FACT, None, text))).mean(0) for text in texts])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    ranks: dict[str, list[float]] = {"embedding": [], "crossings": [], "structure": []}
    for place, memory in enumerate(ids):
        found = (await vault.crossings(memory, top_k=MAX_TOP_K)).results
        nearest = [ids[each] for each in np.argsort(-vectors @ vectors[place]) if each != place]
        orders = (
            nearest[:MAX_TOP_K],
            [each.id for each in found],
            [e.id for e in sorted(found, key=lambda e: -e.structure)],
        )
        for values, order in zip(ranks.values(), orders, strict=True):
            values.append(1 / (1 + order.index(ids[place ^ 1])) if ids[place ^ 1] in order else 0)
    figures = {name: fmean(values) for name, values in ranks.items()}
    gains = np.subtract(ranks["crossings"], ranks["embedding"]).reshape(-1, 2).mean(1)
    figures["ratio"] = figures["crossings"] / figures["embedding"]
    figures["error_of_gain"] = float(gains.std(ddof=1) / np.sqrt(len(gains)))
    return {name: round(value, 3) for name, value in figures.items()}


async def main(options: argparse.Namespace, home: Path) -> None:
    settings, rows = Settings(home=home, model_wait=600, judge="off"), read(options.set)
    runner = RememberingRunner(settings, options.answers or home / "answers.db")
    async with Engine(settings, runner) as engine:
        for language in dict.fromkeys(row["lang"] for row in rows):
            texts = [row[f"system_{side}_background"] for row in rows if row["lang"] == language for side in "ab"]
            print(json.dumps({"language": language} | await measure(engine, runner, language, texts)), flush=True)
    runner.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--answers", type=Path, help="keep the models' answers in this file between runs")
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(parser.parse_args(), Path(scratch)))
