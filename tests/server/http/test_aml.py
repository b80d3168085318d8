import asyncio
import json

import pytest

from benchmarks.leaderboard import load, written
from cen_core.domain.inputs import MAX_CONTENT
from cen_server.http.aml import vault_of

NEW_YEAR = 1704067200000


async def add(site, *messages, user="u1", request="r1", **more):
    reply = await site.post("/add", request_id=request, user_id=user, session_id="s1", messages=messages, **more)
    assert reply.json() == {"success": True, "request_id": request, "user_id": user, "session_id": "s1"}


async def search(site, query, user="u1", **more):
    return (await site.post("/search", query=query, user_id=user, **more)).raise_for_status().json()["data"]


async def contents(site, query, **more):
    return [item["content"] for item in await search(site, query, **more)]


async def test_what_was_added_is_at_once_found_by_meaning_with_its_date_and_speaker(serve):
    site = await serve(embedder=...)
    others = [{"content": f"The build of module {number} is green."} for number in range(12)]
    await add(site, {"role": "user", "content": "I moved to Oslo.", "timestamp": NEW_YEAR}, *others)
    assert (await site.engine.vault("aml/u1").retrieve("Oslo", enable_l4=False)).degraded is None
    found = await search(site, "我住在哪个城市？", options=["A. Oslo", "B. Rome"], top_k=100)
    assert found[0]["content"] == "[1 January 2024] user: I moved to Oslo."
    assert found[0]["created_at"] == "2024-01-01T00:00:00Z"
    assert len(found) == 13, "there is no cut-off"
    assert [item["score"] for item in found] == sorted((item["score"] for item in found), reverse=True)
    assert await written(site.engine, "u1") == 13


async def test_top_k_may_pass_the_cap_of_the_tools(serve):
    site = await serve()
    await add(site, *({"content": f"Note {number} on the deploy."} for number in range(300)))
    counts = [len(await search(site, "deploy", top_k=k)) for k in (0, 1, "7", 250, 10**9, None, "many")]
    assert counts == [0, 1, 7, 250, 300, 100, 100]


@pytest.mark.parametrize("stamp", [None, "soon", 1e30, -1e30, 10**400, [1], True], ids=lambda each: str(each)[:6])
async def test_a_bad_or_missing_timestamp_leaves_the_time_unknown(serve, stamp):
    site = await serve()
    await add(site, {"content": "I keep bees.", "timestamp": stamp})
    [item] = await search(site, "bees")
    assert item["content"] == "user: I keep bees."
    assert "created_at" not in item


async def test_messages_are_read_loosely(serve):
    site = await serve()
    parts = [{"type": "text", "text": "Two hives"}, {"type": "image_url", "image_url": {}}, {"text": "of bees."}]
    odd = [
        {"role": "assistant", "content": parts, "name": 1},
        {"content": ""},
        {"content": None},
        {},
        None,
        "Wild bees.",
    ]
    await add(site, *odd, {"role": 7, "content": "ok, thanks"}, unknown=True)
    await add(site, request="nothing")
    assert sorted(await contents(site, "bees")) == ["assistant: Two hives\nof bees.", "user: Wild bees."]


async def test_ids_are_opaque_and_no_two_users_share_a_vault(serve):
    site = await serve()
    long = "u" * 500
    users = ["../x", "X", "x", " ", "a\0b", "half\ud83d", long, long + "2", vault_of(long).removeprefix("aml/"), 7]
    for number, user in enumerate(users):
        body = {
            "request_id": user,
            "user_id": user,
            "session_id": user,
            "messages": [{"content": f"Bee {number}.\ud83d"}],
        }
        echoed = (await site.http.post("/add", content=json.dumps(body))).json()
        assert echoed == {"success": True, "request_id": user, "user_id": user, "session_id": user}
    for number, user in enumerate(users):
        found = await site.http.post("/search", content=json.dumps({"user_id": user, "query": "bee"}))
        assert [item["content"] for item in found.json()["data"]] == [f"user: Bee {number}."]


