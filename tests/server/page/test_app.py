import httpx2
import pytest

from benchmarks.leaderboard import started
from cen_server.page.app import CALLS
from cen_server.page.changes import Changes
from tests.server.http.test_isolation import OTHER, OWN, WORD, plant, positions


def body_of(name, atom):
    known = {"query": "locker word", "memory": atom, "content": "It is another.", "keep": "both"}
    known |= {"subject": "locker", "count": 0, "act": "act-1"}
    return {key: value for key, value in known.items() if key in CALLS[name][1]}


async def test_the_command_prints_a_link_whose_token_is_needed_on_loopback():
    async with started("ui", "--no-browser", "--vault", "笔记", CEN_EMBEDDER="off") as (process, link):
        url, _, token = link.partition("#token=")
        async with httpx2.AsyncClient(base_url=url, timeout=60) as http:
            assert (await http.post("api/vaults")).status_code == 401
            assert (await http.post("api/vaults", headers={"X-Api-Key": token})).json()["vaults"] == ["笔记"]
    assert url.startswith("http://127.0.0.1:")
    assert b"Traceback" not in await process.stdout.read()


async def test_every_call_needs_a_token_and_the_own_host_and_origin(site):
    for name in "vaults", *CALLS:
        key = {"X-Api-Key": "k3y"}
        sent = {}, key | {"Host": "rebound.example"}, key | {"Origin": "https://elsewhere.example"}
        replies = [await site.http.post(f"/api/{name}", json={}, headers=headers) for headers in sent]
        assert [reply.status_code for reply in replies] == [401, 421, 403]
    assert (await site.get("/", Host="rebound.example")).status_code == 421


async def test_the_files_have_a_strict_policy_and_nothing_else_is_served(site):
    for path in "/", "/page.js", "/page.css":
        policy = (await site.get(path)).raise_for_status().headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert not any(word in policy for word in ("unsafe", "http", "*", "data:"))
    for path in "/app.py", "/%2e%2e/app.py", "/mcp":
        assert (await site.get(path, "k3y")).status_code == 404


async def test_a_token_gets_nothing_of_another_vault_by_any_call(site):
    atom = await plant(site.engine)
    token, before = await site.token(vaults=(OWN,), write=True), await positions(site.engine)
    assert (await site.post("/api/vaults", token)).json()["vaults"] == [OWN]
    said = ""
    for name in CALLS:
        for other in {"vault": OTHER}, {}:
            assert (await site.post(f"/api/{name}", token, **body_of(name, atom), **other)).status_code == 403
        said += (await site.post(f"/api/{name}", token, **body_of(name, atom), vault=OWN)).text
    assert "locker is green" in said
    assert WORD not in said
    assert await positions(site.engine) == before | {OWN: before[OWN] + 1}


async def test_a_token_that_reads_changes_nothing_by_any_call(site):
    atom = await plant(site.engine)
    token, before = await site.token(prefixes=("aml/",)), await positions(site.engine)
    assert (await site.post("/api/vaults", token)).json()["vaults"] == [OWN, OTHER]
    for name, (owner, _) in CALLS.items():
        reply = await site.post(f"/api/{name}", token, **body_of(name, atom), vault=OTHER)
        assert reply.status_code == (403 if owner is Changes else 200)
    assert await positions(site.engine) == before


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("search", {}, "`query`"),
        ("search", {"query": "x", "as_of": "soon"}, "`as_of`"),
        ("search", {"query": "x", "self": 1}, "takes"),
        ("timeline", {"offset": -1}, "`offset`"),
        ("status", {"vault": 7}, "name of a vault"),
        ("memory", {"memory": "at_aaaaaaaaaaaaaaaa"}, "no memory"),
        ("settle", {"keep": "neither"}, "`keep`"),
    ],
)
async def test_a_wrong_argument_is_named(site, name, body, cause):
    reply = await site.post(f"/api/{name}", "k3y", **body)
    assert reply.status_code == 400
    assert cause in reply.json()["detail"]["reason"]
