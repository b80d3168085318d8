"""The commands for vaults, keys, audit and sync, as a user runs them."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from cen_core.domain.errors import CenError
from cen_core.storage.sqlite import vault_path
from cen_server.cli import build
from tests.core.storage.conftest import postgres  # noqa: F401 - a fixture


@pytest.fixture
def cen(monkeypatch):
    def cen(*arguments, status=0, typed=None, **settings):
        env = {f"CEN_{name.upper()}": str(value) for name, value in settings.items()}
        result = CliRunner().invoke(app, list(map(str, arguments)), typed, env)
        if isinstance(result.exception, CenError):
            assert status == 1, result.exception
            return str(result.exception)
        assert result.exit_code == status, (result.output, result.exception)
        return result.output if status else result.stdout

    app = build()
    monkeypatch.setenv("CEN_EMBEDDER", "off")
    monkeypatch.setenv("CEN_JUDGE", "off")
    return cen


def test_a_vault_is_backed_up_deleted_and_restored(cen, tmp_path):
    assert "No vaults" in cen("vaults")
    cen("store", "The tea is marigold", "--vault", "笔记")
    assert "no vault named 'default'" in cen("backup", tmp_path / "copy", status=1)
    cen("backup", tmp_path / "copy", "--vault", "笔记")
    cen("vaults", "delete", "笔记", typed="n\n", status=1)
    assert [each["name"] for each in json.loads(cen("vaults", "--json"))] == ["笔记"]
    cen("vaults", "delete", "笔记", typed="y\n")
    assert "Nothing found" in cen("search", "tea", "--vault", "笔记")
    assert "`vault`" in cen("restore", tmp_path / "copy", "--vault", " ", status=1)
    cen("restore", tmp_path / "copy")
    assert "marigold" in cen("search", "tea", "--vault", "笔记")


def test_a_vault_is_encrypted_and_its_master_key_changed(cen, home, monkeypatch):
    cen("store", "Locker word is quillfern")
    assert "needs a master key" in cen("encrypt", status=1)
    monkeypatch.setenv("CEN_MASTER_KEY_FILE", str(path := home.parent / "master.key"))
    assert "not encrypted: 1" in cen("key", "new")
    cen("encrypt")
    assert "encrypted" in cen("vaults")
    assert not any(b"quillfern" in each.read_bytes() for each in home.rglob("*") if each.is_file())
    old = path.read_text()
    cen("key", "new")
    assert old in path.read_text()
    cen("key", "apply", "--drop-old", "--yes")
    assert old not in path.read_text()
    assert "quillfern" in cen("search", "locker")
    path.write_text(old)
    for command in (["search", "locker"], ["vaults"], ["key", "new"]):
        assert "another master key" in cen(*command, status=1)
    assert path.read_text() == old


def test_a_key_for_the_environment_is_printed_alone(cen):
    key = cen("key", "new").strip()
    cen("store", "The tea is marigold", master_key=key)
    assert "is encrypted" in cen("search", "tea", status=1)


def test_an_audit_passes_after_an_erasure_and_fails_after_a_change(cen, home):
    cen("forget", json.loads(cen("store", "Locker word is quillfern", "--json"))["id"], "--erase")
    cen("store", "Pay Ann")
    assert "No fault" in cen("audit")
    (home / "device.key").unlink()
    [finding] = json.loads(cen("audit", "--json", status=1))["findings"]
    assert "No fault" in cen("audit", "--trust", finding["writer"])
    with closing(sqlite3.connect(vault_path(home, "default"))) as connection:
        connection.executescript(
            "UPDATE cen_records SET payload = CAST(replace(payload, 'Ann', 'Bob') AS BLOB) WHERE instr(payload, 'Ann')"
        )
    assert "altered" in cen("audit", status=1)


def test_two_devices_pair_and_sync_and_a_copy_is_told_what_to_do(cen, home, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    desktop, copy = tmp_path / "desktop", tmp_path / "copy"
    cen("store", "The tea is marigold")
    assert "No vault is paired" in cen("sync", shared, status=1)
    code = cen("pair")
    assert cen("pair") == code
    assert "mistyped" in cen("pair", "--join", typed=code[1:], home=desktop, status=1)
    cen("pair", "--join", typed=code, home=desktop)
    assert "No other device" in cen("sync", shared)
    assert json.loads(cen("sync", "--json", home=desktop, sync_folder=shared))["default"]["received"]
    assert "marigold" in cen("search", "tea", home=desktop)
    shutil.copytree(home, copy)
    cen("store", "The cup is blue")
    cen("sync", shared)
    assert "--new-identity" in cen("sync", shared, home=copy, status=1)
    cen("sync", shared, "--new-identity", home=copy)
    assert "blue" in cen("search", "cup", home=copy)
    assert cen("pair", "--new") != code
    cen("pair", "--leave")
    assert "not paired" in cen("sync", shared, "--vault", "default", status=1)


def test_vaults_move_to_postgres_and_back(cen, postgres):  # noqa: F811
    postgres.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    cen("store", "The tea is marigold")
    assert "database_url" in cen("vaults", "move", "postgres", status=1)
    cen("vaults", "move", "postgres", database_url=postgres.url)
    assert "No vaults" in cen("vaults")
    assert "marigold" in cen("search", "tea", database_url=postgres.url)
    cen("vaults", "move", "sqlite", "--vault", "default", database_url=postgres.url)
    assert "marigold" in cen("search", "tea")
