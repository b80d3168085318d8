"""A vault as a program uses it. Each method here is a tool of the server, or serves one."""

import time as clock
from collections.abc import Callable
from typing import Any

from pydantic import PositiveFloat

from cen_core import keeper
from cen_core.browsing import Browsing
from cen_core.cognition import concepts, context, crossings, edges, observe, trace, turns
from cen_core.cognition.psilang import running
from cen_core.cognition.sleep import night
from cen_core.curating import Curating
from cen_core.domain.atom import DEFAULT_CONFIDENCE, Atom, Kind, Origin
from cen_core.domain.clock import Bound, to_datetime, to_moment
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
from cen_core.domain.replies import Context, Forgotten, Retrieved, Slept, Stats, Stored, Verified
from cen_core.domain.settings import Role
from cen_core.exchanging import Exchanging
from cen_core.language.passages import excerpt
from cen_core.language.secrets import mask_secrets
from cen_core.retrieval import pipeline
from cen_core.retrieval.request import Order, Request
from cen_core.state.filters import Filters
from cen_core.stats import stats
from cen_core.truth.verify import verify
from cen_core.writing import forgetting, subjects
from cen_core.writing.intake import drafted
from cen_core.writing.turns import live_session


class Vault(Browsing, Curating, Exchanging):
    """One agent's or project's memory; `Engine.vault` gives it.

    A time is a date, a datetime or an ISO 8601 string, in the configured zone unless it has its own. Every method
    raises InputError for a wrong argument, and StorageError if the vault cannot be read or written.
    """

    excerpt = staticmethod(excerpt)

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
        done: NameList = (),
        dropped: NameList = (),
    ) -> Stored:
        """Put a memory through the gates, and return what came of it once it is durable."""
        async with self._writer() as writer:
            if kind is Kind.WORKING and session is None:
                session = live_session(await writer.view())
            labels = {"session": session, "source": source, "confidence": confidence, "about": about}
            draft = drafted(
                Atom(kind, speaker, content), Origin.STORE, self._settings.timezone, time, expires, tags, **labels
            )
            return await writer.store(draft, replaces, caused_by, done=done, dropped=dropped)

    @validated
    async def verify(self, content: Content, *, speaker: Name | None = None, time: When | None = None) -> Verified:
        """Check a claim against what holds now, or held at `time`. It writes nothing."""
        async with self._writer() as writer:
            view = await writer.view(self._bound(time, end_of_day=True) or Bound(clock.time()))
            text = mask_secrets(content)[0] if self._settings.mask_secrets else content
            return await verify(view, writer.models, text, speaker)

    @validated
    async def retrieve(
        self,
        query: QueryText = "",
        *,
        top_k: TopK | None = None,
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
        current_session: Name | None = None,
    ) -> Retrieved:
        """Return the best memories for a query, each with a verdict; for filters or a time alone, a listing."""
        filters = Filters(
            tags=tags,
            kind=kind,
            speaker=speaker,
            session=session,
            since=self._bound(since),
            until=self._bound(until, end_of_day=True),
            as_of=self._bound(as_of, end_of_day=True),
        )
        if filters.since and filters.until and filters.since.seconds > filters.until.seconds:
            raise InputError("`since`: is later than `until`. Swap them.")
        settings, zone = self._settings, self._settings.timezone
        asked = (
            to_moment(now, zone) if now else to_datetime(filters.as_of.seconds if filters.as_of else clock.time(), zone)
        )
        request = Request(
            query=query,
            top_k=top_k,
            filters=filters,
            now=asked,
            order=order,
            offset=offset,
            deep=deep,
            amplify=settings.enable_l2 if enable_l2 is None else enable_l2,
            refine=settings.enable_l3 if enable_l3 is None else enable_l3,
            guard=settings.enable_l4 if enable_l4 is None else enable_l4,
            current_session=current_session,
        )
        return await self._retrieve(request)

    async def rank(self, query: str, count: int) -> Retrieved:
        """Return `count` memories however little they match. It waits for the embedder.

        Relative times count from the last thing said, unless that would revive what has expired.
        """
        settings = self._settings
        async with self._writer() as writer:
            if not (view := await writer.view()):
                return Retrieved(answerable=0, results=[], timings={})
            if settings.is_on(Role.EMBEDDER):
                await writer.models.shared.require(Role.EMBEDDER, patient=True)
            now = to_datetime(
                clock.time() if view.history.can_expire() else view.history.last_moment(), settings.timezone
            )
            layers: dict[str, Any] = {
                "amplify": settings.enable_l2,
                "refine": settings.enable_l3,
                "guard": settings.enable_l4,
            }
            return await self._retrieve(Request(query=query, top_k=count, now=now, exhaustive=True, **layers))

    @validated
    async def record_turns(self, messages: Messages, *, session: Name | None = None) -> turns.Turns:
        """Record turns as episodes, all or none. A message is a `Message`, or a dict with its fields."""
        async with self._writer() as writer:
            return await turns.record(writer, messages, session)

    @validated
    async def forget(
        self,
        ids: NameList = (),
        *,
        subject: Name | None = None,
        erase: bool = False,
        restore: bool = False,
        protect: bool = True,
    ) -> Forgotten:
        """Retract, `restore` or `erase` memories; or list all that names a `subject`, and with `erase` erase it.

        With `protect`, no self memory, rule or pin is erased.
        """
        if erase and restore:
            raise InputError("`erase` and `restore` exclude each other. Give one of them, or neither to retract.")
        if subject is not None and (ids or restore):
            raise InputError("`subject`: goes with neither `ids` nor `restore`. Give it alone, and then with `erase`.")
        if subject is None and not ids:
            raise InputError("`ids`: is empty. Give the ids of the memories, as at_..., or a `subject`.")
        async with self._writer() as writer:
            if subject is not None and erase:
                return await subjects.erase(writer, subject, protect=protect)
            if subject is not None:
                return await subjects.preview(await writer.view(), subject)
            if erase:
                return await forgetting.erase(writer, ids, protect=protect)
            return await (forgetting.restore if restore else forgetting.retract)(writer, ids)

    @validated
    async def context(
        self,
        query: QueryText = "",
        *,
        session: Name | None = None,
        speaker: Name | None = None,
        max_bytes: Budget = 8000,
    ) -> Context:
        """Return what should be in mind for the task in `query`, or with none at the start of a session."""
        async with self._writer() as writer:
            view, zone = await writer.view(), self._settings.timezone
            found = await context.context(view, writer.models, zone, query, session, speaker, max_bytes)
            writer.activity.retrieved.update(each.id for each in found.memories if query.strip())
            return found

    @validated
    async def trace(self, id: Name, *, to: Name | None = None) -> trace.Trace | concepts.Concept:  # noqa: A002
        """Return one memory in full or, given a name, that concept; with `to`, also the path between the two."""
        async with self._writer() as writer:
            return await trace.trace(await writer.view(), id, to)

    @validated
    async def causal_learn(
        self, cause: Phrase, effect: Phrase, *, relation: Name = "causes", confidence: Share = DEFAULT_CONFIDENCE
    ) -> edges.Learned:
        """Observe an edge between two ids or texts, or settle a prediction or a conflict."""
        async with self._writer() as writer:
            return await edges.learn(writer, cause, effect, relation, confidence)

    @validated
    async def observe(self, query: Phrase, *, top_k: TopK = 5) -> observe.Observed:
        """Return the memories with the highest Born probability. Raise ModelError if the embedder is not there."""
        async with self._writer() as writer:
            return await observe.observe(await writer.view(), writer.models, query, top_k)

    @validated
    async def crossings(self, query: QueryText = "", *, top_k: TopK = 5) -> crossings.Crossings:
        """Return memories of other domains that are built like a text, a memory's id or else the latest memories."""
        async with self._writer() as writer:
            return await crossings.crossings(await writer.view(), writer.models, query, top_k)

    @validated
    async def run(self, program: Content) -> running.Ran:
        """Run a PsiLang program, all of it or none. An error gives its line and column."""
        async with self._writer() as writer:
            return await running.run(writer, program)

    @validated
    async def sleep(
        self, *, dry_run: bool = False, undo: bool = False, seconds: PositiveFloat = night.SECONDS
    ) -> Slept:
        """Consolidate for about `seconds`, and again until it is `finished`; or `undo` the last night."""
        async with self._writer() as writer:
            if undo:
                return await night.undo(writer, dry_run=dry_run)
            return await night.sleep(writer, seconds, dry_run=dry_run)

    async def stats(self) -> Stats:
        """Return what the vault holds, what is still to be done, and any failure of background work."""
        async with self._use(self.name, is_work=False) as opened:
            await opened.upgrade()
            return await stats(opened.writer)

    async def catch_up(
        self, *, judge: bool = True, claims: bool = False, progress: Callable[[int], None] | None = None
    ) -> None:
        """Return once `pending` is 0 or, without the `judge`, once all have their vectors and perhaps their `claims`.

        `progress` is told the rest. It waits however long the models take to load, and raises ModelError if one cannot.
        """
        async with self._opened() as opened:
            await keeper.catch_up(opened, claims=claims, judge=judge, progress=progress)

    async def _retrieve(self, request: Request) -> Retrieved:
        async with self._writer() as writer:
            view = await writer.view(request.filters.as_of, request.now.timestamp())
            found = await pipeline.retrieve(view, writer.models, request)
            writer.activity.served(found)
            return found
