import asyncio
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import Future

import pytest

from cen_core import InputError, ModelError, ModelHost, Settings
from cen_core.domain.settings import Role
from cen_core.models.files import fetch
from cen_core.storage.seam import SNAPSHOT

TURNS = [{"content": f"Parcel {number} went to dock {number % 7}"} for number in range(200)]


class Failing:
    def __init__(self, models):
        self.models, self.is_down = models, True

    def submit(self, job):
        if not self.is_down:
            return self.models.submit(job)
        answer = Future()
        answer.set_exception(ModelError("the hub cannot be reached"))
        return answer


async def test_vaults_are_apart_and_a_name_never_becomes_a_path(make_engine, home):
    engine = make_engine(embedder="off", max_open_vaults=2)
    names = ["../up", "a/b", "A/B", "CON", "项目"]
    for name in names:
        await engine.vault(name).store(f"note of {name}")
    for name in names:
        assert [each.content for each in (await engine.vault(name).retrieve("note")).results] == [f"note of {name}"]
    assert {path.parent for path in home.parent.rglob("*.db")} == {home / "vaults"}
    with pytest.raises(InputError, match="`vault`"):
        engine.vault("x" * 201)


async def test_twenty_calls_at_once_on_two_engines_are_all_applied(make_engine):
    vaults = [make_engine(embedder="off").vault() for _ in range(2)]
    stored = await asyncio.gather(*(vaults[number % 2].store(f"Shelf {number} holds tools") for number in range(20)))
    for vault in vaults:
        assert {each.id for each in (await vault.retrieve("shelf", top_k=30)).results} == {each.id for each in stored}


@pytest.mark.parametrize("count", [5, 200])
async def test_a_restart_embeds_nothing_again(make_engine, count):
    first = make_engine()
    await first.vault().record_turns(TURNS[:count])
    await first.vault().catch_up()
    before = await first.vault().retrieve("Where did parcel 3 go?")
    await first.close()
    second = make_engine()
    await second.warmup()
    assert (await second.vault().retrieve("Where did parcel 3 go?")).results == before.results
    stats = await second.vault().stats()
    assert (stats.embedding["cache_hits"], stats.embedding["cache_misses"]) == (count, 0)
    assert stats.snapshot == ("loaded" if count == 200 else "none")


@pytest.mark.parametrize("fault", ["stale", "damaged", "unreadable"])
async def test_a_bad_snapshot_is_rejected_and_rebuilt(make_engine, fault):
    first = make_engine(embedder="off")
    await first.vault().record_turns(TURNS)
    await first.close()
    seam = await make_engine().backend.open("default", create=False)
    (stored,) = await seam.get([header := (SNAPSHOT, "header")])
    chunk = SNAPSHOT, json.loads(stored)["parts"]["index.atom"][1][0]
    (bytes_,) = await seam.get([chunk])
    faults = {
        "stale": {header: json.dumps(json.loads(stored) | {"digest": "00"}).encode()},
        "damaged": {chunk: bytes(len(bytes_))},
        "unreadable": {header: b"{"},
    }
    await seam.put(faults[fault], None)
    await seam.log.close()
    vault = make_engine(embedder="off").vault()
    assert (await vault.stats()).snapshot.startswith("rebuilt")
    assert (await vault.retrieve("parcel 77")).results[0].content == TURNS[77]["content"]


async def test_without_the_embedder_text_is_found_by_keyword_and_vectors_follow(make_engine, models, monkeypatch):
    monkeypatch.setattr("cen_core.models.models.RETRY_SECONDS", 0)
    runner = Failing(models)
    vault = make_engine(runner, judge="off", reranker="off", tagger="off").vault()
    assert "cannot be reached" in (await vault.store("My cat is called Miso")).degraded
    found, stats = await vault.retrieve("Miso"), await vault.stats()
    assert (len(found.results), "cannot be reached" in found.degraded) == (1, True)
    assert (stats.ready, stats.pending, "cannot be reached" in stats.failures["embedder"]) == (False, 1, True)
    runner.is_down = False
    async with asyncio.timeout(60):
        while (await vault.stats()).pending:
            await asyncio.sleep(0.05)
    found = await vault.retrieve("what is the name of the pet")
    assert (len(found.results), found.degraded) == (1, None)


async def test_the_vectors_of_two_models_never_mix(make_engine, tmp_path):
    first = make_engine()
    await first.vault().record_turns(TURNS)
    await first.vault().catch_up()
    await first.close()
    # The same weights, pooled another way: another model of the same width.
    other, original = tmp_path / "other", fetch(Role.EMBEDDER, Settings().embedder)
    shutil.copytree(original, other)
    (other / "1_Pooling" / "config.json").write_text(
        '{"word_embedding_dimension": 384, "pooling_mode_mean_tokens": true}'
    )
    host = ModelHost(Settings(embedder=str(other)))
    vault = make_engine(host, embedder=str(other), judge="off", reranker="off").vault()
    assert "lack their vector" in (await vault.retrieve("parcel")).degraded
    await vault.catch_up()
    assert (await vault.stats()).embedding["cache_misses"] == len(TURNS)
    host.close()


async def test_turns_are_judged_once_no_vault_has_had_a_call_for_a_while(make_engine):
    engine = make_engine(idle_after=3)
    await engine.warmup()
    await engine.vault().record_turns([{"content": f"The printer is at 192.0.2.{end}"} for end in (10, 44)])
    async with engine.opened() as opened:
        view = await opened.writer.view()
    for _ in range(175):
        await engine.vault("busy").retrieve("anything")
        await asyncio.sleep(0.02)
    assert not view.judgements(0)
    async with asyncio.timeout(120):
        while not view.judgements(0):
            await asyncio.sleep(0.05)


def test_an_unknown_time_zone_is_named_and_the_file_can_set_one(tmp_path):
    command = [sys.executable, "-m", "cen_server", "vaults"]
    env = os.environ | {"CEN_HOME": str(tmp_path), "TZ": "CST-8", "CEN_TIMEZONE": ""}
    if sys.platform != "win32":
        assert b"time zone is unknown" in subprocess.run(command, env=env, capture_output=True).stderr
    (tmp_path / "config.toml").write_text('timezone = "Asia/Shanghai"')
    assert subprocess.run(command, env=env, capture_output=True).returncode == 0
