"""The saliency map: how much a memory deserves attention now, and why. It decides what is shown, never what is kept."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cen_core.domain.atom import Kind
from cen_core.language.cues import Cue
from cen_core.language.passages import sentences
from cen_core.language.tokens import name_terms, terms
from cen_core.language.topics import topic_terms
from cen_core.state.view import View

SALIENT = 0.5

# What each signal is worth at its strongest. They are set by judgement, not fitted.
_WEIGHTS = {
    "asks to be remembered": 0.8,
    "a correction": 0.6,
    "a decision": 0.6,
    "a change": 0.25,
    "new": 0.35,
    "about the speaker": 0.3,
    "about the self": 0.4,
    "in focus": 0.2,
}
_READ = 2000
_COMMON = 500
_ENOUGH_TERMS = 3
_SELF_MEMORIES = 50


@dataclass(frozen=True)
class Salience:
    id: str
    score: float
    reasons: tuple[str, ...]


class SaliencyMap:
    """Scores the atoms of a vault against the agent's self and a session's focus."""

    def __init__(self, view: View, focus: Sequence[str] = ()) -> None:
        self._view, self._index = view, view.passages
        self._focus = topic_terms(" ".join(focus))
        own = [*view.of_kind(Kind.SELF), *view.pinned()][-_SELF_MEMORIES:]
        told = " ".join(view.atom(row).content[:_READ] for row in own if view.status(row).current)
        self._self = topic_terms(told) & name_terms(told)

    def of(self, row: int) -> Salience:
        """Return the chance that at least one signal holds: 1 - prod(1 - weight x strength)."""
        atom = self._view.atom(row)
        told = " ".join(each for each in sentences(atom.content[:_READ]) if not Cue.QUESTION.search(each))
        own = topic_terms(told)
        substance = min(1, len(own) / _ENOUGH_TERMS)
        is_own_word = not atom.is_assistant_turn
        strengths = {
            "asks to be remembered": is_own_word and bool(Cue.REMEMBER.search(told)),
            "a correction": self._overturns(row),
            "a decision": bool(own and Cue.DECISION.search(told)),
            "a change": substance * bool(Cue.UPDATE.search(told)),
            "new": substance * self._novelty(row, told),
            "about the speaker": substance * (is_own_word and bool(Cue.FIRST_PERSON.search(told))),
            "about the self": min(1, len(own & self._self) / 2),
            "in focus": min(1, len(own & self._focus) / 2),
        }
        score = 1 - math.prod(1 - _WEIGHTS[name] * strength for name, strength in strengths.items())
        return Salience(atom.id, round(score, 2), tuple(name for name, each in strengths.items() if each >= 0.5))

    def _overturns(self, row: int) -> bool:
        """Of the two sides of an open conflict, only the newer is a correction."""
        view, status, compared = self._view, self._view.status(row), self._view.compared(row)
        return (
            bool(status.replaces)
            or any(view.atom_of(each.new) == row for other in status.conflicts for each in compared.get(other, ()))
            or any(view.status(other).superseded_by == row for other in compared)
        )

    def _novelty(self, row: int, text: str) -> float:
        """Return the share of the text's rare terms that the nearest earlier passage lacks."""
        if self._view.times_said(row) > 1:
            return 0
        postings = self._index.words.find(list(dict.fromkeys(terms(text))), _COMMON)
        earlier = postings.rows < self._index.first[row]
        _, passages = np.unique(postings.rows[earlier], return_inverse=True)
        shared = np.bincount(passages, postings.idf[postings.which[earlier]]).max(initial=0)
        whole = postings.idf[postings.holding <= _COMMON].sum()
        return max(0.0, float(1 - shared / whole)) if whole else 0
