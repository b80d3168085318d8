import asyncio
import json
import time

import pytest
from typer.testing import CliRunner

from cen_core.domain.errors import InputError
from cen_server.cli import build
from cen_server.http import tokens


async def statuses(sites, token):
    return [(await site.get("/ready", token)).status_code for site in sites]


async def test_a_token_holds_on_every_server_from_its_making_until_it_is_revoked(serve, storage):
    sites = await serve(**storage), await serve(**storage)
    assert await statuses(sites, None) == [200, 200]
    token = await sites[0].token(vaults=("a",))
    assert await statuses(sites, token) == [200, 200]
    assert await statuses(sites, None) == await statuses(sites, token[:-1]) == [401, 401]
    with pytest.raises(InputError, match="Revoke it first"):
        await sites[1].token(vaults=("b",))
    await sites[1].tokens.revoke("agent")
    assert await statuses(sites, token) == await statuses(sites, None) == [401, 401]
    assert await statuses(sites, await sites[0].token(vaults=("a",))) == [200, 200]


async def test_a_token_is_stored_as_a_digest_alone(serve, storage, home, request):
    token = await (await serve(**storage)).token("scribe", vaults=("a",))
    stored = (
        request.getfixturevalue("postgres").dump() if storage else b"".join(map(type(home).read_bytes, home.iterdir()))
    )
    assert b"scribe" in stored
    assert token.encode() not in stored
    assert token.encode().hex().encode() not in stored


@pytest.mark.parametrize("rate", [5, 120])
async def test_the_rate_is_for_each_token_over_all_servers(serve, storage, monkeypatch, rate):
    class Clock:
        now = time.time()
        time = classmethod(lambda cls: cls.now)

    monkeypatch.setattr(tokens, "time", Clock)
    sites = await serve(**storage), await serve(**storage)
    token, other = await sites[0].token(rate=rate), await sites[0].token("other", rate=rate)
    found = {site.tokens: await site.tokens.find(token) for site in sites}
    waits = await asyncio.gather(*(store.spend(found[store]) for store in [*found] * rate))
    assert waits.count(0) == rate
    refused = await sites[1].get("/ready", token)
    assert refused.status_code == 429
    assert await statuses(sites, other) == [200, 200]
    Clock.now += int(refused.headers["retry-after"])
    assert await statuses(sites, token) == [200, 429]


def test_the_command_creates_lists_and_revokes():
    def run(*arguments):
        return CliRunner().invoke(build(), ["tokens", *arguments], catch_exceptions=False).stdout

    assert run() == "No tokens yet.\n"
    secret = run("create", "scribe", "--vault", "笔记", "--prefix", "aml/", "--write", "--rate", "0").strip()
    run("create", "prometheus", "--metrics")
    assert secret.startswith("cen_")
    assert "reads and writes '笔记', 'aml/'..., at any rate" in run()
    assert secret not in run() + run("--json")
    run("revoke", "scribe")
    assert [(each["name"], bool(each["revoked"]), each["rate"]) for each in json.loads(run("--json"))] == [
        ("scribe", True, 0),
        ("prometheus", False, 600),
    ]
    for arguments, cause in [
        (["revoke", "scribe"], "No token in use"),
        (["create", "idle"], "Say what the token is for"),
        (["create", "wide", "--prefix", ""], "--prefix must be some text"),
    ]:
        with pytest.raises(InputError, match=cause):
            run(*arguments)
