import json

import pytest

from cen_core import InputError
from cen_tools.toolbox import Toolbox

STORE, RETRIEVE, TURNS = "memory_safe_store", "cen_memory_retrieve_v2", "laap_after_turn"


@pytest.fixture
def plain(make_engine):
    return make_engine(embedder="off")


def size(reply):
    return len(json.dumps(reply, ensure_ascii=False, separators=(",", ":")).encode())


def schemas(schema):
    yield schema
    for each in (*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else ())):
        yield from schemas(each)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_list_is_flat_described_and_small(connect, plain, mode):
    async with connect(plain, mode=mode) as host:
        listed = await host.client.list_tools()
    assert len(listed.model_dump_json(by_alias=True, exclude_none=True).encode()) < 20_000
    for tool in listed.tools:
        assert tool.title
        assert tool.description
        assert tool.annotations.read_only_hint is not None
        for schema in schemas(tool.input_schema):
            assert isinstance(schema["type"], str)
            assert not {"$ref", "anyOf"} & set(schema)
            assert schema["type"] != "array" or "items" in schema


async def test_the_text_block_is_the_whole_reply_unescaped(connect, plain):
    async with connect(plain) as host:
        await host.call(STORE, content="会议改到周三 🎉\x00", time="2026-04-02T10:00:00+08:00")
        reply = await host.client.call_tool(RETRIEVE, {"query": "会议"})
    assert json.loads(reply.content[0].text) == reply.structured_content
    assert "会议改到周三 🎉" in reply.content[0].text
    (result,) = reply.structured_content["results"]
    assert (result["content"], result["time"]) == ("会议改到周三 🎉\x00", "2026-04-02T10:00:00+08:00")
    assert not {"tags", "speaker", "conflicts", "passage", "shares"} & set(result)


@pytest.mark.parametrize(
    ("given", "meant"), [('["ops","db"]', ["ops", "db"]), ("ops", ["ops"]), ("[draft]", ["[draft]"])]
)
async def test_a_list_is_understood_as_hosts_send_it(connect, plain, given, meant):
    async with connect(plain) as host:
        await host.call(STORE, content='{"looks": "like JSON"}', tags=given, speaker=None, about="")
        (result,) = (await host.call(RETRIEVE, tags=given))["results"]
    assert (result["tags"], result["content"]) == (meant, '{"looks": "like JSON"}')


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        (STORE, {}, "`content`"),
        (STORE, {"content": "x" * 100_001}, "100000"),
        (STORE, {"content": "a note", "kind": "memo"}, "'fact'"),
        (STORE, {"content": "a note", "time": "last Tuesday"}, "`time`: must be an ISO 8601"),
        (STORE, {"content": "a note", "tag": "x"}, "tags"),
        (STORE, {"content": "a note", "vault": 7}, "`vault`"),
        (RETRIEVE, {"query": "x" * 10_001}, "`query`"),
        (RETRIEVE, {"query": "x", "top_k": 101}, "`top_k`"),
        (RETRIEVE, {"query": "x", "max_bytes": 5}, "`max_bytes`"),
        (TURNS, {"messages": [{"content": "x"}] * 201}, "200"),
        (TURNS, {"messages": [{"text": "x"}]}, "`messages.0.content`"),
        ("memory_nothing", {}, STORE),
    ],
)
async def test_a_wrong_argument_is_named(connect, plain, tool, arguments, named):
    async with connect(plain) as host:
        assert named in await host.error(tool, **arguments)


async def test_a_lone_surrogate_is_refused(plain):
    with pytest.raises(InputError, match="`content`"):
        await Toolbox(plain).call(STORE, {"content": "half \ud83c of an emoji"})


async def test_a_locked_server_reaches_one_vault(connect, plain):
    async with connect(plain, locked="mine") as host:
        assert all("vault" not in tool.input_schema["properties"] for tool in (await host.client.list_tools()).tools)
        await host.call(STORE, content="A private note")
        assert "locked" in await host.error(RETRIEVE, query="note", vault="default")
    assert (await plain.vault("mine").stats()).atoms == 1


async def test_a_setting_picks_fewer_tools(connect, make_engine):
    async with connect(make_engine(tools=f"{STORE}, {RETRIEVE}")) as host:
        assert [tool.name for tool in (await host.client.list_tools()).tools] == [STORE, RETRIEVE]


@pytest.mark.parametrize("query", ["zephyrine", "Where is the spare key to the boat hidden?"])
async def test_a_rare_fact_at_the_end_of_a_long_memory_is_found_in_a_small_reply(connect, make_engine, query):
    engine = make_engine(judge="off")
    filler = "The committee reviewed the quarterly figures and adjourned. " * 1500
    async with connect(engine) as host:
        await host.call(STORE, content=filler + "The yacht's second latchkey lies under the zephyrine flowerpot.")
        await engine.vault().catch_up()
        reply = await host.call(RETRIEVE, query=query)
    assert size(reply) < 8000
    assert reply["results"][0]["truncated"]
    assert "zephyrine" in reply["results"][0]["content"]


async def test_ten_heavy_results_all_fit_and_more_are_counted(connect, plain):
    async with connect(plain) as host:
        for number in range(40):
            tags = [f"{tag} " + "标签" * 90 for tag in range(5)]
            await host.call(STORE, content="很长的铺垫。" * 100 + f"第{number}号仓库的钥匙在门卫那里。", tags=tags)
        ten, forty = (
            await host.call(RETRIEVE, query="仓库钥匙", top_k=10),
            await host.call(RETRIEVE, query="仓库钥匙", top_k=40),
        )
        whole = await host.call(RETRIEVE, query="仓库钥匙", top_k=40, max_bytes=500_000)
    assert (len(ten["results"]), len(forty["results"]) + forty["omitted"], len(whole["results"])) == (10, 40, 40)
    assert max(size(ten), size(forty)) < 8000
    assert all("仓库" in result["content"] for result in ten["results"])
    assert not any("truncated" in result for result in whole["results"])


async def test_the_stats_always_have_their_six_fields(connect, plain):
    async with connect(plain) as host:
        stats = await host.call("cen_memory_pipeline_stats", vault="unknown")
    assert [stats[name] for name in ("ready", "pending", "unjudged", "atoms", "edges", "outdated")] == [
        True,
        0,
        0,
        0,
        0,
        0,
    ]


async def test_turns_follow_each_other_across_calls_and_a_repeat_adds_nothing(connect, plain):
    dated = [{"content": "Shall we book the ferry?", "time": "2026-05-01"}, {"content": "yes", "time": "2026-05-01"}]
    async with connect(plain) as host:
        first = await host.call(TURNS, messages=dated, session="trip")
        assert (await host.call(TURNS, messages=json.dumps(dated), session="trip"))["ids"] == first["ids"]
        later = await host.call(TURNS, messages=["ok", "The cabin is booked"], session="trip")
        stats = await host.call("cen_memory_pipeline_stats")
    assert (all(first["ids"]), later["ids"][0]) == (True, None)
    assert (stats["mentions"], stats["edges"]) == (3, 2)


async def test_a_messages_role_is_its_speaker(connect, plain):
    async with connect(plain) as host:
        await host.call(TURNS, messages=[{"role": "assistant", "content": "The cabin is booked"}])
        (result,) = (await host.call(RETRIEVE, query="cabin"))["results"]
    assert result["speaker"] == "assistant"
