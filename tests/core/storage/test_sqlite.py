import asyncio
import random
import re
import sqlite3
import sys
from contextlib import closing

import pytest

from cen_core.domain.errors import StorageError
from cen_core.storage import transfer
from cen_core.storage.sqlite import SqliteFile, vault_path, vault_paths
from cen_core.storage.turnstile import Turnstile


@pytest.mark.parametrize(
    "damage",
    [lambda content: b"garbage " * 900, lambda content: content.replace(b"CREATE TABLE", b"CREATE \xd4ABLE")],
)
async def test_a_corrupt_file_is_named_and_never_overwritten(files, said, damage):
    backend, path = files.backend(), vault_path(files.home, "notes")
    for name in ("notes", "other"):
        async with backend.using(name, create=True) as seam:
            await seam.append(said("kept"))
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(StorageError, match=f"{path.name} is damaged"):
        await files.open()
    summaries, failures = await backend.survey()
    assert ([summary.name for summary in summaries], len(failures)) == (["other"], 1)
    assert path.read_bytes() == damaged


async def test_a_vault_that_its_index_has_lost_is_named_and_not_sought_forever(files, said, texts):
    async with files.backend().using("notes", create=True) as seam:
        await seam.append(said("kept"))
    with closing(sqlite3.connect(path := vault_path(files.home, "notes"))) as connection:
        [(page, size)] = connection.execute(
            "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name LIKE '%index_cen_vaults_1'"
        )
    content = bytearray(path.read_bytes())
    content[page * size - 1] ^= 1
    path.write_bytes(content)
    with pytest.raises(StorageError, match="is damaged"):
        await asyncio.wait_for(texts(await files.open()), 30)


async def test_what_macos_leaves_beside_a_file_is_no_vault(files):
    await files.open()
    path = vault_path(files.home, "notes")
    path.with_name(f"._{path.name}").write_bytes(b"\0\5\x16\7" * 1024)
    assert await files.backend().names() == ["notes"]


async def test_another_program_s_database_is_left_alone(files):
    path = vault_path(files.home, "notes")
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE turns (text)")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="not a vault"):
        await files.open()
    assert path.read_bytes() == before


async def test_a_deletion_that_was_cut_off_is_finished_at_the_next_opening(files, said, monkeypatch):
    async def cut_off(_self):
        raise RuntimeError("killed")

    seam = await files.open()
    await seam.append(said("quillfern"))
    with monkeypatch.context() as patch:
        patch.setattr(SqliteFile, "_scrub", cut_off)
        with pytest.raises(RuntimeError):
            await transfer.delete(files.backend(), "notes")
    assert files.reveals("quillfern")
    await files.open()
    assert not files.reveals("quillfern")


async def test_an_erasure_that_another_reader_holds_up_says_so_and_is_finished_later(files, make_engine, monkeypatch):
    monkeypatch.setattr("cen_core.storage.sqlite.BUSY_SECONDS", 0.05)
    vault = make_engine(embedder="off").vault("notes")
    doomed = await vault.store("The word is quillfern")
    with closing(sqlite3.connect(vault_path(files.home, "notes"))) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM cen_records")
        with pytest.raises(StorageError, match="may still hold traces"):
            await vault.forget(doomed.id, erase=True)
        assert (await vault.stats()).atoms == 0
    assert files.reveals("quillfern")
    await (later := make_engine(embedder="off")).vault("notes").stats()
    await later.close()
    assert not files.reveals("quillfern")


async def test_an_erased_record_leaves_no_copy_in_a_file_that_is_not_rewritten(erase, files, said, monkeypatch):
    monkeypatch.setattr("cen_core.storage.sqlite.SMALL_FILE", 0)
    chance, seam, words = random.Random(0), await files.open(), {}
    for _ in range(12):
        start = (await seam.log.row()).position + 1
        batch = {position: f"<{position}>" for position in range(start, start + 150)}
        await seam.append(said(*(word * chance.choice([1, 9, 60, 400, 2000]) for word in batch.values())))
        words |= batch
        erased = {position: words.pop(position) for position in chance.sample(list(words), 70)}
        await erase(seam, list(erased), [], [])
        content = b"".join(path.read_bytes() for path in (files.home / "vaults").iterdir())
        assert set(re.findall(rb"<\d+>", content)) & {word.encode() for word in erased.values()} == set()
    assert (await seam.log.row()).rewritten == 0
    assert all(word.encode() in content for word in words.values())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows removes no open file, so the emptied one stays")
async def test_a_deleted_vault_s_file_goes_with_its_last_user(files, said):
    seam = await files.open()
    await seam.append(said("quillfern"))
    await transfer.delete(files.backend(), "notes")
    assert len(vault_paths(files.home)) == 1
    await seam.log.close()
    assert list((files.home / "vaults").iterdir()) == []


async def test_with_a_rollback_journal_a_write_after_a_deletion_is_not_lost(files, said, texts):
    seam = await files.open(journal="rollback")
    await seam.append(said("old"))
    assert [path.suffix for path in (files.home / "vaults").iterdir()] == [".db"]
    await transfer.delete(files.backend(journal="rollback"), "notes")
    assert await texts(seam) == []
    await seam.append(said("new"))
    assert await texts(await files.open(journal="rollback", create=False)) == ["new"]


async def test_the_version_moves_with_any_commit_and_else_stands_still(make_engine):
    one, other = (make_engine(embedder="off", judge="off") for _ in range(2))
    await one.vault().store("The shed is green")
    async with one.opened() as opened:
        replica = opened.replica
        versions = [replica.seam.log.database.version() for _ in range(2)]
        for engine in (other, one):
            await engine.vault().store(f"Note {len(versions)}")
            versions.append(replica.seam.log.database.version())
    assert versions[0] == versions[1]
    assert len(set(versions)) == 3
    assert (await one.vault().stats()).atoms == 3


@pytest.mark.skipif(sqlite3.sqlite_version_info >= (3, 51, 3), reason="this SQLite has no WAL race")
@pytest.mark.parametrize("work", ["commit", "checkpoint"])
async def test_no_commit_or_checkpoint_runs_beside_another_connections(files, said, work):
    seam = await files.open()
    async with Turnstile(vault_path(files.home, "notes"), wal=True).passed():
        job = asyncio.create_task(
            seam.append(said("a")) if work == "commit" else seam.log.database.clear_traces(thorough=False)
        )
        assert not (await asyncio.wait([job], timeout=0.3))[0]
    assert await job
