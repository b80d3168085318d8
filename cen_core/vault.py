"""A vault as a program uses it. Each method is a tool of the server, with the same arguments and the same reply."""

import time as clock
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from pydantic import PositiveFloat

from cen_core import keeper
from cen_core.cognition import concepts, context, crossings, edges, observe, trace, turns
from cen_core.cognition.psilang import running
from cen_core.cognition.sleep import night
from cen_core.domain.atom import DEFAULT_CONFIDENCE, Atom, Kind
from cen_core.domain.clock import to_seconds
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import (
    Budget,
    Content,
    Messages,
    Name,
    NameList,
    Offset,
    Phrase,
    QueryText,
    Share,
    TopK,
    When,
    validated,
)
from cen_core.domain.replies import Forgotten, Retrieved, Stats, Stored, Verified
from cen_core.domain.settings import Settings
from cen_core.retrieval import pipeline
from cen_core.retrieval.request import Order, Request
from cen_core.state.filters import Filters
from cen_core.state.replica import Replica
from cen_core.stats import stats
from cen_core.truth.verify import verify
from cen_core.writing import forgetting, gates


class Vault:
    """One agent's or project's memory; `Engine.vault` gives it.

    A time is a date, a datetime or an ISO 8601 string, in the configured zone unless it has its own. Every method
    raises InputError for a wrong argument, and StorageError if the vault cannot be read or written.
    """

    def __init__(self, settings: Settings, use: Callable[[], AbstractAsyncContextManager[Replica]]) -> None:
        self._settings = settings
        self._use = use

    @validated
    async def store(
        self,
        content: Content,
        *,
        kind: Kind = Kind.FACT,
        speaker: Name | None = None,
        session: Name | None = None,
        time: When | None = None,
        confidence: Share = DEFAULT_CONFIDENCE,
        tags: NameList = (),
        source: Name | None = None,
        about: Name | None = None,
        replaces: NameList = (),
        caused_by: NameList = (),
        expires: When | None = None,
    ) -> Stored:
        """Put a memory through the gates, and return what came of it once it is durable."""
        async with self._use() as replica:
            if kind is Kind.WORKING and session is None:
                session = turns.live_session((await replica.current()).ledger)
            labels = {"session": session, "source": source, "confidence": confidence, "about": about}
            draft = gates.drafted(Atom(kind, speaker, content), self._settings.timezone, time, expires, tags, **labels)
            return await gates.store(replica, draft, replaces, caused_by)

    @validated
    async def verify(self, content: Content, *, speaker: Name | None = None, time: When | None = None) -> Verified:
        """Check a claim against what holds now, or held at `time`. It writes nothing."""
        async with self._use() as replica:
            return await verify(replica, content, speaker, self._seconds(time, end_of_day=True), clock.time())

    @validated
    async def retrieve(
        self,
        query: QueryText = "",
        *,
        top_k: TopK = 5,
        tags: NameList = (),
        kind: Kind | None = None,
        speaker: Name | None = None,
        session: Name | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
        now: When | None = None,
        order: Order = "relevance",
        offset: Offset = 0,
        deep: bool = False,
        enable_l2: bool | None = None,
        enable_l3: bool | None = None,
        enable_l4: bool | None = None,
    ) -> Retrieved:
        """Return the best memories for a query, each with a verdict; for filters or a time alone, a listing."""
        filters = Filters(
            tags=tags,
            kind=kind,
            speaker=speaker,
            session=session,
            since=self._seconds(since),
            until=self._seconds(until, end_of_day=True),
            as_of=self._seconds(as_of, end_of_day=True),
        )
        if filters.since is not None and filters.until is not None and filters.since > filters.until:
            raise InputError("`since`: is later than `until`. Swap them.")
        settings, moments = self._settings, (self._seconds(now), filters.as_of, clock.time())
        request = Request(
            query=query,
            top_k=top_k,
            filters=filters,
            now=next(moment for moment in moments if moment is not None),
            order=order,
            offset=offset,
            deep=deep,
            amplify=settings.enable_l2 if enable_l2 is None else enable_l2,
            refine=settings.enable_l3 if enable_l3 is None else enable_l3,
            guard=settings.enable_l4 if enable_l4 is None else enable_l4,
        )
        async with self._use() as replica:
            return await pipeline.retrieve(replica, request)

    @validated
    async def record_turns(self, messages: Messages, *, session: Name | None = None) -> turns.Turns:
        """Record turns as episodes, all or none. A message is a `Message`, or a dict with its fields."""
        async with self._use() as replica:
            return await turns.record(replica, messages, session)

    @validated
    async def forget(
        self, ids: NameList, *, erase: bool = False, restore: bool = False, protect: bool = True
    ) -> Forgotten:
        """Retract, `restore` or `erase` memories. Self memories and rules are erased only if `protect` is false."""
        if erase and restore:
            raise InputError("`erase` and `restore` exclude each other. Give one of them, or neither to retract.")
        if not ids:
            raise InputError("`ids`: is empty. Give the ids of the memories, as at_....")
        async with self._use() as replica:
            if erase:
                return await forgetting.erase(replica, ids, protect=protect)
            return await forgetting.retract(replica, ids, restore=restore)

    @validated
    async def context(
        self,
        query: QueryText = "",
        *,
        session: Name | None = None,
        speaker: Name | None = None,
        max_bytes: Budget = 8000,
    ) -> context.Context:
        """Return what should be in mind for the task in `query`, or with none at the start of a session."""
        async with self._use() as replica:
            return await context.context(replica, query, session, speaker, max_bytes)

    @validated
    async def trace(self, id: Name, *, to: Name | None = None) -> trace.Trace | concepts.Concept:  # noqa: A002
        """Return one memory in full or, given a name, that concept; with `to`, also the path between the two."""
        async with self._use() as replica:
            return trace.trace(await replica.current(), id, to)

    @validated
    async def causal_learn(
        self, cause: Phrase, effect: Phrase, *, relation: Name = "causes", confidence: Share = DEFAULT_CONFIDENCE
    ) -> edges.Learned:
        """Observe an edge between two ids or texts, or settle a prediction or a conflict."""
        async with self._use() as replica:
            return await edges.learn(replica, cause, effect, relation, confidence)

    @validated
    async def observe(self, query: Phrase, *, top_k: TopK = 5) -> observe.Observed:
        """Return the memories with the highest Born probability. Raise ModelError if the embedder is not there."""
        async with self._use() as replica:
            return await observe.observe(replica, query, top_k)

    @validated
    async def crossings(self, query: QueryText = "", *, top_k: TopK = 5) -> crossings.Crossings:
        """Return memories of other domains that are built like a text, a memory's id or else the latest memories."""
        async with self._use() as replica:
            return await crossings.crossings(replica, query, top_k)

    @validated
    async def run(self, program: Content) -> running.Ran:
        """Run a PsiLang program, all of it or none. An error gives its line and column."""
        async with self._use() as replica:
            return await running.run(replica, program)

    @validated
    async def sleep(
        self, *, dry_run: bool = False, undo: bool = False, seconds: PositiveFloat = night.SECONDS
    ) -> night.Slept:
        """Consolidate for about `seconds`, and again until it is `finished`; or `undo` the last night."""
        async with self._use() as replica:
            if undo:
                return await night.undo(replica, dry_run=dry_run)
            return await night.sleep(replica, seconds, dry_run=dry_run)

    async def stats(self) -> Stats:
        """Return what the vault holds, what is still to be done, and any failure of background work."""
        async with self._use() as replica:
            return await stats(replica)

    async def catch_up(self) -> None:
        """Return once `pending` is 0, however long the models take to load. Raise ModelError if one cannot."""
        async with self._use() as replica:
            await keeper.catch_up(replica)

    def _seconds(self, when: When | None, *, end_of_day: bool = False) -> float | None:
        return to_seconds(when, self._settings.timezone, end_of_day=end_of_day)
