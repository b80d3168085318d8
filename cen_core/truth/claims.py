"""A memory's claims, and how each stands: what has outdated or closed it, and whether its time has come or gone."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from cen_core.domain.atom import Kind, Mention, Origin
from cen_core.domain.claims import Claim, Sort, Span, State, overlap
from cen_core.domain.clock import to_datetime
from cen_core.domain.records import Relation
from cen_core.language.passages import sentence_spans
from cen_core.language.validity import Validity, over_by, validity
from cen_core.models.judging import CLOSES
from cen_core.state.view import Ruling, View
from cen_core.truth.occasions import share_an_occasion

ONE_LINE = 300
"""The bytes up to which a stored memory is taken to be all claims."""
AGENDA = (Sort.TASK, Sort.PLAN)
PAST = (Sort.DONE, Sort.DROPPED, Sort.EVENT)
"""What happened stays true."""

_BY_KIND = {Kind.RULE: Sort.RULE, Kind.TASK: Sort.TASK, Kind.FACT: Sort.FACT, Kind.EPISODE: Sort.EVENT}
_CLASHES = (Relation.REPLACES, Relation.SUPERSEDES, Relation.CONTRADICTS)


class Part(NamedTuple):
    """Some of another memory, or with no `span` all of it, and the ruling that ties it to a claim."""

    row: int
    span: Span | None
    ruling: Ruling | None

    @property
    def is_sure(self) -> bool:
        return self.ruling is None or self.ruling.relation is not Relation.CONTRADICTS

    @property
    def probability(self) -> float:
        return 1.0 if self.ruling is None else self.ruling.probability


@dataclass(frozen=True, slots=True)
class Line:
    """A claim as it stands at a view's moment."""

    row: int
    mention: Mention
    claim: Claim
    is_alone: bool
    """Whether its memory has no other claim."""
    state: State | None
    is_outdated: bool
    changes: list[Part]
    """The later memories that speak against it, or against one of its `twins`."""
    twins: list[Part]
    """The memories that say the same."""

    @property
    def text(self) -> str:
        return self.mention.atom.content[slice(*self.claim.span)]

    @property
    def holds(self) -> bool:
        return not self.is_outdated and self.state is not State.LAPSED


def claims_of(view: View, row: int) -> list[Claim]:
    """Return a memory's claims. What was stored on purpose has one at least, of the sort that its kind says."""
    mention, tagged = view.latest(row), view.tagged(row) or []
    text, sort = mention.atom.content, _BY_KIND.get(mention.atom.kind)
    if not _is_own_word(mention):
        tagged = [each._replace(sort=Sort.FACT) if each.sort is Sort.RULE else each for each in tagged]
    tagged = [_with_its_limit(mention, each, tagged) if each.sort is Sort.RULE else each for each in tagged]
    if sort is None or is_turn(mention) or (tagged and len(text.encode()) > ONE_LINE):
        return tagged
    # All of a short note was meant to be kept, so what stands between its claims goes with the one before.
    tagged = tagged or [Claim((0, 0), sort)]
    ends = [0, *(each.span[0] for each in tagged[1:]), len(text)]
    return [each._replace(span=span) for each, span in zip(tagged, pairwise(ends), strict=True)]


def sorts_of(view: View, part: Part) -> set[Sort]:
    """Return the sorts of the claims that lie in a part of a memory."""
    return {each.sort for each in claims_of(view, part.row) if overlap(each.span, part.span)}


def is_turn(mention: Mention) -> bool:
    return mention.atom.kind is Kind.EPISODE and mention.origin is not Origin.STORE


def lines(view: View, row: int, within: Span | None = None, sorts: Collection[Sort] = tuple(Sort)) -> list[Line]:
    """Return how the claims of a memory stand, or those in a part of it, or those of some sorts."""
    claims = claims_of(view, row) if view.status(row).latest else []
    return [
        _line(view, row, each, len(claims) == 1) for each in claims if each.sort in sorts and overlap(each.span, within)
    ]


def changes(view: View, row: int, span: Span | None = None) -> list[Part]:
    """Return the later memories that the log sets against a part of this one, the latest last."""
    restored = view.restored_at(row)
    found = [
        each
        for each in _tied(view, row, span, _CLASHES)
        if _is_later(view, each.row, row)
        and (each.ruling is None or each.ruling.clock > restored)
        and (view.status(each.row).current if not each.is_sure else not view.is_retracted(each.row))
    ]
    return sorted(found, key=lambda each: view.latest(each.row).order)


def validity_of(mention: Mention, text: str, sort: Sort | None) -> Validity:
    """Return for how long some words of a mention say that they hold. A task's date is when it is due, and no limit."""
    if mention.time is None or sort is Sort.TASK or sort in PAST:
        return Validity()
    return validity(text, to_datetime(mention.moment, mention.tzinfo), is_rule=sort is Sort.RULE)


def is_upcoming(view: View, row: int, words: str) -> bool:
    """Return whether a memory is dated ahead, or these words of it hold only from a day that is yet to come."""
    return view.takes_effect(row) is None or validity_of(view.latest(row), words, None).since > view.moment


