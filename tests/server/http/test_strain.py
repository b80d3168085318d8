"""The real command, with its defaults and under strain."""

import asyncio
import os
import stat
import sys
from urllib.parse import urlsplit

import httpx2
import pytest

from benchmarks.leaderboard import started
from cen_server.http import strain

PLAIN = {"CEN_EMBEDDER": "off", "CEN_JUDGE": "off"}
posix = pytest.mark.skipif(os.name != "posix", reason="it needs the limits and modes of POSIX")


@posix
async def test_the_first_start_makes_a_token_that_only_the_owner_can_read_and_says_how_to_connect(home):
    tokens = []
    for _ in range(2):
        async with started("serve", "--http", **PLAIN) as (process, url), httpx2.AsyncClient() as http:
            advice = (await process.stdout.readline()).decode() + (await process.stdout.readline()).decode()
            tokens.append((home / "http.token").read_text().strip())
            statuses = [
                (await http.get(f"{url}/ready", headers={"X-Api-Key": key})).status_code for key in ("", tokens[0])
            ]
        assert (statuses, "http.token" in advice, tokens[0] in advice) == ([401, 200], True, False)
    assert (tokens[1], stat.S_IMODE((home / "http.token").stat().st_mode)) == (tokens[0], 0o600)


@pytest.mark.parametrize(
    "half", [b"", b"POST /mcp HTTP/1.1\r\nHo", b"POST /add HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"]
)
async def test_a_half_sent_request_times_out_and_a_slow_reply_does_not(serve, monkeypatch, half):
    monkeypatch.setattr(strain, "ARRIVAL_SECONDS", 0.3)
    site = await serve()
    async with site.host(transport="sse") as host:
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(site.url).port)
        writer.write(half)
        assert await asyncio.wait_for(reader.read(), 30) == b""
        writer.close()
        assert (await host.call("cen_memory_pipeline_stats"))["atoms"] == 0


@posix
async def test_with_few_files_it_serves_many_vaults_and_outlasts_a_flood_with_a_short_log():
    limited = (
        "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256));"
        " from cen_server.http import strain; strain.ARRIVAL_SECONDS = 0.5; from cen_server.cli import main; main()"
    )
    flags = ("serve", "--http", "--aml", "--no-token")
    async with started(*flags, program=(sys.executable, "-c", limited), **PLAIN) as (process, url):
        async with httpx2.AsyncClient(timeout=60) as http:
            for number in range(64):
                said = {"request_id": "r", "user_id": str(number), "messages": [{"role": "user", "content": "I ski"}]}
                assert (await http.post(f"{url}/add", json=said)).status_code == 200
        flood = [await asyncio.open_connection("127.0.0.1", urlsplit(url).port) for _ in range(400)]
        async with httpx2.AsyncClient(timeout=60) as http:
            assert (await http.get(f"{url}/health")).status_code == 200
        for _, writer in flood:
            writer.close()
    assert len(await process.stdout.read()) < 4000
