"""Copies: a turn, the assistant's echo of it and the agent's note of it are one saying."""

import re

from cen_core.domain.atom import Atom, Kind, Mention
from cen_core.domain.clock import MINUTE
from cen_core.language.tokens import fold
from cen_core.language.topics import topic_terms

_SAME_OCCASION = 180 * MINUTE
_ADDS_LITTLE = 0.2
_VOICES = {"user", "用户"}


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
    own = subject_terms(copy.atom.content)
    added = own - topic_terms(original.atom.content)
    # In anything but an echo, one other word may be the very thing that has changed.
    most = _ADDS_LITTLE * len(own) * copy.atom.is_assistant_turn
    return bool(own) and len(added) <= most and numbers(copy.atom.content) <= numbers(original.atom.content)


def is_hearsay(later: Atom, earlier: Atom) -> bool:
    """Return whether the assistant speaks after a text that is not its own, and so is the weaker witness."""
    return later.is_assistant_turn and not earlier.is_assistant_turn


def share_no_word(one: str, other: str) -> bool:
    return subject_terms(one).isdisjoint(subject_terms(other))


def subject_terms(text: str) -> set[str]:
    """Return the topic terms, less the word by which a note calls whoever said "I"."""
    return topic_terms(text) - _VOICES


def numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)?", fold(text).replace(",", "")))
