import pytest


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
async def test_a_sentence_of_two_facts_is_still_served_when_one_of_them_changes(vault, old, new, query):
    first, second = await vault.store(old), await vault.store(new)
    assert (second.replaced, [each.id for each in second.conflicts]) == ([], [first.id])
    assert first.id in [each.id for each in (await vault.retrieve(query)).results]


async def test_a_sentence_of_two_facts_is_replaced_by_one_that_gives_both(vault):
    first = await vault.store("The office printer is at 192.0.2.10 and runs on the guest network.")
    second = await vault.store("The office printer is now at 192.0.2.44 and runs on the guest network.")
    assert second.replaced == [first.id]


@pytest.mark.parametrize(
    "turns",
    [
        [("user", "No it's fine. Can you remind me what to buy?"), ("user", "None! Are the lessons on Saturdays?")],
        [
            ("assistant", "消费者只有两个，而且每条消息都同步查一次库存，所以队列越积越多。"),
            ("user", "那先把消费者扩到八个吧。"),
        ],
    ],
)
async def test_an_interjection_or_what_the_assistant_said_opens_no_conflict(vault, turns):
    await vault.record_turns([{"speaker": speaker, "content": text} for speaker, text in turns])
    assert (await vault.sleep(seconds=600)).judged
    assert (await vault.stats()).open_conflicts == 0


async def test_a_faint_doubt_leaves_a_rule_alone_and_a_strong_one_is_flagged(vault):
    await vault.store("周五下午不许上线。", kind="rule")
    assert (await vault.store("二期计划 12 月 20 日上线。")).conflicts == []
    rule = await vault.store("Never push directly to main; always open a pull request.", kind="rule")
    exception = await vault.store("It's fine to push directly to main for typo fixes.")
    assert [each.id for each in exception.conflicts] == [rule.id]
