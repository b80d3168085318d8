"""Every test has its own data folder. The real models are loaded once, and answer each question once."""

import os
import sys
from concurrent.futures import Future
from contextlib import asynccontextmanager

import numpy as np
import pytest
from mcp import Client, StdioServerParameters

from cen_core import Engine, ModelHost, Settings
from cen_core.models.jobs import Answer, Job
from cen_server.protocol import build
from cen_tools.toolbox import Toolbox

if "PYTEST_XDIST_WORKER" in os.environ:  # The other cores are taken, and the models' threads would wait for them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


class SharedModels:
    """A runner over the real models that keeps their answers."""

    def __init__(self, settings):
        self._host = ModelHost(settings)
        self._rows = {}

    def submit(self, job):
        answer = Future()
        missing = [pair for pair in dict.fromkeys(job.pairs) if (job.role, pair) not in self._rows]

        def finish(done):
            if not answer.set_running_or_notify_cancel():
                return
            if done.exception():
                answer.set_exception(done.exception())
                return
            identity, rows = done.result()
            self._rows.update(((job.role, pair), row) for pair, row in zip(missing, rows, strict=True))
            answer.set_result(Answer(identity, np.array([self._rows[job.role, pair] for pair in job.pairs])))

        self._host.submit(Job(job.role, missing, job.background)).add_done_callback(finish)
        return answer

    def close(self):
        self._host.close()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("CEN_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CEN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CEN_TIMEZONE", "UTC")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    shared = SharedModels(Settings(home=tmp_path_factory.mktemp("models")))
    yield shared
    shared.close()


@pytest.fixture
async def make_engine(models):
    """Makes engines on the test's data folder, with any settings. `embedder="off"` gives one that needs no model."""
    engines = []

    def make(runner=models, **settings):
        engines.append(Engine(Settings(**{"model_wait": 600} | settings), runner))
        return engines[-1]

    yield make
    for engine in engines:
        await engine.close()


@pytest.fixture
def engine(make_engine):
    return make_engine()


@pytest.fixture
def vault(engine):
    return engine.vault()


@pytest.fixture
def plain_vault(make_engine):
    """A vault with no models: keywords and the exact rules."""
    return make_engine(embedder="off", judge="off").vault()


class Host:
    """An MCP client, as a host would use it."""

    def __init__(self, client):
        self.client = client

    async def call(self, tool, /, **arguments):
        reply = await self.client.call_tool(tool, arguments)
        assert not reply.is_error, reply.content[0].text
        return reply.structured_content

    async def error(self, tool, /, **arguments):
        reply = await self.client.call_tool(tool, arguments)
        assert reply.is_error
        return reply.content[0].text


@pytest.fixture
def connect():
    """`async with connect(engine) as host` serves an engine in memory; with no engine, it starts `cen-memory serve`."""

    @asynccontextmanager
    async def connected(engine=None, *, locked=None, mode="auto", **env):
        arguments = ["-m", "cen_server", "serve", *(["--vault", locked] if locked else [])]
        process = StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | env)
        async with Client(build(Toolbox(engine, locked)) if engine else process, mode=mode) as client:
            yield Host(client)

    return connected
