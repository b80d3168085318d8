"""Atoms, the immutable texts that are remembered, and mentions, the occasions on which they were said."""

import base64
import hashlib
import json
import re
import time
from dataclasses import dataclass, field
from datetime import timedelta, timezone, tzinfo
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

DEFAULT_CONFIDENCE = 0.7
OPENING, CLOSING = "<cen-memory>", "</cen-memory>"
"""Context that we inject stands between these, so that it is not captured again and taken for a second source."""

ACTIONS = "actions"
"""The tag of a turn that records what the agent did, as opposed to what it said."""

_COMPACT = json.JSONEncoder(separators=(",", ":"))
_USERS = frozenset({"", "user", "human", "用户"})
_ASSISTANTS = frozenset({"assistant", "ai", "model", "claude", "chatgpt", "助手"})


class Tier(StrEnum):
    WORKING = "working"
    EPISODIC = "episodic"
    SEMANTIC = "semantic"
    SELF = "self"


class Kind(StrEnum):
    FACT = "fact"
    EPISODE = "episode"
    WORKING = "working"
    SELF = "self"
    RULE = "rule"
    PREDICTION = "prediction"
    TASK = "task"

    @property
    def tier(self) -> Tier:
        return _TIERS[self]


_TIERS = {
    Kind.FACT: Tier.SEMANTIC,
    Kind.PREDICTION: Tier.SEMANTIC,
    Kind.TASK: Tier.SEMANTIC,
    Kind.EPISODE: Tier.EPISODIC,
    Kind.WORKING: Tier.WORKING,
    Kind.SELF: Tier.SELF,
    Kind.RULE: Tier.SELF,
}


class Origin(StrEnum):
    """The way by which a mention came in. It decides how soon the judge looks at it."""

    STORE = "store"
    TURN = "turn"
    IMPORT = "import"
    SLEEP = "sleep"


def digest(*parts: object, size: int = 10) -> str:
    """Return `size` bytes of the SHA-256 of the parts, in lower-case base 32. It is part of the stored format."""
    hashed = hashlib.sha256(_COMPACT.encode(parts).encode()).digest()
    return base64.b32encode(hashed[:size]).decode().lower()


def is_id(text: str) -> bool:
    """Return whether a caller's text has the form of an atom's id, even one that was copied with a slip."""
    return re.fullmatch(r"(?i)\s*at_[a-z0-9]{12,16}\s*", text) is not None


def person(speaker: str | None) -> str:
    """Return who a speaker is, for comparing: "user" for the user and for nobody, "assistant" for the agent."""
    name = (speaker or "").strip().casefold()
    return "user" if name in _USERS else "assistant" if name in _ASSISTANTS else name


@dataclass(frozen=True, slots=True)
class Atom:
    """The smallest memory. Its id is a digest of kind, speaker and content, the same in every process."""

    kind: Kind
    speaker: str | None
    content: str
    id: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", "at_" + digest(self.kind, self.speaker, self.content))

    @property
    def person(self) -> str:
        return person(self.speaker)

    @property
    def is_assistant_turn(self) -> bool:
        return self.kind is Kind.EPISODE and self.person == "assistant"


@dataclass(frozen=True, slots=True, kw_only=True)
class Recorded:
    """What every record of the log has."""

    clock: int = 0
    """Its place among the vault's records, which the log sets: the time in microseconds, or just after the latest."""
    written: float | None = None
    """The time on its writer's device, where another device had put `clock` ahead of that."""
    batch: str | None = None
    """The import or the night's sleep that wrote it, which an `Undo` takes back whole."""

    @property
    def learned(self) -> float:
        """When the vault learned of it, as its writer saw it. For one that is not yet in the log, that is now."""
        return self.written or self.clock / 1e6 or time.time()


class Derivation(NamedTuple):
    """What made a mention, and which characters of which other mention it quotes."""

    by: str
    mention: str | None = None
    """None in format 1, where a `quotes` link names the atom."""
    start: int = 0
    end: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Mention(Recorded):
    """One saying of an atom. For a prediction, `confidence` is its probability and `expires` its due date."""

    id: str
    atom: Atom
    origin: Origin
    time: float | None = None
    session: str | None = None
    source: str | None = None
    tags: tuple[str, ...] = ()
    confidence: float = DEFAULT_CONFIDENCE
    about: str | None = None
    expires: float | None = None
    offset: int | None = None
    """The UTC offset at which it was said, in seconds. Format 1 has none, and the ledger fills it in."""
    zone: str | None = None
    """The name of its writer's time zone, which tells how they write dates and when their summer is."""
    derived: Derivation | None = None
    mends: str | None = None
    """The mention whose wording it corrects, and whose place in a conversation it takes."""

    @property
    def is_judged(self) -> bool:
        """Whether it asserts something that can make other memories outdated."""
        return not (self.atom.kind in (Kind.PREDICTION, Kind.WORKING) or self.derived)

    @property
    def tzinfo(self) -> tzinfo:
        return _fixed_zone(self.offset or 0, self.zone or "")

    @property
    def moment(self) -> float:
        """When it was said or, where that is unknown, learned."""
        return self.learned if self.time is None else self.time

    @property
    def order(self) -> tuple[float, int, str]:
        """Its place among all mentions, the same on every device."""
        return self.moment, self.clock, self.id


def mention_id(atom: Atom, time: float | None, session: str | None, source: str | None) -> str:
    """Return the id of a saying. The same text on the same occasion has the same id, so a repeat adds nothing."""
    return digest(atom.id, time, session, source, size=15)


@lru_cache(maxsize=256)
def _fixed_zone(offset: int, name: str) -> tzinfo:
    return timezone(timedelta(seconds=offset), name) if name else timezone(timedelta(seconds=offset))
