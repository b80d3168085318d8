"""A store and a retrieval at many versions of one fact, against the same at ten."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cen_core import Engine, Vault

FEW = 10
QUESTION = "What is the build number?"

_ROUNDS, _TURNS = 12, 5


class Way(NamedTuple):
    """How a version names the one before it. With neither, it is the same text again."""

    key: bool
    chain: bool


WAYS = {
    "key": Way(key=True, chain=False),
    "chain": Way(key=False, chain=True),
    "both": Way(key=True, chain=True),
    "repeat": Way(key=False, chain=False),
}


@dataclass
class Fact:
    vault: Vault
    way: Way
    count: int = 0
    latest: str = ""

    async def restate(self, times: int = 1) -> None:
        for _ in range(times):
            self.count += 1
            stored = await self.vault.store(
                f"The build number is {self.count if any(self.way) else 7}",
                about="build" if self.way.key else None,
                replaces=[self.latest] if self.way.chain and self.latest else [],
            )
            if stored.status == "refused":
                raise RuntimeError(f"Version {self.count} was refused: {stored.reasons}")
            self.latest = stored.id

    async def ask(self) -> None:
        if [each.id for each in (await self.vault.retrieve(QUESTION)).results] != [self.latest]:
            raise RuntimeError(f"At {self.count} versions, the latest is not the one result.")


async def compare(engine: Engine, name: str, count: int) -> dict[str, float]:
    """Return the median milliseconds at `FEW` and at `count` versions, timed by turns, and their ratios.

    Each round has a new small vault, so that it stays within two versions of `FEW`.
    """
    many, times = Fact(engine.vault(name), WAYS[name]), defaultdict(list)
    await many.restate(count)
    await many.vault.catch_up()
    for number in range(_ROUNDS):
        few = Fact(engine.vault(f"{name} {number}"), WAYS[name])
        await few.restate(FEW - _TURNS // 2 - 1)
        await few.ask()
        for fact in _by_turns(few, many):
            for call, job in (("store", fact.restate), ("retrieve", fact.ask)):
                began = time.perf_counter()
                await job()
                times[call, fact is many].append(1000 * (time.perf_counter() - began))
    found = {}
    for call in ("store", "retrieve"):
        at_few, at_many = (statistics.median(times[call, is_many]) for is_many in (False, True))
        found |= {f"{call}_ms_few": at_few, f"{call}_ms_many": at_many, f"{call}_ratio": at_many / at_few}
    return found


def _by_turns(one: Fact, other: Fact) -> Iterator[Fact]:
    for _ in range(_TURNS):
        yield from (one, other)
