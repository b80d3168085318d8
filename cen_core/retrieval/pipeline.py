"""One retrieval from end to end: parse, embed, rank (L1 to L3), guard (L4)."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from cen_core.atom import Kind
from cen_core.clock import to_datetime
from cen_core.columns import Floats
from cen_core.errors import InputError, ModelError
from cen_core.models.jobs import Role
from cen_core.replica import Replica
from cen_core.replies import Memory, Retrieved, Verdict
from cen_core.retrieval import deep, embedding
from cen_core.retrieval.answerable import answerable
from cen_core.retrieval.filters import Filters
from cen_core.retrieval.index import Index
from cen_core.retrieval.query import Query, parse
from cen_core.retrieval.ranking import L4, POOL, Ranking, Stopwatch, rank
from cen_core.retrieval.results import Candidate, describe, result
from cen_core.retrieval.selection import Selection
from cen_core.standing import Standing

Order = Literal["relevance", "time"]

_UNANSWERED = 0.4
_UNRELATED = 0.03
_FEW = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    query: str = ""
    top_k: int = 5
    filters: Filters = field(default_factory=Filters)
    now: float = field(default_factory=time.time)
    order: Order = "relevance"
    offset: int = 0
    deep: bool = False
    amplify: bool = True
    refine: bool = True
    guard: bool = True
    exhaustive: bool = False
    """Whether to return `top_k` results however little they have to do with the query."""


async def retrieve(replica: Replica, request: Request) -> Retrieved:
    """Return the best memories for a query or, for filters or a time alone, a listing."""
    stopwatch = Stopwatch()
    if not request.query.strip() and not request.filters:
        raise InputError(
            "`query`: is empty. Give a question or some words, or a filter such as `since` or `tags` to list."
        )
    index = await replica.current()
    query = parse(request.query, to_datetime(request.now, index.zone), index.ledger.speakers)
    if query.only_time or not request.query.strip():
        found = _list(index, query, request)
    else:
        found = await _search(replica, query, request, stopwatch)
    stopwatch.lap(L4)
    timings = stopwatch.timings | {"TOTAL": sum(stopwatch.timings.values())}
    activity = replica.activity
    for layer, milliseconds in timings.items():
        activity.timings[layer].append(milliseconds)
    activity.verdicts.update(each.verdict for each in (*found.results, *found.withheld))
    activity.retrieved.update(each.id for each in found.results)
    window = query.window and describe(*query.window, index)
    return replace(found, window=window, timings={layer: round(value, 1) for layer, value in timings.items()})


async def _search(replica: Replica, query: Query, request: Request, stopwatch: Stopwatch) -> Retrieved:
    state, vectors, lacks = replica.state, None, []
    try:
        if len(state.index):
            vectors = await embedding.embed(replica, [("query", topic) for topic in query.topics])
    except ModelError as error:
        lacks.append(f"found by keyword alone: {error}")
    index = state.index
    if vectors is not None and (missing := len(index.unembedded())):
        lacks.append(f"{missing} memories still lack their vector, and are found by keyword alone")
    wanted, pool = request.offset + request.top_k, max(POOL, 2 * (request.offset + request.top_k))
    gains: dict[int, float] = {}
    if request.deep and (read := deep.readings(_rank(index, query, vectors, request, pool, stopwatch))):
        try:
            gains = deep.gains(read, await replica.models.run(Role.RERANKER, list(read.values())))
        except ModelError as error:
            lacks.append(f"not `deep`: {error}")
        stopwatch.lap("deep")
    # Nothing is awaited from here on, so the index cannot grow under the ranking.
    while True:
        ranking = _rank(index, query, vectors, request, pool, stopwatch)
        if gains:
            ranking.raise_by(gains)
        standing = Standing(index.ledger, request.filters.as_of, request.now)
        chosen = Selection(
            ranking,
            standing,
            wanted,
            guarded=request.guard,
            with_self=request.filters.kind is Kind.SELF,
            with_noise=request.exhaustive,
        )
        stopwatch.lap(L4)
        # Outdated and retracted memories may have filled the pool.
        if len(chosen.served) >= wanted or not ranking.recall.is_full or chosen.set_aside < pool // 2:
            break
        pool *= 4
    found = _conclude(ranking, chosen, standing, request)
    return replace(found, degraded="; ".join(lacks)) if lacks else found


def _rank(index: Index, query: Query, vectors: Floats | None, request: Request, pool: int, watch: Stopwatch) -> Ranking:
    allowed = request.filters.atoms(index.ledger)[index.atom.values] if request.filters else None
    return rank(
        index,
        query,
        vectors,
        allowed=allowed,
        pool=pool,
        amplify=request.amplify,
        refine=request.refine,
        stopwatch=watch,
    )


def _conclude(ranking: Ranking, chosen: Selection, standing: Standing, request: Request) -> Retrieved:
    index = ranking.recall.index
    likelihood = answerable(ranking, chosen.places)
    served = list(chosen.served.values())[: _FEW if likelihood < _UNRELATED and not request.exhaustive else None]
    peak = max((each.score or 0 for each in served), default=0)
    for candidate in served:
        candidate.score = round(max(likelihood, 0.1) * math.exp(((candidate.score or 0) - peak) / 4), 3)
        if likelihood < _UNANSWERED:
            candidate.doubts.append("it may not answer the query")
    page = served[request.offset : request.offset + request.top_k]
    if request.order == "time":
        page.sort(key=lambda each: standing.status(each.atom).mentions[-1].order)
    return Retrieved(
        answerable=round(likelihood, 3),
        results=[result(index, standing, each, guarded=request.guard) for each in page],
        withheld=[result(index, standing, replace(each, score=None, sources=(), via=None)) for each in chosen.withheld],
        self=[Memory.of(standing.status(atom).mentions[-1], index.zone) for atom in chosen.own],
        timings={},
    )


def _list(index: Index, query: Query, request: Request) -> Retrieved:
    """Return what passes the filters and was said in the query's window: the latest first, or as a timeline."""
    ledger, mentions = index.ledger, index.ledger.mentions
    passing = request.filters.mentions(ledger)
    if request.filters.kind is not Kind.SELF:
        passing &= ~ledger.of_kind(Kind.SELF)[mentions.atom.values]
    if query.window:
        since, until = query.window
        about = np.zeros(len(ledger.atoms), bool)
        about[index.atom[(index.event[:, 0] >= since) & (index.event[:, 1] <= until)]] = True
        passing &= (mentions.moment.values >= since) & (mentions.moment.values < until) | about[mentions.atom.values]
    rows = np.flatnonzero(passing)
    atoms = mentions.atom[rows[np.argsort(mentions.moment[rows], kind="stable")]][
        :: 1 if request.order == "time" else -1
    ]
    standing, end = Standing(ledger, request.filters.as_of, request.now), request.offset + request.top_k
    served: dict[int, None] = {}
    withheld: dict[int, None] = {}
    for atom in map(int, atoms):
        if len(served) > end:
            break
        status = standing.status(atom)
        if status.current or not (request.guard or status.retracted):
            served[atom] = None
        elif not status.retracted and len(served) >= request.offset:
            withheld[atom] = None
    results = [
        result(index, standing, Candidate(atom, int(index.first[atom])), guarded=request.guard)
        for atom in [*list(served)[request.offset : end], *list(withheld)[:_FEW]]
    ]
    return Retrieved(
        answerable=float(len(served) > request.offset),
        results=[each for each in results if each.verdict is not Verdict.ERROR],
        withheld=[each for each in results if each.verdict is Verdict.ERROR],
        next_offset=end if len(served) > end else None,
        timings={},
    )
