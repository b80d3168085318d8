import numpy as np
import pytest

from cen_core.models.space import Space
from cen_core.state.vectors import SHORTLIST, Vectors


@pytest.fixture(scope="module")
def filled():
    chance = np.random.default_rng(1)
    topics = chance.normal(size=(200, 200))
    exact = (topics[chance.integers(200, size=8 * SHORTLIST)] + chance.normal(size=(8 * SHORTLIST, 200)) + 1).astype(
        "f4"
    )
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    vectors = Vectors(Space.of("model", exact[:10]))
    vectors.grow(len(exact) + 1)
    vectors.set(np.arange(len(exact)), exact)
    return vectors, exact


def test_the_shortlist_holds_the_nearest(filled):
    vectors, exact = filled
    for query in exact[:10]:
        rows, cosines = vectors.search(query)
        assert len(rows) < len(exact) / 2
        assert set(np.argsort(-exact @ query)[:10]) <= set(rows)
        assert cosines == pytest.approx(exact[rows] @ query, abs=0.005)


@pytest.mark.parametrize("step", [2, 3, 1000])
def test_a_filter_applies_before_the_shortlist(filled, step):
    vectors, exact = filled
    allowed = np.arange(len(vectors)) % step == 1
    rows, _ = vectors.search(exact[0], allowed)
    assert allowed[rows].all()
    assert np.where(allowed[:-1], exact @ exact[0], -1).argmax() in rows


def test_a_row_without_its_vector_is_never_found(filled):
    vectors, exact = filled
    assert len(exact) not in vectors.search(exact[0])[0]
    assert not vectors.get(np.array([len(exact)])).any()
