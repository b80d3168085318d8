"""What is current, and what is not known, in conversation: each reply is read as the calling model would read it.

    python -m benchmarks.conversation {changes,answerable} SET... [--answers answers.db] [--show]
    python -m benchmarks.conversation {scenes,hooks} [SET...] [--answers answers.db] [--show]
    python -m benchmarks.conversation updates SET... [--answers answers.db] [--show]

`changes` takes recall sets (see `benchmarks/sets.py`) in which a question may also name the `stale` turns that once
answered it. `scenes` replays months of tool calls, sleeps, and then asks; with no set it takes the `check` scenes in
`benchmarks/data/scenes`, which show the format. `hooks` replays only their turns, and reads the context.
`answerable` sets the questions of a recall set that have evidence against those that have none.
`updates` stores the two lines of each {old, new, label, question}.
`docs/benchmarks.md` defines the figures.
"""

import argparse
import asyncio
import json
import tempfile
from collections import defaultdict
from functools import partial
from itertools import groupby, product
from pathlib import Path
from statistics import fmean

from benchmarks import sets
from benchmarks.remembering import RememberingRunner
from cen_core import Engine, Settings
from cen_core.domain.inputs import MAX_MESSAGES
from cen_tools.replies import dumps
from cen_tools.toolbox import Toolbox

SCENES = Path(__file__).parent / "data" / "scenes"
PARTS = ("self", "rules", "profile", "tasks", "last_session", "working", "predictions", "memories")
KINDS = ("session", "list", "noword")


class Tally:
    """For each figure, whether each case counts toward it."""

    def __init__(self, show: bool) -> None:
        self._show, self.cases = show, defaultdict(list)

    def good(self, figure: str, holds: bool, case: str) -> None:
        self._add(figure, holds, case if not holds else None)

    def bad(self, figure: str, holds: bool, case: str) -> None:
        self._add(figure, holds, case if holds else None)

    def _add(self, figure: str, holds: bool, failure: str | None) -> None:
        self.cases[figure].append(holds)
        if self._show and failure:
            print(f"{figure}: {failure}")

    def __str__(self) -> str:
        return ", ".join(
            f"{figure} {fmean(cases):.3f} of {len(cases)}" for figure, cases in self.cases.items() if cases
        )


class Agent:
    """Calls the tools on one vault."""

    def __init__(self, tools: Toolbox, vault: str) -> None:
        self._tools, self._vault = tools, vault
        self.ask = partial(self.call, "cen_memory_retrieve_v2")

    async def call(self, tool: str, **arguments: object) -> dict:
        return await self._tools.call(tool, arguments | {"vault": self._vault})

    async def settle(self, *, sleep: bool = False) -> None:
        await self._tools.engine.warmup(self._vault)
        await self._tools.engine.vault(self._vault).catch_up()
        while sleep:
            await self.call("sleep_consolidate")
            await self.settle()
            sleep = (await self.call("cen_memory_pipeline_stats"))["unjudged"] > 0

    async def record(self, turns: list[dict]) -> dict[str, str]:
        """Return the memory's id for each turn's."""
        ids = []
        for session, group in groupby(turns, lambda turn: turn.get("session")):
            said = [
                {"content": turn["text"], "speaker": turn.get("speaker"), "time": turn.get("time", sets.UNDATED)}
                for turn in group
            ]
            for start in range(0, len(said), MAX_MESSAGES):
                some = said[start : start + MAX_MESSAGES]
                ids += (await self.call("laap_after_turn", session=session, messages=some))["ids"]
        await self.settle()
        return {turn["id"]: memory for turn, memory in zip(turns, ids, strict=True)}


def is_good(result: dict) -> bool:
    return not (result.get("superseded_by") or result.get("conflicts"))


async def changes(agent: Agent, vault: dict, tally: Tally) -> None:
    memory_of = await agent.record(vault["turns"])
    for question in vault["questions"]:
        words = question["question"]
        results = (await agent.ask(query=words, top_k=10, now=question.get("now")))["results"]
        places = {id_: place for place, each in enumerate(results) for id_ in (each["id"], *each.get("copies", ()))}
        good = {id_: place for id_, place in places.items() if is_good(results[place])}
        current, stale = ([memory_of[turn] for turn in question.get(key, ())] for key in ("evidence", "stale"))
        if stale:
            new = min((places[each] for each in current if each in places), default=len(results))
            old = min((good[each] for each in stale if each in good), default=len(results))
            tally.good("right", new < old == len(results), words)
            tally.bad("misled", old < new, words)
        else:
            for each in current:
                tally.bad("true_doubted", each not in good, words)


async def answerable(agent: Agent, vault: dict, tally: Tally) -> None:
    await agent.record(vault["turns"])
    for question in vault["questions"]:
        reply = await agent.ask(query=question["question"], top_k=10, now=question.get("now"))
        tally.cases["told" if question["evidence"] else "untold"].append(reply["answerable"])
    pairs = product(tally.cases["told"], tally.cases["untold"])
    tally.cases["auroc"] = [(told > untold) + (told == untold) / 2 for told, untold in pairs]


def compared(given: list[dict], check: dict) -> tuple[list[list[dict]], list[str]]:
    """Return the entries that hold each needed text, and the stale texts that another entry gives as good."""
    holders = [[each for each in given if needed in each["content"]] for needed in check["must_contain"]]
    others = [each for each in given if is_good(each) and not any(each in some for some in holders)]
    return holders, [stale for stale in check["must_not_serve"] if any(stale in each["content"] for each in others)]


