"""The hosts' files lie in a temporary home, never in the real one."""

import pytest
from typer.testing import CliRunner

from cen_server.cli import build


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    (folder := tmp_path / "Ann's 家").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    for role in ("EMBEDDER", "JUDGE", "RERANKER"):
        monkeypatch.setenv(f"CEN_{role}", "off")
    monkeypatch.setenv("CEN_HOME", str(folder / "my vaults"))
    return folder


@pytest.fixture
def cen():
    """Runs the command in this process. A `CenError` is raised, where the real one prints it."""
    return lambda *words: CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)
