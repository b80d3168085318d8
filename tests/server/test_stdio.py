"""The server as a host runs it: a process of its own, with the shared worker behind it."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from cen_core import Settings
from cen_core.models.rendezvous import Rendezvous

SERVE = [sys.executable, "-m", "cen_server", "serve"]
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


class Raw:
    """A server that is spoken to line by line."""

    def __init__(self, command=SERVE, **env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=os.environ | env, **pipes)
        assert self.ask("initialize", HELLO)["result"]["serverInfo"]["name"] == "cen-memory"
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        self.process.stdin.write(
            json.dumps({"jsonrpc": "2.0"} | message, ensure_ascii=False).encode(errors="backslashreplace")
        )
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()

    def ask(self, method, params):
        self.send({"id": 1, "method": method, "params": params})
        return json.loads(self.process.stdout.readline())

    def call(self, tool, **arguments):
        return self.ask("tools/call", {"name": tool, "arguments": arguments})["result"]["structuredContent"]

    def end(self):
        return self.process.communicate(timeout=60)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def worker_is_up():
    lock = Rendezvous(Settings()).lock
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        return True
    lock.release()
    return False


def test_what_was_acknowledged_survives_a_kill_under_any_code_page():
    first = Raw(CEN_EMBEDDER="off", PYTHONIOENCODING="cp1252")
    stored = first.call("memory_safe_store", content="会议改到周三 🎉")
    first.process.kill()
    first.end()
    second = Raw(CEN_EMBEDDER="off", PYTHONIOENCODING="cp936")
    refusal = second.ask("tools/call", {"name": "memory_safe_store", "arguments": {"content": "lone \ud83c"}})
    assert "error" in refusal or refusal["result"]["isError"]
    (result,) = second.call("cen_memory_retrieve_v2", query="会议")["results"]
    assert (result["id"], result["content"]) == (stored["id"], "会议改到周三 🎉")
    second.end()


@pytest.mark.skipif(os.name == "nt", reason="Windows sends Ctrl-C to a whole console, and so to the tests too")
def test_ctrl_c_ends_the_server_while_its_input_is_open():
    server = Raw(CEN_EMBEDDER="off")
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == -signal.SIGINT
    server.end()


def test_a_library_that_prints_stays_off_the_protocol_and_no_native_module_is_imported_late():
    script = """
import os, sys
from importlib.machinery import EXTENSION_SUFFIXES
from cen_server.cli import main
from cen_tools.toolbox import Toolbox

def natives():
    files = {name: str(getattr(module, "__file__", "")) for name, module in sys.modules.copy().items()}
    return {name for name, file in files.items() if file.endswith(tuple(EXTENSION_SUFFIXES))}

import cen_server.stdio as stdio
opened, call, early = stdio.stdio_server, Toolbox.call, set()
stdio.stdio_server = lambda: early.update(natives()) or opened()

async def noisy(*arguments):
    print("a library speaks", flush=True)
    os.write(1, b"and another\\n")
    return await call(*arguments) | {"late": sorted(natives() - early), "onnxruntime": "onnxruntime" in sys.modules}

Toolbox.call = noisy
sys.argv[1:] = ["serve"]
main()
"""
    server = Raw([sys.executable, "-c", script], CEN_MODEL_WAIT="600", CEN_JUDGE="off")
    server.ask("tools/list", {})
    stored = server.call("memory_safe_store", content="The boiler was serviced last Friday")
    server.call("laap_after_turn", messages=[{"content": f"Remark number {n} on the boiler"} for n in range(30)])
    server.call("cen_memory_retrieve_v2", query="boiler last week")
    server.call("cen_memory_trace", id=stored["id"])
    server.call("sleep_consolidate")
    server.call("psilang_run", program='observe("boiler")')
    server.call("thought_detect_crossings", query="boiler")
    last = server.call("cen_memory_pipeline_stats")
    output, errors = server.end()
    assert (last["late"], last["onnxruntime"], output) == ([], False, b"")
    assert b"and another" in errors


async def test_two_servers_share_a_vault_and_a_worker_and_outlive_its_crash(connect):
    env = {"CEN_MODEL_WAIT": "600", "CEN_JUDGE": "off"}
    async with connect(**env) as one, connect(mode="legacy", **env) as other:
        stored = await one.call("memory_safe_store", content="My cat is called Miso")
        assert (await other.call("cen_memory_retrieve_v2", query="name of the pet"))["results"][0]["id"] == stored["id"]
        assert (await other.call("cen_memory_pipeline_stats"))["embedding"]["cache_misses"] == 0
        os.kill(Rendezvous(Settings(judge="off")).read().pid, signal.SIGTERM)
        async with asyncio.timeout(120):
            while "degraded" in (reply := await one.call("cen_memory_retrieve_v2", query="Miso")):
                assert reply["results"]
                await asyncio.sleep(0.1)


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_no_process_is_left_once_the_last_client_has_gone(ending):
    servers = [Raw() for _ in range(2)]
    wait_for(lambda: Rendezvous(Settings()).read())
    for server in servers:
        assert worker_is_up()
        if ending == "kill":
            server.process.kill()
        server.end()
    wait_for(lambda: not worker_is_up())
