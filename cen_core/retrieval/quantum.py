"""L3, quantum ranking: a memory is a unit vector, and a block of memories is the mixed state mean(|psi><psi|)."""

import numpy as np

from cen_core.columns import Floats, Rows
from cen_core.retrieval.hybrid import Recall, Signals

BLOCK = 3


def born(query: Floats, states: Floats) -> Floats:
    """Return the Born probability F = |<q|psi>|^2 of each state."""
    probabilities: Floats = (states @ query) ** 2
    return probabilities


def information_distance(probabilities: Floats) -> Floats:
    """Return the angle arccos sqrt(F) between two states."""
    angles: Floats = np.arccos(np.sqrt(probabilities.clip(0, 1)))
    return angles


def entropy(states: Floats, weights: Floats | None = None) -> Floats:
    """Return S = -sum(lambda ln lambda) of the mixture of the states in the last two axes, even unless weighted.

    The k x k Gram matrix has the spectrum of the d x d density matrix, and its eigenvalues cost next to nothing.
    """
    count = states.shape[-2]
    scaled = states * np.sqrt(np.full(count, 1 / max(count, 1)) if weights is None else weights)[:, None]
    spectrum = np.linalg.eigvalsh(scaled @ scaled.swapaxes(-1, -2)).clip(min=1e-12)
    entropies: Floats = -(spectrum * np.log(spectrum)).sum(-1)
    return entropies


def mutual_information(first: Floats, second: Floats) -> float:
    """Return the Holevo quantity S(mixture) - mean S(parts) of two blocks, drawn evenly.

    It is I(A:B) of the state that records which block was drawn: 0 if they cannot be told apart, ln 2 if unrelated.
    """
    weights = np.concatenate([np.full(len(block), 0.5 / len(block)) for block in (first, second)])
    return max(0.0, float(entropy(np.concatenate([first, second]), weights) - (entropy(first) + entropy(second)) / 2))


def pair_information(overlaps: Floats) -> Floats:
    """Return the mutual information of pairs of single states: the entropy of the spectrum (1 +- overlap) / 2."""
    spectrum = np.stack([1 + overlaps, 1 - overlaps]).clip(min=1e-9) / 2
    information: Floats = -(spectrum * np.log(spectrum)).sum(0)
    return information


def signals(recall: Recall, rows: Rows, counts: Floats, scores: Floats) -> Signals:
    """Return what each row adds to the block of the best, so that the results cover the question without repeats."""
    order = np.argsort(-scores, kind="stable")
    block = order[:BLOCK]
    ranks = np.argsort(order)[:, None]
    held, above = counts > 0, ranks > np.arange(len(block))
    found = {"uncovered": recall.coverage(held & ~(above @ held[block]))}
    if recall.vector is not None and recall.index.vectors is not None:
        # What all of a model's vectors share says nothing of which to choose.
        vectors = recall.index.vectors
        states, query = _unit(vectors.offsets(rows)), _unit(recall.vector - vectors.space.centre)
        probabilities = born(query, states) * (states @ query > 0)
        others = ranks != np.arange(len(block))
        information = (pair_information(states @ states[block].T) * others).sum(1) / others.sum(1).clip(min=1)
        found |= {"born": probabilities - probabilities.max(), "information": information - information.mean()}
    return found


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors * (np.vecdot(vectors, vectors)[..., None] + 1e-12) ** -0.5
    return units
