"""What should be in mind now: the self, the rules that apply, working memory, due predictions and salient memories."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np

from cen_core.cognition import attention, charter, predictions
from cen_core.cognition.focus import focus
from cen_core.cognition.reflections import OpenReflection, open_reflections
from cen_core.cognition.turns import live_session
from cen_core.cognition.versions import versions
from cen_core.domain.atom import Kind
from cen_core.domain.clock import to_datetime
from cen_core.domain.replies import Memory
from cen_core.language.passages import excerpt
from cen_core.retrieval import pipeline
from cen_core.retrieval.request import Request
from cen_core.state.filters import Filters
from cen_core.state.index import Index
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing

# In order of priority, each with the share of the budget that it may take before the later ones have had theirs.
_SHARES = {"self": 0.5, "rules": 0.25, "working": 0.2, "predictions": 0.1, "memories": 0.25}
_SHORT_BYTES = 240
_MEMORY_BYTES = 900
_CANDIDATES = 24
_SCANNED = 8000
_FRAME = len(json.dumps(dict.fromkeys([*_SHARES, "omitted"], 10**6)))


@dataclass(frozen=True, kw_only=True)
class Entry(Memory):
    truncated: bool = False
    version: int | None = None
    """Of a self memory or a rule that has replaced another."""
    conflicts: tuple[str, ...] = ()
    superseded_by: str | None = None
    probability: float | None = None
    due: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Context:
    self: list[Entry] = field(default_factory=list, metadata={"always": True})
    """The narrative in its order. The first entry, the origin, is whole even if it alone passes the budget."""
    rules: list[Entry] = field(default_factory=list)
    working: list[Entry] = field(default_factory=list)
    predictions: list[Entry] = field(default_factory=list)
    memories: list[Entry] = field(default_factory=list)
    focus: list[str] = field(default_factory=list)
    reflections: list[OpenReflection] = field(default_factory=list)
    omitted: int | None = None
    """How many entries the budget had no room for."""
    degraded: str | None = None


async def context(replica: Replica, query: str, session: str | None, speaker: str | None, budget: int) -> Context:
    """Return the context, in under `budget` bytes as JSON. With no query, the session's focus stands in for one."""
    index = await replica.current()
    session = session or live_session(index.ledger)
    in_focus = focus(index, Standing(index.ledger), session)
    found, degraded = None, None
    if len(index) and (wanted := query.strip() or " ".join(in_focus)):
        found = await pipeline.retrieve(replica, Request(query=wanted, top_k=_CANDIDATES))
        degraded = found.degraded
    vector, lack = await charter.task_vector(replica, query)
    # Nothing is awaited from here on, so the rows hold.
    index = replica.state.index
    ledger, standing = index.ledger, Standing(index.ledger)
    results = found.results if found else ()
    matches = {row: each.score or 0 for each in results if (row := ledger.find(each.id)) is not None}
    working = Filters(kind=Kind.WORKING, session=session).atoms(ledger)
    sections = {
        "self": narrative(standing),
        "rules": charter.applying(index, standing, query, vector),
        "working": [row for row in np.flatnonzero(working)[::-1].tolist() if standing.status(row).current],
        "predictions": [ledger.require(each.atom.id, "id") for each in predictions.due(standing)],
        "memories": attention.salient(index, standing, matches, in_focus, speaker, unasked=not query.strip()),
    }
    sections["memories"] = [row for row in sections["memories"] if row not in sections["predictions"]]
    frame = Context(focus=in_focus, reflections=open_reflections(standing), degraded=degraded or lack)
    while _size(frame) > budget // 4 and (frame.focus or frame.reflections):
        frame = replace(frame, focus=[]) if frame.focus else replace(frame, reflections=frame.reflections[:-1])
    entries = {name: [_entry(index, standing, row) for row in rows] for name, rows in sections.items()}
    passages = {each.id: each.passage for each in results if each.passage != each.content.strip()}
    entries["memories"] = [
        replace(each, content=passages[each.id], truncated=True) if each.id in passages else each
        for each in entries["memories"]
    ]
    packed: dict[str, Any] = _pack(entries, budget - _size(frame) - _FRAME, query)
    omitted = sum(map(len, entries.values())) - sum(map(len, packed.values()))
    return replace(frame, **packed, omitted=omitted or None)


def narrative(standing: Standing) -> list[int]:
    """Return the current self memories in the order in which they were told. A new version keeps its entry's place."""
    rows = np.flatnonzero(standing.ledger.of_kind(Kind.SELF)).tolist()
    current = [row for row in rows if standing.status(row).current]
    return sorted(current, key=lambda row: min(standing.status(v).mentions[0].order for v in versions(standing, row)))


def _entry(index: Index, standing: Standing, row: int) -> Entry:
    status, ids = standing.status(row), index.ledger.atoms.ids
    mention = status.mentions[-1]
    is_prediction, is_versioned = mention.atom.kind is Kind.PREDICTION, mention.atom.kind in (Kind.SELF, Kind.RULE)
    return Entry.of(
        mention,
        index.zone,
        tags=(),
        source=None,
        version=len(versions(standing, row)) if is_versioned and status.replaces else None,
        conflicts=tuple(ids[other] for other in status.conflicts[-3:]),
        superseded_by=None if status.superseded_by is None else ids[status.superseded_by],
        probability=mention.confidence if is_prediction else None,
        due=to_datetime(mention.expires, index.zone) if is_prediction and mention.expires is not None else None,
    )


def _pack(sections: dict[str, list[Entry]], room: int, query: str) -> dict[str, list[Entry]]:
    """Fill each section's share with short forms and then whole ones, and then give out what is left likewise."""
    placed: dict[str, dict[str, tuple[Entry, int]]] = {name: {} for name in sections}
    used = dict.fromkeys(sections, 0)
    for origin in sections["self"][:1]:
        placed["self"][origin.id] = origin, _size(origin)
        room -= _size(origin)
    for shares in (_SHARES, dict.fromkeys(_SHARES, 1)):
        for name, share in shares.items():
            entries = sections[name][:0:-1] if name == "self" else sections[name]
            for entry in _forms(entries, query, _MEMORY_BYTES if name == "memories" else None):
                size = _size(entry)
                growth = size - placed[name].get(entry.id, (entry, 0))[1]
                fits = used[name] + growth <= share * room and sum(used.values()) + growth <= room
                if fits and (growth > 0 or not entry.truncated):  # A whole text never gives way to a cut one.
                    placed[name][entry.id] = entry, size
                    used[name] += growth
    return {name: [placed[name][e.id][0] for e in each if e.id in placed[name]] for name, each in sections.items()}


def _forms(entries: list[Entry], query: str, longest: int | None) -> Iterable[Entry]:
    for size in (_SHORT_BYTES, longest):
        for entry in entries:
            if size is None or len(entry.content.encode()) <= size:
                yield entry
            else:
                yield replace(entry, content=excerpt(entry.content[:_SCANNED], query, size), truncated=True)


def _size(part: Entry | Context) -> int:
    """Return no less than the bytes that it takes in a reply."""
    fields = {name: value for name, value in asdict(part).items() if value or isinstance(value, float)}
    return len(json.dumps(fields, ensure_ascii=False, separators=(",", ":"), default=str).encode()) + 1
