"""Plans the changes that put cen-memory into a host's files, or take it out again."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cen_core.domain.errors import InputError
from cen_core.domain.settings import Settings
from cen_server.hosts import hookfiles
from cen_server.hosts.configfile import ConfigFile
from cen_server.hosts.dialects import DIALECTS
from cen_server.hosts.places import DEFAULT_NAME, Host, hooks_file, servers_file

# Cursor wants the names of server and tool together under 60 characters.
_NAME = r"[A-Za-z0-9_][A-Za-z0-9_-]{0,29}"
_MODEL_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "HF_ENDPOINT", "XDG_CACHE_HOME")
_PATHS = (*_MODEL_VARIABLES, "CEN_HOME", "CEN_MASTER_KEY_FILE", "CEN_SYNC_FOLDER")
_START_SECONDS = 60
_EXTRAS: dict[Host, dict[str, Any]] = {
    # Without `alwaysLoad` and `required`, these two begin a session before a server has started, and lack its tools.
    Host.CLAUDE_CODE: {"type": "stdio", "alwaysLoad": True},
    Host.CODEX: {"required": True, "startup_timeout_sec": _START_SECONDS},
    Host.OPENCODE: {"type": "local", "timeout": 1000 * _START_SECONDS},
    Host.VSCODE: {"type": "stdio"},
}


@dataclass(frozen=True, slots=True)
class Wiring:
    """One agent's entry in a host. With `vault`, or with a vault for each project, it can reach no other."""

    host: Host
    name: str = DEFAULT_NAME
    vault: str | None = None
    project: Path | None = None
    hooks: bool = False
    vault_per_project: bool = False
    all_tools: bool = False

    @property
    def vault_flags(self) -> list[str]:
        return ["--vault-per-project"] if self.vault_per_project else ["--vault", self.vault] if self.vault else []


class Servers(NamedTuple):
    """A host's list of servers. One that a team commits `is_shared`, and may hold nothing of one person's machine."""

    file: ConfigFile
    keys: tuple[str, ...]
    is_shared: bool = False

    @property
    def entries(self) -> dict[str, Any]:
        return self.file.section(*self.keys)


class Files:
    """The files of one host, for a user or a project. Each is opened once, whatever it holds."""

    def __init__(self, host: Host, project: Path | None) -> None:
        self._host, self._project = host, project
        self._opened: dict[Path, ConfigFile] = {}

    @property
    def opened(self) -> list[ConfigFile]:
        return list(self._opened.values())

    def servers(self) -> Iterator[Servers]:
        host, project = self._host, self._project
        file = self._open(servers_file(host, project))
        is_nested = host is Host.OPENCODE and "servers" in file.section(host.key)  # From its version 2.
        yield Servers(file, (host.key, "servers") if is_nested else (host.key,), project is not None)
        if project and host is Host.CLAUDE_CODE:  # The user's own entry for a project goes before the team's.
            yield Servers(self._open(servers_file(host)), ("projects", project.as_posix(), host.key))

    def hooks(self) -> list[ConfigFile]:
        """Return the file that our hooks belong in, and any other that may have some."""
        paths = [hooks_file(self._host, self._project)] if self._host in DIALECTS else []
        if self._project and self._host is Host.CLAUDE_CODE:
            paths.append(paths[0].with_name("settings.json"))
        return list(map(self._open, paths))

    def _open(self, path: Path) -> ConfigFile:
        if path not in self._opened:
            self._opened[path] = ConfigFile(path, comments=self._host.allows_comments)
        return self._opened[path]


def plan_install(wiring: Wiring, settings: Settings) -> list[ConfigFile]:
    """Return the files with their changes, unsaved. Raise InputError for a wrong option or a file that is broken."""
    _check(wiring)
    host, name, files = wiring.host, wiring.name, Files(wiring.host, wiring.project)
    for servers in files.servers():
        known, key = servers.entries.get(name, {}), "environment" if host is Host.OPENCODE else "env"
        if known and not is_ours(known):
            raise InputError(f"{servers.file.path} has another server named {name!r}. Pick another --name.")
        entry = server_entry(wiring, None if servers.is_shared else settings)
        # What the user has added to the entry stays, but for the paths that would be committed with it.
        added = known.get(key, {}).items()
        entry[key] = {each: value for each, value in added if not (servers.is_shared and each in _PATHS)} | entry[key]
        servers.file.put((*servers.keys, name), known | entry)
    # Hooks of an earlier install must not go on writing to the vault that the entry has left.
    has_hooks = any(name == each for file in files.hooks() for _, each, _ in hookfiles.our_hooks(file, host))
    for place, file in enumerate(files.hooks() if wiring.hooks or has_hooks else ()):
        hookfiles.put_hooks(file, host, name, None if place else _hook_words(wiring, entry[key], servers.is_shared))
    return files.opened


