import asyncio
import json
import random
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from cen_core import Engine, InputError, Settings
from cen_core.domain.inputs import MAX_CONTENT
from cen_core.domain.options import Options
from cen_core.exchange import reading
from cen_core.exchange.found import Saying
from cen_core.exchange.sources import MAX_UNPACKED, Source
from cen_core.state import snapshot

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
async def engine(tmp_path):
    settings = Settings(home=tmp_path / "home", embedder="off", judge="off", timezone="UTC", never_store=["salary"])
    async with Engine(settings) as engine:
        yield engine


async def run(engine, path, *, dry_run=False, progress=None, **options):
    return await engine.vault().import_from(path, **options, dry_run=dry_run, progress=progress)


async def undo(engine, path=None):
    return await engine.vault().undo_import(path)


async def best(engine, query):
    return (await engine.vault().retrieve(query)).results[0]


async def mentions(engine):
    return (await engine.vault().stats()).mentions


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


async def test_a_folder_of_every_format_is_found_by_keyword_and_adds_nothing_the_second_time(engine):
    first = await run(engine, SAMPLES)
    assert (first.added, first.known, first.relations, first.errors) == (29, 0, 5, [])
    found = await best(engine, "年糕")
    assert (found.speaker, found.time.isoformat(), found.source) == (
        "user",
        "2026-03-01T09:00:14+00:00",
        "ChatGPT: Moving house",
    )
    assert (await best(engine, "spare key")).time is None
    assert len((await engine.vault().retrieve(session="s2")).results) == 1
    again = await run(engine, SAMPLES, speakers={"user": "Lorry"})
    assert (again.added, again.known, again.relations) == (0, 29, 0)
    assert await mentions(engine) == 29


async def test_a_dry_run_counts_the_same_and_creates_nothing(engine):
    dry = await run(engine, SAMPLES, dry_run=True)
    assert not engine.settings.home.exists()
    real = await run(engine, SAMPLES)
    assert (dry.added, dry.relations, dry.skipped) == (real.added, real.relations, real.skipped)


async def test_speakers_get_their_names_and_one_that_is_not_there_is_pointed_out(engine):
    report = await run(engine, SAMPLES / "claude.json", speakers={"Human": "Lorry", "bot": "Aris"})
    assert (await best(engine, "planted north bed")).speaker == "Lorry"
    assert report.notices == ["No speaker is named 'bot'. The speakers are: assistant, user."]


async def test_an_undo_takes_back_one_import_and_it_can_be_made_again(engine):
    await engine.vault().store("The spare key is with the neighbour.")
    for name in ("notes.txt", "server-memory.jsonl", "turns.csv"):
        await run(engine, SAMPLES / name)
    assert await undo(engine, SAMPLES / "notes.txt") == 3
    assert (await undo(engine), await undo(engine)) == (3, 5)
    stats = await engine.vault().stats()
    assert (stats.atoms, stats.mentions, stats.edges) == (1, 1, 0)
    with pytest.raises(InputError, match="no import"):
        await undo(engine)
    assert (await run(engine, SAMPLES / "server-memory.jsonl")).relations == 5


