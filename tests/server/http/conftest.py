"""Real servers on free ports of loopback, and real clients for them."""

from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from benchmarks.leaderboard import serving
from cen_server.http import app
from cen_server.http.tokens import Grant, Tokens
from cen_tools.toolbox import Toolbox
from tests.conftest import Host
from tests.core.storage.conftest import postgres  # noqa: F401 - a fixture


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


class Site:
    """One server."""

    def __init__(self, engine, tokens, url, http):
        self.engine, self.tokens, self.url, self.http = engine, tokens, url, http

    async def token(self, name="agent", **grant):
        return await self.tokens.create(name, Grant(**grant))

    async def get(self, path, token=None, **headers):
        return await self.http.get(path, headers=bearer(token) | headers)

    async def post(self, path, token=None, /, **body):
        return await self.http.post(path, json=body, headers=bearer(token))

    @asynccontextmanager
    async def host(self, token=None, transport="http"):
        async with httpx2.AsyncClient(headers=bearer(token), verify=False, timeout=60) as http:
            streams = (
                sse_client(f"{self.url}/sse", bearer(token))
                if transport == "sse"
                else streamable_http_client(f"{self.url}/mcp", http_client=http)
            )
            async with Client(streams, mode="auto" if transport == "http" else "legacy") as client:
                yield Host(client)


@pytest.fixture
async def serve(make_engine):
    """`await serve(**settings)` starts a server, with no models unless a setting is `...`, its default."""
    async with AsyncExitStack() as stack:

        async def start(
            make=lambda engine, tokens: app.create(Toolbox(engine), tokens, aml=True, anonymous=True), **settings
        ):
            given = {"embedder": "off", "judge": "off"} | settings
            engine = make_engine(**{name: value for name, value in given.items() if value is not ...})
            tokens = await stack.enter_async_context(Tokens(engine))
            url = await stack.enter_async_context(serving(make(engine, tokens)))
            http = await stack.enter_async_context(httpx2.AsyncClient(base_url=url, verify=False, timeout=300))
            return Site(engine, tokens, url, http)

        yield start


@pytest.fixture(params=["http", "http-legacy", "sse"])
def transport(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgres"])
def storage(request):
    """The settings with which several servers share their vaults."""
    if request.param == "sqlite":
        return {}
    server = request.getfixturevalue("postgres")
    server.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return {"database_url": server.url}
