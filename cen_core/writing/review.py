"""The judge's backlog: the mentions that it has yet to compare with their neighbours."""

from dataclasses import replace

import numpy as np

from cen_core.domain.atom import Origin
from cen_core.domain.records import Judgement, Record, Review
from cen_core.language.cues import Cue
from cen_core.state.columns import Rows
from cen_core.state.ledger import ORIGINS, Ledger
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing
from cen_core.truth import policy
from cen_core.truth.comparison import compare

_LOOKED_AT = 256


def backlog(ledger: Ledger, *origins: Origin) -> Rows:
    """Return the unreviewed mentions that came in by these ways, or by any, in order of arrival."""
    rows = np.flatnonzero(~ledger.mentions.reviewed.values)
    return rows[np.isin(ledger.mentions.origin[rows], [ORIGINS.index(each) for each in origins])] if origins else rows


def most_urgent(replica: Replica, count: int, *, imported: bool) -> list[int]:
    """Return mentions to review: stores, retrieved ones, turns that tell of a change, turns, and `imported` ones."""
    ledger = replica.state.index.ledger
    rows, turns = backlog(ledger), backlog(ledger, Origin.TURN)
    retrieved = [row for atom in replica.activity.retrieved if (row := ledger.find(atom)) is not None]
    changes = [row for row in turns[-_LOOKED_AT:].tolist() if Cue.UPDATE.search(ledger.mention(row).atom.content)]
    queues = backlog(ledger, Origin.STORE), rows[np.isin(ledger.mentions.atom[rows], retrieved)], changes, turns
    return list(dict.fromkeys(int(row) for queue in (*queues, rows if imported else ()) for row in queue[:count]))[
        :count
    ]


async def review(replica: Replica, rows: list[int], batch: str | None = None) -> list[Judgement]:
    """Judge these mentions of the current state, and record it. The caller holds the lease. May raise ModelError."""
    state = replica.state
    ledger = state.index.ledger
    records: list[Record] = []
    for mention in [ledger.mention(row) for row in rows]:
        horizon = int(ledger.mentions.horizon.values[-1])
        comparison = await compare(replica, mention, waiting=False)
        records += filter(None, map(policy.judgement, comparison.findings.values()))
        records.append(Review(mention=mention.id, horizon=horizon))
    async with replica.writing:
        await replica.current()
        if replica.state is not state:  # Something was erased meanwhile. What is left is still in the backlog.
            return []
        standing = Standing(ledger)
        records = [each for each in records if not (isinstance(each, Judgement) and _is_settled(standing, each))]
        # An undo of the batch takes back what was found, and does not put the mentions back in the backlog.
        await replica.append([replace(each, batch=batch) if isinstance(each, Judgement) else each for each in records])
    return [each for each in records if isinstance(each, Judgement)]


def _is_settled(standing: Standing, judgement: Judgement) -> bool:
    """A judgement is never made twice, nor against a higher authority."""
    new, old = standing.ledger.atom_of(judgement.new), standing.ledger.atom_of(judgement.old)
    ruling = None if new is None or old is None else standing.rulings(new).get(old)
    return ruling is not None and ruling.author.rank >= judgement.author.rank
