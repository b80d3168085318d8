"""One night's sleep. It works within a budget of time, and the next call goes on where it stopped."""

import asyncio
import time
from dataclasses import dataclass, field

from cen_core.errors import ModelError
from cen_core.governance import review
from cen_core.models.jobs import Role
from cen_core.replica import Replica
from cen_core.retrieval import embedding

SECONDS = 25.0

_HELD_ELSEWHERE = 0.25


@dataclass(kw_only=True)
class Slept:
    finished: bool = field(default=False, metadata={"always": True})
    judged: int = 0
    unjudged: int = 0
    degraded: str | None = None


async def sleep(replica: Replica, seconds: float) -> Slept:
    deadline, report = time.monotonic() + seconds, Slept()
    await replica.current()
    try:
        while review.most_urgent(replica, 1, imported=True) and time.monotonic() < deadline:
            await replica.models.require(Role.JUDGE)
            if len(replica.state.index.unembedded()):
                granted = await embedding.embed_some(replica)
            else:
                async with replica.lease() as granted:
                    await replica.current()
                    if granted:
                        await review.review(replica, rows := review.most_urgent(replica, 2, imported=True))
                        report.judged += len(rows)
            await asyncio.sleep(0 if granted else _HELD_ELSEWHERE)
    except ModelError as error:
        report.degraded = f"the backlog was not judged: {error}"
    report.unjudged = len(review.backlog(replica.state.index.ledger))
    report.finished = not report.unjudged
    return report
