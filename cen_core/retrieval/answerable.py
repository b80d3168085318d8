"""How likely it is that the best results hold what was asked for: a logistic model of how well they match."""

import math
from collections.abc import Sequence

import numpy as np

from cen_core.models.judging import logit, sigmoid
from cen_core.retrieval.ranking import L1, Ranking

_TOP = 5
_OWN_WORD = 1.5
_OF_RANKING, _OF_READER, _BIAS = 0.1, 1.0, -1.0


def features(ranking: Ranking, places: Sequence[int]) -> dict[str, float]:
    """Return the evidence, given the places of the results in the ranking. None is relative to the best match."""
    recall, top = ranking.recall, places[:_TOP]
    similarity, bearing = (list(map(each.item, top)) for each in (ranking.match.similarity, ranking.bearing))
    if recall.vector is None:  # The share of the query that is matched stands in for the meaning.
        similarity = bearing = [0.05 + 0.6 * ranking.coverage.item(place) for place in top]
    return {
        "bias": 1.0,
        "similarity": max(similarity),
        "bearing": max(bearing),
        "first_similarity": similarity[0],
        "terms": math.log1p(min(len(recall.query.terms), 16)),
        "size": math.log(min(recall.index.size, 5000)),
        "right_speaker": _right_speaker(ranking) if recall.query.speakers else 0.0,
        "in_window": max(map(ranking.in_time, top)) - 0.5 if recall.query.window else 0.0,
    }


def _right_speaker(ranking: Ranking) -> float:
    """Return, from -1 to 1, how far the matches are the words of whom the query names, and not of someone else.

    It is low for a false premise: "What did Ann adopt?", where it was Bob who did.
    """
    signals = ranking.signals[L1]
    named = signals["speaker"] > 0.5
    if named.all() or not named.any():
        return 0.0
    impartial = ranking.scores - ranking.weights.score({"speaker": signals["speaker"]}, ranking.in_dialogue)
    odds = impartial + _OWN_WORD * signals["first_person"]
    return math.tanh((np.logaddexp.reduce(odds[named]) - np.logaddexp.reduce(odds[~named])) / 4)


def answerable(ranking: Ranking, places: Sequence[int]) -> float:
    """Return the probability by the ranking alone."""
    if not places:
        return 0.0
    return sigmoid(
        sum(ranking.weights.answerable.get(name, 0) * each for name, each in features(ranking, places).items())
    )


def blended(by_ranking: float, read: float) -> float:
    """Return the probability, given the reader's best logit too."""
    return sigmoid(_OF_RANKING * logit(by_ranking) + _OF_READER * read + _BIAS)
