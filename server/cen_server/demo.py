"""The demo: the real server on a scratch vault, driven as a host would drive it."""

import os
import sys
import tempfile
from typing import Any

from mcp import Client, StdioServerParameters
from rich.console import Console

from cen_core.domain.errors import CenError
from cen_core.domain.settings import MODEL_SETTINGS, Settings

_SCENES = (
    (
        "Lorry's phone number is 13812345678",
        "Lorry's phone number is not 13812345678; it has changed to 13987654321",
        "What is Lorry's phone number?",
    ),
    ("小雨的工位在三楼东侧", "小雨的工位不是三楼东侧，已更换为五楼西侧", "小雨的工位在哪里？"),
    ("I live in Berlin", "I moved to Lisbon last month", "Where do I live?"),
)
_UNKNOWN = "What is my blood type?"
_COLOURS = {"grounded": "green", "uncertain": "yellow", "error": "red"}


async def show(settings: Settings) -> None:
    console = Console(highlight=False, markup=False, soft_wrap=True)
    models = {f"CEN_{name.upper()}": getattr(settings, name) for name in MODEL_SETTINGS}
    with tempfile.TemporaryDirectory(prefix="cen-demo-", ignore_cleanup_errors=True) as home:
        # None of the user's own settings, which could point to their database.
        env = {name: value for name, value in os.environ.items() if not name.startswith("CEN_")}
        env |= models | {"CEN_HOME": home, "CEN_MODEL_WAIT": "600"}
        console.print("Starting the server on a scratch vault, and loading its models.", style="dim")
        async with Client(
            StdioServerParameters(command=sys.executable, args=["-m", "cen_server", "serve"], env=env)
        ) as client:
            for old, new, question in _SCENES:
                for content in (old, new):
                    stored = await _call(console, client, "memory_safe_store", content=content)
                    console.print(f"  {stored['status']} {stored['id']}: {'; '.join(stored['reasons'])}", style="dim")
                await _ask(console, client, question)
                verified = await _call(console, client, "memory_verify", content=old)
                console.print(
                    f"  {verified['verdict']}: {verified['reasons'][0]}\n", style=_COLOURS[verified["verdict"]]
                )
            await _ask(console, client, _UNKNOWN)
    console.print("\nTo give this memory to an agent: cen-memory install --help")


async def _ask(console: Console, client: Client, question: str) -> None:
    found = await _call(console, client, "cen_memory_retrieve_v2", query=question, top_k=1)
    for label, key in (("result  ", "results"), ("withheld", "withheld")):
        for each in found.get(key, ())[:1]:
            console.print(f"  {label} {each['content']}")
            console.print(
                f"           {each['verdict']}: {'; '.join(each['reasons'])}", style=_COLOURS[each["verdict"]]
            )
    timings = "  ".join(f"{layer} {milliseconds}" for layer, milliseconds in found["timings"].items())
    console.print(f"  answerable {found['answerable']:.2f}   ms: {timings}", style="dim")


async def _call(console: Console, client: Client, tool: str, **arguments: Any) -> dict[str, Any]:
    console.print(f"{tool}: {next(iter(arguments.values()))}", style="bold")
    reply = await client.call_tool(tool, arguments)
    if reply.is_error:
        raise CenError(f"{tool} failed: {getattr(reply.content[0], 'text', '')}")
    data: dict[str, Any] = reply.structured_content
    if "degraded" in data:
        console.print(f"  degraded: {data['degraded']}", style="red")
    return data