async def test_an_interrupted_import_goes_on_without_doubles_and_is_undone_whole(engine, tmp_path):
    path = written(tmp_path / "a.txt", "".join(f"Parcel {number} has arrived.\n" for number in range(1200)))
    task = asyncio.create_task(run(engine, path, progress=lambda *_: task.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await task
    before = await mentions(engine)
    report = await run(engine, path)
    assert 0 < before < 1200
    assert (report.known, report.added, await mentions(engine)) == (before, 1200 - before, 1200)
    assert await undo(engine, path) == 1200


async def test_what_was_erased_or_retracted_does_not_come_back(engine):
    await run(engine, SAMPLES / "notes.txt")
    await engine.vault().forget([(await best(engine, "spare key")).id], erase=True)
    await engine.vault().forget([(await best(engine, "boiler")).id])
    await undo(engine)
    report = await run(engine, SAMPLES / "notes.txt")
    assert report.skipped["a memory that was erased here"].count == 1
    assert not (await engine.vault().retrieve("spare key boiler")).results


async def test_imported_text_passes_the_charter_and_loses_its_secrets(engine, tmp_path):
    rows = "speaker,text\nAnn,My password is Tr0ub4dor&3\nAnn,My salary went up\nBo,ok\nBo,Are you vegan?\nAnn,No\n"
    report = await run(engine, written(tmp_path / "a.csv", rows))
    assert (report.added, report.masked, sum(each.count for each in report.skipped.values())) == (3, 1, 2)
    assert not any(b"Tr0ub4dor" in file.read_bytes() for file in engine.settings.home.rglob("*.db*"))


async def test_a_text_past_the_limit_is_kept_in_parts(engine, tmp_path):
    text = "Nothing happened that day. " * 5000 + "The vault code is quillfern."
    report = await run(engine, written(tmp_path / "a.json", json.dumps([{"content": text}])))
    found = await best(engine, "quillfern")
    assert report.added == 2
    assert len(found.content) <= MAX_CONTENT


async def test_a_file_that_cannot_be_read_does_not_end_a_folder(engine, tmp_path):
    (folder := tmp_path / "notes" / ".git").mkdir(parents=True)
    written(folder / "hidden.txt", "This is not a note.")
    written(folder.parent / "a.json", '[{"id": 1, "memory": "Lives in Oslo"}, {"id": 2, "mem')
    written(folder.parent / "b.json", '{"theme": "dark"}')
    written(folder.parent / "2026-03-01 日记.md", "Planted the garlic.")
    report = await run(engine, folder.parent)
    assert (report.added, [error[:7] for error in report.errors]) == (2, ["a.json:"])
    assert report.skipped["a file in no known format"].places == ["b.json"]
    assert (await best(engine, "garlic")).time.date().isoformat() == "2026-03-01"


async def test_of_a_zipped_export_only_the_conversations_are_read(engine, tmp_path):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(SAMPLES / "chatgpt.json", "data/conversations-000.json")
        archive.writestr("data/conversations-001.json", "[]")
        archive.writestr("data/files/upload.txt", "Somebody else wrote this.")
        archive.writestr("data/message_feedback.json", '[{"content": "Thumbs up for that"}]')
    report = await run(engine, path)
    assert (report.added, report.formats, report.errors) == (3, {"chatgpt": 1}, [])
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="not a whole zip"):
        await run(engine, path)


@pytest.mark.parametrize("declared", [MAX_UNPACKED + 1, 100])
async def test_a_zip_cannot_unpack_past_the_limit_whatever_size_it_declares(engine, tmp_path, declared):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", " " * 1_000_000 + (SAMPLES / "chatgpt.json").read_text(encoding="utf-8"))
        archive.filelist[0].file_size = declared
    if declared > MAX_UNPACKED:
        with pytest.raises(InputError, match="past the limit of 2 GiB"):
            await run(engine, path)
    else:
        assert "The zip is damaged" in (await run(engine, path)).errors[0]
    assert not engine.settings.home.exists()


def test_reading_an_export_holds_a_small_part_of_it(tmp_path):
    conversation = json.loads((SAMPLES / "chatgpt.json").read_bytes())[0]
    conversation["mapping"]["n4"]["message"]["content"]["parts"] = [random.Random(1).randbytes(50_000).hex()]
    path = written(tmp_path / "conversations.json", json.dumps([conversation] * 300))
    tracemalloc.start()
    count = sum(isinstance(each, Saying) for each in reading.read(Source.of_file(path), Options()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 900
    assert peak < path.stat().st_size / 5


async def test_a_file_that_was_moved_adds_nothing(engine, tmp_path):
    await run(engine, SAMPLES / "turns.csv")
    assert (await run(engine, Path(shutil.copy(SAMPLES / "turns.csv", tmp_path / "copy.csv")))).added == 0


@pytest.mark.parametrize(
    ("options", "cause"), [({"encoding": "hex"}, "no encoding"), ({"columns": {"body": "a"}}, "The roles are")]
)
async def test_a_wrong_option_is_named(engine, options, cause):
    with pytest.raises(InputError, match=cause):
        await run(engine, SAMPLES, **options)


async def test_the_index_that_an_import_built_is_saved_for_the_next_start(engine, monkeypatch):
    monkeypatch.setattr(snapshot, "_CHUNK", 2000)
    await run(engine, SAMPLES)
    async with Engine(engine.settings) as later:
        assert (await best(later, "年糕")).speaker == "user"
        assert (await later.vault().stats()).snapshot == "loaded"
