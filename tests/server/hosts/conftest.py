"""The hosts' files lie in a temporary home, never in the real one."""

import pytest


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch, cen):
    (folder := tmp_path / "Ann's 家").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("GEMINI_CLI_HOME", raising=False)
    monkeypatch.setenv("CEN_HOME", str(folder / "my vaults"))
    return folder
