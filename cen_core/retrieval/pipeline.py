"""One retrieval from end to end: parse, embed, rank (L1 to L3), guard (L4)."""

import math
from dataclasses import replace

import numpy as np

from cen_core.domain.atom import Kind
from cen_core.domain.clock import to_datetime
from cen_core.domain.errors import InputError, ModelError
from cen_core.domain.replies import Memory, Retrieved
from cen_core.language.cues import as_the_user
from cen_core.models.jobs import Role
from cen_core.retrieval import deep
from cen_core.retrieval.answerable import answerable
from cen_core.retrieval.guard import Selection
from cen_core.retrieval.listing import listing
from cen_core.retrieval.query import Query, parse
from cen_core.retrieval.ranking import L4, POOL, Ranking, Stopwatch, rank
from cen_core.retrieval.request import Request
from cen_core.retrieval.results import describe, result
from cen_core.state import embedding
from cen_core.state.columns import Floats
from cen_core.state.index import Index
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing

_UNANSWERED = 0.4
_UNRELATED = 0.03
_FEW = 3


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
        found = listing(index, query, request)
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
            query, vectors = await _embed(replica, query, request)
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


async def _embed(replica: Replica, query: Query, request: Request) -> tuple[Query, Floats]:
    """Return the query in the wording that suits the vault, with the other as a part, and its topics' vectors.

    An agent asks about "the user", who said "I". But it may have stored "the user ...", or mean a user of software.
    """
    index, wordings = replica.state.index, [query]
    if (own := as_the_user(query.text)) != query.text:
        wordings.append(parse(own, to_datetime(request.now, index.zone), index.ledger.speakers))
    vectors = await embedding.embed(replica, [("query", topic) for each in wordings for topic in each.topics])
    if len(wordings) == 1 or (held := index.vectors) is None:
        return query, vectors
    choices = zip(wordings, np.split(vectors, [len(query.topics)]), strict=True)
    (lead, leading), (other, others) = sorted(choices, key=lambda each: -held.search(each[1][0])[1].max(initial=0))
    return replace(lead, parts=[*lead.parts, replace(other, parts=[])]), np.concatenate([leading, others[:1]])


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
        candidate.may_not_answer = likelihood < _UNANSWERED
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
