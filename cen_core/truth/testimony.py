"""What the reader makes of a memory, given a question or a claim: which of its words bear on it, and how surely."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cen_core.domain.atom import Mention
from cen_core.domain.settings import Role
from cen_core.domain.text import clip
from cen_core.language.passages import clauses, focus
from cen_core.models.judging import sigmoid, weighed
from cen_core.state.index import spoken
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.occasions import numbers, repeats, share_an_occasion, subject_terms

READ_BYTES = 400
"""How much of a question, and of a memory, the models read: about as much as their training texts hold."""

QUOTED_BYTES = 160
_CLAUSE_BYTES = 180
_ASIDE_BYTES = 36
NEARLY = 1.0
"""How far below a text's logit that of a part of it may be, for that part to be what answers."""
_ALSO = 0.5
_MOST_SENTENCES = 8
_SAME_WORDS = 0.6
_UNREAD = 1.0
"""The logit of every text where the reader is switched off, so that a claim is still checked by the arbiter."""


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
        return sigmoid(self.logit)

    @property
    def reading(self) -> str:
        return spoken(self.mention.atom, self.words)

    def weigh(self, probability: float, question: str, of_judge: float | None = None) -> float:
        """Return a probability of the arbiter's, lowered as far as this text may be beside the point."""
        asked = subject_terms(question)
        return weighed(probability, self.logit, len(asked & subject_terms(self.reading)) / max(len(asked), 1), of_judge)

    def quoted(self, question: str) -> str:
        return focus(self.words, question, QUOTED_BYTES)

    def is_copy_of(self, other: "Testimony") -> bool:
        """Return whether the later of the two is the assistant's echo of the earlier, or a note that adds nothing."""
        earlier, later = sorted((self, other), key=lambda each: each.mention.order)
        if later.mention.atom.is_assistant_turn:
            return (earlier.holds(later) or later.holds(earlier)) and not differ_in_a_number(earlier, later)
        return repeats(later.mention, earlier.mention)

    def holds(self, other: "Testimony") -> bool:
        """Return whether this is of the same occasion as the other, and has most of its words."""
        theirs = subject_terms(other.words)
        shared = theirs & subject_terms(self.words)
        return share_an_occasion(self.mention, other.mention) and len(shared) > _SAME_WORDS * len(theirs)


async def hear(view: View, models: VaultModels, question: str, passages: Sequence[int]) -> list[Testimony]:
    """Return the testimony of each passage. May raise ModelError."""
    rows = [int(view.passages.atom[passage]) for passage in passages]
    parts = [focus(view.passages.text(passage), question, READ_BYTES) for passage in passages]
    read = await logits(models, question, map(spoken, map(view.atom, rows), parts))
    return list(map(Testimony, rows, passages, (view.status(row).mention for row in rows), parts, read))


async def narrowed(models: VaultModels, question: str, some: Sequence[Testimony]) -> list[Testimony]:
    """Return each cut down to the clauses that answer, if they do nearly as well as all its words.

    The arbiter is surer, and quicker, without what else was said in the same breath. May raise ModelError.
    """
    parts = [_clauses(each.words) for each in some]
    texts = (spoken(each.mention.atom, part) for each, own in zip(some, parts, strict=True) for part in own)
    read = iter(await logits(models, question, texts))
    return [_narrowed(each, own, [next(read) for _ in own]) for each, own in zip(some, parts, strict=True)]


def _clauses(words: str) -> list[str]:
    parts = clauses(words, _CLAUSE_BYTES) if len(words.encode()) > QUOTED_BYTES else []
    return parts if 1 < len(parts) <= _MOST_SENTENCES else []


def _narrowed(testimony: Testimony, parts: list[str], read: list[float]) -> Testimony:
    if not parts or (best := max(read)) < testimony.logit - NEARLY:
        return testimony
    kept = [place for place, logit in enumerate(read) if logit > min(best - NEARLY, _ALSO)]
    # A short sentence that follows may take it all back: "That is wrong."
    end = kept[-1] + 1 + any(len(each.encode()) <= _ASIDE_BYTES for each in parts[kept[-1] + 1 :][:1])
    return replace(testimony, words=" ".join(parts[kept[0] : end]), logit=max(best, testimony.logit))


async def logits(models: VaultModels, question: str, texts: Iterable[str]) -> list[float]:
    """Return the reader's logit for each text. May raise ModelError."""
    pairs = [(clip(question, READ_BYTES), text) for text in texts]
    return await models.read(pairs) if models.shared.is_on(Role.RERANKER) else [_UNREAD] * len(pairs)


def differ_in_a_number(one: Testimony, other: Testimony) -> bool:
    ours, theirs = numbers(one.words), numbers(other.words)
    return bool(ours - theirs and theirs - ours)
