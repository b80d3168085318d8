"""A later judge looks again at what an earlier one decided and reviewed."""

import asyncio
from dataclasses import replace

import pytest

from cen_core.domain.records import Author, Relation
from cen_core.models import judging
from tests.core.scripted import Scripted
from tests.core.writing.test_pins import listed

TRAM, CAR = "Kim takes the tram to work", "Kim takes the car to work"
DOUBTFUL = judging.SURE - 0.01
RETIRED, BOTH = {TRAM: "gone", CAR: "current"}, {TRAM: "current", CAR: "current"}


@pytest.fixture
def release(make_engine, monkeypatch):
    """Closes the running engine, and starts one whose judge has this generation and gives these odds."""
    engines = []

    async def release(generation, replaces, **settings):
        for engine in engines:
            await engine.close()
        monkeypatch.setattr(judging, "MODEL", f"judge-{generation}")
        engines[:] = [make_engine(judge := Scripted(replaces), **settings)]
        return engines[0], judge

    return release


async def told(engine, *texts):
    ids = [(await engine.vault().store(text)).id for text in texts or (TRAM, CAR)]
    await engine.vault().catch_up()
    return ids


async def slept(engine):
    assert (await engine.vault().sleep()).unjudged == 0
    return await listed(engine.vault())


async def idled(engine):
    async with asyncio.timeout(30):
        while (await engine.vault().stats()).unjudged:
            await asyncio.sleep(0.15)
    return await listed(engine.vault())


@pytest.mark.parametrize("way", [slept, idled])
@pytest.mark.parametrize("first", [0, DOUBTFUL, 1])
@pytest.mark.parametrize("later", [0, DOUBTFUL, 1])
async def test_the_later_judge_s_word_takes_the_place_of_the_earlier_one_s(release, way, first, later):
    await told((await release(1, first))[0])
    engine, _ = await release(2, later, **({"idle_after": 0.01} if way is idled else {}))
    assert await way(engine) == (RETIRED if later == 1 else BOTH)
    assert (await engine.vault().conflicts()).total == (later == DOUBTFUL)


@pytest.mark.parametrize(("first", "later"), [(1, 0), (0, 1)])
async def test_an_engine_with_the_earlier_judge_does_not_undo_it(release, first, later):
    await told((await release(1, first))[0])
    expected = await slept((await release(2, later))[0])
    engine, judge = await release(1, first)
    await told(engine, CAR)
    assert (await slept(engine), judge.asked) == (expected, [])


async def test_nothing_is_judged_twice_by_one_judge(release):
    await told((await release(1, 1))[0])
    await slept((await release(2, 0))[0])
    engine, judge = await release(2, 1)
    assert (await slept(engine), judge.asked) == (BOTH, [])


async def test_what_an_earlier_judge_made_of_a_turn_or_of_a_late_arrival_is_looked_at_again(release):
    vault = (await release(1, 1))[0].vault()
    await vault.record_turns([{"content": CAR, "time": "2026-06-01"}])
    await vault.store(TRAM, time="2026-01-01")
    await vault.sleep()
    assert await listed(vault) == RETIRED
    assert await slept((await release(2, 0))[0]) == BOTH


@pytest.mark.parametrize(("keep", "later", "expected"), [("both", 1, BOTH), ("newer", 0, RETIRED)])
async def test_the_caller_s_settlement_stands(release, keep, later, expected):
    engine, _ = await release(1, DOUBTFUL)
    assert await engine.vault().settle(keep, [tuple((await told(engine))[::-1])]) == 1
    assert await slept((await release(2, later))[0]) == expected


async def test_what_the_caller_restored_is_not_retired_again(release):
    engine, _ = await release(1, 1)
    await engine.vault().forget((await told(engine))[:1], restore=True)
    assert await slept((await release(2, 1))[0]) == BOTH


async def test_a_rule_s_word_stands(release):
    await told((await release(1, 1))[0], "The release day is Tuesday", "The release day is not Tuesday")
    assert (await slept((await release(2, 0))[0]))["The release day is Tuesday"] == "gone"


@pytest.mark.parametrize(("word", "later", "expected"), [(Relation.COEXISTS, 1, BOTH), (Relation.REPLACES, 0, RETIRED)])
async def test_the_llm_s_word_stands(release, word, later, expected):
    engine, _ = await release(1, DOUBTFUL)
    await told(engine)
    async with engine.opened() as opened:
        (doubt,) = (await opened.writer.view()).contradictions()
        await opened.writer.add([replace(doubt, relation=word, author=Author.LLM, model="llm-1", clock=0)])
    assert await slept((await release(2, later))[0]) == expected
