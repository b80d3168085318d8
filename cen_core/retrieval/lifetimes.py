"""What a result's claims mean for it: a task has a state, what has lapsed is withheld, and what is to come waits."""

from cen_core.domain.claims import Sort, State
from cen_core.language.cues import Cue
from cen_core.language.tokens import terms
from cen_core.retrieval.query import Query
from cen_core.retrieval.results import Candidate
from cen_core.state.view import View
from cen_core.truth.claims import Line, is_turn, lines

_NARRATION_BYTES = 120


def note_state(view: View, query: Query, candidate: Candidate, *, of_the_past: bool) -> None:
    """Give a candidate the state of its claim that the query is about."""
    line = _asked_about(lines(view, candidate.atom, view.passages.span_of(candidate.passage)), query)
    if view.takes_effect(candidate.atom) is None or (line and line.state is State.UPCOMING):
        candidate.state = State.UPCOMING
        candidate.doubts.append("it is yet to come")
    elif line and line.state is not State.LAPSED:
        candidate.state = line.state
    elif line and line.claim.sort is not Sort.PLAN:  # A plan whose day has passed is how we know what happened.
        candidate.state, reason = State.LAPSED, "it held for a stated time, which is over"
        is_history = (
            of_the_past or (query.window is not None and query.window[1] < view.moment) or query.has(Cue.ASKS_WHEN)
        )
        if is_history or not line.is_alone or (is_turn(line.mention) and line.claim.sort is not Sort.RULE):
            candidate.doubts.append(reason)
        else:
            candidate.fault = reason


def present_first(served: list[Candidate]) -> list[Candidate]:
    """Put the best answer that holds today ahead of those that are yet to come."""
    first = next((each for each in served if each.state is not State.UPCOMING), None)
    if first is None or first is served[0] or first.may_not_answer:
        return served
    first.score = served[0].score
    return [first, *(each for each in served if each is not first)]


def without_narration(view: View, served: list[Candidate]) -> list[Candidate]:
    """Leave out a short reply that claims nothing, as "Now let me run the tests", unless nothing answers better."""
    best = max((each.shares.get("L4", 0) for each in served), default=0)
    is_outdone = [each.may_not_answer or each.shares.get("L4", best) < best for each in served]
    return [
        each for each, outdone in zip(served, is_outdone, strict=True) if not (outdone and _is_narration(view, each))
    ]


def _is_narration(view: View, candidate: Candidate) -> bool:
    atom = view.atom(candidate.atom)
    is_short_reply = atom.is_assistant_turn and len(atom.content.encode()) <= _NARRATION_BYTES
    return is_short_reply and view.tagged(candidate.atom) == []


def _asked_about(some: list[Line], query: Query) -> Line | None:
    if len(some) == 1 and not is_turn(some[0].mention):
        return some[0]
    shared = [len({*query.terms}.intersection(terms(each.text))) for each in some]
    return some[shared.index(max(shared))] if any(shared) else None
