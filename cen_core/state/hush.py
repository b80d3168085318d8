"""What must not come back through its echo: the words that were just erased, or kept off the record."""

import time
from collections import deque
from typing import NamedTuple

from cen_core.domain.atom import Atom
from cen_core.domain.clock import MINUTE
from cen_core.language.discretion import speaks_of_forgetting
from cen_core.language.topics import topic_terms

_SECONDS = 15 * MINUTE
_KEPT = 256
_READ = 4000
_REPEATS = 0.6


class _Words(NamedTuple):
    terms: set[str]
    is_private: bool
    until: float


class Hush:
    """It is held in this process's memory for a quarter of an hour, and is never stored."""

    def __init__(self) -> None:
        self._words: deque[_Words] = deque(maxlen=_KEPT)
        self._muted: dict[str | None, float] = {}

    def mute(self, session: str | None, *, is_muted: bool) -> None:
        """Say whether a person's latest turn in a session was off the record, and so the replies to it are."""
        self._muted = {
            name: until for name, until in self._muted.items() if name != session and until > time.monotonic()
        }
        if is_muted:
            self._muted[session] = time.monotonic() + _SECONDS

    def is_muted(self, session: str | None) -> bool:
        return self._muted.get(session, 0) > time.monotonic()

    def add(self, text: str, *, is_private: bool) -> None:
        if own := topic_terms(text[:_READ]):
            self._words.append(_Words(own, is_private, time.monotonic() + _SECONDS))

    def is_repeated_by(self, atom: Atom, *, is_stored: bool) -> bool:
        """The user may say a thing again, and an erased one may be stored again, but not as talk of forgetting it."""
        while self._words and self._words[0].until < time.monotonic():
            self._words.popleft()
        own = topic_terms(atom.content) if self._words else set()
        repeated = (each for each in self._words if len(each.terms & own) >= _REPEATS * len(each.terms))
        return any(
            atom.is_assistant_turn or (is_stored if each.is_private else speaks_of_forgetting(atom.content))
            for each in repeated
        )
