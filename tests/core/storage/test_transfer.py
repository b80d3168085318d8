import asyncio
import sqlite3
from contextlib import closing

import pytest

from cen_core.domain.errors import InputError, StorageError
from cen_core.storage import transfer
from cen_core.storage.audit import audit
from cen_core.storage.cipher import new_key, spell_key


async def test_a_running_server_sees_a_deletion_and_can_start_the_vault_again(site, said, texts):
    running, neighbour = await site.open(), await site.open("other")
    await running.append(said("quillfern"))
    await neighbour.append(said("kept"))
    counts = [(await running.read(1))[1]]
    await transfer.delete(site.backend(), "notes")
    counts.append((await running.read(1))[1])
    await running.put({("a", "vector"): b"quillfern"}, counts[0])
    assert not await running.log.lease("a", 60)
    assert await texts(running) == []
    assert await site.backend().names() == ["other"]
    assert not site.reveals("quillfern")
    await running.append(said("new"))
    await running.put({("a", "vector"): b"quillfern"}, counts[0])
    counts.append((await running.read(1))[1])
    assert len(set(counts)) == 3
    assert await running.get([("a", "vector")]) == [None]
    assert (await texts(await site.open(create=False)), await texts(neighbour)) == (["new"], ["kept"])


async def test_a_running_engine_serves_nothing_of_a_deleted_vault(site, make_engine):
    vault = make_engine(None, embedder="off", judge="off", database_url=site.url).vault()
    await vault.store("The tea is marigold")
    await transfer.delete(site.backend(), "default")
    assert (await vault.retrieve("tea")).results == []
    assert await site.backend().names() == []
    await vault.store("The tea is green")
    assert [result.content for result in (await vault.retrieve("tea")).results] == ["The tea is green"]


async def test_a_vault_whose_key_is_lost_can_be_deleted_and_an_unknown_one_is_named(site):
    await site.open(master_key=site.key)
    await transfer.delete(site.backend(), "notes")
    with pytest.raises(InputError, match="no vault named 'notes'"):
        await transfer.delete(site.backend(), "notes")


async def test_a_backup_made_during_writes_is_one_moment_and_restores_as_a_new_writer(site, said, texts, tmp_path):
    async def write():
        for number in range(40):
            await seam.append(said(f"{number}a", f"{number}b"))

    seam, backend, path = await site.open(), site.backend(), tmp_path / "notes.backup"
    await seam.append(said(*map(str, range(1000))))
    await seam.put({("a", "vector"): b"kept"}, None)
    records, _ = await asyncio.gather(transfer.backup(backend, "notes", path), write())
    assert (await transfer.restore(backend, path, "copy"))[:3] == ("copy", records, [])
    copy = await site.open("copy")
    assert records % 2 == 0
    assert await texts(copy) == (await texts(seam))[:records]
    assert await copy.get([("a", "vector")]) == [b"kept"]
    await copy.append(said("new"))
    report = await audit(copy)
    assert (len(report.writers), report.findings) == (2, [])
    assert sorted(each.name for each in tmp_path.iterdir()) == ["home", "notes.backup"]


async def test_a_restore_replaces_a_vault_only_when_told_to_and_a_server_follows(site, said, texts, tmp_path):
    running, backend, path = await site.open(), site.backend(), tmp_path / "backup"
    await running.append(said("old"))
    await transfer.backup(backend, "notes", path)
    await running.append(said("quillfern"))
    with pytest.raises(InputError, match="exists"):
        await transfer.backup(backend, "notes", path)
    with pytest.raises(InputError, match="There is a vault named 'notes'"):
        await transfer.restore(backend, path)
    assert await texts(running) == ["old", "quillfern"]
    await transfer.restore(backend, path, replace=True)
    assert await texts(running) == ["old"]
    assert not site.reveals("quillfern")


async def test_an_encrypted_backup_needs_its_key_and_restores_on_another_device(site, said, texts, tmp_path):
    await (await site.open(master_key=site.key)).append(said("quillfern"))
    await transfer.backup(site.backend(master_key=site.key), "notes", path := tmp_path / "backup")
    assert b"quillfern" not in path.read_bytes()
    other = {"home": tmp_path / "other", "database_url": None}
    with pytest.raises(StorageError, match="is encrypted"):
        await transfer.restore(site.backend(**other), path)
    new = spell_key(new_key())
    restored = await transfer.restore(site.backend(master_key=f"{new} {site.key}", **other), path)
    seam = await site.open(master_key=new, **other)
    assert (await texts(seam), len(restored.accepted), (await audit(seam)).findings) == (["quillfern"], 1, [])


async def test_a_plain_backup_is_encrypted_on_its_way_to_where_a_key_is_set(files, said, texts, tmp_path):
    await (await files.open()).append(said("quillfern"))
    await transfer.backup(files.backend(), "notes", path := tmp_path / "backup")
    await transfer.restore(files.backend(master_key=files.key), path, replace=True)
    assert not files.reveals("quillfern")
    assert await texts(await files.open(master_key=files.key)) == ["quillfern"]


async def test_a_bad_backup_replaces_nothing(files, said, texts, tmp_path):
    seam, backend, path = await files.open(), files.backend(), tmp_path / "backup"
    await seam.append(said("one", "two"))
    await transfer.backup(backend, "notes", path)
    whole = path.read_bytes()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("DELETE FROM cen_records WHERE position = 1")
    for content, message in [(path.read_bytes(), "cut out"), (whole[:9000], "damaged"), (b"", "no backup")]:
        path.write_bytes(content)
        with pytest.raises((StorageError, InputError), match=message):
            await transfer.restore(backend, path, replace=True)
        assert path.read_bytes() == content
    with pytest.raises(InputError, match="no backup"):
        await transfer.restore(backend, tmp_path / "missing")
    with pytest.raises(StorageError, match="Cannot write"):
        await transfer.backup(backend, "notes", tmp_path / "missing" / "backup")
    assert await texts(seam) == ["one", "two"]


async def test_a_vault_moves_to_postgres_and_back_as_it_is(erase, database, said, texts):
    local = {"master_key": database.key, "database_url": None}
    here, there = database.backend(**local), database.backend(master_key=database.key)
    async with here.using("notes", create=True) as seam:
        await seam.append(said("erased", "quillfern"))
        await erase(seam, [1], [], [])
        await seam.put({("a", "vector"): b"kept"}, None)
        before = await seam.read(0), await audit(seam)
    for source, target in ((here, there), (there, here)):
        await transfer.move(source, target, "notes")
        assert (await source.names(), await target.names()) == ([], ["notes"])
        async with target.using("notes") as seam:
            assert (await seam.read(0), await audit(seam)) == before
            assert await seam.get([("a", "vector")]) == [b"kept"]
        assert not database.reveals("quillfern")


async def test_a_move_that_was_cut_off_is_finished_but_never_drops_a_newer_write(database, said, texts, monkeypatch):
    async def cut_off(*_):
        raise RuntimeError("killed")

    here, there = database.backend(database_url=None), database.backend()
    seams = {name: await database.open(name, database_url=None) for name in ("still", "busy")}
    for name, seam in seams.items():
        await seam.append(said("one"))
        with monkeypatch.context() as patch:
            patch.setattr(transfer, "_drop", cut_off)
            with pytest.raises(RuntimeError):
                await transfer.move(here, there, name)
    await seams["busy"].append(said("two"))
    await transfer.move(here, there, "still")
    with pytest.raises(InputError, match="Neither was changed"):
        await transfer.move(here, there, "busy")
    assert (await here.names(), await texts(seams["busy"])) == (["busy"], ["one", "two"])
