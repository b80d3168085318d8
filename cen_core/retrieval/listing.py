"""The answer to filters or a time alone, where there is nothing to rank by."""

import numpy as np

from cen_core.domain.atom import Kind
from cen_core.domain.replies import Retrieved, Verdict
from cen_core.retrieval.guard import WITHHELD
from cen_core.retrieval.query import Query
from cen_core.retrieval.request import Request
from cen_core.retrieval.results import Candidate, result
from cen_core.state.index import Index
from cen_core.state.standing import Standing


def listing(index: Index, query: Query, request: Request) -> Retrieved:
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
    timeline = mentions.atom[rows[np.argsort(mentions.moment[rows], kind="stable")]]
    standing, end = Standing(ledger, request.filters.as_of, request.now), request.offset + request.top_k
    served: dict[int, None] = {}
    withheld: dict[int, None] = {}
    for atom in map(int, timeline if request.order == "time" else timeline[::-1]):
        if len(served) > end:
            break
        status = standing.status(atom)
        if status.current or not (request.guard or status.retracted):
            served[atom] = None
        elif not status.retracted and len(served) >= request.offset:
            withheld[atom] = None
    results = [
        result(index, standing, Candidate(atom, int(index.first[atom])), guarded=request.guard)
        for atom in [*list(served)[request.offset : end], *list(withheld)[:WITHHELD]]
    ]
    return Retrieved(
        answerable=float(len(served) > request.offset),
        results=[each for each in results if each.verdict is not Verdict.ERROR],
        withheld=[each for each in results if each.verdict is Verdict.ERROR],
        next_offset=end if len(served) > end else None,
        timings={},
    )
