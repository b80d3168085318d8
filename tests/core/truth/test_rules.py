import json
import random
from itertools import permutations
from pathlib import Path

import pytest

from cen_core.domain.records import Clash
from cen_core.truth.rules import clash_of, corrects, may_correct

ROOT = Path(__file__).parents[3]
NEGATION, FACTUAL, TEMPORAL = Clash.NEGATION, Clash.FACTUAL, Clash.TEMPORAL
PHONE_CHANGED = "Lorry's phone number is not 13812345678, it has changed to 13987654321"
CHINESE_PHONE_CHANGED = "Lorry 的手机号不是 13812345678，已更换为 13987654321"

CORRECTIONS = [
    (PHONE_CHANGED, "Lorry's phone number is 13812345678", NEGATION),
    (CHINESE_PHONE_CHANGED, "Lorry 的手机号是 13812345678", NEGATION),
    ("Lorry's phone number is not 13987654321, it is 13700001111", PHONE_CHANGED, NEGATION),
    ("Lorry 的手机号不是 13987654321，而是 13700001111", CHINESE_PHONE_CHANGED, NEGATION),
    ("Lorry's phone number is 13812345678", PHONE_CHANGED, NEGATION),
    ("Lorry changed his phone number from 13812345678 to 13987654321", "Lorry's number is 138 1234 5678", TEMPORAL),
    ("The port is not 80 but 8080.", "The port is 80.", NEGATION),
    ("Ana isn't vegetarian.", "Ana is vegetarian.", NEGATION),
    ("Ana is vegetarian.", "Ana is not vegetarian.", NEGATION),
    ("Ana doesn’t like olives.", "Ana likes olives.", NEGATION),
    ("Bo has no car.", "Bo has a car.", NEGATION),
    ("I can't swim.", "I can swim.", NEGATION),
    ("我不喜欢香菜。", "我喜欢香菜。", NEGATION),
    ("我喜欢香菜", "我不喜欢香菜", NEGATION),
    ("小王没有驾照。", "小王有驾照。", NEGATION),
    ("Sorry, my mistake: the class is on Monday, not Thursday.", "The class is on Thursday.", FACTUAL),
    ("The class is on Monday, not on Thursday.", "The class is on Thursday.", FACTUAL),
    ("The budget is $1,500 not $1,200", "The budget is $1200", FACTUAL),
    ("Billing uses Postgres instead of MySQL.", "Billing uses MySQL.", FACTUAL),
    ("We use pnpm instead of npm for the web app.", "We use npm for the web app.", FACTUAL),
    ("你记岔了，我老家是湖南邵阳，不是衡阳。", "我老家是湖南衡阳的。", FACTUAL),
    ("例会是周四不是周三", "例会是周三", FACTUAL),
    ("我属虎，不属兔。", "我属兔。", FACTUAL),
    ("I no longer work at Orchard.", "I work at Orchard as a designer.", TEMPORAL),
    ("Ferris doesn't smoke anymore, four months clean.", "Ferris smokes.", TEMPORAL),
    ("I used to live in Berlin.", "I live in Berlin.", TEMPORAL),
    ("I moved from Berlin to Lisbon.", "I live in Berlin.", TEMPORAL),
    ("The stand-up has moved from 9:30 to 10:00.", "The stand-up is at 9:30.", TEMPORAL),
    ("We changed the timeout from 30 s to 60 s.", "The timeout is 30 s.", TEMPORAL),
    ("We switched from Jira to Linear.", "We use Jira.", TEMPORAL),
    ("My rent went up from 900 to 950.", "My rent is 900.", TEMPORAL),
    ("My rent went from 950 to 990.", "My rent went from 900 to 950.", TEMPORAL),
    ("例会从周三改到周四了。", "例会在周三。", TEMPORAL),
    ("我从北京搬到了上海。", "我住在北京。", TEMPORAL),
    ("房租从4200元涨到4600元。", "房租是4200元。", TEMPORAL),
    ("桑榆不再跳广场舞了，晚上在家带孙子。", "桑榆每晚都跳广场舞。", TEMPORAL),
    ("我不喝咖啡了。", "我每天喝咖啡。", TEMPORAL),
    ("我以前住在北京，现在住在上海。", "我住在北京。", TEMPORAL),
]

