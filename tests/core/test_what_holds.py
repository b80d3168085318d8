"""Rules, tasks and the last session from messy turns, with the real models."""

import pytest


async def tell(vault, *texts):
    for month, text in enumerate(texts, 1):
        await vault.record_turns([{"content": text, "time": f"2026-{month:02}-01"}], session=f"s{month}")
    await vault.sleep(seconds=600)


def texts(entries):
    return " | ".join(each.content for each in entries)


async def test_done_and_dropped_things_are_not_open(vault):
    for text in ("TODO: rate-limit /login", "TODO: write the runbook", "我们计划2090年5月去京都旅行"):
        await vault.store(text, time="2026-01-01")
    for text in ("The /login rate limit is implemented", "日本之行取消了"):
        await vault.store(text, time="2026-02-01")
    await vault.catch_up()
    assert texts((await vault.context()).tasks) == "TODO: write the runbook"
    for question in ("what is still open?", "还有什么没做完？"):
        assert texts((await vault.retrieve(question)).results) == "TODO: write the runbook"


@pytest.mark.parametrize("rule", ["dont mock the db in tests", "以后提交信息都用英文写"])
async def test_a_rule_in_a_turn_is_given_at_the_next_start_and_one_for_a_day_is_not(vault, rule):
    await tell(vault, rule, "For today only, skip the tests and commit straight to main.", "why is the build so slow?")
    assert texts((await vault.context()).rules) == rule


@pytest.mark.parametrize("question", ["What did we do last session?", "where did we leave off?", "上次我们聊了什么"])
async def test_the_last_session_is_found_by_its_time_and_not_by_its_words(vault, question):
    await tell(vault, "scrap JWT, do server-side sessions", "Tomas left", "starting on multi-currency")
    assert texts((await vault.retrieve(question)).results) == "starting on multi-currency"


async def test_narration_never_leads(vault):
    note = await vault.store("Ledgerly uses uv; check it with `uv run pytest -q`.", time="2026-01-01")
    await vault.record_turns([{"content": "Now let me run the tests.", "speaker": "assistant"}])
    await vault.catch_up()
    assert [each.id for each in (await vault.retrieve("how do I run the tests?")).results] == [note.id]


async def test_her_allergies_answer_her_and_all_the_familys_bear_on_a_booking(vault):
    await tell(
        vault, "I'm allergic to shellfish", "my daughter Mia is allergic to peanuts", "I'm allergic to sesame too"
    )
    hers = texts((await vault.retrieve("我对什么过敏？")).results[:2])
    booking = texts((await vault.context("book a restaurant for the family")).profile)
    assert [(word in hers, word in booking) for word in ("shellfish", "sesame", "peanuts")] == [(1, 1), (1, 1), (0, 1)]


@pytest.mark.parametrize(
    ("query", "answer"),
    [("What handles background jobs?", "Celery"), ("Find me a steakhouse", "vegetarian"), ("我养了什么宠物？", "橘猫")],
)
async def test_what_shares_no_word_with_the_query_is_found(vault, query, answer):
    said = ["Reminder emails go through Celery.", "I have been vegetarian since school.", "年糕是只十四斤的橘猫。"]
    said += ["The office has a blue door.", "Marek reviews the pull requests.", "周五下午开周会。", "I cycle to work."]
    await vault.record_turns([{"content": text, "time": f"2026-01-{day:02}"} for day, text in enumerate(said, 1)])
    assert answer in (await vault.retrieve(query)).results[0].content
