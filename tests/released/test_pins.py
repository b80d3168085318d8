"""In format 1 a pin was a copy of the memory under the kind `self`. By whichever way it comes, it is a mark now.

`format-1/pinned.zip` is never made again. The release of format 1 made it, by running this file.
"""

import asyncio
import shutil
import tempfile
from pathlib import Path

import pytest

from cen_core import Engine, Settings, Verdict
from cen_core.storage import transfer
from cen_server.page.changes import Changes

SAMPLE = Path(__file__).parent / "format-1" / "pinned.zip"
VAULT = "pins"
PLAIN = {"vault": VAULT, "embedder": "off", "judge": "off"}
RECURRING = "I always drink oolong tea in the morning."
EXPECTED = [
    ("I am vegetarian", "fact", None, "pinned"),
    ("I eat fish", "fact", None, "gone"),
    ("Which queue do we use?", "episode", "Ann", "current"),
    ("我们用 Kafka。", "episode", "小王", "pinned"),
    ("Never deploy on a Friday", "rule", None, "pinned"),
    ("Always write the changelog", "rule", None, "current"),
    ("The gate is red", "fact", None, "gone"),
    ("The gate is teal", "fact", None, "pinned"),
    ("The shed is green", "fact", None, "gone"),
    ("The shed is black", "fact", None, "current"),
    ("The kiln fires on Mondays", "fact", None, "current"),
    ("I live in Berlin", "fact", None, "gone"),
    ("I live in Lisbon", "fact", None, "current"),
    ("I am allergic to nuts", "fact", None, "pinned"),
    ("I carry an injector", "fact", None, "current"),
    ("The van is diesel", "fact", None, "gone"),
    ("We sold it and lease a bus", "fact", None, "current"),
    ("The spare key is with Bo", "fact", None, "pinned"),
    ("Looking at the refund bug", "fact", None, "pinned"),
    ("The beta ships by 2100", "prediction", None, "pinned"),
    ("I am Aris, and I keep the notes", "self", None, "gone"),
    ("I am Aris, and I keep the team's notes", "self", None, "current"),
    (RECURRING, "episode", None, "current"),
    (RECURRING, "fact", None, "current"),
]


def unpacked(folder):
    shutil.unpack_archive(SAMPLE, folder)
    return folder


async def standings(vault):
    memories = (await vault.memories(limit=100)).memories
    marks = ("pinned" if each.pinned else "gone" if each.verdict is Verdict.ERROR else "current" for each in memories)
    found = [(each.content, each.kind, each.speaker, mark) for each, mark in zip(memories, marks, strict=True)]
    return sorted(found, key=lambda each: each[:2])


def expected():
    return sorted(EXPECTED, key=lambda each: each[:2])


@pytest.fixture
def sample(tmp_path):
    return unpacked(tmp_path / "sample")


async def brought_in(way, sample, make_engine, **settings):
    engine = make_engine(**PLAIN | settings | ({"home": sample / "home"} if way == "home" else {}))
    if way == "backup":
        await transfer.restore(engine.backend, sample / "backup.db")
    elif way == "export":
        await engine.vault().import_from(sample / "export.jsonl")
    elif way == "sync":
        await engine.vault().pair((sample / "pairing.txt").read_text().strip())
        await engine.vault().sync(sample / "shared")
    return engine.vault()


@pytest.mark.parametrize("way", ["home", "backup", "export", "sync"])
async def test_the_pins_of_format_1_are_marks_on_the_originals_and_leave_no_twin(way, sample, make_engine, tmp_path):
    vault = await brought_in(way, sample, make_engine)
    assert await standings(vault) == expected()
    listed = (await vault.memories(limit=100)).memories
    traces = {each.content: await vault.trace(each.id) for each in listed}
    assert [each.content for each in traces["我们用 Kafka。"].links] == ["Which queue do we use?"]
    assert [each.content for each in traces["I am allergic to nuts"].effects] == ["I carry an injector"]
    assert [each.time.month for each in traces["I am allergic to nuts"].mentions] == [3]
    assert [each.confidence for each in traces["The beta ships by 2100"].mentions] == [0.8]
    assert [each.content for each in (await vault.context()).rules if each.pinned] == ["Never deploy on a Friday"]
    assert ((await vault.conflicts()).total, (await vault.sleep()).settled) == (0, [])

    (export := tmp_path / "again.jsonl").write_text("".join([each async for each in vault.export()]), "utf-8")
    await (other := make_engine(**PLAIN, home=tmp_path / "other").vault()).import_from(export)
    assert await standings(other) == expected()

    assert (await vault.store("I eat meat", about="diet")).status == "refused"
    await vault.unpin(traces["I am vegetarian"].id)
    assert (await vault.store("I eat meat", about="diet")).replaced == [traces["I am vegetarian"].id]


