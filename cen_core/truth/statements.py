"""What a memory asserts, statement by statement, and which other memories' statements to compare those with."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from cen_core.domain.arrays import Floats
from cen_core.domain.atom import Atom, Kind, Mention
from cen_core.domain.claims import Sort, Span, overlap
from cen_core.domain.clock import Bound
from cen_core.language.chatter import is_chatter
from cen_core.language.cues import Cue
from cen_core.language.passages import sentence_spans
from cen_core.language.tokens import terms
from cen_core.state.index import spoken
from cen_core.state.view import View
from cen_core.truth.claims import PAST, claims_of, is_turn
from cen_core.truth.rules import may_correct

MOST_STATEMENTS = 48
"""Of a longer text, only this many sentences are compared: those with a cue of change, then the first."""

_BY_WORDS = 4
_BY_MEANING = 6
_FOR_A_CLAIM = 9
_LOOKED_AT = 48
_FROM_EACH = 3
_AROUND = 12
"""The characters that a turn may have beside its one claim, and still say nothing else."""


@dataclass(frozen=True, slots=True)
class Statement:
    """One sentence or claim of a mention. It has no `span` if the mention asserts nothing else."""

    mention: Mention
    text: str
    span: Span | None
    sort: Sort | None = None
    pinned: bool = False

    @property
    def whole(self) -> bool:
        return self.span is None

    @property
    def is_personal(self) -> bool:
        return Cue.FIRST_PERSON.search(self.text) is not None

    @property
    def tells_of_change(self) -> bool:
        return Cue.UPDATE.search(self.text) is not None or may_correct(self.text)

    @property
    def reading(self) -> str:
        """The sentence as the judge reads it. Who speaks matters only where it says "I"."""
        return spoken(self.mention.atom, self.text) if self.is_personal else self.text

    def has_same_voice(self, other: "Statement") -> bool:
        """Return False if the two say "I" or "you" of different people."""
        if self.mention.atom.person == other.mention.atom.person:
            return True
        if self.is_personal and self.mention.atom.is_assistant_turn:
            return False
        return not any(
            cue.search(self.text) and cue.search(other.text) for cue in (Cue.FIRST_PERSON, Cue.SECOND_PERSON)
        )


def sentences_of(mention: Mention, within: Span | None = None) -> list[Statement]:
    """Return the sentences of a mention, or of a part of its text, that assert something. It needs no model."""
    content = mention.atom.content
    start, end = within or (0, len(content))
    found = _asserting(content[start:end])
    if len(found) == 1 and end - start == len(content):
        return [Statement(mention, text, None) for text in found]
    return [Statement(mention, text, (start + span[0], start + span[1])) for text, span in found.items()]


def statements(view: View, mention: Mention, within: Span | None = None) -> list[Statement]:
    """Return a mention's claims or, where it was stored as one or is not tagged, its sentences."""
    row, content = view.find(mention.atom.id), mention.atom.content
    is_tagged = row is not None and (view.tagged(row) is not None or mention.atom.kind in (Kind.RULE, Kind.TASK))
    if row is None or not is_tagged:
        return [] if mention.atom.is_assistant_turn else sentences_of(mention, within)
    claims = claims_of(view, row)
    if len(claims) == 1 and not is_turn(mention) and (own := sentences_of(mention, within)):
        return [replace(each, sort=claims[0].sort) for each in own]
    is_whole = (
        len(claims) == 1
        and len(_asserting(content)) < 2
        and len(content) < _AROUND + claims[0].span[1] - claims[0].span[0]
    )
    chosen = [each for each in claims if overlap(each.span, within)][:MOST_STATEMENTS]
    return [Statement(mention, content[slice(*span)], None if is_whole else span, sort) for span, sort, _ in chosen]


