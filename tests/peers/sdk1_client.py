"""A client on the 1.x MCP SDK, over each transport: `python sdk1_client.py URL COMMAND...`. `run.sh` runs it."""

import asyncio
import json
import os
import sys
from importlib.metadata import version

from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client


async def use(session, vault):
    async def call(tool, **arguments):
        reply = await session.call_tool(tool, {"vault": vault} | arguments)
        assert not reply.isError, reply.content
        assert json.loads(reply.content[0].text) == reply.structuredContent
        return reply.structuredContent

    assert (await session.initialize()).serverInfo.name == "cen-memory"
    await session.send_ping()
    tools = {tool.name: tool for tool in (await session.list_tools()).tools}
    assert tools["memory_verify"].annotations.readOnlyHint

    old = await call("memory_safe_store", content="会议在周二", about="meeting")
    new = await call("memory_safe_store", content="会议改到周三 🎉", about="meeting")
    found = await call("cen_memory_retrieve_v2", query="会议")
    assert [(each["id"], each["content"]) for each in found["results"]] == [(new["id"], "会议改到周三 🎉")]
    assert [each["id"] for each in found["withheld"]] == [old["id"]]

    stored = await asyncio.gather(*(call("memory_safe_store", content=f"Run {n} is done") for n in range(20)))
    assert len({each["id"] for each in stored}) == 20
    refused = await session.call_tool("cen_memory_retrieve_v2", {"query": "会议", "top_k": 0})
    assert refused.isError
    assert "top_k" in refused.content[0].text

    await call("memory_safe_store", content="I am Aris, a mapmaker.", kind="self")
    (template,) = (await session.list_resource_templates()).resourceTemplates
    assert "mapmaker" in (await session.read_resource(template.uriTemplate.format(vault=vault))).contents[0].text
    (prompt,) = (await session.list_prompts()).prompts
    assert "mapmaker" in (await session.get_prompt(prompt.name, {"vault": vault})).messages[0].content.text


async def main(url, command, *arguments):
    assert version("mcp").startswith("1."), "this needs an environment of its own, with mcp<2"
    transports = {
        "stdio": stdio_client(StdioServerParameters(command=command, args=list(arguments), env=dict(os.environ))),
        "streamable-http": streamable_http_client(f"{url}/mcp"),
        "sse": sse_client(f"{url}/sse"),
    }
    for name, transport in transports.items():
        async with asyncio.timeout(120), transport as (incoming, outgoing, *_), ClientSession(incoming, outgoing) as s:
            await use(s, name)
        print(f"mcp {version('mcp')} over {name}: passed")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
