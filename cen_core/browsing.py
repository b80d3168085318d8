"""What a person reads in a vault, and an agent has no tool for: its conversations, and what an erasure would take."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from cen_core.domain.arrays import Floats, Rows
from cen_core.domain.atom import Kind
from cen_core.domain.clock import to_datetime, to_moment, wall_seconds
from cen_core.domain.inputs import Name, Offset, QueryText, TopK, When, validated
from cen_core.domain.pacing import paced
from cen_core.domain.replies import Bar, Conversation, Conversations, Memory, Result
from cen_core.language.tokens import shared_words, terms
from cen_core.opened import Handle
from cen_core.retrieval.results import listed
from cen_core.state.filters import Filters
from cen_core.state.view import View
from cen_core.writing import corrections, forgetting

_BARS = 60
_TURNS = 60
_FORGOTTEN = 5


class Browsing(Handle):
    """A part of `Vault`."""

    shared_words = staticmethod(shared_words)

    @validated
    async def conversations(
        self,
        *,
        kind: Kind | None = None,
        until: When | None = None,
        offset: Offset = 0,
        limit: TopK = 8,
        skip: Offset = 0,
    ) -> Conversations:
        """Return those that had begun by `until`, the latest first, each with its next 60 memories after `skip`."""
        end = wall_seconds(to_moment(until, self._settings.timezone, end_of_day=True)) if until else np.inf
        async with self._writer() as writer:
            view = await writer.view()
        rows, starts, walls = view.history.conversations(Filters(kind=kind))
        ends, order = np.append(starts[1:], len(rows)), np.argsort(walls[starts], kind="stable")[::-1]
        order = order[walls[starts[order]] <= end]
        spans = (slice(starts[each], ends[each]) for each in order[offset : offset + limit])
        found = [_conversation(view, rows[span], walls[span], skip) for span in spans]
        return Conversations(conversations=found, total=len(order), bars=_bars(walls))

    async def look_up(self, ids: Iterable[str]) -> dict[str, Result]:
        """Return those of these memories that the vault has, in any state."""
        async with self._writer() as writer:
            view = await writer.view()
        rows = {atom: view.find(atom) for atom in ids}
        return {atom: listed(view, row) for atom, row in rows.items() if row is not None and view.status(row).latest}

    @validated
    async def forgotten(self, query: QueryText) -> list[Result]:
        """Return the retracted memories that hold most of the query's words. No search gives them."""
        async with self._writer() as writer:
            view, wanted = await writer.view(), set(terms(query))
        held = {
            row: len(wanted.intersection(terms(view.atom(row).content)))
            async for row in paced(view.history.ever_retracted())
            if view.status(row).retracted
        }
        best = sorted((row for row in held if 2 * held[row] >= len(wanted) > 0), key=lambda row: -held[row])
        return [listed(view, row) for row in best[:_FORGOTTEN] if view.status(row).latest]

    @validated
    async def erasure_of(self, id: Name) -> list[Memory]:  # noqa: A002
        """Return all that erasing a memory would take: its earlier wordings, its copies and what was derived."""
        async with self._writer() as writer:
            return await forgetting.preview(await writer.view(), id)

    @validated
    async def mendings(self, id: Name) -> list[Memory]:  # noqa: A002
        """Return a memory's later wordings, which restoring it takes back."""
        async with self._writer() as writer:
            view = await writer.view()
        return list(map(Memory.of, corrections.later_wordings(view, view.require(id, "id"))))


def _conversation(view: View, rows: Rows, walls: Floats, skip: int) -> Conversation:
    first, memories = view.history.mention(rows.item(0)), []
    for mention in map(view.history.mention, rows[skip : skip + _TURNS].tolist()):
        said = Memory.of(mention)
        if (row := view.find(said.id)) is not None and view.status(row).latest:
            memories.append(replace(listed(view, row), time=said.time, source=said.source))
    session = first.session if first.atom.kind is Kind.EPISODE else None
    times = {"since": _as_read(walls[0]), "until": _as_read(walls[-1])}
    return Conversation(session=session, source=session and first.source, **times, memories=memories, total=len(rows))


def _bars(walls: Floats) -> list[Bar]:
    if not len(walls):
        return []
    first = np.floor(walls.min())
    step = (walls.max() - first) // _BARS + 1
    counts = np.bincount(((walls - first) // step).astype(int), minlength=_BARS).tolist()
    return [Bar(_as_read(first + n * step), _as_read(first + (n + 1) * step), count) for n, count in enumerate(counts)]


def _as_read(wall: float) -> datetime:
    return to_datetime(float(wall), UTC).replace(tzinfo=None)
