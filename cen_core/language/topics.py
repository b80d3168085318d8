"""The words of a text that can name a topic, as they were written."""

from functools import cache, lru_cache

from cen_core.language.tokens import HAN, pattern, terms
from cen_core.language.words import CHINESE_BREAKS, CHINESE_STOPS

# Words that search needs, but that are about nothing in particular.
_ENGLISH = """
    able actually ago agree almost already always amazing anything anyway around ask awesome away back bad beautiful
    become before after begin believe best better big bit bring call care check come congrats congratulations cool
    couple day decide definitely different easy else end enjoy enough especially even everyone everything exactly
    excited fantastic far favorite feel few finally find first fun get give glad go gonna good gorgeous got gotta great
    guess haha happen happy hard hear hello help hey hi hope huge idea important incredible inspiring instead keep kind
    know last lately later least less let life like little long look lot love make matter maybe mean moment month need
    never new next nice no nothing now often oh ok okay old one part people perfect please pretty proud put real
    recently remember right same say see seem share show since someone something sometimes soon sorry sound special
    start stay still stuff super support sure sweet take talk tell thank thanks thing think time today together tomorrow
    totally tough true try two three use usually wait wanna want way week well whole without wonderful work wow yeah
    year yep yes yesterday yet choose
"""
_CHINESE = """
    因为 所以 因此 但是 不过 如果 虽然 然后 已经 现在 今天 昨天 明天 最近 可以 可能 应该 需要 觉得 知道 喜欢
    非常 特别 真的 确实 比较 时候 事情 东西 自己 谢谢 决定 使用 进行 通过 开始 一起 一下 一直 其实 还是 就是
    或者 以及 每天 每次 总是 经常 又 再
"""
_WORD = rf"[^\W_{HAN}]+(?:[-_./:@'’][^\W_{HAN}]+)*[+#]{{0,2}}"
_NAME = r"[A-Z][a-z]+(?: [A-Z][a-z]+){1,2}\b(?![-_./:@]\w)"


def topic_words(text: str) -> list[str]:
    """Return the words, and the names of several words, less the plain ones. Chinese comes in runs, not words."""
    found: list[str] = []
    for run, name, word in pattern(rf"([{HAN}]+)|({_NAME})|({_WORD})").findall(text):
        if run:
            found += (piece for piece in pattern(_breaks()).split(run) if len(piece) > 1)
        elif all(map(_is_topic, parts := (name or pattern(r"['’]s$").sub("", word)).split())):
            found.append(" ".join(parts))
        else:
            found += filter(_is_topic, parts)
    return found


def topic_terms(text: str) -> set[str]:
    """Return the terms of the topic words, but for single characters."""
    return {term for word in topic_words(text) for term in terms(word) if len(term) > 1 or term.isdecimal()}


@lru_cache(maxsize=16_384)
def _is_topic(word: str) -> bool:
    return any(term not in _plain() for term in terms(word)[:1])


@cache
def _plain() -> frozenset[str]:
    return frozenset(terms(_ENGLISH))


@cache
def _breaks() -> str:
    return "|".join([*_CHINESE.split(), CHINESE_BREAKS, f"[{''.join(sorted(CHINESE_STOPS))}]"])
