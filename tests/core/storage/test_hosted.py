"""PostgreSQL as it is hosted: behind PgBouncer, with libpq's options in its URL, beside a standby, and rolled back."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.core.storage.conftest import Server


@pytest.fixture
def vault_at(make_engine, database):
    return lambda url=None: make_engine(database_url=url or database.url, embedder="off", judge="off").vault()


async def found(vault):
    return sorted(each.content for each in (await vault.retrieve("parcel", top_k=100)).results)


async def test_an_erased_text_leaves_the_tables_files(vault_at, postgres):
    vault = vault_at()
    stored = [await vault.store(f"The parcel for {name} is here") for name in ("Zebulon", "Quentin")]
    await vault.forget([stored[0].id], erase=True)
    postgres.sql("CHECKPOINT")
    files = b"".join(path.read_bytes() for path in (postgres.data / "base").rglob("*") if path.is_file())
    assert (b"Zebulon" in files, b"Quentin" in files) == (False, True)


@pytest.mark.parametrize("others", [0, 3])
async def test_a_rollback_under_a_running_server_is_noticed(vault_at, postgres, others):
    vault, tables = vault_at(), ("cen_vaults", "cen_writers", "cen_records")
    await vault.store("The first parcel")
    postgres.sql("".join(f"CREATE TABLE then_{each} AS TABLE {each};" for each in tables))
    await vault.store("The lost parcel")
    postgres.sql("".join(f"DELETE FROM {each}; INSERT INTO {each} TABLE then_{each};" for each in tables))
    later = [f"The parcel number {number}" for number in range(others)]
    for text in later:
        await vault_at().store(text)
    assert await found(vault) == ["The first parcel", *later]
    await vault.store("The last parcel")
    assert (len(await found(vault_at())), (await vault.audit()).findings) == (2 + others, [])


async def test_the_options_of_libpq_are_taken(vault_at, postgres):
    vault = vault_at(f"{postgres.url}?channel_binding=require&connect_timeout=5&keepalives=1&application_name=cen")
    assert (await vault.store("A parcel")).status == "stored"


async def test_a_standby_that_is_listed_first_is_passed_over(vault_at, postgres):
    with tempfile.TemporaryDirectory() as folder:
        standby = Server(postgres.programs, Path(folder), standby_of=postgres)
        try:
            vault = vault_at(f"postgresql://cen@127.0.0.1:{standby.port},127.0.0.1:{postgres.port}/postgres")
            assert (await vault.store("A parcel")).status == "stored"
        finally:
            standby.crash()


@pytest.fixture
async def pgbouncer(postgres):
    if not (program := shutil.which("pgbouncer", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))):
        pytest.skip("PgBouncer is not installed")
    with tempfile.TemporaryDirectory() as folder, closing(socket.create_server(("127.0.0.1", 0))) as probe:
        port = probe.getsockname()[1]
        probe.close()
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text('"cen" ""\n')
        Path(folder, "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = trust\nauth_file = {folder}/users\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )
        process = await asyncio.create_subprocess_exec(
            *postgres.unprivileged, program, f"{folder}/ini", stderr=subprocess.PIPE
        )
        while b"process up" not in (line := await process.stderr.readline()):
            assert line, "PgBouncer did not start"
        draining = asyncio.create_task(process.stderr.read())
        yield f"postgresql://cen@127.0.0.1:{port}/postgres"
        process.kill()
        await draining


async def test_it_works_behind_pgbouncer_in_transaction_mode(pgbouncer, vault_at):
    vaults = [vault_at(pgbouncer) for _ in range(3)]
    stored = await asyncio.gather(*(vaults[number % 3].store(f"The parcel number {number}") for number in range(18)))
    await vaults[0].forget([stored[0].id], erase=True)
    assert [len(each) for each in await asyncio.gather(*map(found, vaults))] == [17] * 3