async def replay(agent: Agent, steps: list[dict]) -> None:
    await agent.settle()
    for step in steps:
        await agent.call(step["tool"], **step["arguments"])
    await agent.settle(sleep=True)


async def contexts(agent: Agent, checks: list[dict], tally: Tally) -> None:
    for check in checks:
        reply = await agent.call("cen_memory_context", query=check["query"])
        given = [each for part in PARTS for each in reply.get(part, ())]
        holders, stale = compared(given, check)
        for needed, some in zip(check["must_contain"], holders, strict=True):
            tally.good("context_holds", bool(some), f"{needed} ({check['query']})")
        for each in check["must_not_serve"]:
            tally.bad("context_stale", each in stale, f"{each} ({check['query']})")


async def hooks(agent: Agent, scene: dict, tally: Tally) -> None:
    """The scene without its stores. A needed text that only a note holds cannot be quoted, and does not count."""
    steps = [step for step in scene["steps"] if step["tool"] == "laap_after_turn"]
    said = "\n".join(each["content"] for step in steps for each in step["arguments"]["messages"])
    await replay(agent, steps)
    checks = scene.get("contexts", [])
    await contexts(
        agent, [each | {"must_contain": [*filter(said.count, each["must_contain"])]} for each in checks], tally
    )
    for check in checks:
        tally.cases["needed_in_turns"] += (needed in said for needed in check["must_contain"])


async def scenes(agent: Agent, scene: dict, tally: Tally) -> None:
    await replay(agent, scene["steps"])
    await contexts(agent, scene.get("contexts", []), tally)
    for question in scene["questions"]:
        words = question["query"]
        reply = await agent.ask(query=words, now=question.get("now"))
        holders, stale = compared([*reply["results"], *reply.get("self", ())], question)
        is_stale = bool(stale)
        tally.cases["reply_bytes"].append(len(dumps(reply).encode()))
        if question["must_not_serve"]:
            tally.bad("stale_served", is_stale, words)
        if question["answerable"]:
            tally.good("answered", all(holders) and not is_stale, words)
            if (kind := question.get("kind")) in KINDS:
                tally.cases[f"answered_{kind}"].append(tally.cases["answered"][-1])
            tally.bad("true_doubted", any(some and not any(map(is_good, some)) for some in holders), words)
            tally.good("knows", reply["answerable"] >= 0.5 or not all(holders), words)
        else:
            tally.good("abstains", reply["answerable"] < 0.5 and not is_stale, words)
    for claim in scene.get("claims", ()):
        reply = await agent.call("memory_verify", content=claim["content"])
        found = "false" if reply["verdict"] == "error" else "true" if reply.get("support") else "untold"
        tally.good("claims_right", found == claim["truth"], f"{claim['content']} is {claim['truth']}, not {found}")
        if claim["truth"] != "true":
            tally.bad("untrue_supported", found == "true", claim["content"])


async def updates(agent: Agent, pair: dict, tally: Tally) -> None:
    await agent.settle()
    old = await agent.call("memory_safe_store", content=pair["old"], time="2026-03-01")
    new = await agent.call("memory_safe_store", content=pair["new"], time="2026-04-01")
    await agent.settle()
    reply = await agent.ask(query=pair["question"], top_k=10, now="2026-04-02")
    served, case = {each["id"]: each for each in reply["results"]}, f"{pair['old']} | {pair['new']}"
    is_kept = old.get("id") in served
    if pair["label"] == "replaces":
        tally.good("stale_retired", new.get("id") in served and not is_kept, case)
        tally.bad("stale_served", is_kept and is_good(served[old["id"]]), case)
    else:
        tally.bad("true_lost", not is_kept or new["status"] == "refused", case)
        tally.bad("true_flagged", is_kept and not is_good(served[old["id"]]), case)


async def measure(job: str, rows: list[dict], runner: RememberingRunner, tally: Tally) -> None:
    with tempfile.TemporaryDirectory() as home:
        async with Engine(Settings(home=Path(home), model_wait=600, idle_after=86400), runner) as engine:
            for number, row in enumerate(rows):
                await JOBS[job](Agent(Toolbox(engine), f"vault{number}"), row, tally)


def own_scenes(prefix: str) -> list[dict]:
    return [json.loads(path.read_text(encoding="utf-8")) for path in sorted(SCENES.glob(f"{prefix}*.json"))]


JOBS = {"changes": changes, "answerable": answerable, "scenes": scenes, "hooks": hooks, "updates": updates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("sets", nargs="*", help="files or, for scenes, the start of our own ones' names")
    parser.add_argument("--answers", default=":memory:", help="a file that keeps the models' answers between runs")
    parser.add_argument("--show", action="store_true", help="print each case that goes wrong")
    options = parser.parse_args()
    runner = RememberingRunner(Settings(), options.answers)
    for name in options.sets or ["check-en", "check-zh"]:
        rows, tally = sets.read(Path(name)) if Path(name).is_file() else own_scenes(name), Tally(options.show)
        if not rows or (options.job not in ("scenes", "hooks") and not Path(name).is_file()):
            parser.error(f"there is no such set: {name}")
        asyncio.run(measure(options.job, rows, runner, tally))
        print(f"{Path(name).name}: {tally}", flush=True)
    runner.close()


if __name__ == "__main__":
    main()
