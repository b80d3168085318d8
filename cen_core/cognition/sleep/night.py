"""One night's sleep. It works within a budget of time, and the next call goes on where it stopped."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from cen_core.cognition import concepts
from cen_core.cognition.sleep import progress, settling, strengths
from cen_core.cognition.topology import Topology
from cen_core.domain.atom import Kind, Mention
from cen_core.domain.clock import HOUR
from cen_core.domain.errors import InputError, ModelError
from cen_core.domain.records import CAUSES, Judgement, Link, Record, Relation, Undo
from cen_core.domain.replies import Settled, Slept
from cen_core.domain.settings import Role
from cen_core.state.view import View
from cen_core.writing import causes, review
from cen_core.writing.writer import Writer

SECONDS = 25.0

_PREFIX = "sleep-"
_JUDGES_SHARE = 0.8
_SCHEDULED_STEP = 2.0
_SCHEDULED_JUDGING = 600
_HELD_ELSEWHERE = 0.25
_SETTLED_AT_ONCE = 16
_WEIGHED_AT_ONCE = 200
_SHOWN = 50


async def sleep(writer: Writer, seconds: float, *, dry_run: bool = False, judging: bool = True) -> Slept:
    """Work for about `seconds`. One process at a time does; another waits for it, and then finds less to do."""
    report, began = Slept(dry_run=dry_run), time.monotonic()
    if not await writer.view():
        return replace(report, finished=True)
    if not await _prepare(writer, report, began + seconds):
        report.notes.append("memories still lack their vector or their claims")
    else:
        while True:
            async with writer.lease() as granted:
                if granted:
                    night = _Night(writer, await writer.view(), report, await progress.load(writer))
                    await night.run(began, seconds, judging=judging)
                    break
            if time.monotonic() > began + seconds:
                report.notes.append("another process is working on this vault")
                break
            await asyncio.sleep(_HELD_ELSEWHERE)
    if dry_run and not report.finished:
        report.notes.append("a dry run shows what it reaches in its time, and starts over when it is called again")
    view = await writer.view()
    report.unjudged = len(review.backlog(view))
    report.concepts = await concepts.leading(view)
    return report


async def undo(writer: Writer, *, dry_run: bool = False) -> Slept:
    """Take back the last night that changed anything. Raise InputError if there is none."""
    await writer.view()
    async with writer.lease() as granted:
        async with writer.transaction(dry_run=dry_run) as writes:
            if not (nights := writes.view.history.batches(_PREFIX)):
                raise InputError("`undo`: no sleep has changed this vault, so there is none to take back.")
            if not granted:
                return Slept(notes=["another process is working on this vault: nothing was undone"])
            count = sum(writes.view.history.sizes(nights[-1:]))
            writes.add(Undo(of=nights[-1]))
        if not dry_run:
            await progress.save(writer, progress.Progress(began=time.time()))
    notes = ["the next sleep settles the same episodes again: retract a settled memory to keep it away"]
    return Slept(finished=True, dry_run=dry_run, changes=count, undone=True, notes=notes)


async def when_due(writer: Writer) -> float | None:
    """Take one step of a scheduled night, and return the seconds until the next. A vault's first day has none."""
    if (first := (await writer.view()).history.first()) is None:
        return None
    so_far = await progress.load(writer)
    last = so_far.began or min(first.learned, time.time())
    if so_far.batch is None and (wait := last + writer.settings.sleep_every_hours * HOUR - time.time()) > 0:
        return wait
    judging = so_far.batch is None or time.time() < so_far.began + _SCHEDULED_JUDGING
    report = await sleep(writer, _SCHEDULED_STEP, judging=judging)
    if report.degraded:
        raise ModelError(report.degraded)
    return 0


async def _prepare(writer: Writer, report: Slept, deadline: float) -> bool:
    """Get the missing vectors and claims, without which a neighbour would be missed. False if time runs out."""
    if not writer.settings.is_on(Role.EMBEDDER):
        report.notes.append("the embedder is switched off, so nothing is judged or settled")
        return True
    try:
        await writer.models.shared.require(Role.EMBEDDER)
        await writer.models.attach()
        index = (await writer.view()).passages
        steps = [(writer.embed_some, index.unembedded)]
        steps += [(writer.tag_some, index.untagged)] * writer.models.tagger.is_usable
        for step, missing in steps:
            while len(missing()):
                await asyncio.sleep(0 if await step() else _HELD_ELSEWHERE)
                if time.monotonic() > deadline or (await writer.view()).passages is not index:
                    return not any(len(left()) for _, left in steps)
    except ModelError as error:
        report.degraded = f"nothing was consolidated: {error}"
        return False
    return True


