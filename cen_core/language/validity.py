"""For how long a statement holds, by its words: "until Nov 20", "today only", 从7月起. One table for each language."""

import math
from datetime import datetime
from typing import NamedTuple

from cen_core.language.times import TimePhrase, find_times
from cen_core.language.tokens import pattern

_REACH = 16

# These are matched against the words around a time phrase, with "<" where it begins and ">" where it ends.
_ENGLISH_FROM = r"(?:<|\b(?=[a-z ]+<))(?:from|starting|beginning|as of|effective)\b(?: (?:on|in|from))? ?(?:<|[^<]*>)"
_CHINESE_FROM = r"(?:起|开始)>|>(?:起|开始)"
_ENGLISH_UNTIL = (
    r"(?:<|\b(?=[a-z ]+<))(?:until|till|til|thru|(?:ends|expires|valid)(?: on| to| through)?)\b ?(?:<|[^<]*>)"
)
_CHINESE_UNTIL = r"(?:为止|截止)>|>(?:为止|结束|截止|到期)|(?:有效期?|持续|截止)[到至]<"
# A rule may also be given for the moment. Any other date in it is left alone, since it may recur: 周五不要发版.
_ENGLISH_BRIEFLY = (
    r"<(?:for |before |through )?(?:today|tonight|this (?:week|weekend|month)|the next )|(?:<before |through <)"
)
_CHINESE_BRIEFLY = r"<(?:今天|今晚|今日|[本这]个?(?:周|星期|月))|[之以]前>|(?<![改挪调迟前移换])[到至]<"
_RECURS = r"\b(?:every|each|always)\b|每"
_DATED_RANGE = r"<from [^>]*\d[^>]* (?:to|until|till|through) |<[^>]*[日号][到至]"


class Validity(NamedTuple):
    """From and until when, in seconds since the epoch."""

    since: float = -math.inf
    until: float = math.inf


def validity(text: str, said: datetime, *, is_rule: bool = False) -> Validity:
    """Return the limits that lay ahead when the text was said. One in the past only tells a story."""
    since, until = Validity()
    if not (phrases := find_times(text, said, past=False)):
        return Validity()
    for phrase in phrases:
        if phrase.since and phrase.since > said and _is_marked(text, phrase, _ENGLISH_FROM, _CHINESE_FROM):
            since = phrase.since.timestamp()
    ends = [_ENGLISH_UNTIL, _CHINESE_UNTIL, *((_ENGLISH_BRIEFLY, _CHINESE_BRIEFLY) if is_rule else ())]
    for phrase in find_times(text, said, past=False, ahead=True):
        is_end = _is_marked(text, phrase, *ends) and not _is_marked(text, phrase, _ENGLISH_FROM, _CHINESE_FROM, _RECURS)
        if phrase.until and phrase.until > said and (is_end or (is_rule and _is_marked(text, phrase, _DATED_RANGE))):
            until = phrase.until.timestamp()
    return Validity(since, until)


def over_by(plan: str, said: datetime) -> float:
    """Return the end of the last day that a plan names, or infinity if it names none that lay ahead."""
    ends = (phrase.until for phrase in find_times(plan, said, past=False, ahead=True))
    return max((end.timestamp() for end in ends if end and end > said), default=math.inf)


def _is_marked(text: str, phrase: TimePhrase, *marks: str) -> bool:
    before, after = text[max(0, phrase.start - _REACH) : phrase.start], text[phrase.end : phrase.end + _REACH]
    return pattern("(?i)" + "|".join(marks)).search(f"{before}<{text[phrase.start : phrase.end]}>{after}") is not None
