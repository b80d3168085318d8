"""Finds the rules that a task touches. Those on memory itself are in the settings, and `intake` enforces them."""

from datetime import datetime, tzinfo

import numpy as np

from cen_core.domain.arrays import Floats
from cen_core.domain.atom import Kind
from cen_core.domain.clock import DAY, to_datetime
from cen_core.domain.errors import ModelError
from cen_core.domain.settings import Role
from cen_core.language.times import find_times
from cen_core.language.topics import topic_terms
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.overriding import doubters
from cen_core.truth.policy import amends_a_rule

# A rule that is missed costs more than one that is shown for nothing, so the bar is low.
TOUCHES = 0.17
_PROBABLY = 0.5

_WEEKDAYS = [
    f"{english} 周{chinese} 星期{chinese}"
    for english, chinese in zip(
        ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday weekend 周末", "Sunday weekend 周末"],
        "一二三四五六日",
        strict=True,
    )
]


async def task_vector(view: View, models: VaultModels, task: str) -> tuple[Floats | None, str | None]:
    """Return the task's vector if there are rules to hold against it, or why there is none. It waits for no model."""
    if not task.strip() or not view.of_kind(Kind.RULE):
        return None, None
    try:
        if Role.EMBEDDER in models.shared.loaded:
            return (await models.embed([("query", task)]))[0], None
    except ModelError as error:
        return None, f"all rules are listed: {error}"
    return None, "all rules are listed, as the embedder is not there"


def applying(view: View, task: str, vector: Floats | None, zone: tzinfo) -> list[int]:
    """Return the current rules that the task touches, the nearest first. A pinned one always is."""
    rows = view.of_kind(Kind.RULE)[::-1]
    words, scores = topic_terms(task) | _days(task, to_datetime(view.moment, zone)), {}
    for row in (row for row in rows if view.status(row).current and not _is_amended(view, row)):
        passages, near = view.passages.passages_of(row), TOUCHES
        if vector is not None and view.passages.vectors is not None and view.passages.vectors.present[passages[0]]:
            # The cosine about the model's centre tells faint relations apart better than the plain one.
            rules, own = (
                each - view.passages.vectors.space.centre for each in (view.passages.vectors.get(passages), vector)
            )
            near = float((rules @ own / np.linalg.norm(rules, axis=1)).max() / np.linalg.norm(own))
        shared = len(words & topic_terms(view.atom(row).content))
        scores[row] = max(near, 0) + TOUCHES * min(shared, 2) + view.status(row).pinned
    return sorted((row for row in scores if scores[row] >= TOUCHES), key=lambda row: -scores[row])


def _is_amended(view: View, row: int) -> bool:
    """Return whether its giver has since given a rule that probably excludes it. The reflections still show the two."""
    status = view.status(row)
    for other in () if status.pinned else doubters(view, row):
        judgement = (ruling := view.ruling(row, other)) and ruling.judgement
        if judgement and judgement.probability >= _PROBABLY and amends_a_rule(view.latest(other), status.mention):
            return True
    return False


def _days(task: str, now: datetime) -> set[str]:
    """Return the names of the days that the task speaks of, so that "today" touches a rule on Fridays on a Friday."""
    phrases = find_times(task, now, past=False)
    days = [p.since for p in phrases if p.since and p.until and (p.until - p.since).total_seconds() <= 1.1 * DAY]
    return topic_terms(" ".join(_WEEKDAYS[day.weekday()] for day in days)) - {"星期"}
