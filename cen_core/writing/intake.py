"""The one way in for text, whether from a store, a turn or an import: what of it may be kept, and for how long."""

import time
from dataclasses import dataclass, replace

from cen_core.domain.atom import Kind, Mention
from cen_core.domain.clock import DAY
from cen_core.domain.settings import Settings
from cen_core.language.cues import Cue
from cen_core.language.secrets import mask_secrets
from cen_core.language.tokens import pattern, terms

OPENING, CLOSING = "<cen-memory>", "</cen-memory>"
"""Context that we inject stands between these, so that it is not captured again and taken for a second source."""

_LONGEST_CHATTER = 80


@dataclass(frozen=True, slots=True)
class Admission:
    """The text as it may be stored, or why it may not, and the kinds of secret that were masked in it."""

    text: str = ""
    refusal: str | None = None
    masked: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        return [f"masked before storing: {', '.join(self.masked)}"] if self.masked else []


def admit(text: str, settings: Settings, *, answers: bool = False) -> Admission:
    """Return what may be kept of a text. If it `answers` a question, a bare yes or no is no chatter."""
    own = _without_injected(text)
    if is_chatter(own, answers=answers):
        return Admission(refusal="it holds nothing to remember" if own == text else "it is our own injected context")
    if refusal := _forbidden(own, settings):
        return Admission(refusal=refusal)
    masked, kinds = mask_secrets(own) if settings.mask_secrets else (own, ())
    return Admission(masked, masked=kinds)


def govern(mention: Mention, settings: Settings) -> Mention:
    """Return the mention with the secrets in its labels masked, and expiring no later than `keep_days` allows."""
    if settings.mask_secrets and (mention.source or mention.about or mention.tags):
        source, about = (label and mask_secrets(label)[0] for label in (mention.source, mention.about))
        mention = replace(mention, source=source, about=about, tags=tuple(mask_secrets(tag)[0] for tag in mention.tags))
    days = settings.keep_days.get(mention.atom.kind)
    if days is None or mention.atom.kind is Kind.PREDICTION:
        return mention
    limit = (time.time() if mention.time is None else mention.time) + days * DAY
    return replace(mention, expires=limit if mention.expires is None else min(limit, mention.expires))


def is_chatter(text: str, *, answers: bool = False) -> bool:
    """Return whether the text is nothing but greetings, thanks, punctuation and the like."""
    if len(text) <= _LONGEST_CHATTER:
        text = Cue.CHATTER.remove(text if answers else Cue.YES_OR_NO.remove(text))
    return not pattern(r"[^\W_]").search(text)


def _without_injected(text: str) -> str:
    first, *blocks = text.split(OPENING)
    if not blocks or CLOSING not in text:
        return text
    return (
        first + "".join(block.partition(CLOSING)[2] if CLOSING in block else OPENING + block for block in blocks)
    ).strip()


def _forbidden(text: str, settings: Settings) -> str | None:
    held = set(terms(text)) if settings.never_store else set()
    for number, topic in enumerate(settings.never_store, 1):
        if (wanted := terms(topic)) and held.issuperset(wanted):
            return f"the charter forbids its topic (entry {number} of `never_store`)"
    for number, forbidden in enumerate(settings.never_store_patterns, 1):
        if forbidden.search(text):
            return f"the charter forbids it (entry {number} of `never_store_patterns`)"
    return None