def quote(content: str, spans: Sequence[Span]) -> str:
    """Return these parts of a text, which are in order, with an ellipsis where words lie between them."""
    runs = [spans[0]]
    for start, end in spans[1:]:
        if re.search(r"[^\W\d_]", content[runs[-1][1] : start]):
            runs.append((start, end))
        else:
            runs[-1] = runs[-1][0], end
    if runs == [(0, len(content))]:
        return content
    return " … ".join(
        re.sub(r"^(?:[-*•]|\d+[.)])\s+|[,;:，；：\s]+$", "", content[start:end].strip()) for start, end in runs
    )


def _with_its_limit(mention: Mention, rule: Claim, others: Sequence[Claim]) -> Claim:
    """Return a rule with the rest of its sentence, if that says "for today only" and the tagger has left it out."""
    (start, end), text = rule.span, mention.atom.content
    reach = max(0, start - ONE_LINE)
    around = [(reach + first, reach + last) for first, last in sentence_spans(text[reach : end + ONE_LINE])]
    ends = [each for span in around if overlap(span, rule.span) for each in span]
    first = max([ends[0], *(each.span[1] for each in others if each.span[1] <= start)])
    last = min([ends[-1], *(each.span[0] for each in others if each.span[0] >= end)])
    rest = f"{text[first:start]} {text[end:last]}"
    return rule if validity_of(mention, rest, Sort.RULE) == Validity() else rule._replace(span=(first, last))


def _line(view: View, row: int, claim: Claim, is_alone: bool) -> Line:
    status, against = view.status(row), changes(view, row, claim.span)
    twins = list(_tied(view, row, claim.span, [Relation.RESTATES]))
    is_withdrawn = False
    for twin in twins:
        theirs = view.status(twin.row)
        is_withdrawn |= theirs.retracted and share_an_occasion(theirs.mention, status.mention)
        later = changes(view, twin.row, twin.span)
        later += [] if theirs.replaced_by is None else [Part(theirs.replaced_by, None, None)]
        known = {each.row for each in twins} | {each.row for each in against if each.is_sure}
        against += (each for each in later if each.row not in known and _is_later(view, each.row, row))
    sure = [each for each in against if (each.is_sure or _ends(view, each, claim)) and not status.pinned]
    is_outdated = bool(sure) or is_withdrawn or not status.current
    state = _closed(view, sure) if claim.sort in AGENDA and is_outdated else _in_time(view, row, claim)
    return Line(row, status.mention, claim, is_alone, state, is_outdated, against, twins)


def _ends(view: View, change: Part, claim: Claim) -> bool:
    """Return whether a doubt on a task or a plan comes from words that say by themselves that something has ended."""
    if claim.sort not in AGENDA or change.probability < CLOSES:
        return False
    return not sorts_of(view, change).isdisjoint((Sort.DONE, Sort.DROPPED))


def _in_time(view: View, row: int, claim: Claim) -> State | None:
    mention = view.status(row).mention
    text = mention.atom.content[slice(*claim.span)][: 4 * ONE_LINE]
    since, until = validity_of(mention, text, claim.sort)
    if claim.sort is Sort.PLAN and mention.time is not None and since < mention.moment:
        until = over_by(text, to_datetime(mention.moment, mention.tzinfo))
    if until <= view.moment:
        return State.LAPSED
    if since > view.moment or view.takes_effect(row) is None:
        return State.UPCOMING
    return State.OPEN if claim.sort in AGENDA and since < mention.moment else None


def _closed(view: View, sure: Sequence[Part]) -> State | None:
    """Return how a task or a plan has ended, or None if it was only changed."""
    for change in reversed(sure):
        if (ruling := change.ruling) and ruling.judgement and ruling.judgement.closes:
            return ruling.judgement.closes
        sorts = sorts_of(view, change)
        if Sort.DROPPED in sorts or sorts.isdisjoint(AGENDA):
            return State.DROPPED if Sort.DROPPED in sorts else State.DONE
    return None


def _tied(view: View, row: int, span: Span | None, relations: Sequence[Relation]) -> Iterator[Part]:
    for other in view.compared(row):
        ruling = view.ruling(row, other, span)
        if ruling and ruling.relation in relations and view.status(other).latest:
            each, theirs = ruling.judgement, None
            if each:
                theirs = each.new_span if view.atom_of(each.new) == other else each.old_span
            yield Part(other, theirs, ruling)


def _is_later(view: View, one: int, other: int) -> bool:
    """What is yet to take effect is later than nothing."""
    since, others = view.takes_effect(one), view.takes_effect(other)
    return (
        since is not None
        and others is not None
        and (since, view.latest(one).order) > (others, view.latest(other).order)
    )


def _is_own_word(mention: Mention) -> bool:
    """Only what a person said in a conversation can become a rule: no note, no file and no reply can."""
    is_spoken = mention.origin is Origin.TURN or (mention.origin is Origin.IMPORT and mention.atom.speaker is not None)
    return is_spoken and mention.atom.kind is Kind.EPISODE and not mention.atom.is_assistant_turn
