"""What hosts do to a connection, and other memory servers have failed at."""

import asyncio

import pytest

STORE, RETRIEVE = "memory_safe_store", "cen_memory_retrieve_v2"


@pytest.fixture
def engine(make_engine):
    return make_engine(embedder="off", judge="off")


async def test_twenty_calls_at_once_on_one_connection_are_all_applied(connect, engine):
    async with connect(engine, mode="legacy") as host:
        stored = await asyncio.gather(*(host.call(STORE, content=f"Shelf {n} holds tools") for n in range(20)))
        found = await host.call(RETRIEVE, query="shelf", top_k=30, max_bytes=100_000)
    assert sorted(each["id"] for each in found["results"]) == sorted(each["id"] for each in stored)


async def test_a_call_that_the_host_cancels_leaves_the_connection_and_the_vault_usable(connect, engine):
    async with connect(engine, mode="legacy") as host:
        async with engine.opened() as opened, opened.writer.transaction():  # Holds the call up until it is cancelled.
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(host.call(STORE, content="The crate is red"), 0.2)
        stored = await host.call(STORE, content="The shelf is blue")
        assert (await host.call(RETRIEVE, query="shelf"))["results"][0]["id"] == stored["id"]


async def test_a_nul_comes_back_exactly(connect, engine):
    async with connect(engine, mode="legacy") as host:
        await host.call(STORE, content="会议\0改到周三 🎉")
        assert (await host.call(RETRIEVE, query="会议"))["results"][0]["content"] == "会议\0改到周三 🎉"
