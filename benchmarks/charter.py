"""How often a task brings up the rule that it touches, and how often one that it does not.

python -m benchmarks.charter

A line of `data/rules.tsv` is a rule and two tasks that touch it, in other words. They are model-written, and the
threshold was chosen on them. Each language has a vault of its own.
"""

import asyncio
import json
import tempfile
from pathlib import Path
from statistics import fmean

from cen_core import Engine, Kind, ModelHost, Settings

RULES = Path(__file__).parent / "data" / "rules.tsv"


async def main(home: Path) -> None:
    lines = [line.split("\t") for line in RULES.read_text(encoding="utf-8").splitlines()]
    settings = Settings(home=home, model_wait=600, judge="off")
    host, found, first, idle = ModelHost(settings), [], [], []
    async with Engine(settings, host) as engine:
        for name, is_english in (("en", True), ("zh", False)):
            vault, own = engine.vault(name), [line for line in lines if line[0].isascii() == is_english]
            for rule, *_ in own:
                await vault.store(rule, kind=Kind.RULE)
            await vault.catch_up()
            for rule, task in ((rule, task) for rule, *tasks in own for task in tasks):
                shown = [each.content for each in (await vault.context(task)).rules]
                found.append(rule in shown)
                first.append(shown[:1] == [rule])
                idle.append((len(shown) - found[-1]) / (len(own) - 1))
    host.close()
    figures = {"found": found, "first": first, "others_shown": idle}
    print(json.dumps({name: round(fmean(values), 2) for name, values in figures.items()}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
