"""Facts that come in passing and change without a word, with the real models and no sleep."""

import pytest


async def tell(vault, *texts):
    turns = [{"content": text, "time": f"2026-{month:02}-01"} for month, text in enumerate(texts, 1)]
    return (await vault.record_turns(turns)).ids


def marked(found):
    return {each.id for each in found.results if each.superseded_by or each.conflicts}


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        (
            "I've spent $575 of my $600 budget, so should I buy cheaper ones?",
            "With my $650 budget, where do I start?",
            "What is my budget?",
        ),
        ("房租每月四千二，帮我排一下这个月的开销？", "房租每月四千八，还能攒下多少？", "我的房租是多少？"),
    ],
)
async def test_a_change_in_passing_is_marked_at_once(vault, old, new, question):
    first, second = await tell(vault, old, new)
    found = await vault.retrieve(question)
    assert (found.results[0].id, marked(found)) == (second, {first})


@pytest.mark.parametrize(
    ("texts", "question"),
    [
        (["Ledgerly uses Poetry; Priya leads it", "Ledgerly uses uv"], "Who leads Ledgerly?"),
        (["scrap JWT, do sessions. Tomas is fine with it", "Tomas left"], "Do we use JWT or sessions?"),
        (["I take a thyroid pill every morning", "I have an oat latte every morning"], "What medication do I take?"),
        (["The vendor doubled its prices", "We left the vendor"], "What did the vendor do with its prices?"),
        (["I paid $40 for the lamp.", "I paid $90 for the rug."], "What did I pay for the lamp and the rug in total?"),
    ],
)
async def test_what_happened_or_was_not_touched_stays_true(vault, texts, question):
    first, _ = await tell(vault, *texts)
    await vault.sleep()
    found = await vault.retrieve(question)
    assert first in {each.id for each in found.results} - marked(found)


async def test_another_persons_number_is_not_known(vault):
    await tell(vault, "我的手机号是13812345678", "Daniel下周去北京出差")
    assert (await vault.retrieve("Daniel的手机号是多少？")).answerable < 0.5
    assert (await vault.retrieve("我的手机号是多少？")).answerable > 0.5


@pytest.mark.parametrize(
    ("texts", "claim"),
    [
        (["You keep saying the launch is on 4 March. That is wrong."], "The launch is on 4 March."),
        (["你说小周对花生过敏，那是你记错了"], "小周对花生过敏"),
    ],
)
async def test_a_denial_counts_against_a_claim(vault, texts, claim):
    *_, last = await tell(vault, *texts)
    found = await vault.verify(claim)
    assert (found.support, [each.id for each in found.conflicts]) == ([], [last])


async def test_a_later_memory_counts_against_a_claim(vault):
    await vault.store("Run the tests with poetry run pytest.", time="2026-01-01")
    later = await vault.store("Tests now run with uv run pytest.", time="2026-02-01")
    found = await vault.verify("Run the tests with poetry")
    assert (found.support, [each.id for each in found.conflicts]) == ([], [later.id])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I am allergic to penicillin", "我对花生过敏"),
        ("I take metformin every day", "我每天吃阿司匹林"),
        ("TODO: CSV export", "CSV export is done"),
    ],
)
async def test_agreement_needs_the_same_value(vault, one, other):
    await vault.store(one, source="first")
    assert not (await vault.verify(other)).support
    assert (await vault.store(other, source="second")).verdict != "grounded"


async def test_two_rules_that_clash_are_never_both_given_plainly(vault):
    await vault.store("Format with black, 88 columns", kind="rule")
    await vault.store("Format with ruff, 100 columns", kind="rule")
    assert [each.content for each in (await vault.context()).rules] == ["Format with ruff, 100 columns"]
