"""Streamable HTTP at `/mcp` and SSE at `/sse`, on one port."""

import uvicorn
from mcp.server.sse import SseServerTransport
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from cen_core.errors import InputError
from cen_core.settings import Settings
from cen_server.http.gate import Gate, is_loopback
from cen_server.protocol import build
from cen_server.running import running
from cen_tools.toolbox import Toolbox

MAX_BODY_BYTES = 16 << 20

_STOP_SECONDS = 5


def create(toolbox: Toolbox) -> ASGIApp:
    server = build(toolbox)
    # The SDK's own check covers only its routes, and only on loopback. `Gate` covers all.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app = server.streamable_http_app(
        stateless_http=True, transport_security=unchecked, max_request_body_size=MAX_BODY_BYTES
    )
    sse = SseServerTransport("/messages/", security_settings=unchecked, max_request_body_size=MAX_BODY_BYTES)

    async def stream(request: Request) -> Response:
        async with sse.connect_sse(request.scope, request.receive, request._send) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
        return Response()

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    app.router.routes += [Route("/sse", stream), Mount("/messages/", sse.handle_post_message), Route("/health", health)]
    return Gate(app, toolbox.engine.settings)


async def serve(settings: Settings, locked: str | None) -> None:
    """Serve until a signal. Raise InputError if others could reach the server without a token."""
    if not is_loopback(settings.host) and not settings.token:
        raise InputError(
            f"Anyone who can reach {settings.host} could read the memory. Set CEN_TOKEN, or use 127.0.0.1."
        )
    async with running(settings, locked) as toolbox:
        config = uvicorn.Config(
            create(toolbox), settings.host, settings.port, access_log=False, timeout_graceful_shutdown=_STOP_SECONDS
        )
        await uvicorn.Server(config).serve()