def news(view: View, mention: Mention) -> list[Statement]:
    """Return what may change other memories: a change is also told in words that are not worth keeping themselves."""
    found = statements(view, mention)
    if not mention.atom.is_assistant_turn:
        found += [each for each in sentences_of(mention) if not any(overlap(each.span, other.span) for other in found)]
    return found[:MOST_STATEMENTS]


@lru_cache(maxsize=256)
def _asserting(text: str) -> dict[str, Span]:
    every = {text[start:end].strip(): (start, end) for start, end in sentence_spans(text)}
    found = [each for each in every if each and not (Cue.QUESTION.search(each) or is_chatter(each))]
    return {each: every[each] for each in sorted(found, key=lambda each: not Cue.UPDATE.search(each))[:MOST_STATEMENTS]}


def neighbours(view: View, statement: Statement, vector: Floats | None, *, for_a_claim: bool = False) -> list[int]:
    """Return the passages of the few nearest memories that the vault knew before this one.

    An outdated memory leads to what replaced it, and is among them itself if it held at the time. With a vector, turns
    with no claim that could be outdated are passed over. For a claim that is verified, there are more, of any kind.
    """
    index, mention = view.passages, statement.mention
    # Atoms and their passages are numbered in order of arrival.
    end = int(index.first[view.history.atoms_before(mention.id)])
    own = terms(statement.text)
    lists = [(view.ranked(*index.words.matches(own, end), _LOOKED_AT), _BY_WORDS)]
    if vector is not None and index.vectors is not None:
        earlier = np.arange(len(index)) < end if end < len(index) else None
        lists.append((view.ranked(*index.vectors.search(vector, earlier), _LOOKED_AT), _BY_MEANING))
    then = view.at(Bound(mention.moment)) if mention.time is not None else view
    passages: dict[int, None] = {}
    for rows, count in lists:
        found: dict[int, None] = {}
        for row in rows:
            if len(found) >= (_FOR_A_CLAIM if for_a_claim else count):
                break
            near = _with_successors(view, then, row, mention.atom, for_a_claim)
            found |= dict.fromkeys(
                each for each in near if for_a_claim or vector is None or _may_be_outdated(view, each)
            )
        passages |= found
    return list(passages)


def nearest_in(view: View, passage: int, statement: Statement, *, by_claims: bool) -> list[Statement]:
    """Return the few claims, or else sentences, of a passage that share most words with a statement."""
    status, own = view.status(int(view.passages.atom[passage])), set(terms(statement.text))
    mention, within = status.mention, view.passages.span_of(passage)
    said = statements(view, mention, within) if by_claims else sentences_of(mention, within)
    lasting = (each for each in said if not (each.sort in PAST and is_turn(mention)))
    others = [replace(other, pinned=status.pinned) for other in lasting if other.has_same_voice(statement)]
    others.sort(key=lambda other: -len(own.intersection(terms(other.text))))
    # With no word in common, as between two languages, any sentence may be the one.
    return others[:_FROM_EACH] if others and own.intersection(terms(others[0].text)) else others[: 2 * _FROM_EACH]


def _may_be_outdated(view: View, passage: int) -> bool:
    row = int(view.passages.atom[passage])
    claims, within = view.tagged(row), view.passages.span_of(passage)
    if claims is None or not is_turn(view.latest(row)):
        return True
    return any(each.sort not in PAST and overlap(each.span, within) for each in claims)


def _with_successors(view: View, then: View, passage: int, own: Atom, outdated: bool) -> list[int]:
    """Return the passages to compare with, given one that is near: itself where it counts, and its successors'."""
    index = view.passages
    status = view.status(atom := int(index.atom[passage]))
    if status.latest is None or status.retracted or status.latest.derived:
        return []
    rows = [passage] if status.current or outdated or then.status(atom).current else []
    for successor in (view.head(atom), status.superseded_by):
        if successor is not None and successor != atom and view.status(successor).current:
            rows.append(int(index.first[successor]))
    return [each for each in rows if view.id(int(index.atom[each])) != own.id]
