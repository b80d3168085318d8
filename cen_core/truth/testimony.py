"""What the reader makes of a memory, given a question or a claim: which of its words bear on it, and how surely."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cen_core.domain.atom import Kind, Mention
from cen_core.domain.clock import MINUTE
from cen_core.domain.settings import Role
from cen_core.domain.text import clip
from cen_core.language.passages import clauses, focus
from cen_core.language.tokens import fold
from cen_core.language.topics import topic_terms
from cen_core.models.judging import weighed
from cen_core.state.index import spoken
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View

READ_BYTES = 400
"""How much of a question, and of a memory, the models read: about as much as their training texts hold."""

_QUOTED_BYTES = 160
_CLAUSE_BYTES = 180
_ASIDE_BYTES = 36
_SAME_OCCASION = 180 * MINUTE
_NEARLY, _ALSO = 1.0, 0.5
_MOST_SENTENCES = 8
_SAME_WORDS = 0.6
_ADDS_LITTLE = 0.2
_UNREAD = 1.0
"""The logit of every text where the reader is switched off, so that a claim is still checked by the arbiter."""
_VOICES = {"user", "用户"}


@dataclass(frozen=True, slots=True)
class Testimony:
    """A part of a memory, and the reader's logit for its speaking to the question."""

    row: int
    passage: int
    mention: Mention
    words: str
    logit: float

    @property
    def probability(self) -> float:
        return 1 / (1 + math.exp(-self.logit))

    @property
    def reading(self) -> str:
        return spoken(self.mention.atom, self.words)

    def weigh(self, probability: float, question: str) -> float:
        """Return a probability of the arbiter's, lowered as far as this text may be beside the point."""
        asked = topic_terms(question) - _VOICES
        return weighed(probability, self.logit, len(asked & topic_terms(self.reading)) / max(len(asked), 1))

    def quoted(self, question: str) -> str:
        return focus(self.words, question, _QUOTED_BYTES)

    def is_copy_of(self, other: "Testimony") -> bool:
        """Return whether the later of the two is the assistant's echo of the earlier, or a note that adds nothing."""
        earlier, later = sorted((self, other), key=lambda each: each.mention.order)
        if later.mention.atom.is_assistant_turn:
            return (earlier.holds(later) or later.holds(earlier)) and not differ_in_a_number(earlier, later)
        return repeats(later.mention, earlier.mention)

    def holds(self, other: "Testimony") -> bool:
        """Return whether this is of the same occasion as the other, and has most of its words."""
        theirs = topic_terms(other.words) - _VOICES
        shared = theirs & topic_terms(self.words)
        return share_an_occasion(self.mention, other.mention) and len(shared) > _SAME_WORDS * len(theirs)


def share_an_occasion(one: Mention, other: Mention) -> bool:
    """Return whether one of the two could be an echo or a note of the other."""
    voices = {(each.atom.kind is Kind.EPISODE, each.atom.is_assistant_turn) for each in (one, other)}
    if len(voices) == 1 or one.time is None or other.time is None or (one.source and other.source):
        return False
    return abs(one.time - other.time) <= _SAME_OCCASION


def repeats(copy: Mention, original: Mention) -> bool:
    """Return whether a copy adds nothing to its original. The assistant's words stand for nobody else's."""
    if original.atom.is_assistant_turn or not share_an_occasion(copy, original):
        return False
    own = topic_terms(copy.atom.content) - _VOICES
    added = own - topic_terms(original.atom.content)
    # In anything but an echo, one other word may be the very thing that has changed.
    most = _ADDS_LITTLE * len(own) * copy.atom.is_assistant_turn
    return bool(own) and len(added) <= most and numbers(copy.atom.content) <= numbers(original.atom.content)


async def hear(view: View, models: VaultModels, question: str, passages: Sequence[int]) -> list[Testimony]:
    """Return the testimony of each passage. May raise ModelError."""
    rows = [int(view.passages.atom[passage]) for passage in passages]
    parts = [focus(view.passages.text(passage), question, READ_BYTES) for passage in passages]
    logits = await _logits(models, question, map(spoken, map(view.atom, rows), parts))
    return list(map(Testimony, rows, passages, (view.status(row).mention for row in rows), parts, logits))


async def narrowed(models: VaultModels, question: str, testimony: Testimony) -> Testimony:
    """Return it cut down to the clauses that answer, if they do nearly as well as all its words.

    The arbiter is surer, and quicker, without what else was said in the same breath. May raise ModelError.
    """
    parts = clauses(testimony.words, _CLAUSE_BYTES)
    if not 1 < len(parts) <= _MOST_SENTENCES or len(testimony.words.encode()) <= _QUOTED_BYTES:
        return testimony
    logits = await _logits(models, question, (spoken(testimony.mention.atom, each) for each in parts))
    if (best := max(logits)) < testimony.logit - _NEARLY:
        return testimony
    kept = [place for place, logit in enumerate(logits) if logit > min(best - _NEARLY, _ALSO)]
    # A short sentence that follows may take it all back: "That is wrong."
    end = kept[-1] + 1 + any(len(each.encode()) <= _ASIDE_BYTES for each in parts[kept[-1] + 1 :][:1])
    return replace(testimony, words=" ".join(parts[kept[0] : end]), logit=max(best, testimony.logit))


async def _logits(models: VaultModels, question: str, texts: Iterable[str]) -> list[float]:
    pairs = [(clip(question, READ_BYTES), text) for text in texts]
    return await models.read(pairs) if models.shared.is_on(Role.RERANKER) else [_UNREAD] * len(pairs)


def differ_in_a_number(one: Testimony, other: Testimony) -> bool:
    ours, theirs = numbers(one.words), numbers(other.words)
    return bool(ours - theirs and theirs - ours)


def numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)?", fold(text).replace(",", "")))