def plan_uninstall(wiring: Wiring) -> list[ConfigFile]:
    """Return the files without the entry of this name and its hooks, unsaved."""
    files = Files(wiring.host, wiring.project)
    for servers in files.servers():
        if (known := servers.entries.get(wiring.name)) and not is_ours(known):
            raise InputError(f"The server {wiring.name!r} in {servers.file.path} is not cen-memory, so it stays.")
        servers.file.put((*servers.keys, wiring.name), None)
    for file in files.hooks():
        hookfiles.put_hooks(file, wiring.host, wiring.name, None)
    return files.opened


def server_entry(wiring: Wiring, settings: Settings | None) -> dict[str, Any]:
    """Return how the host starts the server: with these settings, or with none on any machine that has the command.

    A desktop program has neither the shell's PATH nor its variables.
    """
    program = [sys.executable, "-P", "-m", "cen_server"] if settings else ["cen-memory"]
    words = [*program, "serve", *["--everyday-tools"] * (not wiring.all_tools), *wiring.vault_flags]
    passed = (*_MODEL_VARIABLES, *setting_variables(secret=False)) if settings else ()
    variables = {name: os.environ[name] for name in passed if os.environ.get(name)}
    variables |= {"CEN_HOME": str(settings.home)} if settings else {}
    if wiring.vault_per_project and wiring.host in (Host.CURSOR, Host.VSCODE):  # They start a server in any folder.
        variables["CLAUDE_PROJECT_DIR"] = "${workspaceFolder}"
    if wiring.host is Host.OPENCODE:
        return _EXTRAS[wiring.host] | {"command": words, "environment": variables}
    return _EXTRAS.get(wiring.host, {}) | {"command": words[0], "args": words[1:], "env": variables}


def started_by(entry: dict[str, Any]) -> tuple[list[str], Any]:
    """Return the words of an entry's command, and its variables."""
    parts = (entry.get("command", ""), entry.get("args", []))
    words = [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]
    return words, entry.get("env", entry.get("environment", {}))


def setting_variables(*, secret: bool) -> list[str]:
    """Return the `CEN_*` variables that hold a secret, which is never copied into a host's file, or the others."""
    fields = Settings.model_fields.items()
    return [f"CEN_{name.upper()}" for name, field in fields if ("Secret" in str(field.annotation)) == secret]


def is_ours(entry: object) -> bool:
    """Return whether a server's entry starts cen-memory, as installed or as written by hand."""
    words, variables = started_by(entry) if isinstance(entry, dict) else ([], None)
    is_cen = any(re.search(r"(?:^|[/\\])(?:cen_server|cen-memory(?:\.exe)?)$", word) for word in words)
    return is_cen and "serve" in words and isinstance(variables, dict)


def _check(wiring: Wiring) -> None:
    if not re.fullmatch(_NAME, wiring.name):
        raise InputError("--name takes up to 30 letters, digits, hyphens and underscores, which every host accepts.")
    if wiring.hooks and wiring.host not in DIALECTS:
        raise InputError(f"--hooks is for {', '.join(DIALECTS)}.")
    if wiring.vault_per_project and wiring.host is Host.CLAUDE_DESKTOP:
        raise InputError("--vault-per-project is for hosts that work in a folder, which claude-desktop does not.")
    if wiring.vault and wiring.vault_per_project:
        raise InputError("Give either --vault or --vault-per-project.")


def _hook_words(wiring: Wiring, variables: dict[str, str], is_shared: bool) -> list[str]:
    program = [hookfiles.PROGRAM] if is_shared else [sys.executable, "-P", "-m", hookfiles.MODULE]
    passed = (f"--env={name}={variables[name]}" for name in setting_variables(secret=False) if name in variables)
    flags = [f"--name={wiring.name}", f"--host={wiring.host}", "=".join(wiring.vault_flags), *passed]
    return [*program, *filter(None, flags)]
