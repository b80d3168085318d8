import asyncio

from cen_core import Vault


async def test_a_call_that_the_client_cancels_gives_up_its_lease(connect, make_engine, monkeypatch):
    engine, other = (make_engine(embedder="off", judge="off") for _ in range(2))
    await engine.vault().store("The kiln fires on Mondays.")
    holding, ended = asyncio.Event(), asyncio.Event()

    async def endless(*_):
        try:
            async with engine.opened() as opened, opened.writer.lease() as granted:
                assert granted
                holding.set()
                await asyncio.Event().wait()
        finally:
            ended.set()

    monkeypatch.setattr(Vault, "stats", endless)
    async with connect(engine, mode="legacy") as host, asyncio.timeout(60):
        call = asyncio.create_task(host.call("cen_memory_pipeline_stats"))
        await holding.wait()
        call.cancel()
        await ended.wait()
        async with other.opened() as opened:
            await opened.writer.view()
            async with opened.writer.lease() as granted:
                assert granted


async def test_an_internal_error_is_answered_and_logged_without_its_message(connect, make_engine, monkeypatch, caplog):
    async def broken(*_):
        raise KeyError("quill" + "fern")

    monkeypatch.setattr(Vault, "stats", broken)
    async with connect(make_engine(embedder="off", judge="off")) as host:
        told = await host.error("cen_memory_pipeline_stats")
    assert ("KeyError" in told, "in broken" in caplog.text) == (True, True)
    assert "quillfern" not in told + caplog.text
