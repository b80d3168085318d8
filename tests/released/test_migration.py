"""The way from format 1, on both backends: whole, even if it is cut off, and never back."""

import io
import multiprocessing
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from cen_core.storage import transfer
from cen_core.storage.migrations import MIGRATIONS
from cen_core.storage.sqlite import vault_paths
from tests.core.storage.conftest import postgres  # noqa: F401 - a fixture
from tests.released import test_pins as pins
from tests.released.test_formats import HERE, contents, expected, settings_of

RELEASE = "a4d0b76"
"""The last commit that wrote format 1."""


@pytest.fixture(params=["plain", "encrypted"])
def sample(request, tmp_path):
    return shutil.copytree(HERE / "format-1" / request.param, tmp_path / request.param)


@pytest.fixture(params=["sqlite", "postgres"])
def server(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else None


async def placed(home, server):
    """Return the settings for a sample's vault, after moving its rows to the server, if any, in format 1's schema."""
    if server is None:
        return {}
    import asyncpg

    (file,), target = vault_paths(home), await asyncpg.connect(server.url)
    start = "DROP SCHEMA public CASCADE", "CREATE SCHEMA public", "CREATE TABLE cen_format AS SELECT 1 AS version"
    await target.execute(";".join([*start, *MIGRATIONS[0]]))
    with closing(sqlite3.connect(file)) as source:
        assert source.execute("PRAGMA user_version").fetchall() == [(1,)]
        for table in "cen_vaults", "cen_writers", "cen_records", "cen_derived":
            await target.copy_records_to_table(table, records=source.execute(f"SELECT * FROM {table}").fetchall())
    await target.close()
    shutil.rmtree(file.parent)
    return {"database_url": server.url}


async def test_a_released_vault_opens_whole_on_postgresql(sample, postgres, make_engine):  # noqa: F811
    settings = settings_of(sample, sample / "home") | await placed(sample / "home", postgres)
    vault = make_engine(**settings, embedder="off").vault()
    assert await contents(vault) == expected(sample)
    assert (await vault.forget([(await vault.store("I live in Oslo", about="home")).id], erase=True)).erased
    assert (await vault.audit()).findings == []


async def test_a_kill_at_any_statement_of_the_migration_loses_nothing(server, tmp_path, make_engine):
    killing = pytest.importorskip("tests.released.killing", reason="asyncpg is not installed")
    home = pins.unpacked(tmp_path / "sample") / "home"
    settings = pins.PLAIN | {"home": home} | await placed(home, server)
    (died_at := tmp_path / "statements").touch()
    # A server that forks has the imports done once, and not for each of a dozen processes.
    processes = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
    processes.set_forkserver_preload([killing.__name__])
    while True:
        (process := processes.Process(target=killing.open_until_killed, args=(settings, died_at))).start()
        process.join()
        if process.exitcode != killing.KILLED:
            break
    assert process.exitcode == 0
    assert all(statement in died_at.read_text() for statement in (*MIGRATIONS[1], "INSERT INTO cen_records"))
    vault = make_engine(**settings).vault()
    assert await pins.standings(vault) == pins.expected()
    assert (await vault.audit()).findings == []


@pytest.mark.parametrize("mode", [0o600, 0o400], ids=["writable", "read-only"])
async def test_restoring_a_backup_leaves_its_file_as_it_was(sample, mode, make_engine, home):
    (backup := sample / "backup.db").chmod(mode)
    before = backup.read_bytes(), backup.stat().st_mtime_ns, sorted(sample.iterdir())
    engine = make_engine(**settings_of(sample, home), embedder="off")
    await transfer.restore(engine.backend, backup)
    assert await contents(engine.vault()) == expected(sample)
    assert (backup.read_bytes(), backup.stat().st_mtime_ns, sorted(sample.iterdir())) == before


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    command = ["git", "archive", "--format=zip", "-0", RELEASE, "cen_core", ":!*.safetensors"]
    archive = shutil.which("git") and subprocess.run(command, cwd=HERE.parents[1], capture_output=True).stdout
    if not archive:
        pytest.skip(f"the release of format 1 is not at hand: this is no clone with the commit {RELEASE}")
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder := tmp_path_factory.mktemp("release"))
    return folder


COUNT = """
import asyncio, cen_core
async def count():
    async with cen_core.Engine() as engine:
        print((await engine.vault().stats()).atoms)
asyncio.run(count())
"""


async def test_the_release_of_format_1_refuses_a_migrated_vault(release, server, tmp_path, make_engine):
    home = pins.unpacked(tmp_path / "sample") / "home"
    settings = pins.PLAIN | {"home": str(home)} | await placed(home, server)
    env = os.environ | {f"CEN_{name.upper()}": value for name, value in settings.items()}

    def count():
        return subprocess.run([sys.executable, "-c", COUNT], cwd=release, env=env, capture_output=True)

    assert int(count().stdout) > len(pins.EXPECTED)
    vault = make_engine(**settings).vault()
    await vault.stats()
    assert b"has format 2, and this version reads up to 1: upgrade cen-memory" in count().stderr
    assert await pins.standings(vault) == pins.expected()
