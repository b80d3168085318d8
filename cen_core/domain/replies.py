"""What the engine answers with. A tool's reply has the same fields, less the empty ones."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import Any, Literal, Self

from cen_core.cognition.predictions import Calibration
from cen_core.domain.atom import Kind, Mention
from cen_core.domain.clock import to_datetime
from cen_core.domain.records import Clash


class Verdict(StrEnum):
    GROUNDED = "grounded"
    UNCERTAIN = "uncertain"
    ERROR = "error"


@dataclass(frozen=True, kw_only=True)
class Memory:
    """An atom as it was last said. `time` is None where that is unknown."""

    id: str
    content: str
    time: datetime | None = None
    speaker: str | None = None
    kind: Kind = Kind.FACT
    tags: tuple[str, ...] = ()
    source: str | None = None

    @classmethod
    def of(cls, mention: Mention, zone: tzinfo, **more: Any) -> Self:
        atom = mention.atom
        time = None if mention.time is None else to_datetime(mention.time, zone)
        labels = {"tags": mention.tags, "source": mention.source, **more}
        return cls(id=atom.id, content=atom.content, time=time, speaker=atom.speaker, kind=atom.kind, **labels)


@dataclass(frozen=True, kw_only=True)
class Conflict(Memory):
    """A memory that says otherwise, and in which way."""

    relation: Clash


@dataclass(frozen=True)
class Via:
    """The memory, and the edge from it, that a result was reached through."""

    id: str
    edge: str


@dataclass(frozen=True, kw_only=True)
class Result(Memory):
    score: float | None = None
    verdict: Verdict
    confidence: float
    sources: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    superseded_by: str | None = None
    replaced_by: str | None = None
    via: Via | None = None
    dates: dict[str, str] = field(default_factory=dict)
    """What the relative time phrases in it meant when it was said."""
    gives_orders: bool = False
    passage: str = field(default="", metadata={"library": True})
    """The part of `content` that matched best."""
    shares: dict[str, float] = field(default_factory=dict, metadata={"library": True})
    """What each layer added to its score, against the mean of all candidates."""


@dataclass(frozen=True, kw_only=True)
class Retrieved:
    answerable: float
    results: list[Result] = field(metadata={"always": True})
    withheld: list[Result] = field(default_factory=list)
    self: list[Memory] = field(default_factory=list)
    window: str | None = None
    """The time that the query was taken to ask about."""
    next_offset: int | None = None
    timings: dict[str, float]
    degraded: str | None = None


@dataclass(frozen=True, kw_only=True)
class Stored:
    status: Literal["stored", "known", "refused"]
    id: str
    verdict: Verdict
    confidence: float
    reasons: list[str]
    replaced: list[str] = field(default_factory=list, metadata={"always": True})
    conflicts: list[Conflict] = field(default_factory=list, metadata={"always": True})
    degraded: str | None = None


@dataclass(frozen=True, kw_only=True)
class Verified:
    verdict: Verdict
    confidence: float
    reasons: list[str]
    support: list[Memory] = field(default_factory=list, metadata={"always": True})
    conflicts: list[Conflict] = field(default_factory=list, metadata={"always": True})
    degraded: str | None = None


@dataclass(frozen=True, kw_only=True)
class Forgotten:
    retracted: list[str] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)
    revived: list[str] = field(default_factory=list)
    """Those that are current again, since what replaced them was retracted."""
    still_mentioned_in: list[Memory] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Stats:
    ready: bool = field(metadata={"always": True})
    pending: int
    unjudged: int
    atoms: int
    edges: int
    outdated: int
    mentions: int
    retracted: int
    open_conflicts: int
    tiers: dict[str, int]
    predictions: Calibration
    verdicts: dict[str, int]
    """Those that this process has served."""
    layers: dict[str, bool]
    bm25: dict[str, float]
    embedding: dict[str, str | int]
    judge: str
    snapshot: str
    timings: dict[str, dict[str, float]]
    failures: dict[str, str]
