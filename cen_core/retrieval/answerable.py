"""How likely it is that the best results hold what was asked for: a logistic model of how well they match."""

import math

import numpy as np

from cen_core.columns import Rows
from cen_core.retrieval.ranking import L1, Ranking, Weights

_TOP = 5


def features(ranking: Ranking, places: Rows) -> dict[str, float]:
    """Return the evidence, given the places of the results in the ranking. None of it is relative to the best match."""
    recall, top = ranking.recall, places[:_TOP]
    index, postings = recall.index, recall.postings
    rows, counts = ranking.rows[top], ranking.counts[top]
    coverage = recall.coverage(ranking.counts)
    # By keyword alone, the share of the query that is matched stands in for the meaning.
    similarity = 0.15 + 0.5 * coverage if recall.vector is None else recall.similarity(ranking.rows)
    context = counts + postings.table(index.before(rows))
    match = similarity + 0.3 * coverage
    named = ranking.signals[L1]["speaker"] > 0.5
    lead = match[named].max() - match[~named].max() if named.any() and not named.all() else 0
    own_word = np.where(ranking.signals[L1]["first_person"], match, 0)
    own_lead = own_word[named].max() - own_word[~named].max() if named.any() and not named.all() else 0
    in_time = np.maximum(ranking.signals[L1]["said_in_window"], ranking.signals[L1]["dated_in_window"])
    return {
        "bias": 1.0,
        "similarity": float(similarity[top].max()),
        "first_similarity": float(similarity[top[0]]),
        "coverage": float(coverage[top].max()),
        "context_coverage": float(recall.coverage(context).max()),
        "block_coverage": float(recall.coverage(counts.sum(0, keepdims=True))[0]),
        "unknown_terms": float((postings.holding == 0).mean()) if len(postings.holding) else 1.0,
        "terms": math.log1p(min(len(postings.holding), 16)),
        "size": math.log(min(len(index), 5000)),
        "speaker_lead": float(np.clip(lead, -0.15, 0.15)),
        "own_word_lead": float(np.clip(own_lead, -0.15, 0.15)),
        "in_window": float(in_time[top].max() - 0.5) if recall.query.window else 0.0,
    }


def answerable(ranking: Ranking, places: Rows, weights: Weights) -> float:
    if not len(places):
        return 0.0
    logit = sum(weights.answerable.get(name, 0) * value for name, value in features(ranking, places).items())
    return 1 / (1 + math.exp(-logit))
