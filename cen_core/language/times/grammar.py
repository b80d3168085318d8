"""The shape of one language's table of time rules.

A phrase is a core ("June"), grown by inner affixes ("the first week of"), perhaps linked to a second phrase
("to"), and closed by outer affixes ("since"). Every repetition in a pattern is bounded, so a scan is linear.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from itertools import repeat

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


@dataclass(frozen=True)
class Grammar:
    """One language's rules. Patterns ignore case unless they say otherwise."""

    cores: Mapping[str, tuple[Core, ...]]
    """Keyed by their cues, joined by "|". A core is tried, and compiled, only where one of its cues stands."""
    find_cues: Callable[[str], Iterable[tuple[str, int]]]
    """Gives each cue in a text with its offset. This is all that most texts cost."""
    word_start: str
    """Matches where a core may start."""
    reach: int
    """The most characters by which a core may start before its cue."""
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
    """Cues that a clause is about the future. LEFT stands for the phrase."""
    gone: str
    """Cues that a clause is about the past."""

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        keys: dict[str, list[str]] = {}
        for key in self.cores:
            for cue in key.split("|"):
                keys.setdefault(cue, []).append(key)
        return keys

    def find_cores(self, text: str) -> list[tuple[Core, Match]]:
        """Every match of a core, in the table's order. Those of one core do not overlap."""
        starts: dict[str, set[int]] = {}
        for cue, place in self.find_cues(text):
            words = compiled(self.word_start).finditer(text, max(0, place - self.reach), place + 1)
            near = [word.start() for word in words]
            for key in self._keys[cue]:
                starts.setdefault(key, set()).update(near)
        found = []
        for key in filter(starts.__contains__, self.cores if starts else ()):
            places = sorted(starts[key])
            for core in self.cores[key]:
                end = 0
                for match in filter(None, map(compiled(core.pattern).match, repeat(text), places)):
                    if match.start() >= end:
                        found.append((core, match))
                        end = match.end()
        return found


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
