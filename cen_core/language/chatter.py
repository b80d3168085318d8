"""Texts that hold nothing to remember."""

from cen_core.language.cues import Cue
from cen_core.language.tokens import pattern

_LONGEST_CHATTER = 80


def is_chatter(text: str, *, answers: bool = False) -> bool:
    """Return whether the text is nothing but greetings, thanks, punctuation and the like."""
    if len(text) <= _LONGEST_CHATTER:
        text = Cue.CHATTER.remove(text if answers else Cue.YES_OR_NO.remove(text))
    return not pattern(r"[^\W_]").search(text)