async def test_a_search_of_nothing_finds_nothing_and_creates_nothing(serve):
    site = await serve()
    assert await search(site, "bees") == []
    assert await site.engine.backend.names() == []
    await add(site, "I keep bees.")
    assert await search(site, " ") == await search(site, None) == []


@pytest.mark.parametrize("body", [b"", b"[]", b"{", b"\xff", b"[" * 100_000, b'{"query": "x"}'], ids=range(6))
async def test_what_has_no_meaning_is_refused_with_a_reason(serve, body):
    site = await serve()
    for path in "/add", "/search":
        reply = await site.http.post(path, content=body)
        assert reply.status_code == 400
        assert any(word in reply.json()["detail"]["reason"] for word in ("JSON object", "user_id"))


async def test_retries_at_once_on_two_servers_write_once(serve, storage):
    sites = await serve(**storage), await serve(**storage)
    for number in range(5):
        said = f"Hive {number} swarmed.", f"Hive {number} is back."
        await asyncio.gather(*(add(site, *said, request=f"r{number}") for site in sites * 3))
    await add(sites[0], "Other words, the same request.", request="r0")
    assert await written(sites[0].engine, "u1") == 10
    await add(sites[0], "Hive 0 swarmed.", request="new")
    await add(sites[0], "Hive 0 swarmed.", request="r0", user="u2")
    assert [await written(sites[1].engine, user) for user in ("u1", "u2")] == [11, 1]


async def test_a_retry_does_not_bring_back_what_was_erased(serve):
    site = await serve()
    await add(site, "The locker word is quillfern.")
    await site.engine.vault("aml/u1").forget((await search(site, "locker"))[0]["id"], erase=True)
    await add(site, "The locker word is quillfern.")
    assert await search(site, "locker") == []


async def test_long_messages_and_queries_are_not_refused(serve):
    site = await serve()
    filler = "Nothing much happened. " * (MAX_CONTENT // 20)
    await add(site, filler + "The spare key is under the gnome.")
    found = await contents(site, "Consider this. " * 2000 + "Where is the spare key?")
    assert "under the gnome" in found[0]
    assert len(found[0]) < 10_000


async def test_the_gates_hold_and_evidence_says_what_is_known_of_it(serve):
    site = await serve()
    await add(site, {"content": "My phone number is 555-0100.", "timestamp": NEW_YEAR})
    later = (
        "My phone number is not 555-0100, it is now 555-0199.",
        "I saw a heron yesterday.",
        "My password is hunter22x",
    )
    await add(site, *({"content": text, "timestamp": NEW_YEAR + 9 * 86_400_000} for text in later), request="r2")
    new, *others = await contents(site, "phone number")
    assert "555-0199" in new
    assert "[1 January 2024, changed later] user: My phone number is 555-0100." in others
    assert (await contents(site, "heron"))[0].endswith("I saw a heron yesterday. (yesterday: 9 January 2024)")
    assert "hunter22x" not in str(await contents(site, "password"))


async def test_a_time_in_a_query_counts_from_the_last_turn(serve):
    site = await serve()
    for day, colour in (0, "blue"), (19, "green"), (20, "red"):
        said = {"content": f"We painted a door {colour}.", "timestamp": NEW_YEAR + day * 86_400_000}
        await add(site, said, request=colour)
    assert "green" in (await contents(site, "Which door did we paint yesterday?"))[0]
    assert await contents(site, "yesterday") == ["[20 January 2024] user: We painted a door green."]


async def test_many_adds_and_searches_at_once_all_succeed_within_the_bounds(serve):
    site = await serve(max_open_vaults=16)
    figures = await load(site.url, users=60, adds=16, searches=48)
    assert (figures["adds"], figures["most_retries"], figures["missed"], figures["foreign"]) == (72, 0, 0, 0)
    assert figures["searches"] >= 48
    assert 0 < figures["peak_open_vaults"] <= 32
    assert {await written(site.engine, f"u{user}") for user in range(60)} == {4}
