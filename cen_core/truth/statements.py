"""The sentences of a memory that assert something, and which other memories' sentences to compare them with."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cen_core.domain.arrays import Floats
from cen_core.domain.atom import Atom, Mention
from cen_core.domain.clock import Bound
from cen_core.language.chatter import is_chatter
from cen_core.language.cues import Cue
from cen_core.language.passages import sentences
from cen_core.language.tokens import terms
from cen_core.state.index import spoken
from cen_core.state.view import View
from cen_core.truth.rules import may_correct

MOST_STATEMENTS = 48
"""Of a longer text, only this many sentences are compared: those with a cue of change, then the first."""

_BY_WORDS = 4
_BY_MEANING = 6
_LOOKED_AT = 24
_FROM_EACH = 3


@dataclass(frozen=True, slots=True)
class Statement:
    """One sentence of a mention. It is `whole` if the mention asserts nothing else."""

    mention: Mention
    text: str
    whole: bool
    pinned: bool = False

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


def statements(mention: Mention, part: str | None = None, *, pinned: bool = False) -> list[Statement]:
    """Return the statements of a mention, or of a part of its text. Questions and chatter are none."""
    content = mention.atom.content
    texts = _asserting(part or content)
    whole = len(texts) == 1 and (part is None or part == content.strip())
    return [Statement(mention, text, whole, pinned) for text in texts]


@lru_cache(maxsize=256)
def _asserting(text: str) -> list[str]:
    found = [each for each in dict.fromkeys(sentences(text)) if not (Cue.QUESTION.search(each) or is_chatter(each))]
    return sorted(found, key=lambda each: not Cue.UPDATE.search(each))[:MOST_STATEMENTS]


def neighbours(view: View, statement: Statement, vector: Floats | None, *, outdated: bool = False) -> list[Statement]:
    """Return the statements of the few nearest memories that the vault knew before this one.

    An outdated memory leads to what replaced it, and is among them itself if it held at the time, or with `outdated`.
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
            if len(found) >= count:
                break
            found |= dict.fromkeys(_with_successors(view, then, row, mention.atom, outdated))
        passages |= found
    return [other for row in passages for other in nearest_in(view, row, statement)]


def nearest_in(view: View, passage: int, statement: Statement) -> list[Statement]:
    """Return the few statements of a passage that share most words with another."""
    status, own = view.status(int(view.passages.atom[passage])), set(terms(statement.text))
    said = statements(status.mention, view.passages.text(passage), pinned=status.pinned)
    others = [other for other in said if other.has_same_voice(statement)]
    others.sort(key=lambda other: -len(own.intersection(terms(other.text))))
    # With no word in common, as between two languages, any sentence may be the one.
    return others[:_FROM_EACH] if others and own.intersection(terms(others[0].text)) else others[: 2 * _FROM_EACH]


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
