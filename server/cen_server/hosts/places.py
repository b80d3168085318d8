"""The hosts, and where each keeps its list of servers."""

import os
import sys
from enum import StrEnum
from pathlib import Path

from cen_core.domain.errors import InputError

DEFAULT_NAME = "cen-memory"


class Host(StrEnum):
    CLAUDE_DESKTOP = "claude-desktop"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    CURSOR = "cursor"
    GEMINI = "gemini"
    OPENCODE = "opencode"
    VSCODE = "vscode"

    @property
    def key(self) -> str:
        """The key under which its file lists servers."""
        return {Host.CODEX: "mcp_servers", Host.VSCODE: "servers", Host.OPENCODE: "mcp"}.get(self, "mcpServers")

    @property
    def allows_comments(self) -> bool:
        return self in (Host.VSCODE, Host.GEMINI, Host.OPENCODE)


PROJECT_FILES = {Host.CLAUDE_CODE: ".mcp.json", Host.CURSOR: ".cursor/mcp.json", Host.VSCODE: ".vscode/mcp.json"}


def servers_file(host: Host, project: Path | None = None, platform: str = sys.platform) -> Path:
    """Return the user's file, or a project's. Raise InputError for a project if the host has no such file."""
    if project:
        if host not in PROJECT_FILES:
            raise InputError(f"{host} has no settings for one project; --project is for {', '.join(PROJECT_FILES)}.")
        return project / PROJECT_FILES[host]
    match host:
        case Host.CLAUDE_DESKTOP:
            # An install from the Microsoft Store reads a folder of its own.
            packages = _folder("LOCALAPPDATA", "AppData/Local") / "Packages"
            packaged = sorted(packages.glob("Claude_*")) if platform == "win32" else []
            folder = packaged[0] / "LocalCache/Roaming" if packaged else _applications(platform)
            return folder / "Claude/claude_desktop_config.json"
        case Host.CLAUDE_CODE:
            return _folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"
        case Host.CODEX:
            return _folder("CODEX_HOME", ".codex") / "config.toml"
        case Host.CURSOR:
            return Path.home() / ".cursor/mcp.json"
        case Host.GEMINI:
            return _folder("GEMINI_CLI_HOME", "") / ".gemini/settings.json"
        case Host.OPENCODE:
            commented = _folder("XDG_CONFIG_HOME", ".config") / "opencode/opencode.jsonc"
            return commented if commented.exists() else commented.with_suffix(".json")
        case Host.VSCODE:
            return _applications(platform) / "Code/User/mcp.json"


def hooks_file(host: Host, project: Path | None = None) -> Path:
    """Return the file of a host that has hooks. In a project, Claude Code has one that the team does not commit."""
    if host is Host.CLAUDE_CODE:
        return (
            project / ".claude/settings.local.json"
            if project
            else _folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"
        )
    return servers_file(host) if host is Host.GEMINI else servers_file(host, project).with_name("hooks.json")


def _applications(platform: str) -> Path:
    if platform == "darwin":
        return Path.home() / "Library/Application Support"
    return _folder("APPDATA", "AppData/Roaming") if platform == "win32" else _folder("XDG_CONFIG_HOME", ".config")


def _folder(variable: str, under_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / under_home)