async def test_two_devices_that_each_upgrade_their_pins_agree_and_an_unpinning_lasts(sample, make_engine):
    first, second = [await brought_in(way, sample, make_engine) for way in ("home", "sync")]
    assert await standings(first) == await standings(second)
    for vault in first, second, first:
        await vault.sync(sample / "shared")
    assert await standings(first) == await standings(second) == expected()
    assert (await first.stats()).mentions == (await second.stats()).mentions
    await first.unpin(pinned := (await first.retrieve("vegetarian")).results[0].id)
    await first.import_from(sample / "export.jsonl")
    assert not (await make_engine(**PLAIN, home=sample / "home").vault().trace(pinned)).pinned
    assert len(await standings(first)) == len(EXPECTED)


async def test_a_device_that_upgrades_later_does_not_pin_again_what_was_unpinned(sample, make_engine):
    first = await brought_in("sync", sample, make_engine)
    await first.unpin(pinned := (await first.retrieve("vegetarian")).results[0].id)
    await first.sync(sample / "shared")
    await (late := await brought_in("home", sample, make_engine)).stats()
    await late.sync(sample / "shared")
    assert not (await late.trace(pinned)).pinned


async def test_an_import_with_pins_can_be_taken_back_and_made_again(sample, make_engine):
    vault = await brought_in("export", sample, make_engine)
    await vault.undo_import()
    assert not (await vault.retrieve("vegetarian")).results
    await vault.import_from(sample / "export.jsonl")
    assert await standings(vault) == expected()


async def fill(engine):
    vault, page, day = engine.vault(), Changes(engine, VAULT), "2026-03-{:02}T10:00:00".format

    async def stored(text, **labels):
        return (await vault.store(text, **{"time": day(2)} | labels)).id

    async def pinned(text, **labels):
        return (await page.pin(await stored(text, **labels)))["id"]

    await stored("I eat fish", about="diet", time=day(1))
    await pinned("I am vegetarian", about="diet")
    turns = [("Ann", "Which queue do we use?"), ("小王", "我们用 Kafka。")]
    said = [{"speaker": who, "content": text, "time": day(6)} for who, text in turns]
    await page.pin((await vault.record_turns(said, session="chat")).ids[1])
    await pinned("Never deploy on a Friday", kind="rule")
    await page.unpin(await pinned("Always write the changelog", kind="rule"))
    await page.correct(await pinned("The gate is red"), "The gate is teal")
    await page.unpin((await page.correct(await pinned("The shed is green"), "The shed is black"))["id"])
    await page.unpin(await pinned("The kiln fires on Mondays"))
    await stored("I live in Berlin", about="home", time=day(1))
    await page.unpin(await pinned("I live in Lisbon", about="home"))
    twice = await page.pin((await page.unpin(await pinned("I am allergic to nuts")))["id"])
    await stored("I carry an injector", caused_by=twice["id"])
    await vault.store("We sold it and lease a bus", replaces=[await pinned("The van is diesel")])
    await page.pin(twin := await stored("The spare key is with Bo"))
    await page.forget(twin)
    await pinned("Looking at the refund bug", kind="working", session="live-sample", time=None, expires="2100-01-01")
    await pinned("The beta ships by 2100", kind="prediction", confidence=0.8, expires="2100-01-01")
    own = await stored("I am Aris, and I keep the notes", kind="self")
    await page.correct(own, "I am Aris, and I keep the team's notes")
    for number in (10, 12, 14):
        await vault.record_turns([{"content": RECURRING, "time": day(number)}], session=f"day {number}")
    assert (await vault.sleep(seconds=600)).settled


async def make(folder):
    from tests.released.test_formats import command

    settings = {"home": str(folder / "home"), "vault": VAULT, "timezone": "Europe/Berlin", "judge": "off"}
    async with Engine(Settings(**settings, model_wait=600)) as engine:
        await fill(engine)
    (folder / "shared").mkdir()
    (folder / "pairing.txt").write_bytes(command(settings, "pair").encode())
    for step, name in ("sync", "shared"), ("backup", "backup.db"), ("export", "export.jsonl"):
        command(settings, step, folder / name)
    shutil.rmtree(folder / "home" / "run")
    (folder / "home" / "device.lock").unlink()


if __name__ == "__main__" and not SAMPLE.exists():
    with tempfile.TemporaryDirectory() as made:
        asyncio.run(make(Path(made)))
        shutil.make_archive(str(SAMPLE.with_suffix("")), "zip", made)
