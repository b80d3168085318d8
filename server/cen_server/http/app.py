"""Streamable HTTP at `/mcp` and SSE at `/sse`, on one port, with the routes for operators."""

import asyncio
import sys

from mcp.server.sse import SseServerTransport
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from cen_core.domain.errors import InputError, StorageError
from cen_core.domain.settings import Role, Settings
from cen_server.http.aml import Leaderboard
from cen_server.http.first_token import first_token, how_to_connect
from cen_server.http.gate import Gate, is_loopback
from cen_server.http.listening import listen, serve_until_signal, url_of
from cen_server.http.metrics import MeasuredToolbox, Metrics
from cen_server.http.replies import MAX_BODY_BYTES, refusal, reply
from cen_server.http.strain import within_file_limit
from cen_server.http.tokens import EVERYTHING, Tokens
from cen_server.protocol import build
from cen_server.running import running
from cen_tools.toolbox import Toolbox

_READY_SECONDS = 3


def router_of(toolbox: Toolbox, tokens: Tokens, metrics: Metrics, *, aml: bool = False) -> Router:
    """Return every route, without the gate."""
    engine, server = toolbox.engine, build(MeasuredToolbox(toolbox, metrics))
    # The SDK's own check covers only its routes, and only on loopback. `Gate` covers all.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    # Replies are plain JSON because a signal cuts every event stream, and a call under way must still be answered.
    router = server.streamable_http_app(
        stateless_http=True, json_response=True, transport_security=unchecked, max_request_body_size=MAX_BODY_BYTES
    ).router
    sse = SseServerTransport("/messages/", security_settings=unchecked, max_request_body_size=MAX_BODY_BYTES)

    class Stream:  # Starlette takes a function to return a response, and this has sent its own.
        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            async with sse.connect_sse(scope, receive, send) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())

    async def health(_: Request) -> Response:
        return reply({"status": "ok"})

    async def ready(_: Request) -> Response:
        try:
            async with asyncio.timeout(_READY_SECONDS):
                await tokens.exist()  # The tokens are in the vaults' database.
        except TimeoutError:
            raise StorageError(f"The database did not answer in {_READY_SECONDS} seconds.") from None
        models = engine.models
        models.start(Role.EMBEDDER)
        if models.is_on(Role.EMBEDDER) and Role.EMBEDDER not in models.loaded:
            return refusal(503, models.failures.get(Role.EMBEDDER, "The embedder is still loading."))
        return reply({"status": "ready"})

    router.routes += [
        Route("/sse", Stream(), methods=["GET"]),
        Mount("/messages/", sse.handle_post_message),
        Route("/health", health),
        Route("/ready", ready),
        Route("/metrics", metrics.page),
        *(Leaderboard(engine, metrics).routes() if aml else ()),
    ]
    return router


def create(
    toolbox: Toolbox, tokens: Tokens, key: str | None = None, *, aml: bool = False, anonymous: bool = False
) -> ASGIApp:
    """Return the server. `key` opens everything."""
    metrics = Metrics(toolbox.engine)
    router = router_of(toolbox, tokens, metrics, aml=aml)
    paths = {route.path for route in router.routes if isinstance(route, Route | Mount)}
    gate = Gate(router, toolbox.engine.settings, tokens, {key: EVERYTHING} if key else {}, anonymous=anonymous)
    return metrics.measuring(gate, paths)


async def serve(settings: Settings, locked: str | None, *, aml: bool = False, anonymous: bool = False) -> None:
    """Serve until a signal. Unless it is `anonymous`, a server that has no token makes one."""
    if aml and locked is not None:
        raise InputError("--aml keeps a vault for each user, so it cannot go with --vault.")
    if anonymous and not is_loopback(settings.host):
        raise InputError(f"Anyone who can reach {settings.host} could read the memory: --no-token needs 127.0.0.1.")
    async with running(within_file_limit(settings), locked) as toolbox, Tokens(toolbox.engine) as tokens:
        has_others = bool(settings.token or await tokens.exist())
        if anonymous and has_others:
            raise InputError("--no-token cannot go with CEN_TOKEN, nor with tokens that `cen-memory tokens` has made.")
        key = None if anonymous else await asyncio.to_thread(first_token, settings.home, create=not has_others)
        with listen(settings.host, settings.port) as listener:
            app, url = create(toolbox, tokens, key, aml=aml, anonymous=anonymous), url_of(listener)
            lines = [
                f"cen-memory: serving MCP at {url}/mcp and /sse",
                *[how_to_connect(settings.home, url)] * bool(key),
            ]
            print(*lines, sep="\n", file=sys.stderr, flush=True)
            await serve_until_signal(app, listener)
