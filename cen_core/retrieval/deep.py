"""`deep`: a cross-encoder reads the query with each of the best passages, and its word is added to their scores."""

from cen_core.models.models import Models
from cen_core.retrieval.ranking import Ranking
from cen_core.state.index import spoken

_PASSAGES = 25
_WEIGHT = 0.3


async def gains(ranking: Ranking, models: Models) -> dict[int, float]:
    """Return what each of the best passages gains. None loses, or it would fall below those that were not read."""
    view, index = ranking.recall.view, ranking.recall.index
    if not (rows := ranking.rows[ranking.order()[:_PASSAGES]].tolist()):
        return {}
    texts = [spoken(view.atom(int(index.atom[row])), index.text(row)) for row in rows]
    logits = await models.rerank(ranking.recall.query.text, texts)
    return dict(zip(rows, (_WEIGHT * (logits - logits.min())).tolist(), strict=True))
