"""Stores facts that are all true in one vault, and counts those that the gates retire, refuse or flag.

    python -m benchmarks.true_facts [FILE]

The file has a fact on each line. The default, `data/true-facts.txt`, is model-written.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from cen_core import Engine, Settings


async def main(facts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as home:
        async with Engine(Settings(home=home, model_wait=600)) as engine:
            vault = engine.vault()
            stored = {(await vault.store(fact)).id: fact for fact in facts}
            await vault.catch_up()
            pages = [await vault.retrieve(kind="fact", top_k=100, offset=at) for at in range(0, len(facts), 100)]
    served = {each.id: each for page in pages for each in page.results}
    lost = [fact for atom, fact in stored.items() if atom not in served]
    flagged = [each for each in served.values() if each.conflicts or each.superseded_by]
    for fact in lost:
        print("lost:", fact)
    for each in flagged:
        print("flagged:", each.content, "|", stored[each.superseded_by or each.conflicts[0]])
    print(
        f"{len(facts)} facts: {len(lost)} retired or refused, {len(flagged)} flagged (a conflict flags both its sides)"
    )


if __name__ == "__main__":
    file = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("data") / "true-facts.txt"
    asyncio.run(main(file.read_text(encoding="utf-8").splitlines()))
