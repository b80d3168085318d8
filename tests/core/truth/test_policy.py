"""What comes of the judge's word. Its odds are scripted, so a failure here is the policy's and not the model's."""

import pytest

from cen_core.models.judging import SURE, UNSURE
from tests.core.scripted import Scripted

DOUBTFUL = (UNSURE + SURE) / 2
OLD, NEW = "The printer is at 192.0.2.10", "The printer is at 192.0.2.44"


@pytest.fixture
def judged(make_engine):
    """Makes a vault whose judge gives one probability that any newer statement replaces any older one."""
    return lambda replaces: make_engine(Scripted(replaces)).vault()


def outcome(stored):
    return "refused" if stored.status == "refused" else "retired" if stored.replaced else len(stored.conflicts)


@pytest.mark.parametrize(
    ("replaces", "expected"), [(UNSURE - 0.01, 0), (UNSURE + 0.01, 1), (SURE - 0.01, 1), (SURE + 0.01, "retired")]
)
async def test_only_a_sure_judge_retires_a_memory_and_an_unsure_one_opens_a_conflict(judged, replaces, expected):
    vault = judged(replaces)
    await vault.store(OLD)
    assert outcome(await vault.store(NEW)) == expected


@pytest.mark.parametrize("protection", ["rule", "self", "pin"])
@pytest.mark.parametrize(("replaces", "expected"), [(DOUBTFUL, 0), (SURE - 0.01, 1), (1, "refused")])
async def test_a_faint_doubt_leaves_a_protected_memory_alone_and_a_strong_one_is_flagged(
    judged, protection, replaces, expected
):
    vault = judged(replaces)
    held = await vault.store(OLD, kind="fact" if protection == "pin" else protection)
    if protection == "pin":
        await vault.pin(held.id)
    assert outcome(await vault.store(NEW)) == expected


async def test_a_restatement_is_a_second_witness(make_engine):
    vault = make_engine(Scripted().says("address", OLD, restates=0.9)).vault()
    first = await vault.store(OLD, source="label")
    second = await vault.store("The printer's address is 192.0.2.10", source="router")
    assert (second.verdict, second.reasons) == ("grounded", [f"agrees with {first.id}"])


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        (
            "Staging is at staging.tidewater.dev and deploys on every merge.",
            "Staging deploys are manual now; merges no longer trigger them.",
            "What is the address of staging?",
        ),
        ("青禾的后端用 Go 写，数据库是 MySQL 8。", "青禾的数据库换成 PostgreSQL 了。", "后端用什么语言写"),
    ],
)
async def test_a_sentence_of_two_facts_is_still_served_when_one_of_them_changes(judged, old, new, query):
    vault = judged(1)
    first, second = await vault.store(old), await vault.store(new)
    assert (second.replaced, [each.id for each in second.conflicts]) == ([], [first.id])
    assert first.id in [each.id for each in (await vault.retrieve(query)).results]


async def test_a_sentence_of_two_facts_is_replaced_by_one_that_gives_both(judged):
    vault = judged(1)
    first = await vault.store("The office printer is at 192.0.2.10 and runs on the guest network.")
    second = await vault.store("The office printer is now at 192.0.2.44 and runs on the guest network.")
    assert second.replaced == [first.id]


async def test_the_judge_puts_a_turn_below_its_successor_but_does_not_hide_it(judged):
    vault = judged(1)
    (turn,) = (await vault.record_turns([{"content": OLD}])).ids
    new = await vault.store(NEW)
    found = (await vault.retrieve("printer")).results
    assert [(each.id, each.superseded_by) for each in found] == [(new.id, None), (turn, new.id)]


@pytest.mark.parametrize(
    ("turns", "conflicts"),
    [
        ([("user", OLD), ("user", NEW)], 1),
        ([("assistant", "消费者只有两个，所以队列越积越多。"), ("user", "那先把消费者扩到八个吧。")], 0),
    ],
)
async def test_what_the_assistant_said_opens_no_conflict(judged, turns, conflicts):
    vault = judged(0.7)
    await vault.record_turns([{"speaker": speaker, "content": text} for speaker, text in turns])
    assert (await vault.sleep()).judged
    assert (await vault.stats()).open_conflicts == conflicts
