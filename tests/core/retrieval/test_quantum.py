import math

import numpy as np
import pytest

from cen_core.retrieval.quantum import born, entropy, information_distance, mutual_information, pair_information


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_born_probability_gives_the_worked_example():
    states, query = np.array([[0.8, 0.6], [0.3, 0.95]]), np.array([0.75, 0.66])
    assert born(query, states) == pytest.approx([0.992, 0.726], abs=5e-4)
    assert born(unit(query), unit(states)) == pytest.approx([0.994, 0.733], abs=5e-4)


@pytest.mark.parametrize("count", [1, 2, 7, 80])
def test_the_gram_matrix_has_the_entropy_of_the_density_matrix(count):
    states = unit(np.random.default_rng(count).normal(size=(count, 64)))
    spectrum = np.linalg.eigvalsh(np.mean([np.outer(state, state) for state in states], axis=0))
    spectrum = spectrum[spectrum > 1e-12]
    assert entropy(states) == pytest.approx(-(spectrum * np.log(spectrum)).sum(), abs=1e-8)


def test_mutual_information_runs_from_alike_to_unrelated():
    basis = np.eye(4)
    assert mutual_information(basis[:2], basis[:2]) == pytest.approx(0, abs=1e-8)
    assert mutual_information(basis[:1], basis[1:]) == pytest.approx(math.log(2))


def test_the_closed_form_for_pairs_is_their_mutual_information():
    one, other = unit(np.random.default_rng(0).normal(size=(2, 1, 5)))
    assert pair_information(one @ other.T)[0, 0] == pytest.approx(mutual_information(one, other))


def test_information_distance_is_the_angle():
    assert information_distance(np.array([1, 0.5, 0])) == pytest.approx([0, math.pi / 4, math.pi / 2])
