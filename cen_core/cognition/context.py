"""What should be in mind now: the self, the rules, the profile, the open tasks, where we left off, and what matches."""

import json
from dataclasses import replace
from datetime import tzinfo
from typing import Any

import numpy as np

from cen_core.cognition import predictions
from cen_core.cognition.bearing import TOUCHES, Bearing
from cen_core.cognition.focus import focus
from cen_core.cognition.packing import SHARES, pack, size
from cen_core.cognition.reflections import open_reflections
from cen_core.domain.arrays import Floats
from cen_core.domain.atom import Kind, person
from cen_core.domain.claims import Sort, State
from cen_core.domain.clock import to_datetime
from cen_core.domain.errors import ModelError
from cen_core.domain.replies import Context, Entry, Result
from cen_core.domain.settings import Role
from cen_core.language.cues import Cue
from cen_core.retrieval import pipeline
from cen_core.retrieval.agenda import Agenda, Quote, quotes
from cen_core.retrieval.recap import last_conversation, recap
from cen_core.retrieval.request import Request
from cen_core.state.filters import Filters
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.claims import Line, lines
from cen_core.writing.turns import live_session

_CANDIDATES, _MATCHES = 16, 8
_EVENTS = 6
_BEARING = 12
"""With a query, how many lines of the profile are given beside those on health, and how many tasks."""
_FRAME = len(json.dumps({**{name: [] for name in SHARES}, "omitted": 10**6}))

Sections = dict[str, list[Entry]]


async def context(
    view: View, models: VaultModels, zone: tzinfo, query: str, session: str | None, speaker: str | None, budget: int
) -> Context:
    """Return the context, in under `budget` bytes as JSON: for the task in `query`, or else for a session's start."""
    session, lack = session or live_session(view), await _tag(view, models)
    agenda, turns = Agenda(view, speaker), last_conversation(view)
    rules, tasks = agenda.rules(), agenda.tasks()
    profile = agenda.profile([*rules, *tasks])
    vital = [each for each in profile if each.claim.sort is Sort.VITAL]
    if view and query.strip():
        now = to_datetime(view.moment, zone)
        found = await pipeline.retrieve(
            view, models, Request(query=query, top_k=_CANDIDATES, now=now, current_session=session)
        )
        bearing = Bearing(view, query, await _vector(models, query), now)
        lack = found.degraded or lack
        rules, tasks = bearing.nearest_first(rules), bearing.nearest_first(tasks, 2 * TOUCHES)[:_BEARING]
        memories = _matches(view, agenda, found.results, query, speaker, [*rules, *vital, *tasks])
        rest = [each for each in profile[len(vital) :] if all(each.text not in other.content for other in memories)]
        profile = [*bearing.nearest_first(vital), *bearing.nearest_first(rest, TOUCHES)[:_BEARING]]
        recent = []
    else:
        recent = recap(view, turns)
        events = (each for each in agenda.events(profile) if all(each.row != other.row for other in recent))
        memories = [_quoted(view, each) for each in quotes(events)][:_EVENTS]
    sections = {"rules": quotes(rules), "profile": quotes(profile), "tasks": quotes(tasks), "last_session": recent}
    entries = _by_kind(view, session) | {
        name: [_quoted(view, each) for each in some] for name, some in sections.items()
    }
    entries["memories"] = [each for each in memories if all(each.id != due.id for due in entries["predictions"])]

    # A reflection comes up in one conversation and at the start of the next, and not in every later one.
    earlier = view.history.last_conversation(turns[0].moment - 1e-3) if turns else []
    reflections = open_reflections(view, earlier[-1].clock if earlier else 0)
    frame = Context(focus=focus(view, session), reflections=reflections, degraded=lack)
    while size(frame) > budget // 4 and (frame.focus or frame.reflections):
        frame = replace(frame, focus=[]) if frame.focus else replace(frame, reflections=frame.reflections[:-1])
    first = {"profile": len(list(quotes(vital))), "memories": 3 * bool(query.strip())}
    packed: dict[str, Any] = pack(entries, first, budget - size(frame) - _FRAME, query)
    order = {each.atom.id: place for place, each in enumerate(turns)}
    packed["last_session"].sort(key=lambda each: order[each.id])
    omitted = sum(map(len, entries.values())) - sum(map(len, packed.values()))
    return replace(frame, **packed, omitted=omitted or None)