HARMLESS = [
    # Another subject or attribute.
    (PHONE_CHANGED, "Mira's phone number is 13812345678"),
    (PHONE_CHANGED, "Lorry's fax number is 13812345678"),
    (PHONE_CHANGED, "Lorry's sister's phone number is 13812345678"),
    (CHINESE_PHONE_CHANGED, "Mira 的手机号是 13812345678"),
    (CHINESE_PHONE_CHANGED, "Lorry 妈妈的手机号是 13812345678"),
    ("Server A is not in Oslo.", "Server B is in Oslo."),
    ("Server A is not in Oslo.", "The server is in Oslo."),
    ("Bob doesn't trust Ann.", "Ann trusts Bob."),
    ("He doesn't live in Oslo.", "He lives in Oslo."),
    ("My phone case is red, not black.", "My phone is black."),
    ("我的手机壳是红色，不是黑色。", "我的手机是黑色。"),
    ("老大不再学钢琴了。", "老二在学钢琴。"),
    ("I don't write C++.", "I write C."),
    ("The offset is not -5.", "The offset is 5."),
    ("The port is not 80.", "The port is 8080."),
    ("I no longer eat meat.", "I eat meat substitutes."),
    ("I no longer work overtime at Orchard.", "I work at Orchard."),
    ("I no longer work.", "I work on my novel."),
    ("Lorry changed her fax number from 13812345678 to 13987654321", "Lorry's phone number is 13812345678"),
    ("Lorry's new phone is not black.", "Lorry's phone is black."),
    ("Lorry's account number is not 13812345678", "Lorry's phone number is 13812345678"),
    ("Lorry 把妈妈的手机号从 13812345678 换成了 13987654321", "Lorry 的手机号是 13812345678"),
    # Journeys and ranges.
    ("I flew from Berlin to Lisbon.", "I live in Berlin."),
    ("I went from Berlin to Lisbon.", "I live in Berlin."),
    ("The shop is open from 9 to 5.", "The shop is open at 9."),
    ("The fee ranges from 5 to 10.", "The fee is 5."),
    ("我从北京飞到上海。", "我住在北京。"),
    ("会议从周一到周三。", "会议在周一。"),
    # Questions, wishes, plans and hypotheticals.
    ("The port is not 80?", "The port is 80."),
    ("Isn't the port 80", "The port is 80."),
    ("I wish I no longer lived in Berlin.", "I live in Berlin."),
    ("The port is not 80, if the proxy runs.", "The port is 80."),
    ("We plan to switch from Jira to Linear.", "We use Jira."),
    ("I don't like olives, just kidding.", "I like olives."),
    ("例会不是周三吗", "例会是周三"),
    ("例会是不是周三", "例会是周三"),
    ("我想从北京搬到上海。", "我住在北京。"),
    ("如果例会从周三改到周四就好了", "例会在周三"),
    # Conditions, occasions and the past.
    ("On Fridays, I don't drive to work.", "I drive to work."),
    ("I didn't drink coffee yesterday.", "I drink coffee."),
    ("我昨天不在家。", "我在家。"),
    ("I don't drink coffee, except on Sundays.", "I drink coffee."),
    ("I don't drink coffee at night.", "I drink coffee."),
    ("I drink coffee in the morning instead of tea.", "I drink tea."),
    ("I took the bus instead of the train.", "I took the train."),
    ("I no longer live in Berlin.", "I lived in Berlin."),
    ("I live in Berlin.", "I used to live in Berlin."),
    ("我住在北京。", "我以前住在北京，现在住在上海。"),
    ("I used to play tennis and still do.", "I play tennis."),
    ("I am used to working nights.", "I am working nights."),
    ("I moved from Berlin to Lisbon in 2010.", "I live in Berlin."),
    ("Ana is not only a doctor.", "Ana is a doctor."),
    ("我晚上不喝咖啡。", "我喝咖啡。"),
    ("我不喝咖啡，除了周末。", "我喝咖啡。"),
    ("我不去北京。", "我去北京了。"),
    # Agreement.
    (PHONE_CHANGED, "Lorry's phone number is 13987654321"),
    (CHINESE_PHONE_CHANGED, "Lorry 的手机号是 13987654321"),
    ("Lorry's phone number changed from 13812345678 to 13987654321", PHONE_CHANGED),
    ("Lorry's phone number is 13987654321, not 13812345678", PHONE_CHANGED),
    ("Lorry 的手机号从 13812345678 改为 13987654321", CHINESE_PHONE_CHANGED),
    ("I don't smoke.", "I no longer smoke."),
    ("The port is not 80.", "The port is 8080, not 80."),
]


@pytest.mark.parametrize(("new", "old", "clash"), CORRECTIONS)
def test_a_sentence_that_names_the_old_value_as_wrong_or_past_corrects_it(new: str, old: str, clash: Clash) -> None:
    assert corrects(new, old) is clash
    assert may_correct(new) or may_correct(old)


