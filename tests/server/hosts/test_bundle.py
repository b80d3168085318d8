import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from cen_core.storage.sqlite import vault_path
from cen_server.hosts.instructions import Language, instructions

BUNDLE = Path(__file__).parents[3] / "config/bundle"


@pytest.fixture
def unpacked(tmp_path):
    runpy.run_path(str(BUNDLE / "pack.py"))["pack"](tmp_path / "a.mcpb")
    with zipfile.ZipFile(tmp_path / "a.mcpb") as bundle:
        bundle.extractall(tmp_path / "bundle")
    return tmp_path / "bundle"


async def test_the_bundle_serves_from_its_own_files_with_options_left_blank(unpacked, monkeypatch, user):
    manifest = json.loads((unpacked / "manifest.json").read_bytes())
    assert manifest["version"] == version("cen-memory")
    paths = os.pathsep.join(str(unpacked / name) for name in ("", "server", "tools"))
    env = os.environ | manifest["server"]["mcp_config"]["env"] | {"CEN_VAULT": "aris", "PYTHONPATH": paths}
    env["XDG_DATA_HOME"] = str(user)
    server = StdioServerParameters(
        command=sys.executable, args=[manifest["server"]["entry_point"]], env=env, cwd=unpacked
    )
    async with Client(server) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        if sys.platform == "linux":  # Elsewhere, no variable moves the default data folder away from the real one.
            assert not (await client.call_tool("memory_safe_store", {"content": "Ann lives in Oslo."})).is_error
            assert vault_path(user / "cen-memory", "aris").exists()
    assert "vault" not in tools["memory_safe_store"].input_schema["properties"]
    for language in Language:
        assert set(re.findall(r"[a-z]+_[a-z_\d]+", instructions("a", language))) <= tools.keys()


def test_every_dependency_of_the_bundle_is_locked(unpacked):
    described = tomllib.loads((unpacked / "pyproject.toml").read_text(encoding="utf-8"))
    locked = {line.partition("==")[0] for line in described["tool"]["uv"]["constraint-dependencies"]}
    needed = {re.match(r"[\w-]+", line)[0].lower() for line in described["project"]["dependencies"]}
    assert needed <= locked
    assert "torch" not in needed


@pytest.mark.skipif(not shutil.which("mcpb"), reason="needs `mcpb`, from the npm package @anthropic-ai/mcpb")
def test_the_bundle_passes_mcpb_validate(unpacked):
    checked = subprocess.run(
        [shutil.which("mcpb"), "validate", unpacked / "manifest.json"], capture_output=True, check=False
    )
    assert checked.returncode == 0, checked.stdout
