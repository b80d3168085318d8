"""Rewrites pairs so that the judge must work out who "I" is."""

import re
from random import Random

from training.judge.pairs import COEXISTS, RESTATES, Pair, is_chinese

USER = ""
ENGLISH_NAMES = re.findall(
    r"\w+",
    """Ann Bob Alice Tom Maria Jon Priya Omar Lena Kai Sofia Raj Emma Noah Yuki Carlos Dana Felix Grace Hugo Iris Jamal
    Kim Leo Mina Nora Pete Quinn Rosa Sam Tara Uma Vic Wen Zoe Dmitri Aisha Ben Chloe David Elena Frank Anna Mark""",
)
CHINESE_NAMES = re.findall(
    r"\w+",
    "小王 小李 小张 老刘 老陈 阿明 小红 王芳 李娜 张伟 刘洋 陈静 赵磊 周敏 孙悦 吴昊 林晓 阿杰 小雨 黄丽华 郑子轩",
)

FIRST_PERSON = re.compile(r"(?i)\b(i|my|me|mine|myself)\b|我(?!们|俩)")
OWN_FACT = re.compile(r"(?i)(i|my)\b|我(?!们|俩)")
OTHER_PERSON = re.compile(r"(?i)\b(we|us|our|you|your)\b|我们|我俩|咱|你")
NAMES_USER = re.compile(r"\b(?:[Tt]he user|User)\b|^用户")
PROPER_NAME = re.compile(r"(?<=\w )(?:[A-Z][a-z]+)")
IRREGULAR = {"am": "is", "'m": "is", "'ve": "has", "have": "has", "'ll": "will", "'d": "would", "do": "does"}
IRREGULAR |= {"don't": "doesn't", "haven't": "hasn't", "go": "goes", "study": "studies", "carry": "carries"}
UNCHANGED = re.compile(
    r"\w+[^e]ed|can|can't|cannot|will|won't|was|had|did|didn't|got|took|gave|sold|bought|quit|left|went|put|made|lost"
    r"|paid|sent|met|ran|won|found|broke|cut|wrote|read|set|spent|told|kept|came|saw|might|would|should|must"
)
FIRST_VERB = re.compile(r"I(?: (?:(\w+ly|also|just|still|now|never|always|no longer) )?([a-z']+)|('\w+))")


def third_person(text: str, name: str) -> str | None:
    """Return a one-sentence statement about "I" as one about `name`, or None where that is not simple."""
    if OTHER_PERSON.search(text) or re.search(r"[.!?] |[。！？].", text) or not OWN_FACT.match(text):
        return None
    if is_chinese(text):
        return name + text[1:].replace("我", "") if text[0] == "我" else None
    if text.startswith("My "):
        text = f"{name}'s {text[3:]}"
    elif match := FIRST_VERB.match(text):
        text = " ".join(filter(None, [name, match[1], conjugate(match[2] or match[3])])) + text[match.end() :]
    text = re.sub(r"\bmy\b(?<!^my)", "their", text)
    return None if FIRST_PERSON.search(text) else text


def conjugate(verb: str) -> str:
    """Return the third person singular of a verb that followed "I"."""
    if verb in IRREGULAR or UNCHANGED.fullmatch(verb):
        return IRREGULAR.get(verb, verb)
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x")) else "s")


def said_by(text: str, person: str) -> str:
    """Return the text as the engine passes it when `person` said it."""
    return f"{person}: {text}" if person != USER else text


def about(text: str, person: str, rng: Random) -> str:
    """Return a statement about "I" as one about `person`, in their own voice or in the third person."""
    name = person or ("用户" if is_chinese(text) else rng.choice(["User", "The user"]))
    return (rng.random() < 0.45 and third_person(text, name)) or said_by(text, person)


def two_people(pair: Pair, rng: Random) -> list[str]:
    """Return two different people, one of whom may be the user."""
    names = CHINESE_NAMES if is_chinese(pair.old) and rng.random() < 0.85 else ENGLISH_NAMES
    people = rng.sample([name for name in names if name not in pair.old + pair.new], 2)
    if rng.random() < 0.4:
        people[rng.randrange(2)] = USER
    return people


def with_speakers(pair: Pair, rng: Random) -> Pair:
    """Return the pair with speakers, relabelled if it has become one about two people."""
    old, new, label, kind = pair
    if NAMES_USER.search(old + " " + new) or NAMES_USER.search(new) or re.match(r"\w+: ", old):
        return pair
    one, other = two_people(pair, rng)
    if OWN_FACT.match(old) and FIRST_PERSON.search(new) and label != COEXISTS and rng.random() < 0.5:
        # "My friend Ravi" may be a friend of both.
        shares_name = any(name in new for name in PROPER_NAME.findall(old)) and old.startswith("My")
        if not shares_name and not OTHER_PERSON.search(old + new):
            return Pair(about(old, one, rng), about(new, other, rng), COEXISTS, "other-speaker")
    if FIRST_PERSON.search(old + " " + new):
        # A statement with no "I" may still be about its speaker ("moved to Rome"), so it keeps the same one.
        return Pair(about(old, one, rng), about(new, one, rng), label, kind)
    # A full sentence about the world holds whoever says it.
    is_impersonal = old[0].isupper() or old.endswith("。")
    return Pair(said_by(old, one), said_by(new, other if is_impersonal and rng.random() < 0.5 else one), label, kind)


def echo(pair: Pair, rng: Random) -> Pair | None:
    """Return the old statement said again, about the same person or another; None if it is not about "I"."""
    if not third_person(pair.old, "X"):
        return None
    one, other = two_people(pair, rng)
    if rng.random() < 0.5:
        return Pair(about(pair.old, one, rng), about(pair.old, other, rng), COEXISTS, "other-speaker")
    name = one or ("用户" if is_chinese(pair.old) else "The user")
    old, new = rng.sample([said_by(pair.old, one), third_person(pair.old, name)], 2)
    return Pair(old, new, RESTATES, "same-speaker")