@pytest.mark.parametrize(
    "template",
    [
        "Lorry's phone number is not {old}; it has changed to {new}",
        "Lorry's phone number is now {new}, not {old}.",
        "Lorry's new phone number is {new} (not {old})",
        "Lorry's phone number is now {new} (was {old})",
        "Lorry's phone number was {old}, but it is now {new}",
        "Lorry's phone number changed from {old} to {new} yesterday",
        "Lorry's phone number changed to {new} from {old}",
        "Lorry's phone number has changed: it is now {new}, not {old}",
        "Lorry has changed her mobile number from {old} to {new}.",
        "Lorry's number is no longer {old}, it's {new}",
        "Lorry的手机号不是{old}，已经换成{new}了",
        "Lorry 的手机号现在是 {new}，不是 {old}",
        "Lorry 的新手机号码是 {new}（不是 {old}）",
        "Lorry 的手机号昨天从 {old} 改成了 {new}",
        "Lorry 把手机号从 {old} 换成了 {new}",
        "Lorry 的手机号改成 {new} 了，不是 {old}",
        "Lorry 的手机号换了，不是 {old}，是 {new}",
        "Lorry 的手机号以前是 {old}，现在是 {new}",
        "更正：Lorry 的电话应该是 {new}，而不是 {old}",
    ],
)
def test_a_changed_phone_number_corrects_only_its_owners_old_one(template: str) -> None:
    correction = template.format(old="13812345678", new="13987654321")
    fact = "{}'s phone number is {}" if template.isascii() else "{} 的手机号是 {}"
    assert corrects(correction, fact.format("Lorry", "13812345678"))
    assert not corrects(correction, fact.format("Lorry", "13987654321"))
    assert not corrects(correction, fact.format("Mira", "13812345678"))


@pytest.mark.parametrize(("new", "old"), HARMLESS)
def test_a_look_alike_corrects_nothing(new: str, old: str) -> None:
    assert corrects(new, old) is None


def test_no_sentence_corrects_itself() -> None:
    sentences = {sentence for case in CORRECTIONS + HARMLESS for sentence in case[:2]}
    assert not [sentence for sentence in sentences if corrects(sentence, sentence)]


def test_no_true_fact_of_the_training_pairs_is_corrected() -> None:
    lines = (ROOT / "training/judge/data/updates-train.jsonl").read_text(encoding="utf-8").splitlines()
    pairs = [pair for pair in map(json.loads, lines) if pair["label"] != "replaces"]
    assert not [pair for pair in pairs if corrects(pair["new"], pair["old"])]


def test_facts_that_are_true_together_do_not_correct_each_other() -> None:
    facts = (ROOT / "benchmarks/data/true-facts.txt").read_text(encoding="utf-8").splitlines()
    assert len(set(facts)) == 500
    neighbours = {pair for start in range(len(facts)) for pair in permutations(facts[start : start + 10], 2)}
    assert not [pair for pair in neighbours if corrects(*pair)]


def test_any_jumble_of_cues_gets_an_answer() -> None:
    generator = random.Random(0)
    pieces = [
        "not",
        "no longer",
        "from",
        "to",
        "changed",
        "is",
        ",",
        "but",
        "I",
        "7",
        "不是",
        "从",
        "改到",
        "了",
        "\x00",
        "",
    ]
    for _ in range(2000):
        new, old = (" ".join(generator.choices(pieces, k=generator.randrange(9))) for _ in range(2))
        assert corrects(new, old) in (None, *Clash)
        assert clash_of(new, old) in Clash


@pytest.mark.parametrize(
    "piece", ["from a to b ", "changed his x ", "was is now ", "is not ", "no, ", "从改到", "是不是"]
)
def test_the_longest_sentence_that_is_read_may_be_all_cues(piece: str) -> None:
    sentence = (piece * 300)[:300]
    assert corrects(sentence, sentence) is None


def test_a_long_text_is_left_to_the_judge() -> None:
    assert corrects("The port is not " + "8" * 100_000, "The port is " + "8" * 100_000) is None


@pytest.mark.parametrize("text", ["The printer is at 192.0.2.10", "Nothing notable in November", "我养了一只猫", ""])
def test_a_plain_statement_has_no_cue(text: str) -> None:
    assert not may_correct(text)


@pytest.mark.parametrize(
    ("new", "old", "clash"),
    [
        ("Ana doesn't touch meat", "Ana loves steak", NEGATION),
        ("我爱吃辣", "我不能吃辣", NEGATION),
        ("The review is on Friday", "The review is on Monday", TEMPORAL),
        ("The call starts at 4 pm", "The call starts at 3 pm", TEMPORAL),
        ("I moved to Lisbon", "I live in Berlin", TEMPORAL),
        ("评审在3月5日", "评审在3月8日", TEMPORAL),
        ("我搬到上海了", "我住在北京", TEMPORAL),
        ("The printer is at 192.0.2.44", "The printer is at 192.0.2.10", FACTUAL),
        ("Friday's review is in room 4", "Friday's review is in room 9", FACTUAL),
        ("我的车是白色的", "我的车是黑色的", FACTUAL),
    ],
)
def test_a_known_conflict_is_named(new: str, old: str, clash: Clash) -> None:
    assert clash_of(new, old) is clash
