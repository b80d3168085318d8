"""Recall before and after sleep, and the semantic memories that sleep makes.

python -m benchmarks.sleep SET [--answers FILE] [--judge]

SET is a recall set, as `sets.py` describes it. Without --judge, sleep settles and weighs, and leaves the backlog.
"""

import argparse
import asyncio
import json
import tempfile
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path
from statistics import fmean

from benchmarks.remembering import RememberingRunner
from benchmarks.sets import UNDATED, read
from cen_core import Engine, Settings, Vault


async def record(vault: Vault, turns: list[dict]) -> dict[str | None, set[str]]:
    """Return the turns that each memory stands for."""
    stands_for = defaultdict(set)
    for (session, _), group in groupby(enumerate(turns), lambda each: (each[1].get("session"), each[0] // 200)):
        batch = [turn for _, turn in group]
        messages = [{"content": t["text"], "speaker": t.get("speaker"), "time": t.get("time", UNDATED)} for t in batch]
        for turn, memory in zip(batch, (await vault.record_turns(messages, session=session)).ids, strict=True):
            stands_for[memory].add(turn["id"])
    await vault.catch_up()
    return stands_for


async def recalls(vault: Vault, questions: list[dict], stands_for: dict[str | None, set[str]], k: int) -> list[float]:
    shares = []
    for each in (each for each in questions if each["evidence"]):
        results = (await vault.retrieve(each["question"], top_k=k, now=each.get("now"))).results
        found = set().union(*(stands_for[result.id] for result in results))
        shares.append(len(found & set(each["evidence"])) / len(each["evidence"]))
    return shares


async def main(options: argparse.Namespace, home: Path) -> None:
    settings = Settings(home=home, model_wait=600, sleep_every_hours=0, **({} if options.judge else {"judge": "off"}))
    runner = RememberingRunner(settings, options.answers or home / "answers.db")
    before, after, counts = [], [], Counter()
    for row in read(options.set)[: options.limit]:
        async with Engine(settings, runner) as engine:
            stands_for = await record(engine.vault(row["name"]), row["turns"])
            before += await recalls(engine.vault(row["name"]), row["questions"], stands_for, options.k)
        # Another engine, or sleep would strengthen just the memories that the questions had retrieved.
        async with Engine(settings, runner) as engine:
            vault, finished = engine.vault(row["name"]), False
            while not finished:
                report = await vault.sleep()
                finished = report.finished
                counts.update(settled=len(report.settled), strengthened=report.strengthened, faded=report.faded)
                for each in report.settled:
                    print(f"{each.occasions} occasions, entropy {each.entropy}: {each.speaker}: {each.content}")
            stats = await vault.stats()
            counts.update(atoms=stats.atoms, outdated=stats.outdated, second_run=(await vault.sleep()).changes)
            after += await recalls(vault, row["questions"], stands_for, options.k)
    runner.close()
    print(json.dumps({"before": round(fmean(before), 4), "after": round(fmean(after), 4), **counts}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("-k", type=int, default=10)
    parser.add_argument("--limit", type=int, help="measure the first few vaults")
    parser.add_argument("--answers", type=Path, help="keep the models' answers in this file between runs")
    parser.add_argument("--judge", action="store_true", help="judge the backlog too, which takes far longer")
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(parser.parse_args(), Path(scratch)))
