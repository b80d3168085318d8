"""What should be in mind now: the self, the rules that apply, working memory, due predictions and salient memories."""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import tzinfo
from typing import Any

import numpy as np

from cen_core.cognition import attention, charter, predictions
from cen_core.cognition.focus import focus
from cen_core.cognition.reflections import open_reflections
from cen_core.domain.atom import Kind
from cen_core.domain.clock import to_datetime
from cen_core.domain.replies import Context, Entry, Result
from cen_core.language.passages import excerpt
from cen_core.retrieval import pipeline
from cen_core.retrieval.request import Request
from cen_core.state.filters import Filters
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.writing.turns import live_session

# In order of priority, each with the share of the budget that it may take before the later ones have had theirs.
_SHARES = {"self": 0.5, "rules": 0.25, "working": 0.2, "predictions": 0.1, "memories": 0.25}
_SHORT_BYTES = 240
_MEMORY_BYTES = 900
_CANDIDATES = 24
_SCANNED = 8000
_FRAME = len(json.dumps(dict.fromkeys([*_SHARES, "omitted"], 10**6)))


async def context(
    view: View, models: VaultModels, zone: tzinfo, query: str, session: str | None, speaker: str | None, budget: int
) -> Context:
    """Return the context, in under `budget` bytes as JSON. With no query, the session's focus stands in for one."""
    session = session or live_session(view)
    in_focus = focus(view, session)
    found, degraded = None, None
    if view and (wanted := query.strip() or " ".join(in_focus)):
        request = Request(
            query=wanted, top_k=_CANDIDATES, now=to_datetime(view.moment, zone), is_asked=bool(query.strip())
        )
        found = await pipeline.retrieve(view, models, request)
        degraded = found.degraded
    vector, lack = await charter.task_vector(view, models, query)
    results = found.results if found else ()
    matches = {row: each.score or 0 for each in results if (row := view.find(each.id)) is not None}
    working = np.flatnonzero(view.matching(Filters(kind=Kind.WORKING, session=session)))[::-1].tolist()
    sections = {
        "self": [*narrative(view), *(row for row in view.pinned() if view.kind(row) not in (Kind.RULE, Kind.SELF))],
        "rules": charter.applying(view, query, vector, zone),
        "working": [row for row in working if view.status(row).current and not view.status(row).pinned],
        "predictions": [view.require(each.atom.id, "id") for each in predictions.due(view)],
        "memories": attention.salient(view, matches, in_focus, speaker, unasked=not query.strip()),
    }
    sections["memories"] = [row for row in sections["memories"] if row not in sections["predictions"]]
    frame = Context(focus=in_focus, reflections=open_reflections(view), degraded=degraded or lack)
    while _size(frame) > budget // 4 and (frame.focus or frame.reflections):
        frame = replace(frame, focus=[]) if frame.focus else replace(frame, reflections=frame.reflections[:-1])
    entries = {name: [_entry(view, row) for row in rows] for name, rows in sections.items()}
    read = {each.id: each for each in results}
    entries["memories"] = [_as_found(each, read[each.id]) if each.id in read else each for each in entries["memories"]]
    packed: dict[str, Any] = _pack(entries, budget - _size(frame) - _FRAME, query)
    omitted = sum(map(len, entries.values())) - sum(map(len, packed.values()))
    return replace(frame, **packed, omitted=omitted or None)


def narrative(view: View) -> list[int]:
    """Return the current self memories in the order in which they were told. A new version keeps its entry's place."""
    current = [row for row in view.of_kind(Kind.SELF) if view.status(row).current]
    return sorted(current, key=lambda row: min(view.first_mention(each).order for each in view.versions(row)))


def _entry(view: View, row: int) -> Entry:
    status = view.status(row)
    mention = status.mention
    is_prediction, is_versioned = mention.atom.kind is Kind.PREDICTION, mention.atom.kind in (Kind.SELF, Kind.RULE)
    return Entry.of(
        mention,
        pinned=status.pinned,
        # Among the self, an "I" with no speaker would be the agent's.
        speaker=mention.atom.speaker or ("user" if status.pinned and not is_versioned else None),
        tags=(),
        source=None,
        version=len(view.versions(row)) if is_versioned and status.replaces else None,
        conflicts=tuple(view.id(other) for other in status.conflicts[-3:]),
        superseded_by=None if status.superseded_by is None else view.id(status.superseded_by),
        probability=mention.confidence if is_prediction else None,
        due=to_datetime(mention.expires, mention.tzinfo) if is_prediction and mention.expires is not None else None,
    )


def _as_found(entry: Entry, result: Result) -> Entry:
    """Return the entry with the passage that matched, and the marks that hold for this query."""
    entry = replace(entry, conflicts=result.conflicts[-3:], superseded_by=result.superseded_by)
    return entry if result.passage == result.content.strip() else replace(entry, content=result.passage, truncated=True)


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
