"""The shape of one language's table of time rules.

A phrase is a core ("June"), grown by inner affixes ("the first week of"), perhaps linked to a second phrase
("to"), and closed by outer affixes ("since"). Every repetition in a pattern is bounded, so a scan is linear.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from cen_core.language.times.periods import Clock, Period

Match = re.Match[str]
LEFT, RIGHT = "\x00", "\x01"
"""Stand for the two phrases in the text that a `Grammar.link` pattern sees."""


class Needs(IntEnum):
    """What words need beside them before they count as a time."""

    NOTHING = 0
    AFFIX = 1
    """Words that often mean something else: "May", "2031"."""
    RANGE = 2
    """Words that count only as one end of a range: "now", "23rd"."""


@dataclass(frozen=True, slots=True)
class Core:
    """Words that name a period by themselves; `resolve` gives None where they turn out not to."""

    pattern: str
    resolve: Callable[[Match, Clock], Period | None]
    needs: Needs = Needs.NOTHING


@dataclass(frozen=True, slots=True)
class Affix:
    """Words next to a phrase that belong to it; `apply` gives None where they do not fit its period."""

    pattern: str
    apply: Callable[[Match, Period, Clock], Period | None]
    follows: bool = False
    vouches: bool = True
    """Whether these words are enough for a core that needs an affix."""


@dataclass(frozen=True, slots=True)
class Grammar:
    """One language's rules. Patterns ignore case unless they say otherwise."""

    has_cue: Callable[[str], bool]
    """A fast test that passes every text with a phrase."""
    cores: tuple[Core, ...]
    inner: tuple[Affix, ...]
    outer: tuple[Affix, ...]
    """At most one on each side applies, the one that follows first."""
    link: str
    """Matches where the words around LEFT and RIGHT make them the ends of a range."""
    not_link: str
    """The same, for two times that only look like a range ("moved from Monday to Friday")."""
    decoys: str
    """Words that look like a time and are none, or no single one ("every Monday")."""
    coming: str
    """Cues that a clause is about the future."""
    gone: str
    """Cues that a clause is about the past."""


@cache
def compiled(pattern: str, at_end: bool = False) -> re.Pattern[str]:
    """The pattern, compiled on first use. ASCII mode puts a word boundary between English and Chinese."""
    return re.compile(rf"(?:{pattern})\Z" if at_end else pattern, re.IGNORECASE | re.ASCII)


def unchanged(_match: Match, period: Period, _clock: Clock) -> Period:
    """An affix that only belongs to the phrase, such as "in"."""
    return period


def always(change: Callable[[Period], Period]) -> Callable[[Match, Period, Clock], Period]:
    """An affix that makes the same change whatever its words."""
    return lambda _match, period, _clock: change(period)
