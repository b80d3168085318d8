"""Answers with nothing to rank by: to filters or a time alone, and to a question on tasks, rules or the last chat."""

from cen_core.domain.atom import Kind
from cen_core.domain.claims import Intent, Sort
from cen_core.domain.pacing import paced
from cen_core.domain.replies import Listing, Retrieved, Verdict
from cen_core.retrieval.agenda import Agenda, Quote, quotes
from cen_core.retrieval.guard import WITHHELD
from cen_core.retrieval.query import Query
from cen_core.retrieval.recap import conversation_before, recap
from cen_core.retrieval.request import LONGEST_LIST, Request
from cen_core.retrieval.results import listed, quoted
from cen_core.state.filters import Filters
from cen_core.state.view import View


async def listing(view: View, query: Query, request: Request) -> Retrieved:
    """Return what passes the filters and was said in the query's window: the latest first, or as a timeline."""
    index, window, end = view.passages, query.window, request.offset + request.count
    about = index.atom[(index.event[:, 0] >= window[0]) & (index.event[:, 1] <= window[1])] if window else None
    timeline = view.history.timeline(request.filters, window, about)
    served: dict[int, None] = {}
    withheld: dict[int, None] = {}
    async for atom in paced(map(int, timeline if request.order == "time" else timeline[::-1])):
        if len(served) > end:
            break
        status = view.status(atom)
        if status.latest is None or status.retracted or view.kind(atom) is Kind.SELF is not request.filters.kind:
            continue
        if status.current or not request.guard:
            served[atom] = None
        elif len(served) >= request.offset:
            withheld[atom] = None
    shown = [*list(served)[request.offset : end], *list(withheld)[:WITHHELD]]
    results = [listed(view, atom, guarded=request.guard) for atom in shown if view.status(atom).latest]
    return Retrieved(
        answerable=float(len(served) > request.offset),
        related=float(len(served) > request.offset),
        results=[each for each in results if each.verdict is not Verdict.ERROR],
        withheld=[each for each in results if each.verdict is Verdict.ERROR],
        next_offset=end if len(served) > end else None,
        timings={},
    )


def overview(view: View, intent: Intent | None, request: Request) -> Retrieved | None:
    """Return the open tasks, the rules or the last session, if that is what is asked for and the vault has had any."""
    agenda = Agenda(view, request.filters.speaker, view.matching(request.filters) if request.filters else None)
    found: list[Quote] = []
    if intent is Intent.OPEN_TASKS or intent is Intent.RULES:
        found = list(quotes(agenda.tasks() if intent is Intent.OPEN_TASKS else agenda.rules()))
    elif intent is Intent.LAST_SESSION and not request.filters:
        found = recap(view, conversation_before(view, request.current_session))
    if not found:
        is_all_closed = intent is Intent.OPEN_TASKS and len(view.claiming([Sort.TASK], [Kind.TASK])) > 0
        return Retrieved(answerable=0.0, related=0.0, results=[], timings={}) if is_all_closed else None
    end = request.offset + (request.top_k or LONGEST_LIST)
    page = found[request.offset : end]
    if intent is Intent.LAST_SESSION or request.order == "time":
        page.sort(key=lambda each: each.mention.order)
    results = [quoted(view, each) for each in page]
    return Retrieved(
        answerable=1.0, related=1.0, results=results, next_offset=end if len(found) > end else None, timings={}
    )


def everything(view: View, kind: Kind | None, until: float | None, offset: int, limit: int) -> Listing:
    """Return a page of memories up to a time in wall seconds, outdated and retracted ones too, the latest first."""
    rows, days = view.history.newest_first(Filters(kind=kind))
    rows = rows if until is None else rows[days <= until]
    return Listing(memories=[listed(view, row) for row in rows[offset:][:limit].tolist()], total=len(rows))
