"""L3, quantum ranking: a memory is a unit vector, and a block of memories is the mixed state mean(|psi><psi|)."""

import numpy as np

from cen_core.domain.arrays import Floats
from cen_core.retrieval.hybrid import Match, Recall, Signals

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
    larger = np.minimum(0.5 + 0.5 * np.abs(overlaps, dtype=float), 1 - 1e-9)
    smaller = 1 - larger
    information: Floats = -(larger * np.log(larger) + smaller * np.log(smaller))
    return information


def signals(recall: Recall, match: Match, scores: Floats) -> Signals:
    """Return what each row adds to the block of the best, so that the results cover the question without repeats."""
    block = (-scores).argsort(kind="stable")[:BLOCK]
    # A row of the block adds to those above it, and any other row to the whole block.
    open_shares = ~np.logical_or.accumulate(match.held.take(block, 1).T) * recall.term_shares
    uncovered = np.concatenate([recall.term_shares[None], open_shares]) @ match.held
    own = np.arange(len(block)), block
    uncovered[-1, block] = uncovered[own]
    found = {"uncovered": uncovered[-1]}
    if recall.vector is not None and (vectors := recall.index.vectors) is not None:
        # What all of a model's vectors share says nothing of which to choose.
        states = vectors.directions(match.rows)
        against = np.concatenate([states.take(block, 0), (recall.vector - vectors.space.centre)[None]])
        overlaps = (against / _lengths(against)[:, None]).dot(states.T) / _lengths(states)
        probabilities, pairs = np.maximum(overlaps[-1], 0) ** 2, pair_information(overlaps[:-1])
        pairs[own] = 0
        information = pairs.sum(0) / len(block)
        information[block] *= len(block) / max(len(block) - 1, 1)
        found["born"] = probabilities - probabilities.max()
        found["information"] = information - information.sum() / len(information)
    return found


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.vecdot(vectors, vectors) + 1e-12)
    return lengths
