"""What a vault holds, what is still to be done, and how the layers have run in this process."""

from collections import Counter

import numpy as np

from cen_core.cognition.predictions import calibration
from cen_core.domain.atom import Kind
from cen_core.domain.records import QUOTES, Relation
from cen_core.domain.replies import Stats
from cen_core.keeper import pending
from cen_core.models.jobs import Role
from cen_core.state import embedding
from cen_core.state.columns import NONE
from cen_core.state.ledger import KINDS, Ledger
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing
from cen_core.truth.conflicts import unsettled
from cen_core.writing.review import backlog


async def stats(replica: Replica) -> Stats:
    await replica.current()
    await embedding.attach(replica, replica.state)
    index, models, settings, activity = replica.state.index, replica.models, replica.settings, replica.activity
    ledger, standing = index.ledger, Standing(index.ledger)
    models.start(Role.EMBEDDER)
    vectors, stores = pending(replica)
    statuses = [standing.status(row) for row in _maybe_not_current(ledger, standing.moment)]
    tiers: Counter[str] = Counter()
    for kind, count in zip(KINDS, np.bincount(ledger.atoms.kind.values, minlength=len(KINDS)).tolist(), strict=True):
        tiers[kind.tier.value] += count
    judged = {
        frozenset((each.new, each.old)) for each in ledger.all_judgements() if each.relation is not Relation.COEXISTS
    }
    return Stats(
        ready=Role.EMBEDDER in models.loaded or not models.is_on(Role.EMBEDDER),
        pending=vectors + stores,
        unjudged=len(backlog(ledger)) - stores,
        atoms=len(ledger.atoms),
        edges=len(ledger.graph) + len(judged) + int(np.count_nonzero(ledger.atoms.before.values != NONE)),
        outdated=sum(status.outdated for status in statuses),
        mentions=len(ledger.mentions),
        retracted=sum(status.retracted for status in statuses),
        open_conflicts=len(unsettled(standing)),
        tiers=dict(tiers),
        predictions=calibration(standing),
        verdicts=dict(activity.verdicts),
        layers={"L2": settings.enable_l2, "L3": settings.enable_l3, "L4": settings.enable_l4},
        bm25={"terms": len(index.words.terms), "mean_length": round(index.words.mean_length, 1) if len(index) else 0},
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


def _maybe_not_current(ledger: Ledger, now: float) -> set[int]:
    mentions = ledger.mentions
    rows: set[int | None] = {*mentions.atom[(mentions.expires.values < now) | (mentions.about.values != NONE)].tolist()}
    rows.update(np.flatnonzero(ledger.of_kind(Kind.WORKING)).tolist())
    replacing = [each for each in ledger.all_judgements() if each.relation in (Relation.REPLACES, Relation.SUPERSEDES)]
    rows.update(ledger.atom_of(mention) for each in replacing for mention in (each.new, each.old))
    rows.update(
        map(ledger.find, (*ledger.retractions, *(edge.source for edge in ledger.graph if edge.relation == QUOTES)))
    )
    return {row for row in rows if row is not None}
