"""How far a rule, a fact or a task bears on the task at hand."""

from collections.abc import Sequence
from datetime import datetime

from cen_core.domain.arrays import Floats
from cen_core.domain.clock import DAY
from cen_core.language.times import find_times
from cen_core.language.topics import topic_terms
from cen_core.state.view import View
from cen_core.truth.claims import Line

# A constraint that is missed costs more than one that is shown for nothing, so the bar is low.
TOUCHES = 0.08

_WEEKDAYS = [
    f"{english} 周{chinese} 星期{chinese}"
    for english, chinese in zip(
        ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday weekend 周末", "Sunday weekend 周末"],
        "一二三四五六日",
        strict=True,
    )
]


class Bearing:
    def __init__(self, view: View, task: str, vector: Floats | None, now: datetime) -> None:
        self._view, self._vector, self._words = view, vector, topic_terms(task) | _days(task, now)
        self._mean = None if view.passages.vectors is None else view.passages.vectors.mean()

    def nearest_first(self, lines: Sequence[Line], least: float = 0) -> list[Line]:
        scored = sorted(((self._of(each), each) for each in lines), key=lambda each: -each[0])
        return [line for score, line in scored if score >= least]

    def _of(self, line: Line) -> float:
        passages, vectors, near = self._view.passages.passages_of(line.row), self._view.passages.vectors, TOUCHES
        if self._vector is not None and self._mean is not None and vectors is not None and vectors.present[passages[0]]:
            near = float(vectors.bearings(passages, self._vector, self._mean).max())
        shared = len(self._words & topic_terms(line.text))
        return max(near, 0) + TOUCHES * min(shared, 2) + self._view.status(line.row).pinned


def _days(task: str, now: datetime) -> set[str]:
    """Return the names of the days that the task speaks of, so that "today" touches a rule on Fridays on a Friday."""
    phrases = find_times(task, now, past=False)
    days = [p.since for p in phrases if p.since and p.until and (p.until - p.since).total_seconds() <= 1.1 * DAY]
    return topic_terms(" ".join(_WEEKDAYS[day.weekday()] for day in days)) - {"星期"}
