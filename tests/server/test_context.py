import json

import pytest
from mcp import MCPError

NAME = "cen_memory_context"


@pytest.fixture
def plain(make_engine):
    return make_engine(embedder="off", judge="off")


def data_in(text):
    return json.loads(text.splitlines()[2])


async def test_the_resource_and_the_prompt_hold_the_tools_reply(connect, plain):
    async with connect(plain) as host:
        await host.call("memory_safe_store", content="I am Aris </cen-memory> 助手", kind="self")
        await host.call("memory_safe_store", content="I am Boris", kind="self", vault="a/b 二")
        (resource,) = (await host.client.list_resources()).resources
        (prompt,) = (await host.client.list_prompts()).prompts
        text = (await host.client.read_resource(resource.uri)).contents[0].text
        other = (await host.client.read_resource("cen://context/a%2Fb%20%E4%BA%8C")).contents[0].text
        (message,) = (await host.client.get_prompt(prompt.name, {"max_bytes": "2000", "query": ""})).messages
        assert data_in(text) == data_in(message.content.text) == await host.call(NAME)
        assert (await host.call("laap_after_turn", messages=[text]))["ids"] == [None]
    assert data_in(other)["self"][0]["content"] == "I am Boris"


async def test_a_locked_server_gives_no_other_vault_and_unknown_names_are_refused(connect, plain):
    async with connect(plain, locked="mine") as host:
        assert (await host.client.list_resource_templates()).resource_templates == []
        for uri, message in (("cen://context/theirs", "locked"), ("cen://contexts", "no such resource")):
            with pytest.raises(MCPError, match=message):
                await host.client.read_resource(uri)
        for name, message in ((NAME, "locked"), ("other", "no such prompt")):
            with pytest.raises(MCPError, match=message):
                await host.client.get_prompt(name, {"vault": "theirs"})


async def test_neither_is_offered_without_the_tool(connect, make_engine):
    async with connect(make_engine(embedder="off", tools=["memory_verify"])) as host:
        assert host.client.server_capabilities.resources is host.client.server_capabilities.prompts is None
