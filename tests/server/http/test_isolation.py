"""A token for one vault gets nothing of another. Each test walks the server's own list, so nothing new is left out."""

from urllib.parse import quote

import pytest
from mcp.shared.exceptions import MCPError

from cen_server.http.app import create
from cen_tools.toolbox import TOOLS, Toolbox

WORD = "quillfern"
OWN, OTHER = "aml/a", "aml/b"


async def plant(engine):
    """Put a word in the other vault and in the default one, and return the id of a memory that holds it."""
    for name in OTHER, None:
        await engine.vault(name).store(f"I am {WORD}.", kind="self")
        secret = await engine.vault(name).store(f"The locker word is {WORD}.")
    await engine.vault(OWN).store("I am the locker's keeper.", kind="self")
    await engine.vault(OWN).store("The locker is green.")
    return secret.id


async def positions(engine):
    return {summary.name: summary.records for summary in await engine.backend.readable()}


def arguments_of(tool, atom):
    known = {
        "content": "The locker word is long.",
        "query": "locker word",
        "messages": ["Which locker word is it?"],
        "id": atom,
        "ids": [atom],
        "cause": atom,
        "effect": "The locker opens.",
        "program": 'observe "locker word"',
    }
    return {name: known[name] for name in tool.arguments if name in tool.required or name == "query"}


async def test_no_tool_reaches_another_vault(serve, transport):
    site = await serve()
    atom, token = await plant(site.engine), await site.token(vaults=(OWN,), write=True)
    before, said = await positions(site.engine), []
    async with site.host(token, transport) as host:
        assert [tool.name for tool in (await host.client.list_tools()).tools] == [tool.name for tool in TOOLS]
        for tool in TOOLS:
            arguments = arguments_of(tool, atom)
            refusals = {await host.error(tool.name, **arguments, vault=name) for name in (OTHER, "default", "absent")}
            assert len(refusals) == 1, "a refusal must not tell which vaults exist"
            assert "not for that vault" in refusals.pop()
            for own in {"vault": OWN}, {"vault": ""}, {}:
                said.append((await host.client.call_tool(tool.name, arguments | own)).content[0].text)
    assert "locker is green" in str(said)
    assert WORD not in str(said)
    assert not any("not for that vault" in each for each in said)
    after = await positions(site.engine)
    assert after.pop(OWN) > before.pop(OWN)
    assert after == before


async def test_no_resource_or_prompt_reaches_another_vault(serve, transport):
    site = await serve()
    await plant(site.engine)
    async with site.host(await site.token(vaults=(OWN,)), transport) as host:
        client = host.client
        resources, prompts = (await client.list_resources()).resources, (await client.list_prompts()).prompts
        templates = (await client.list_resource_templates()).resource_templates

        def asks(vault):
            uris = [each.uri_template.format(vault=quote(vault, safe="")) for each in templates]
            return [*map(client.read_resource, uris), *(client.get_prompt(p.name, {"vault": vault}) for p in prompts)]

        assert all((resources, templates, prompts))
        for ask in (*asks(OTHER), *asks("default")):
            with pytest.raises(MCPError, match="not for that vault"):
                await ask
        unnamed = [*(client.read_resource(r.uri) for r in resources), *(client.get_prompt(p.name) for p in prompts)]
        for ask in (*asks(OWN), *unnamed):
            text = str(await ask)
            assert "keeper" in text
            assert WORD not in text


async def test_a_token_that_reads_writes_by_no_tool(serve, transport):
    site = await serve()
    atom, token = await plant(site.engine), await site.token(prefixes=("aml/",))
    before = await positions(site.engine)
    async with site.host(token, transport) as host:
        for tool in TOOLS:
            text = (await host.client.call_tool(tool.name, arguments_of(tool, atom) | {"vault": OTHER})).content[0].text
            assert ("may only read" in text) is not tool.read_only, tool.name
        assert WORD in str(await host.call("cen_memory_retrieve_v2", query="locker", vault=OTHER))
        assert "not for that vault" in await host.error("cen_memory_retrieve_v2", query="locker")
    assert await positions(site.engine) == before


async def test_a_locked_server_and_a_token_must_both_allow_a_vault(serve):
    site = await serve(lambda engine, tokens: create(Toolbox(engine, OTHER), tokens))
    await plant(site.engine)
    async with site.host(await site.token(vaults=(OWN,))) as host:
        assert "not for that vault" in await host.error("cen_memory_retrieve_v2", query="locker")
        assert "locked" in await host.error("cen_memory_retrieve_v2", query="locker", vault=OWN)


async def test_no_route_reaches_another_vault(serve):
    site = await serve()
    await plant(site.engine)
    writer, reader = await site.token(vaults=(OWN,), write=True), await site.token("reader", vaults=(OWN,))
    watcher, before = await site.token("watcher", metrics=True), await positions(site.engine)
    body = {"query": "locker word", "messages": ["The locker is open."]}

    async def statuses(token, user):
        replies = [await site.post(path, token, user_id=user, **body) for path in ("/add", "/search")]
        replies += [await site.get(path, token) for path in ("/metrics", "/ready")]
        assert not any(word in reply.text for reply in replies for word in (WORD, OTHER))
        return [reply.status_code for reply in replies]

    assert await statuses(writer, "b") == await statuses(writer, "a/../b") == [403, 403, 403, 200]
    assert await statuses(reader, "a") == [403, 200, 403, 200]
    assert await statuses(watcher, "a") == [403, 403, 200, 200]
    assert await positions(site.engine) == before
    assert await statuses(writer, "a") == [200, 200, 403, 200]
