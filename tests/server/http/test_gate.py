import logging

import pytest

from cen_server.http import app
from cen_server.http.metrics import Metrics
from cen_server.http.replies import MAX_BODY_BYTES
from cen_tools.toolbox import Toolbox


def guarded(site):
    """Every route that the server has but /health, and one that it lacks."""
    routes = app.router_of(Toolbox(site.engine), site.tokens, Metrics(site.engine), aml=True).routes
    paths = [route.path for route in routes if route.path != "/health"]
    # A new route belongs in test_isolation.py too.
    assert set(paths) == {"/mcp", "/sse", "/messages", "/ready", "/metrics", "/add", "/search"}
    return [(method, path) for path in [*paths, "/messages/", "/health/", "/nowhere"] for method in ("GET", "POST")]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Basic k3y"}, 401),
        ({"Authorization": "Bearer ké".encode("latin-1")}, 401),
        ({"Authorization": "Bearer k3y", "Host": "rebound.example"}, 421),
        ({"Authorization": "Bearer k3y", "Host": "localhost.rebound.example:80"}, 421),
        ({"Authorization": "Bearer k3y", "Origin": "https://elsewhere.example"}, 403),
        ({"Authorization": "Bearer k3y", "Origin": "null"}, 403),
    ],
)
async def test_host_origin_and_token_hold_on_every_route_but_health(serve, headers, status):
    site = await serve(token="k3y")
    for method, path in guarded(site):
        reply = await site.http.request(method, path, headers=headers)
        assert (reply.status_code, list(reply.json()["detail"])) == (status, ["reason"]), path
    assert (await site.http.get("/health", headers=headers)).status_code == 200


async def test_host_and_origin_hold_where_no_token_is_needed(serve):
    site = await serve()
    sent = {}, {"Origin": site.url}, {"Host": "rebound.example"}, {"Origin": "http://127.0.0.1:1"}
    assert [(await site.get("/ready", **headers)).status_code for headers in sent] == [200, 200, 421, 403]


async def test_a_key_is_taken_in_each_of_three_headers(serve):
    site = await serve(token="k3y")
    for headers in {"Authorization": "bearer k3y"}, {"Authorization": "Token k3y"}, {"X-Api-Key": "k3y"}:
        assert (await site.get("/ready", **headers)).status_code == 200


async def test_a_server_that_is_set_to_another_address_never_goes_without_a_token(serve):
    assert (await (await serve(host="0.0.0.0")).get("/ready")).status_code == 401


async def test_an_allowed_page_can_call_by_an_allowed_name(serve):
    page = "https://app.example"
    site = await serve(token="k3y", allowed_hosts=["Memory.example"], allowed_origins=[page])
    headers = {"Host": "memory.example:8765", "Origin": page}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    replies = await site.http.options("/mcp", headers=headers | asking), await site.get("/ready", "k3y", **headers)
    assert [(each.status_code, each.headers["access-control-allow-origin"]) for each in replies] == [(200, page)] * 2
    assert (await site.get("/ready", **headers)).status_code == 401


async def test_an_sse_session_takes_messages_from_its_own_token_alone(serve):
    site = await serve()
    own, other = await site.token("own", vaults=("a",)), await site.token("other", vaults=("b",))
    async with site.http.stream("GET", "/sse", headers={"X-Api-Key": own}) as stream:
        lines = stream.aiter_lines()
        path = (await anext(line async for line in lines if line.startswith("data:"))).removeprefix("data: ")
        replies = [await site.post(path, token, jsonrpc="2.0", id=1, method="ping") for token in (other, own)]
    assert [reply.status_code for reply in replies] == [404, 202]


@pytest.mark.parametrize("path", ["/mcp", "/add"])
async def test_a_body_past_the_limit_is_refused(serve, path):
    async def chunks():
        for _ in range((MAX_BODY_BYTES >> 20) + 1):
            yield b" " * (1 << 20)

    site = await serve()
    for body in b" " * (MAX_BODY_BYTES + 1), chunks():
        reply = await site.http.post(path, content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code == 413


async def test_an_internal_error_is_answered_and_logged_without_its_message(serve, monkeypatch, caplog):
    def fail(user):
        raise KeyError(user)

    monkeypatch.setattr("cen_server.http.aml.vault_of", fail)
    with caplog.at_level(logging.WARNING):
        reply = await (await serve()).post("/search", user_id="quillfern")
    assert reply.status_code == 500
    assert "KeyError" in caplog.text
    assert "quillfern" not in caplog.text + reply.text