def narrative(view: View) -> list[int]:
    """Return the current self memories in the order in which they were told. A new version keeps its entry's place."""
    current = [row for row in view.of_kind(Kind.SELF) if view.status(row).current]
    return sorted(current, key=lambda row: min(view.first_mention(each).order for each in view.versions(row)))


async def _tag(view: View, models: VaultModels) -> str | None:
    """Tag what has just come in, and return what is lacking."""
    try:
        await models.tagger.tag_latest()
    except ModelError as error:
        return f"the latest memories may be missing from the rules, profile and tasks: {error}"
    left = len(view.passages.untagged()) if models.shared.is_on(Role.TAGGER) else 0
    return f"{left} memories have yet to be read for rules, facts and tasks" if left else None


async def _vector(models: VaultModels, task: str) -> Floats | None:
    """It waits for no model. The search has said so if the embedder is not there."""
    return (await models.embed([("request", task)]))[0] if Role.EMBEDDER in models.shared.loaded else None


def _by_kind(view: View, session: str) -> Sections:
    working = np.flatnonzero(view.matching(Filters(kind=Kind.WORKING, session=session)))[::-1].tolist()
    rows = {
        "self": [*narrative(view), *(row for row in view.pinned() if view.kind(row) not in (Kind.RULE, Kind.SELF))],
        "working": [row for row in working if view.status(row).current and not view.status(row).pinned],
        "predictions": [view.require(each.atom.id, "id") for each in predictions.due(view)],
    }
    return {name: [_entry(view, row) for row in some] for name, some in rows.items()}


def _matches(
    view: View, agenda: Agenda, results: list[Result], query: str, speaker: str | None, given: list[Line]
) -> list[Entry]:
    """Return the best results that add something to the lines `given`. The speaker's own come first."""
    found, is_personal = [], Cue.FIRST_PERSON.search(query) is not None
    for result in results:
        if (row := view.find(result.id)) is None or result.pinned or result.gives_orders:
            continue
        is_given = any(each.row == row and each.is_alone for each in given)
        is_theirs = is_personal and agenda.is_theirs(view.latest(row), result.content)
        claims = lines(view, row)
        is_outdated = result.superseded_by is not None or any(not each.holds for each in claims)
        if is_given or is_theirs or result.kind not in (Kind.FACT, Kind.EPISODE, Kind.PREDICTION):
            continue
        if is_outdated:  # What is left of it, if anything.
            held = (each for each in claims if each.holds and each not in given)
            found += [_quoted(view, each) for each in quotes(held) if result.superseded_by is None]
        else:
            entry = _entry(view, row)  # Its own doubts stay: the reader has heard only of the task at hand.
            doubts = result.conflicts[-3:] or entry.conflicts
            entry = replace(entry, conflicts=doubts, superseded_by=None, state=result.state)
            is_whole = result.passage == entry.content.strip()
            found.append(entry if is_whole else replace(entry, content=result.passage, truncated=True))
    return sorted(found, key=lambda each: speaker is None or person(each.speaker) != person(speaker))[:_MATCHES]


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


def _quoted(view: View, quote: Quote) -> Entry:
    """Return the entry with these words alone, and only the marks that bear on them. All that is listed is open."""
    return replace(
        _entry(view, quote.row),
        content=quote.text,
        time=None if quote.mention.time is None else to_datetime(quote.mention.time, quote.mention.tzinfo),
        truncated=not quote.is_whole,
        state=None if quote.state is State.OPEN else quote.state,
        conflicts=tuple(map(view.id, quote.doubters[-3:])),
        superseded_by=None,
    )
