"""One night's sleep. It works within a budget of time, and the next call goes on where it stopped."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cen_core.cognition import concepts
from cen_core.cognition.sleep import progress, settling, strengths
from cen_core.cognition.topology import Topology
from cen_core.domain.atom import Kind, Mention, Origin
from cen_core.domain.errors import InputError, ModelError
from cen_core.domain.records import CAUSES, Judgement, Link, Record, Relation, Undo
from cen_core.domain.replies import Memory
from cen_core.models.jobs import Role
from cen_core.state import embedding
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing
from cen_core.truth import policy
from cen_core.truth.comparison import compare
from cen_core.writing import causes, review

SECONDS = 25.0

_PREFIX = "sleep-"
_HOUR = 3600
_JUDGES_SHARE = 0.8
_SCHEDULED_STEP = 2.0
_SCHEDULED_JUDGING = 600
_HELD_ELSEWHERE = 0.25
_SETTLED_AT_ONCE = 16
_WEIGHED_AT_ONCE = 500
_SHOWN = 50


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


async def sleep(replica: Replica, seconds: float, *, dry_run: bool = False, judging: bool = True) -> Slept:
    """Work for about `seconds`. One process at a time does; another waits for it, and then finds less to do."""
    report, began = Slept(dry_run=dry_run), time.monotonic()
    if not len(await replica.current()):
        return replace(report, finished=True)
    if not await _embed(replica, report, began + seconds):
        report.notes.append("memories still lack their vector")
    else:
        while True:
            async with replica.lease() as granted:
                if granted:
                    await replica.current()
                    await _Night(replica, report, await progress.load(replica)).run(began, seconds, judging=judging)
                    break
            if time.monotonic() > began + seconds:
                report.notes.append("another process is working on this vault")
                break
            await asyncio.sleep(_HELD_ELSEWHERE)
    if dry_run and not report.finished:
        report.notes.append("a dry run shows what it reaches in its time, and starts over when it is called again")
    index = await replica.current()
    report.unjudged = len(review.backlog(index.ledger))
    report.concepts = concepts.leading(index, Standing(index.ledger))
    return report


async def undo(replica: Replica, *, dry_run: bool = False) -> Slept:
    """Take back the last night that changed anything. Raise InputError if there is none."""
    await replica.current()
    async with replica.lease() as granted, replica.writing:
        ledger = (await replica.current()).ledger
        batch = next((name for name in reversed(ledger.batches.names) if name.startswith(_PREFIX)), None)
        if batch is None or replica.seam is None:
            raise InputError("`undo`: no sleep has changed this vault, so there is none to take back.")
        if not granted:
            return Slept(notes=["another process is working on this vault: nothing was undone"])
        count = sum([record.batch == batch async for _, _, record in replica.seam.scan()])
        if not dry_run:
            await replica.append([Undo(of=batch)])
            await progress.save(replica, progress.Progress(began=time.time()), replica.state.erasures)
    notes = ["the next sleep settles the same episodes again: retract a settled memory to keep it away"]
    return Slept(finished=True, dry_run=dry_run, changes=count, undone=True, notes=notes)


async def when_due(replica: Replica) -> float | None:
    """Take one step of a scheduled night, and return the seconds until the next. A vault's first day has none."""
    so_far, mentions = await progress.load(replica), replica.state.index.ledger.mentions
    if not len(mentions):
        return None
    last = so_far.began or float(mentions.clock[0]) / 1e6
    if so_far.batch is None and (wait := last + replica.settings.sleep_every_hours * _HOUR - time.time()) > 0:
        return wait
    judging = so_far.batch is None or time.time() < so_far.began + _SCHEDULED_JUDGING
    report = await sleep(replica, _SCHEDULED_STEP, judging=judging)
    if report.degraded:
        raise ModelError(report.degraded)
    return 0


async def _embed(replica: Replica, report: Slept, deadline: float) -> bool:
    """Get the missing vectors, since a neighbour would be missed without its own. Return False if time runs out."""
    if not replica.models.is_on(Role.EMBEDDER):
        report.notes.append("the embedder is switched off, so nothing is judged or settled")
        return True
    try:
        await replica.models.require(Role.EMBEDDER)
        await embedding.attach(replica, replica.state)
        while len(replica.state.index.unembedded()):
            await asyncio.sleep(0 if await embedding.embed_some(replica) else _HELD_ELSEWHERE)
            if time.monotonic() > deadline:
                return not len(replica.state.index.unembedded())
    except ModelError as error:
        report.degraded = f"nothing was consolidated: {error}"
        return False
    return True


class _InterruptedError(Exception):
    """An erasure or an undo has numbered the rows anew."""


