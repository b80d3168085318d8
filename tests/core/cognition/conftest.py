import pytest


@pytest.fixture
def plain(make_engine):
    """An engine with no models."""
    return make_engine(embedder="off", judge="off")


@pytest.fixture
async def embedding(make_engine):
    """An engine with the embedder loaded, and without the judge."""
    engine = make_engine(judge="off")
    await engine.warmup()
    return engine


@pytest.fixture
def tell():
    """Records each text as a turn of a session of its own, a day apart, and returns their ids."""

    async def told(host, *texts, month="2026-03", speaker=None):
        ids = []
        for day, text in enumerate(texts, 1):
            message = {"content": text, "time": f"{month}-{day:02}", "speaker": speaker}
            ids += (await host.call("laap_after_turn", messages=[message], session=f"{month}-{day}"))["ids"]
        return ids

    return told


@pytest.fixture
def store():
    """Stores the texts with the same arguments, and returns their ids."""

    async def stored(host, *texts, **arguments):
        replies = [await host.call("memory_safe_store", content=text, **arguments) for text in texts]
        assert all(reply["status"] != "refused" for reply in replies)
        return [reply["id"] for reply in replies]

    return stored