class _Night:
    """The stages, under the vault's lease. A step of one returns False if there was nothing left for it to do."""

    def __init__(self, writer: Writer, view: View, report: Slept, so_far: progress.Progress) -> None:
        self._writer, self._view, self._models, self._report, self._so_far = writer, view, writer.models, report, so_far
        self._promised: dict[settling.Sentence, str] = {}
        self._cut_vertices: set[str] | None = None
        self._edges: list[Link] = []
        if so_far.batch is None:
            so_far.batch, so_far.began = _PREFIX + secrets.token_hex(6), time.time()

    async def run(self, began: float, seconds: float, *, judging: bool) -> None:
        settings, report, so_far = self._writer.settings, self._report, self._so_far
        has_vectors = settings.is_on(Role.EMBEDDER)
        if has_vectors and not settings.is_on(Role.JUDGE):
            report.notes.append("the judge is switched off, so its backlog stays")
        judging &= has_vectors and settings.is_on(Role.JUDGE)
        # A backlog of hours must not keep the other stages waiting.
        judged = not judging or await self._stage(self._judge, began + _JUDGES_SHARE * seconds, "judged")
        settled = await self._stage(self._settle, began + seconds, "settled")
        weighed = await self._stage(self._weigh, began + seconds, "weighed") if settled else False
        if (await self._writer.view()).passages is not self._view.passages:
            report.notes.append("the vault was replaced meanwhile")
            return
        report.finished = judged and settled and weighed
        if weighed:
            so_far.weighed = 0
        if report.finished:
            so_far.batch = None
        if not report.dry_run:
            await progress.save(self._writer, so_far)

    async def _stage(self, step: Callable[[], Awaitable[bool]], deadline: float, done: str) -> bool:
        """Take at least one step, so that any budget makes progress. Return whether the stage is through."""
        try:
            while await step():
                if time.monotonic() > deadline:
                    return False
                await asyncio.sleep(0)
        except ModelError as error:
            self._report.degraded = f"not all was {done}: {error}"
            return False
        return True

    async def _judge(self) -> bool:
        writer, report, view = self._writer, self._report, await self._writer.view()
        skipped = report.judged if report.dry_run else 0
        if not (mentions := review.most_urgent(view, writer.activity.retrieved, skipped + 2, imported=True)[skipped:]):
            return False
        await self._models.shared.require(Role.JUDGE)
        judgements: list[Judgement] = []
        for mention in mentions if report.dry_run else ():
            judgements += await review.judge(view, self._models, mention)
        if not report.dry_run:
            judgements = await review.review(writer, mentions, self._so_far.batch)
        olds = (view.atom_of(each.old) for each in judgements if each.relation is Relation.REPLACES)
        report.outdated += [view.id(row) for row in olds if row is not None][: _SHOWN - len(report.outdated)]
        report.conflicts += sum(each.relation in (Relation.SUPERSEDES, Relation.CONTRADICTS) for each in judgements)
        report.judged += len(mentions)
        report.changes += len(judgements)
        return len(review.backlog(view)) > (report.judged if report.dry_run else 0)

    async def _settle(self) -> bool:
        report, view, settings = self._report, self._view, self._writer.settings
        rows, end = view.history.arrived_after(self._so_far.settled, _SETTLED_AT_ONCE)
        if end is None:
            return False
        links = [link for row in filter(self._may_state_a_cause, rows) for link in causes.links(view, view.atom(row))]
        records: list[Record] = [*links]
        report.linked += len(links)
        clusters = await settling.clusters(view, self._models, rows) if settings.is_on(Role.EMBEDDER) else []
        for cluster in clusters:
            records += (made := settling.records(view, settings, cluster, self._promised))
            if made and isinstance(mention := made[0], Mention):
                report.settled.append(
                    Settled.of(mention, occasions=cluster.occasions, entropy=round(cluster.entropy, 3))
                )
            else:
                report.linked += len(made)
        await self._write(records)
        self._edges += links if report.dry_run else ()
        self._so_far.settled = end
        return view.history.arrived_after(end, 1)[1] is not None

    async def _weigh(self) -> bool:
        report, view, so_far = self._report, self._view, self._so_far
        if self._cut_vertices is None:
            self._cut_vertices = Topology(view).cut_vertices()
        rows, end = view.history.arrived_after(so_far.weighed, _WEIGHED_AT_ONCE, new=True)
        if end is None:
            return False
        changed = strengths.changes(view, rows, self._writer.activity.retrieved, self._cut_vertices)
        if report.dry_run:  # These would have edges by now.
            joined = {view.id(each.row) for each in self._promised}
            joined.update(atom for link in self._edges for atom in (link.source, link.target))
            changed = [each for each in changed if each.value >= 0 or each.atom not in joined]
        for each in changed:
            before = known.value if (known := view.strength(each.atom)) else 0
            report.strengthened += each.value > before
            report.faded += each.value < before
        await self._write(changed)
        so_far.weighed = end
        return view.history.arrived_after(end, 1)[1] is not None

    def _may_state_a_cause(self, row: int) -> bool:
        """Return whether a fact or an episode has no cause yet, as one from a program or from format 1 may not."""
        mention = self._view.latest(row)
        is_effect = any(edge.relation == CAUSES and edge.target == mention.atom.id for edge in self._view.edges(row))
        return mention.atom.kind in (Kind.FACT, Kind.EPISODE) and not mention.derived and not is_effect

    async def _write(self, records: Sequence[Record]) -> None:
        if records and not self._report.dry_run:
            await self._writer.add(records, self._so_far.batch)
        self._report.changes += len(records)