class _Night:
    """The stages, under the vault's lease. A step of one returns False if there was nothing left for it to do."""

    def __init__(self, replica: Replica, report: Slept, so_far: progress.Progress) -> None:
        self._replica, self._report, self._so_far = replica, report, so_far
        self._state, self._index = replica.state, replica.state.index
        self._claims: dict[settling.Sentence, str] = {}
        self._cut_vertices: set[str] | None = None
        self._edges: list[Link] = []
        if so_far.batch is None:
            so_far.batch, so_far.began = _PREFIX + secrets.token_hex(6), time.time()

    async def run(self, began: float, seconds: float, *, judging: bool) -> None:
        models, report, so_far = self._replica.models, self._report, self._so_far
        has_vectors = models.is_on(Role.EMBEDDER)
        if has_vectors and not models.is_on(Role.JUDGE):
            report.notes.append("the judge is switched off, so its backlog stays")
        judging &= has_vectors and models.is_on(Role.JUDGE)
        try:
            # A backlog of hours must not keep the other stages waiting.
            judged = not judging or await self._stage(self._judge, began + _JUDGES_SHARE * seconds, "judged")
            settled = await self._stage(self._settle, began + seconds, "settled")
            weighed = await self._stage(self._weigh, began + seconds, "weighed") if settled else False
        except _InterruptedError:
            report.notes.append("a memory was erased meanwhile")
            return
        report.finished = judged and settled and weighed
        if weighed:
            so_far.weighed = 0
        if report.finished:
            so_far.batch = None
        if not report.dry_run:
            await progress.save(self._replica, so_far, self._state.erasures)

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
        replica, report, ledger = self._replica, self._report, self._index.ledger
        self._check()
        skipped = report.judged if report.dry_run else 0
        if not (rows := review.most_urgent(replica, skipped + 2, imported=True)[skipped:]):
            return False
        await replica.models.require(Role.JUDGE)
        judgements: list[Judgement] = []
        for row in rows if report.dry_run else ():
            findings = (await compare(replica, ledger.mention(row), waiting=False)).findings.values()
            judgements += filter(None, map(policy.judgement, findings))
        if not report.dry_run:
            judgements = await review.review(replica, rows, self._so_far.batch)
        self._check()
        olds = (ledger.atom_of(each.old) for each in judgements if each.relation is Relation.REPLACES)
        report.outdated += [ledger.atoms.ids[row] for row in olds if row is not None][: _SHOWN - len(report.outdated)]
        report.conflicts += sum(each.relation in (Relation.SUPERSEDES, Relation.CONTRADICTS) for each in judgements)
        report.judged += len(rows)
        report.changes += len(judgements)
        return len(review.backlog(ledger)) > (report.judged if report.dry_run else 0)

    async def _settle(self) -> bool:
        replica, report, ledger = self._replica, self._report, self._index.ledger
        self._check()
        end = min(self._so_far.settled + _SETTLED_AT_ONCE, len(ledger.mentions))
        rows = np.unique(ledger.mentions.atom[self._so_far.settled : end]).tolist()
        episodes = [row for row in rows if ledger.atom(row).kind is Kind.EPISODE]
        links = causes.links(self._index, filter(self._may_state_a_cause, rows))
        records: list[Record] = [*links]
        report.linked += len(links)
        has_vectors = replica.models.is_on(Role.EMBEDDER)
        clusters = await settling.clusters(replica, self._index, episodes) if has_vectors else []
        self._check()
        for cluster in clusters:
            records += (made := settling.records(replica, cluster, self._claims))
            if made and isinstance(mention := made[0], Mention):
                entropy = round(cluster.entropy, 3)
                report.settled.append(
                    Settled.of(mention, self._index.zone, occasions=cluster.occasions, entropy=entropy)
                )
            else:
                report.linked += len(made)
        await self._write(records)
        self._edges += links if report.dry_run else ()
        self._so_far.settled = end
        return end < len(ledger.mentions)

    async def _weigh(self) -> bool:
        report, ledger, so_far = self._report, self._index.ledger, self._so_far
        self._check()
        if self._cut_vertices is None:
            has_causes = any(edge.relation == CAUSES for edge in ledger.graph)
            self._cut_vertices = Topology(Standing(ledger)).cut_vertices() if has_causes else set()
        rows = range(so_far.weighed, min(so_far.weighed + _WEIGHED_AT_ONCE, len(ledger.atoms)))
        changed = strengths.changes(self._index, rows, self._replica.activity.retrieved, self._cut_vertices)
        if report.dry_run:  # These would have edges by now.
            joined = {ledger.atoms.ids[each.row] for each in self._claims}
            joined.update(end for link in self._edges for end in (link.source, link.target))
            changed = [each for each in changed if each.value >= 0 or each.atom not in joined]
        for each in changed:
            before = known.value if (known := ledger.strengths.get(each.atom)) else 0
            report.strengthened += each.value > before
            report.faded += each.value < before
        await self._write(changed)
        so_far.weighed = rows.stop
        return rows.stop < len(ledger.atoms)

    def _may_state_a_cause(self, row: int) -> bool:
        """Return whether a fact or an episode has no cause yet. An import, for one, did not pass the turn loop."""
        ledger, mention = self._index.ledger, self._index.ledger.latest(row)
        edges = ledger.graph.touching(mention.atom.id)
        is_effect = any(edge.relation == CAUSES and edge.target == mention.atom.id for edge in edges)
        return mention.atom.kind in (Kind.FACT, Kind.EPISODE) and mention.origin is not Origin.SLEEP and not is_effect

    async def _write(self, records: Sequence[Record]) -> None:
        if records and not self._report.dry_run:
            async with self._replica.writing:
                await self._replica.current()
                self._check()
                await self._replica.append([replace(each, batch=self._so_far.batch) for each in records])
        self._report.changes += len(records)

    def _check(self) -> None:
        if self._replica.state is not self._state:
            raise _InterruptedError
