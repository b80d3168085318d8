"""One retrieval from end to end: parse, embed, rank (L1 to L3), guard (L4)."""

import asyncio
import math
from dataclasses import replace

import numpy as np

from cen_core.domain.arrays import Floats
from cen_core.domain.atom import Kind
from cen_core.domain.claims import Intent
from cen_core.domain.errors import InputError, ModelError
from cen_core.domain.records import CAUSES
from cen_core.domain.replies import Memory, Retrieved
from cen_core.domain.settings import Role
from cen_core.language.cues import Cue, as_the_user
from cen_core.retrieval.answerable import answerable, blended
from cen_core.retrieval.guard import WITHHELD, Guard
from cen_core.retrieval.lifetimes import note_state, present_first, without_narration
from cen_core.retrieval.listing import listing, overview
from cen_core.retrieval.query import Query, in_last_session, parse
from cen_core.retrieval.ranking import L4, POOL, Ranking, Stopwatch, rank
from cen_core.retrieval.reading import DEEP, LIST, USUAL, Reading, read
from cen_core.retrieval.recap import conversation_before
from cen_core.retrieval.request import LONGEST_LIST, USUAL_COUNT, Request
from cen_core.retrieval.results import Candidate, describe, result
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.testimony import READ_BYTES

_UNANSWERED = 0.4
_UNRELATED = 0.03
_FEW = 3
_DEEPEST = 100
"""How many results are read for the last page of a list."""
_FOLDED = 3
"""Results that are chosen beyond those asked for, since some may turn out to be copies."""


async def retrieve(view: View, models: VaultModels, request: Request) -> Retrieved:
    """Return the best memories for a query or, for filters or a time alone, a listing."""
    stopwatch = Stopwatch()
    if not request.query.strip() and not request.filters:
        raise InputError(
            "`query`: is empty. Give a question or some words, or a filter such as `since` or `tags` to list."
        )
    query = parse(request.query, request.now, view.speakers)
    intent, lack = await _intent(view, models, query, request)
    if query.has(Cue.LAST_SESSION) and (turns := conversation_before(view, request.current_session)):
        since, until = (each.moment + (each.offset or 0) for each in (turns[0], turns[-1]))
        query = in_last_session(query, (since, until + 1))
        intent = Intent.LAST_SESSION if query.only_time else intent
    found = overview(view, intent, request) if request.guard else None
    if found is None and (query.only_time or not request.query.strip()):
        found = await listing(view, query, request)
    elif found is None:
        found = await _search(view, models, replace(query, intent=intent), request, stopwatch)
        found = replace(found, degraded=found.degraded or lack)
    stopwatch.lap(L4)
    timings = stopwatch.timings | {"TOTAL": sum(stopwatch.timings.values())}
    window = query.window and describe(*query.window)
    return replace(found, window=window, timings={layer: round(value, 1) for layer, value in timings.items()})


async def _intent(view: View, models: VaultModels, query: Query, request: Request) -> tuple[Intent | None, str | None]:
    """Return what the query asks for, or why that is unknown."""
    if not (view and request.query.strip() and request.guard and models.shared.is_on(Role.TAGGER)):
        return None, None
    try:
        models.shared.start(Role.EMBEDDER)
        intent = await models.tagger.intent(query.text)
        is_general = not (query.speaker_terms or query.window)
        if intent in (Intent.LAST_SESSION, Intent.OPEN_TASKS, Intent.RULES):
            await models.tagger.tag_latest()
            return (intent if is_general else None if intent is Intent.LAST_SESSION else Intent.LIST), None
    except ModelError as error:
        return None, f"it was taken for a plain question: {error}"
    return intent, None


async def _search(view: View, models: VaultModels, query: Query, request: Request, stopwatch: Stopwatch) -> Retrieved:
    vectors, lacks = None, []
    try:
        if view:
            query, vectors = await _embed(view, models, query, request)
    except ModelError as error:
        lacks.append(f"found by keyword alone: {error}")
    if vectors is not None and (missing := len(view.passages.unembedded())):
        lacks.append(f"{missing} memories still lack their vector, and are found by keyword alone")
    depth = LIST if query.intent is Intent.LIST else USUAL
    depth = depth if not request.deep else DEEP if request.guard else replace(DEEP, pairs=0)
    if query.intent is Intent.LIST:
        depth = replace(depth, results=min(request.offset + depth.results, _DEEPEST))
    reads = models.shared.is_on(Role.RERANKER) if request.deep else request.guard and models.shared.reads
    wanted, pool = request.offset + request.count, max(POOL, 2 * (request.offset + request.count))
    wanted = max(wanted + _FOLDED, depth.results) if reads else wanted
    while True:
        ranking = _rank(view, query, vectors, request, pool, stopwatch)
        with_self = request.filters.kind is Kind.SELF
        guard = Guard(ranking, guarded=request.guard, with_self=with_self, with_noise=request.exhaustive)
        guard.choose(wanted)
        stopwatch.lap(L4)
        # Expired and retracted memories may have filled the pool.
        if len(guard.served) >= wanted or not ranking.recall.is_full or guard.set_aside < pool // 2:
            break
        pool *= 4
        await asyncio.sleep(0)
    unlikely = _unlikely(ranking, guard, depth.results) if reads and request.guard else {}
    for candidate in (*guard.served.values(), *guard.withheld, *unlikely.values()) if request.guard else ():
        note_state(view, query, candidate, of_the_past=query.intent is Intent.PAST)
    reading = Reading([each for each in guard.served.values() if not each.fault])
    guard.withheld[:0] = (each for each in guard.served.values() if each.fault)
    if reads and (candidates := [*reading.served, *(each for each in unlikely.values() if not each.fault)]):
        reading = await read(models, ranking.recall, candidates, depth)
        reading.served = [each for each in reading.served if not (each.may_not_answer and each.atom in unlikely)]
    elif request.deep and not reads:
        reading.lack = "not `deep`: the reranker is switched off"
    found = _conclude(ranking, guard, reading, request)
    return replace(found, degraded="; ".join(filter(None, [*lacks, reading.lack])) or None)


