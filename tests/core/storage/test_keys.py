import os
import sys

import pytest

from cen_core.domain.errors import InputError, StorageError
from cen_core.domain.records import Strength
from cen_core.storage import transfer
from cen_core.storage.audit import audit
from cen_core.storage.cipher import new_key, read_key, spell_key
from cen_core.storage.seam import SNAPSHOT


async def plant(seam, said):
    [mention] = said("Locker word is quillfern 青蕨")
    await seam.append([mention, Strength(atom=mention.atom.id, value=1)])
    await seam.put({(mention.atom.id, "vector"): b"a vector", (SNAPSHOT, "snapshot"): b"quillfern"}, None)
    return mention, ["quillfern", "青蕨", "a vector", mention.id, mention.atom.id, "marigold"]


async def test_an_encrypted_vault_shows_no_text_vector_digest_or_name(erase, site, said, texts):
    mention, secrets = await plant(await site.open("marigold", master_key=site.key), said)
    assert [secret for secret in [*secrets, site.key, read_key(site.key, "")] if site.reveals(secret)] == []
    seam = await site.open("marigold", master_key=site.key)
    assert await texts(seam) == [mention.atom.content]
    assert await site.backend(master_key=site.key).names() == ["marigold"]
    assert await erase(seam, [1], [mention.atom.id], [])
    assert await seam.get([(mention.atom.id, "vector")]) == [None]


async def test_encrypting_a_live_vault_keeps_all_and_leaves_nothing_plain(site, said, texts):
    keyless = await site.open("marigold")
    mention, secrets = await plant(keyless, said)
    running = await site.open("marigold", master_key=site.key)
    assert all(map(site.reveals, secrets))
    assert await transfer.encrypt(site.backend(master_key=site.key), "marigold")
    assert not await transfer.encrypt(site.backend(master_key=site.key), "marigold")
    assert not await running.put({(SNAPSHOT, "late"): b"quillfern"}, None)
    await running.append(said("more quillfern"))
    with pytest.raises(StorageError, match="is encrypted"):
        await keyless.append(said("quillfern in the clear"))
    assert list(filter(site.reveals, secrets)) == []
    assert await texts(running) == [mention.atom.content, "more quillfern"]
    assert await running.get([(mention.atom.id, "vector")]) == [b"a vector"]
    assert (await audit(running)).findings == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "none of master_key"),
        ({"master_key": spell_key(new_key())}, "another master key"),
        ({"master_key_file": "missing.key"}, "missing.key has no master key"),
    ],
)
async def test_a_wrong_or_missing_key_is_an_error_and_never_an_empty_vault(site, said, settings, message):
    await (await site.open(master_key=site.key)).append(said("kept"))
    for create in (False, True):
        with pytest.raises(StorageError, match=message):
            await site.open(create=create, **settings)


async def test_with_its_key_file_missing_no_vault_is_made_in_the_clear(files):
    with pytest.raises(StorageError, match="key new"):
        await files.open(master_key_file="missing.key")
    assert not files.home.exists()


async def test_a_password_is_refused_as_a_key_without_being_quoted(files):
    with pytest.raises(InputError, match="32 random bytes") as raised:
        await files.open(master_key="hunter2")
    assert "hunter2" not in str(raised.value)
    with pytest.raises(InputError, match="only one"):
        files.backend(master_key=files.key, master_key_file="master.key")


async def test_after_a_change_of_master_key_only_the_new_one_opens(site, said, texts):
    new, running = spell_key(new_key()), await site.open(master_key=site.key)
    await site.open("plain")
    assert await transfer.rewrap(site.backend(master_key=f"{new},{site.key}")) == 1
    await running.append(said("kept"))
    assert not site.reveals(running.log.vault.wrapped_key)
    assert await texts(await site.open(master_key=new)) == ["kept"]
    with pytest.raises(StorageError, match="another master key"):
        await site.open(master_key=site.key)


async def test_a_running_server_wraps_with_the_key_that_its_file_holds_now(files, tmp_path):
    path, new = tmp_path / "master.key", spell_key(new_key())
    path.write_bytes(f"\ufeff{files.key}\r\n\r\n".encode())
    backend = files.backend(master_key_file=path)
    assert backend.keys.read() == [read_key(files.key, "")]
    files.backend(master_key_file=path).keys.write([read_key(new, "")])
    async with backend.using("notes", create=True):
        assert await files.open(master_key=new, create=False)
    if os.name == "posix":
        assert path.stat().st_mode & 0o777 == 0o600


async def test_the_key_can_live_in_a_keyring(files, said, texts, monkeypatch):
    keyring = pytest.importorskip("keyring")
    from keyring.backends import fail

    class InMemory(fail.Keyring):
        def get_password(self, service, username):
            return entries.get((service, username))

        def set_password(self, service, username, password):
            entries[service, username] = password

    entries = {}
    monkeypatch.setattr(keyring.core, "_keyring_backend", InMemory())
    files.backend(keyring=True).keys.write([new_key()])
    await (await files.open(keyring=True)).append(said("quillfern"))
    assert await texts(await files.open(keyring=True)) == ["quillfern"]
    assert not files.reveals("quillfern")
    monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    with pytest.raises(StorageError, match="keyring cannot be used"):
        await files.open(keyring=True)


def test_a_missing_extra_is_reported_with_its_install_command(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "asyncpg", None)
    monkeypatch.delitem(sys.modules, "cen_core.storage.postgres", raising=False)
    with pytest.raises(InputError, match=r"asyncpg is not installed.*cen-memory\[postgres\]"):
        files.backend(database_url="postgresql:///cen")


async def test_a_sealed_value_that_was_moved_is_not_served(site):
    seam = await site.open(master_key=site.key)
    await seam.put({("a", "vector"): b"a", ("b", "vector"): b"b"}, None)
    site.sql("UPDATE cen_derived SET value = (SELECT value FROM cen_derived ORDER BY key LIMIT 1)")
    assert await seam.get([("a", "vector"), ("b", "vector")]) in ([b"a", None], [None, b"b"])
