"""Times the page in Chromium, from a key or a click to the drawn reply, on a small vault and a large one.

    python -m benchmarks.page [--memories 100000]

The memories are made-up turns, and one in a hundred is in an open conflict. No model runs, so search is by keyword.
"""

import argparse
import asyncio
import json
import random
import shutil
import tempfile
import time
from pathlib import Path

from playwright.async_api import async_playwright

from benchmarks.leaderboard import serving
from cen_core import Engine, Settings
from cen_core.domain.atom import Atom, Kind, Mention, Origin
from cen_core.domain.records import Author, Judgement, Relation
from cen_server.http.tokens import Tokens
from cen_server.page import app

_STEP = 1000


async def fill(engine: Engine, count: int) -> None:
    chance = random.Random(0)
    async with engine.opened() as opened:
        for start in range(0, count, _STEP):
            turns = [
                Mention(
                    id=f"{n:024}",
                    atom=Atom(Kind.EPISODE, "user", " ".join(f"w{int(5000 ** chance.random())}" for _ in range(20))),
                    origin=Origin.IMPORT,
                    time=1.6e9 + 1000 * n,
                    session=str(n // 20),
                )
                for n in range(start, start + _STEP)
            ]
            clashes = [
                Judgement(new=new.id, old=old.id, relation=Relation.CONTRADICTS, author=Author.JUDGE, time=new.time)
                for old, new in zip(turns[::100], turns[50::100], strict=True)
            ]
            await opened.writer.add([*turns, *clashes])


async def measure(home: Path, count: int) -> dict[str, int]:
    async with (
        Engine(Settings(home=home, embedder="off", judge="off")) as engine,
        Tokens(engine) as tokens,
        serving(app.create(engine, tokens, "key")) as url,
        async_playwright() as driver,
    ):
        await fill(engine, count)
        browser = await driver.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("google-chrome")
        )
        page, times = await browser.new_page(), {}

        async def timed(name: str, action, drawn: str) -> None:
            began = time.perf_counter()
            await action
            await page.wait_for_function("selector => document.querySelector(selector)", arg=drawn)
            times[name] = round(1000 * (time.perf_counter() - began))
            await asyncio.sleep(1)

        def click(selector: str):
            return page.locator(selector).first.dispatch_event("click")

        await timed("open", page.goto(f"{url}/#token=key"), ".lines, .empty")
        await click("[data-key=Search]")
        await page.fill("#query", "w3 w77 w1234")
        await timed("search", page.keyboard.press("Enter"), ".card")
        await timed("memory", click("[data-id]"), ".graph")
        await timed("timeline", click("[data-key=Timeline]"), ".bars")
        await timed("status", click("[data-key=Status]"), "table")
        await timed("conflicts", click("[data-key=Conflicts]"), ".pair")
        await page.get_by_label("Select all").check()
        await click("[data-key=bulk-newer]")
        await timed("settle_all", click("dialog .primary"), "main .empty")
        await browser.close()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--memories", type=int, default=100_000)
    for count in _STEP, parser.parse_args().memories:
        with tempfile.TemporaryDirectory() as home:
            print(json.dumps({"memories": count, "ms": asyncio.run(measure(Path(home), count))}), flush=True)


if __name__ == "__main__":
    main()
