"""A claim is a span of a memory that is worth having by itself. It is quoted, never rewritten."""

from enum import StrEnum
from typing import NamedTuple

Span = tuple[int, int]
"""The characters [start, end) of a text."""


class Sort(StrEnum):
    """What a claim says. The order is part of the tagger, and of what is stored of its answers."""

    FACT = "fact"
    VITAL = "vital"  # A fact on health or safety.
    RULE = "rule"
    TASK = "task"
    PLAN = "plan"
    DONE = "done"
    DROPPED = "dropped"
    EVENT = "event"


class Intent(StrEnum):
    """What a query asks for, where that is more than the best match."""

    LAST_SESSION = "last_session"
    OPEN_TASKS = "open_tasks"
    RULES = "rules"
    LIST = "list"  # Also a count or a sum.
    PAST = "past"


class State(StrEnum):
    """How a task, a plan, or something that holds for a stated time stands."""

    OPEN = "open"
    DONE = "done"
    DROPPED = "dropped"
    LAPSED = "lapsed"
    UPCOMING = "upcoming"


class Claim(NamedTuple):
    span: Span
    sort: Sort
    sureness: float = 1.0
    """The tagger's probability that it is a claim at all."""


def overlap(one: Span | None, other: Span | None) -> bool:
    """Return whether two spans of a text share a character. None is the whole text."""
    return one is None or other is None or (one[0] < other[1] and other[0] < one[1])