def _unlikely(ranking: Ranking, chosen: Guard, count: int) -> dict[int, Candidate]:
    """Return the best of what was taken for noise, where few results leave room. The reader may know better."""
    if len(chosen.served) >= count:
        return {}
    guard = Guard(ranking, guarded=True, with_self=False, with_noise=True)
    guard.choose(count)
    return {
        atom: replace(each, may_not_answer=True) for atom, each in guard.served.items() if atom not in chosen.served
    }


async def _embed(view: View, models: VaultModels, query: Query, request: Request) -> tuple[Query, Floats]:
    """Return the query in the wording that suits the vault, with the other as a part, and its topics' vectors.

    After those comes its vector as a request.

    An agent asks about "the user", who said "I". But it may have stored "the user ...", or mean a user of software.
    """
    wordings = [query]
    if (own := as_the_user(query.text)) != query.text:
        wordings.append(parse(own, request.now, view.speakers))
    pairs = [("query", topic) for each in wordings for topic in each.topics]
    vectors = await models.embed([*pairs, ("request", wordings[-1].topic)])
    if len(wordings) == 1 or (held := view.passages.vectors) is None:
        return query, vectors
    choices = zip(wordings, np.split(vectors[:-1], [len(query.topics)]), strict=True)
    (lead, leading), (other, others) = sorted(choices, key=lambda each: -held.search(each[1][0])[1].max(initial=0))
    lead = replace(lead, intent=query.intent, window=query.window)
    vectors = np.concatenate([leading, others[:1], vectors[-1:]])
    return replace(lead, parts=[*lead.parts, replace(other, parts=[])]), vectors


def _rank(view: View, query: Query, vectors: Floats | None, request: Request, pool: int, watch: Stopwatch) -> Ranking:
    allowed = view.matching(request.filters)[view.passages.atom.values] if request.filters else None
    return rank(
        view,
        query,
        vectors,
        request=None if vectors is None else vectors[-1],
        allowed=allowed,
        pool=pool,
        stopwatch=watch,
        amplify=request.amplify,
        refine=request.refine,
    )


def _conclude(ranking: Ranking, chosen: Guard, reading: Reading, request: Request) -> Retrieved:
    view = ranking.recall.view
    # The reader sees only the start of a long query, so its silence says little.
    is_read_whole = len(request.query.encode()) <= READ_BYTES
    related = answerable(ranking, chosen.places)
    likelihood = blended(related, reading.best) if is_read_whole and reading.best is not None else related
    likelihood *= bool(reading.served)
    related = max(likelihood, related)
    is_unrelated = related < _UNRELATED and not request.exhaustive
    served = [each for each in reading.served if not each.fault]
    served = served if request.exhaustive else without_narration(view, served)
    served = (served if ranking.recall.query.window else present_first(served))[: _FEW if is_unrelated else None]
    withheld = [*(each for each in reading.served if each.fault), *chosen.withheld][:WITHHELD]
    peak = max((each.score or 0 for each in served), default=0)
    for candidate in served:
        candidate.score = round(max(likelihood, 0.1) * math.exp(((candidate.score or 0) - peak) / 4), 3)
        candidate.may_not_answer |= likelihood < _UNANSWERED
    end, goes_on = request.offset + request.count, False
    if ranking.recall.query.intent is Intent.LIST and not request.exhaustive:
        served, end, goes_on = _listed(served, request)
    elif request.top_k is None and likelihood >= _UNANSWERED and not (request.exhaustive or request.offset):
        # With the answer in hand, what was read and is beside the point would only cost the caller's attention.
        served = [each for place, each in enumerate(served[:end]) if place < _FEW or not _is_aside(each)]
    page = served[request.offset : end]
    if request.order == "time":
        page.sort(key=lambda each: view.status(each.atom).mention.order)
    return Retrieved(
        answerable=round(likelihood, 3),
        results=[result(view, each, guarded=request.guard) for each in page],
        withheld=[result(view, replace(each, score=None, sources=(), via=None)) for each in withheld],
        self=[Memory.of(view.status(atom).mention) for atom in chosen.of_self],
        next_offset=request.offset + len(page) if goes_on and page else None,
        timings={},
        related=related,
    )


def _is_aside(candidate: Candidate) -> bool:
    """A cause of the answer is to the point, though it does not answer by itself."""
    return candidate.may_not_answer and not (candidate.via and candidate.via.edge == CAUSES)


def _listed(served: list[Candidate], request: Request) -> tuple[list[Candidate], int, bool]:
    """Return the best few and every further item of a list, where the reply ends, and whether there may be more."""
    if request.top_k is None:
        needed = {each.marks.superseded_by for each in served if each.is_an_item and each.marks}
        kept = [
            each for place, each in enumerate(served) if place < USUAL_COUNT or each.is_an_item or each.atom in needed
        ]
    else:
        kept = served
    end = request.offset + (request.top_k or LONGEST_LIST)
    # Where the last that were read are items, so may the next be.
    unsure = served[request.offset + LIST.results - USUAL_COUNT :]
    return kept, end, any(each.is_an_item for each in (*kept[end:], *unsure))
