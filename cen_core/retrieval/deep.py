"""`deep`: a cross-encoder reads the query with each of the best passages, and its word is added to their scores."""

from cen_core.models.jobs import Pair
from cen_core.retrieval.ranking import Ranking
from cen_core.state.columns import Floats
from cen_core.state.index import spoken

_PASSAGES = 25
_WEIGHT = 0.3


def readings(ranking: Ranking) -> dict[int, Pair]:
    """Return the pair for the cross-encoder, for each of the best passages."""
    index, query = ranking.recall.index, ranking.recall.query.text
    rows = ranking.rows[ranking.order()[:_PASSAGES]].tolist()
    return {row: (query, spoken(index.ledger.atom(int(index.atom[row])), index.text(row))) for row in rows}


def gains(read: dict[int, Pair], logits: Floats) -> dict[int, float]:
    """Return what each passage gains. None loses, or it would fall below those that were not read."""
    return dict(zip(read, (_WEIGHT * (logits[:, 0] - logits.min())).tolist(), strict=True))
