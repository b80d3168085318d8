"""A real PostgreSQL server of the tests' own, and one site of vaults on each backend."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from cen_core.domain.atom import Atom, Kind, Mention, Origin, mention_id
from cen_core.domain.settings import Settings
from cen_core.storage.backend import Backend
from cen_core.storage.cipher import new_key, spell_key
from cen_core.storage.sqlite import vault_path


class Server:
    def __init__(self, programs: Path, folder: Path, standby_of=None):
        self.programs, self.data = programs, folder / "data"
        # PostgreSQL refuses to run as root. Popen's `user` would fork, which can hang beside OpenBLAS's threads.
        self.unprivileged = ["setpriv", "--reuid=nobody"] if os.name == "posix" and os.geteuid() == 0 else []
        if self.unprivileged:
            shutil.chown(folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = port = probe.getsockname()[1]
        self.url = f"postgresql://cen@127.0.0.1:{port}/postgres"
        if standby_of:
            self._run("pg_basebackup", "-d", standby_of.url, "-D", self.data, "-R", "-c", "fast", "--no-sync")
        else:
            self._run("initdb", "-D", self.data, "-U", "cen", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        with (self.data / "postgresql.conf").open("a") as config:
            config.write(f"port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            # Only processes are killed here, never the machine, so what was written survives without it.
            config.write("fsync = off\n")
        self.start()

    def start(self):
        self._run("pg_ctl", "-D", self.data, "-l", self.data / "log", "-w", "start")

    def crash(self):
        self._run("pg_ctl", "-D", self.data, "-m", "immediate", "-w", "stop")

    def sql(self, script: str):
        self._run("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", self.url, "-c", script)

    def dump(self) -> bytes:
        return self._run("pg_dump", "-d", self.url)

    def _run(self, program, *arguments) -> bytes:
        command = [*self.unprivileged, self.programs / program, *arguments]
        # A file, since on Windows the server would inherit a pipe and keep it open.
        with tempfile.TemporaryFile() as file:
            done = subprocess.run(command, stdout=file, stderr=file, cwd=self.data.parent, timeout=120)
            file.seek(0)
            output = file.read()
        assert done.returncode == 0, output.decode(errors="replace")
        return output


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("asyncpg", reason="asyncpg is not installed: pip install 'cen-memory[postgres]'")
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        pytest.skip("no PostgreSQL server is installed: initdb is not on PATH, nor in /usr/lib/postgresql")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(found).resolve().parent, Path(folder))
        yield server
        server.crash()


class Site:
    """Where some vaults live. Each `backend()` stands for another process."""

    def __init__(self, home: Path, server: Server | None):
        self.home, self.server = home, server
        self.url = server and server.url
        self.key = spell_key(new_key())
        self._closers = []

    def backend(self, **settings) -> Backend:
        backend = Backend(Settings(**{"home": self.home, "database_url": self.url} | settings))
        self._closers.append(backend.close)
        return backend

    async def open(self, name="notes", *, create=True, **settings):
        seam = await self.backend(**settings).open(name, create=create)
        if seam:
            self._closers.append(seam.log.close)
        return seam

    def sql(self, script: str, name="notes"):
        """Change the database behind the program's back."""
        if self.server:
            self.server.sql(script)
        else:
            with closing(sqlite3.connect(vault_path(self.home, name))) as connection:
                connection.executescript(script)

    def contents(self) -> bytes:
        """Return every file, and a dump of the database, which spells bytes in hex."""
        stored = [path.read_bytes() for path in self.home.rglob("*") if path.is_file() and "-shm" not in path.name]
        return b"\n".join([*stored, self.server.dump() if self.server else b""])

    def reveals(self, secret: str | bytes) -> bool:
        raw, contents = secret.encode() if isinstance(secret, str) else secret, self.contents()
        return raw in contents or raw.hex().encode() in contents

    async def close(self):
        for close in reversed(self._closers):
            await close()


@pytest.fixture
async def files(tmp_path):
    site = Site(tmp_path / "home", None)
    yield site
    await site.close()


@pytest.fixture
async def database(tmp_path, postgres):
    postgres.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    site = Site(tmp_path / "home", postgres)
    yield site
    await site.close()


@pytest.fixture(params=["files", "database"], ids=["sqlite", "postgres"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def said():
    def said(*texts: str) -> list[Mention]:
        atoms = [Atom(Kind.FACT, None, text) for text in texts]
        return [Mention(id=mention_id(atom, None, None, None), atom=atom, origin=Origin.STORE) for atom in atoms]

    return said


@pytest.fixture
def erase():
    async def erase(seam, positions, atoms, add) -> bool:
        _, epoch, _ = await seam.read(0)
        is_done = await seam.erase(positions, atoms, add, epoch)
        await seam.log.clear_traces(epoch.erasures + 1)
        return is_done

    return erase


@pytest.fixture
def texts():
    async def texts(seam) -> list[str]:
        found, after, more = [], 0, True
        while more:
            records, _, more = await seam.read(after)
            found += [record.atom.content for _, _, record in records if isinstance(record, Mention)]
            after = records[-1][0] if records else after
        return found

    return texts
