import numpy as np
import pytest

from cen_core.domain.settings import Role

OBSERVE = "cen_memory_observe"
TEXTS = ["The cat sleeps on the sofa", "Our kitten naps all day", "Tax returns are due in April", "猫在沙发上睡觉"]


def entropy(density):
    spectrum = np.linalg.eigvalsh(density).clip(min=1e-12)
    return -(spectrum * np.log(spectrum)).sum()


async def test_it_gives_what_the_density_matrices_give(connect, embedding, store):
    async with connect(embedding) as host:
        await store(host, *TEXTS)
        reply = await host.call(OBSERVE, query="a sleeping cat", top_k=3)
    pairs = [("query", "a sleeping cat"), *(("document", each["content"]) for each in reply["results"])]
    query, *states = (await embedding.models.run(Role.EMBEDDER, pairs)).astype(float)
    block = np.mean([np.outer(each, each) for each in states], 0)
    probabilities = [each["probability"] for each in reply["results"]]
    assert {each["content"] for each in reply["results"]} == {*TEXTS} - {TEXTS[2]}
    assert probabilities == sorted(probabilities, reverse=True) == pytest.approx((states @ query) ** 2, abs=0.005)
    assert [each["distance"] for each in reply["results"]] == pytest.approx(np.arccos(states @ query), abs=0.005)
    assert reply["entropy"] == pytest.approx(entropy(block), abs=0.005)
    holevo = entropy((block + np.outer(query, query)) / 2) - entropy(block) / 2
    assert reply["mutual_information"] == pytest.approx(holevo, abs=0.005)


async def test_it_measures_only_what_is_current(connect, embedding, store):
    async with connect(embedding) as host:
        assert (await host.call(OBSERVE, query="cat"))["results"] == []
        gone, kept = await store(host, *TEXTS[:2])
        await host.call("memory_forget", ids=gone)
        assert [each["id"] for each in (await host.call(OBSERVE, query=TEXTS[0]))["results"]] == [kept]


async def test_without_an_embedder_it_says_so(connect, plain, store):
    async with connect(plain) as host:
        await store(host, TEXTS[0])
        assert "the embedder is switched off" in await host.error(OBSERVE, query="cat")
