"""MCP over standard input and output, for a host that starts the server itself."""

import signal

# On Windows, a native module that is first imported while stdin is being read hangs. These two bring in the ones
# that PsiLang and networkx would import on demand.
import xml.etree.ElementTree  # noqa: F401

import lark  # noqa: F401
from mcp.server.stdio import stdio_server

from cen_core.domain.settings import Settings
from cen_server.protocol import build
from cen_server.running import running


async def serve(settings: Settings, locked: str | None) -> None:
    """Serve until the input ends. Meanwhile, whatever else is written to standard output goes to standard error."""
    # asyncio's own handler would wait for the thread that reads the input. All that was acknowledged is durable.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    async with running(settings, locked) as toolbox, stdio_server() as (incoming, outgoing):
        server = build(toolbox)
        await server.run(incoming, outgoing, server.create_initialization_options())
