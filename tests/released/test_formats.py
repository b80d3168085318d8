"""What a release stored must open, whole, in every later one. The folders beside this file are never made again.

When a release brings format N, add its samples: `python tests/released/test_formats.py N`.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cen_core import Engine, Settings
from cen_core.domain.records import Record
from cen_core.storage.migrations import MIGRATIONS

HERE = Path(__file__).parent
SAMPLES = sorted(HERE.glob("format-*/*/"))
RELEASED_FORMAT = 2
MASTER_KEY = "c2FtcGxlIG1hc3RlciBrZXksIG5vdCBhIHNlY3JldCE="
VAULT, ERASED = "笔记 notes", "The locker word is quillfern"


def settings_of(sample, home):
    keyed = {"master_key": MASTER_KEY} if sample.name == "encrypted" else {}
    return {"home": str(home), "vault": VAULT, "timezone": "Asia/Shanghai", "judge": "off", **keyed}


def command(settings, *arguments, typed=None):
    env = os.environ | {f"CEN_{name.upper()}": value for name, value in settings.items()}
    done = subprocess.run(
        [sys.executable, "-m", "cen_server", *map(str, arguments)], env=env, input=typed, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


async def contents(vault):
    """Return what a user would miss: each memory with all that is known of it, and the counts."""
    listed = await vault.retrieve(since="2000-01-01", top_k=100, enable_l4=False)
    own = await vault.retrieve(kind="self")
    memories = {}
    for each in (*listed.results, *own.results):
        trace = await vault.trace(each.id)
        said = [each.content, each.kind, each.speaker, str(each.time), list(each.tags), each.source]
        memories[each.id] = [*said, len(trace.mentions), [cause.id for cause in trace.causes], trace.strength]
    current = await vault.retrieve(since="2000-01-01", top_k=100)
    stats = await vault.stats()
    return {
        "memories": memories,
        "current": {each.id: list(each.conflicts) for each in current.results},
        "counts": [stats.atoms, stats.mentions, stats.edges, stats.outdated, stats.retracted],
    }


def expected(sample):
    return json.loads((sample / "contents.json").read_bytes())


@pytest.fixture(params=SAMPLES, ids=lambda path: f"{path.parent.name}-{path.name}")
def sample(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / request.param.name)


def test_every_released_format_has_its_samples():
    for number in range(1, RELEASED_FORMAT + 1):
        assert {path.name for path in HERE.glob(f"format-{number}/*/")} >= {"plain", "encrypted"}
    assert len(MIGRATIONS) <= RELEASED_FORMAT + 1, "until it is released, the next format is added to"


async def test_a_released_vault_opens_whole_and_takes_writes(sample, make_engine):
    settings = settings_of(sample, sample / "home")
    engine = make_engine(**settings)
    assert await contents(engine.vault()) == expected(sample)
    assert (await engine.vault().retrieve("我的手机号是多少")).results[0].content.endswith("13987654321")
    assert (await engine.vault().store("I live in Oslo", about="home")).replaced
    assert "quillfern" not in str(await engine.vault().retrieve("quillfern"))
    assert json.loads(command(settings, "audit", "--json"))


@pytest.mark.parametrize("way", ["backup", "export", "sync"])
async def test_what_a_release_wrote_out_is_read_back(sample, way, make_engine, home):
    settings = settings_of(sample, home) | {"embedder": "off"}
    if way == "sync":
        command(settings, "pair", "--join", typed=(sample / "pairing.txt").read_bytes())
    steps = {"backup": ("restore", "backup.db"), "export": ("import", "export.jsonl"), "sync": ("sync", "shared")}
    command(settings, steps[way][0], sample / steps[way][1])
    assert await contents(make_engine(**settings).vault()) == expected(sample)


async def fill(engine, notes):
    """Write every kind of record and of memory."""
    vault, day = engine.vault(), "2026-03-{:02}T10:00:00".format
    await vault.store("I am Aris, and I keep the team's notes", kind="self", time=day(1))
    await vault.store("Never deploy on a Friday", kind="rule", time=day(1))
    await vault.store("Standup is at nine", confidence=0.1, time=day(1))
    await vault.store("I live in Berlin", about="home", time=day(2))
    await vault.store("I live in Lisbon 🎉", about="home", tags=["home", "搬家"], source="lease", time=day(9))
    await vault.store("Lorry 的手机号是 13812345678", time=day(2))
    await vault.store("Lorry 的手机号不是 13812345678，已更换为 13987654321", time=day(9))
    await vault.store("The voucher is valid", time=day(2), expires=day(3))
    await vault.store("The beta ships by 2100", kind="prediction", confidence=0.8, time=day(2), expires="2100-01-01")
    await vault.store("Looking at the refund bug", kind="working", session="live-sample", time=day(2), expires=day(3))
    cause = await vault.store("The disk filled up", time=day(3), session="ops")
    await vault.store("The disk filled up", time=day(5), session="review")
    effect = await vault.store("Logs now rotate daily", caused_by=cause.id, time=day(4))
    await vault.pin(effect.id)
    await vault.run(f"amplify({effect.id})")
    turns = [("Ann", "Which queue do we use?"), ("小王", "我们用 Kafka。")]
    await vault.record_turns([{"speaker": who, "content": text, "time": day(6)} for who, text in turns], session="chat")
    await vault.forget((await vault.store("The printer is on the third floor", time=day(7))).id)
    await vault.forget((await vault.store(ERASED, time=day(7))).id, erase=True)
    task = await vault.store("Renew the certificate", kind="task", time=day(2))
    await vault.store("The certificate is renewed", time=day(8), done=task.id)
    await vault.correct((await vault.store("The ofice has a lift", time=day(7))).id, "The office has a lift")
    for path in (notes.with_stem("january"), notes.with_stem("february")):
        path.write_text(f"content,time\nA fact that two imports hold,{day(6)}\n")
        await vault.import_from(path)
        path.unlink()
    notes.write_text("content\nAn import that was taken back\n")


async def make(sample):
    settings = settings_of(sample, sample / "home")
    (sample / "shared").mkdir(parents=True)
    async with Engine(Settings(**settings, model_wait=600)) as engine:
        await fill(engine, notes := sample / "notes.csv")
    command(settings, "import", notes)
    command(settings, "import", "--undo")
    notes.unlink()
    async with Engine(Settings(**settings | {"judge": Settings().judge}, model_wait=600)) as engine:
        await engine.vault().catch_up()
        (sample / "contents.json").write_bytes(json.dumps(await contents(engine.vault()), indent=1).encode())
        async with engine.opened() as opened:
            assert {type(record) async for _, _, record in opened.replica.seam.scan()} == set(Record.__args__)
    (sample / "pairing.txt").write_bytes(command(settings, "pair").encode())
    command(settings, "sync", sample / "shared")
    command(settings, "backup", sample / "backup.db")
    command(settings, "export", sample / "export.jsonl")
    shutil.rmtree(sample / "home" / "run")
    for lock in (sample / "home").rglob("*.lock"):
        lock.unlink()


if __name__ == "__main__":
    for kind in ("plain", "encrypted"):
        asyncio.run(make(HERE / f"format-{int(sys.argv[1])}" / kind))
