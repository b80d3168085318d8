"""What a vault holds, what is still to be done, and how the layers have run in this process."""

from collections import Counter

import numpy as np

from cen_core.cognition.predictions import calibration
from cen_core.domain.pacing import paced
from cen_core.domain.replies import Stats
from cen_core.domain.settings import Role
from cen_core.keeper import pending
from cen_core.truth.conflicts import open_conflicts
from cen_core.writing.review import backlog
from cen_core.writing.writer import Writer


async def stats(writer: Writer) -> Stats:
    view, models, settings, activity = await writer.view(), writer.models.shared, writer.settings, writer.activity
    await writer.models.attach()
    models.start(Role.EMBEDDER)
    doubtful = view.history.maybe_not_current(view.moment)
    replaced = view.are_replaced(doubtful)
    outdated = int(replaced.sum()) + sum(
        [view.status(row).outdated async for row in paced(doubtful[~replaced].tolist())]
    )
    withdrawn = {*view.history.ever_retracted(), *view.history.derived()}
    retracted = sum([view.status(row).retracted async for row in paced(withdrawn)])
    conflicts = sum([1 async for _ in paced(open_conflicts(view))])
    counts, left, words = view.history.counts(), pending(view, settings), view.passages.words
    tiers: Counter[str] = Counter()
    for kind, count in counts.kinds.items():
        tiers[kind.tier.value] += count
    return Stats(
        ready=Role.EMBEDDER in models.loaded or not models.is_on(Role.EMBEDDER),
        pending=sum(left),
        unjudged=len(backlog(view)) - left.stores,
        atoms=counts.kinds.total(),
        edges=counts.edges,
        outdated=outdated,
        mentions=counts.mentions,
        retracted=retracted,
        open_conflicts=conflicts,
        tiers=dict(tiers),
        predictions=calibration(view),
        verdicts=dict(activity.verdicts),
        layers={"L2": settings.enable_l2, "L3": settings.enable_l3, "L4": settings.enable_l4},
        bm25={"terms": len(words.terms), "mean_length": round(words.mean_length, 1) if view else 0},
        embedding={
            "model": settings.embedder,
            "cache_hits": activity.cache_hits,
            "cache_misses": activity.cache_misses,
        },
        judge="off" if not models.is_on(Role.JUDGE) else "loaded" if Role.JUDGE in models.loaded else "not loaded",
        snapshot=activity.snapshot,
        timings={
            layer: dict(
                zip(
                    ("last", "p50", "p95"),
                    np.round([times[-1], *np.percentile(times, (50, 95))], 1).tolist(),
                    strict=True,
                )
            )
            for layer, times in activity.timings.items()
        },
        failures={role.value: cause for role, cause in models.failures.items()} | activity.failures,
    )
