"""The engine against a model of what should be current, through any mix of calls, restarts and two processes."""

import itertools
import random
from dataclasses import dataclass

import pytest


@dataclass
class Fact:
    key: str
    day: int
    stored: int
    restored: int = 0
    retracted: bool = False
    lost_to_erased: bool = False


class Model(dict):
    """Of the facts about a key the latest holds, unless it is retracted. A restore outranks what came before it."""

    def beats(self, winner, loser):
        is_later = (winner.day, winner.stored) > (loser.day, loser.stored)
        return winner.key == loser.key and is_later and winner.stored > loser.restored

    def is_replaced(self, fact):
        # A retracted replacement still leads to whatever replaced it.
        winners = [other for other in self.values() if self.beats(other, fact)]
        return any(not other.retracted or self.is_replaced(other) for other in winners)

    def current(self):
        return {
            atom for atom, each in self.items() if not (each.retracted or each.lost_to_erased or self.is_replaced(each))
        }

    def erase(self, atom):
        erased = self.pop(atom)
        for fact in self.values():
            fact.lost_to_erased |= not erased.retracted and self.beats(erased, fact)


@pytest.mark.parametrize("seed", range(6))
async def test_what_is_served_is_what_the_model_says(make_engine, seed):
    chance, model, steps = random.Random(seed), Model(), itertools.count(1)
    engines = [make_engine(embedder="off") for _ in range(2)]
    for step in itertools.islice(steps, 45):
        action = chance.choice(["store"] * 4 + ["retract", "restore", "erase", "restart"]) if model else "store"
        vault, atom = chance.choice(engines).vault(), chance.choice([*model] or [None])
        if action == "store":
            fact = Fact(chance.choice("ab"), chance.randint(1, 9), step)
            model[(await vault.store(f"Reading {step}", about=fact.key, time=f"2026-01-0{fact.day}")).id] = fact
        elif action == "restart":
            await engines.pop(0).close()
            engines.append(make_engine(embedder="off"))
        else:
            await vault.forget([atom], erase=action == "erase", restore=action == "restore")
            if action == "erase":
                model.erase(atom)
            elif action == "restore":
                model[atom].restored, model[atom].retracted, model[atom].lost_to_erased = step, False, False
            else:
                model[atom].retracted = True
        for engine in engines:
            served = (await engine.vault().retrieve("reading", top_k=100)).results
            assert {each.id for each in served} == model.current(), f"step {step}: {action}"
