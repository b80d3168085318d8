"""What a query asks: its terms, whom it names, and the time that it is about."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from cen_core.domain.claims import Intent
from cen_core.domain.clock import wall_seconds
from cen_core.language.cues import Cue
from cen_core.language.passages import sentences
from cen_core.language.times import find_times
from cen_core.language.tokens import pattern, terms

_MOST_TERMS = 128
_MOST_PARTS = 3
_RAMBLING = 3


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    topic: str
    """The text without the speakers that it names, which is what is embedded."""
    terms: list[str]
    parts: list["Query"]
    """The questions in it, where there are several or they stand among other talk, and any other wording."""
    speakers: dict[int, float]
    """Those whom it is about, by number, each with how surely."""
    speaker_terms: list[str]
    window: tuple[float, float] | None
    """The days that it asks about, in wall seconds."""
    only_time: bool
    """Whether it asks what was said at some time, and nothing more."""
    intent: Intent | None = None

    @property
    def topics(self) -> list[str]:
        return [self.topic, *(part.topic for part in self.parts)]

    def has(self, cue: Cue) -> bool:
        return cue.search(self.text) is not None


def in_last_session(query: Query, window: tuple[float, float]) -> Query:
    """Return a query that names the last session, with the time of that in place of the words."""
    rest = Cue.LAST_SESSION.remove(query.text)
    own = [term for term in _distinct(rest) if term in query.terms]
    return replace(query, terms=own, window=window, only_time=not terms(Cue.RECALLING.remove(rest)))


def parse(text: str, now: datetime, speakers: Mapping[str, int]) -> Query:
    """Return the query that `text` makes in a vault with these speakers. Relative times count from `now`."""
    whole = _parse(text, now, speakers)
    pieces = [sentences(piece) for piece in Cue.SECOND_QUESTION.split(text)]
    if len(pieces) == 1 and len(pieces[0]) < _RAMBLING:
        return whole
    asked = [next(filter(Cue.QUESTION.search, reversed(piece)), piece[-1]) for piece in pieces if piece]
    if len(pieces) == 1 and not Cue.QUESTION.search(asked[0]):
        return whole
    parts = [part for each in asked[-_MOST_PARTS:] if (part := _parse(each, now, speakers)).terms and each != text]
    # A time in the talk around a question is not what it asks about.
    is_rambling = parts and max(map(len, pieces)) >= _RAMBLING
    window = next((part.window for part in parts if part.window), None) if is_rambling else whole.window
    return replace(whole, parts=parts, window=window, only_time=whole.only_time and window is not None)


def _parse(text: str, now: datetime, speakers: Mapping[str, int]) -> Query:
    phrases = find_times(text, now)
    window = None
    if phrases:
        window = (
            min(wall_seconds(each.since) if each.since else -math.inf for each in phrases),
            max(wall_seconds(each.until) if each.until else math.inf for each in phrases),
        )
    timeless = wording = text
    for phrase in reversed(phrases):
        timeless = f"{timeless[: phrase.start]} {timeless[phrase.end :]}"
        if phrase.relative:  # Another day's "last week" is another week, but a date may stand in a memory as it is.
            wording = f"{wording[: phrase.start]} {wording[phrase.end :]}"
    named = _named(text, speakers)
    topic = text
    if named and terms(_without(wording, named)):
        topic, wording = _without(text, named), _without(wording, named)
    return Query(
        text=text,
        topic=topic,
        terms=_distinct(wording),
        parts=[],
        speakers=dict.fromkeys(named, 1.0) or _addressed(text, speakers),
        speaker_terms=[term for name, number in speakers.items() if number in named for term in terms(name)],
        window=window,
        only_time=bool(phrases) and not terms(Cue.RECALLING.remove(timeless)),
    )


def _distinct(text: str) -> list[str]:
    return list(dict.fromkeys(terms(text)))[:_MOST_TERMS]


def _named(text: str, speakers: Mapping[str, int]) -> dict[int, re.Pattern[str]]:
    """Return the speakers that the text names, in full or by first name, each with the pattern that found it."""
    folded, named = text.casefold(), {}
    for name, number in speakers.items():
        first = name.split()[0]
        if first in folded and name not in ("user", "assistant") and (len(first) > 1 or not first.isascii()):
            # A name that is also a common word, such as Will, counts only with its capital.
            forms = f"(?i:{re.escape(name)}|{re.escape(first)})" if terms(first) else re.escape(first.title())
            found = re.compile(rf"(?<![A-Za-z0-9])(?:{forms})(?![A-Za-z0-9])(?:['’]s)?")
            if found.search(text):
                named[number] = found
    return named


def _without(text: str, named: dict[int, re.Pattern[str]]) -> str:
    for name in named.values():
        text = name.sub(" ", text)
    return pattern(r"\s+").sub(" ", text).strip()


def _addressed(text: str, speakers: Mapping[str, int]) -> dict[int, float]:
    """Between a user and an assistant, "I" and "you" hint at whose turn holds the answer."""
    user, assistant = speakers.get("user"), speakers.get("assistant")
    mine, yours = Cue.FIRST_PERSON.search(text), Cue.SECOND_PERSON.search(text)
    if user is None or assistant is None or bool(mine) == bool(yours):
        return {}
    return {user if mine else assistant: 0.5}
