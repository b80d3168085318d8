"""What the engine answers with. A tool's reply has the same fields, less the empty ones."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, Self

from cen_core.domain.atom import Kind, Mention
from cen_core.domain.claims import State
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
    pinned: bool = False
    truncated: bool = False
    """Whether `content` is only a part of the memory."""
    state: State | None = None

    @classmethod
    def of(cls, mention: Mention, **more: Any) -> Self:
        atom = mention.atom
        time = None if mention.time is None else to_datetime(mention.time, mention.tzinfo)
        labels = {"speaker": atom.speaker, "tags": mention.tags, "source": mention.source, **more}
        return cls(id=atom.id, content=atom.content, time=time, kind=atom.kind, **labels)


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
    copies: tuple[str, ...] = ()
    """The same saying elsewhere: the turn that a note is of, or the assistant's echo."""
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
    related: float = field(default=0, metadata={"library": True})
    """The chance that the results bear on the query, whether or not they answer it, as for a request."""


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
class Naming(Memory):
    """A memory that names a subject."""

    fields: tuple[str, ...]
    """Where: its `content`, or a label."""
    standing: Literal["outdated", "retracted", "undone"] | None = None


@dataclass(frozen=True, kw_only=True)
class Forgotten:
    found: list[Naming] = field(default_factory=list)
    """What an erasure of the subject would take."""
    retracted: list[str] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)
    revived: list[str] = field(default_factory=list)
    """Those that are current again, since what replaced them was retracted."""
    still_mentioned_in: list[Memory] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Bin:
    """The settled predictions with a probability from `low` up to `high`: their mean one, and how many came true."""

    low: float
    high: float
    count: int
    predicted: float
    observed: float


@dataclass(frozen=True, kw_only=True)
class Calibration:
    open: int
    due: int
    settled: int
    brier: float | None = None
    calibration: list[Bin] = field(default_factory=list)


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


@dataclass(frozen=True, kw_only=True)
class Side:
    """One side of a conflict, with enough of its words to settle it by."""

    id: str
    content: str | None = None


@dataclass(frozen=True, kw_only=True)
class OpenReflection(Side):
    """A statement, and the earlier memories that it is at odds with. The text of a `refused` one was not kept."""

    against: list[Side]
    refused: bool = False


@dataclass(frozen=True, kw_only=True)
class Entry(Memory):
    version: int | None = None
    """Of a self memory or a rule that has replaced another."""
    conflicts: tuple[str, ...] = ()
    superseded_by: str | None = None
    probability: float | None = None
    due: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Context:
    self: list[Entry] = field(default_factory=list, metadata={"always": True})
    """The narrative in its order, then the pins. The first entry is whole even if it alone passes the budget."""
    rules: list[Entry] = field(default_factory=list)
    profile: list[Entry] = field(default_factory=list)
    """What lastingly holds of the user or the project, health and safety first."""
    tasks: list[Entry] = field(default_factory=list)
    """The open tasks, and then the plans."""
    last_session: list[Entry] = field(default_factory=list)
    working: list[Entry] = field(default_factory=list)
    predictions: list[Entry] = field(default_factory=list)
    memories: list[Entry] = field(default_factory=list)
    focus: list[str] = field(default_factory=list)
    reflections: list[OpenReflection] = field(default_factory=list)
    omitted: int | None = None
    """How many entries the budget had no room for."""
    degraded: str | None = None


@dataclass(frozen=True, kw_only=True)
class Settled(Memory):
    occasions: int
    entropy: float


@dataclass(kw_only=True)
class Slept:
    """What one call did or, in a dry run, would do."""

    finished: bool = field(default=False, metadata={"always": True})
    dry_run: bool = False
    changes: int = 0
    """How many records it adds, or with `undone` takes back. A review that finds nothing is no change."""
    undone: bool = False
    judged: int = 0
    unjudged: int = 0
    outdated: list[str] = field(default_factory=list)
    conflicts: int = 0
    settled: list[Settled] = field(default_factory=list)
    linked: int = 0
    """Stated causes, and further sources of memories that were settled before."""
    strengthened: int = 0
    faded: int = 0
    concepts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    degraded: str | None = None


@dataclass(frozen=True)
class Bar:
    """How many memories were said from one time to another, each by its speaker's clock."""

    since: datetime
    until: datetime
    count: int


@dataclass(frozen=True, kw_only=True)
class Listing:
    memories: list[Result] = field(metadata={"always": True})
    total: int


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """A run of turns in one session or, with none, what was stored on one day. Each memory has its time there."""

    session: str | None
    source: str | None
    since: datetime
    until: datetime
    memories: list[Result] = field(metadata={"always": True})
    total: int


@dataclass(frozen=True, kw_only=True)
class Conversations:
    conversations: list[Conversation] = field(metadata={"always": True})
    total: int
    bars: list[Bar] = field(metadata={"always": True})


@dataclass(frozen=True, kw_only=True)
class OpenConflicts:
    pairs: list[tuple[Result, Result]] = field(metadata={"always": True})
    """The newer and the older memory of each."""
    total: int
    through: int
    """It names all that are open now, so that they can be settled at once without those found later."""
