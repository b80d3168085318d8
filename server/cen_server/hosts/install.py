"""Plans the changes that put cen-memory into a host's files, or take it out again."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cen_core.domain.errors import InputError
from cen_core.domain.settings import Settings
from cen_server.hosts.configfile import ConfigFile
from cen_server.hosts.places import DEFAULT_NAME, Host, hooks_file, servers_file

HOOK_MODULE = "cen_server.hosts.hook"
HOOK_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")

# Cursor wants the names of server and tool together under 60 characters.
_NAME = r"[A-Za-z0-9_][A-Za-z0-9_-]{0,29}"
_MODEL_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "HF_ENDPOINT", "XDG_CACHE_HOME")
_HOOK_TIMEOUT = 20
_CODEX_START_TIMEOUT = 60


@dataclass(frozen=True, slots=True)
class Wiring:
    """One agent's entry in a host. With `vault`, or with a vault for each project, it can reach no other."""

    host: Host
    name: str = DEFAULT_NAME
    vault: str | None = None
    project: Path | None = None
    hooks: bool = False
    vault_per_project: bool = False

    @property
    def vault_flags(self) -> list[str]:
        return ["--vault-per-project"] if self.vault_per_project else ["--vault", self.vault] if self.vault else []


def plan_install(wiring: Wiring, settings: Settings) -> list[ConfigFile]:
    """Return the files with their changes, unsaved. Raise InputError for a wrong option or a file that is broken."""
    _check(wiring)
    servers = open_servers(wiring.host, wiring.project)
    known = servers.section(wiring.host.key).get(wiring.name, {})
    if known and not is_ours(known):
        raise InputError(f"{servers.path} has another server named {wiring.name!r}. Pick another --name.")
    entry = server_entry(wiring, settings)
    # What the user has added to the entry stays.
    entry["env"] = known.get("env", {}) | entry["env"]
    servers.put(wiring.host.key, wiring.name, known | entry)
    if wiring.host is not Host.CLAUDE_CODE:
        return [servers]
    hooks = ConfigFile(hooks_file(wiring.project))
    # Hooks of an earlier install must not go on writing to the vault that the entry has left.
    if wiring.hooks or any(_name_in(command) == wiring.name for command in hook_commands(hooks)):
        for event in HOOK_EVENTS:
            hook = {"type": "command", "command": _hook_command(wiring, entry["env"]), "timeout": _HOOK_TIMEOUT}
            hooks.put("hooks", event, [*_other_hooks(hooks, event, wiring.name), {"hooks": [hook]}])
    return [servers, hooks]


def plan_uninstall(wiring: Wiring) -> list[ConfigFile]:
    """Return the files without the entry of this name and its hooks, unsaved."""
    servers = open_servers(wiring.host, wiring.project)
    known = servers.section(wiring.host.key).get(wiring.name)
    if known and not is_ours(known):
        raise InputError(f"The server {wiring.name!r} in {servers.path} is not cen-memory, so it stays.")
    servers.put(wiring.host.key, wiring.name, None)
    if wiring.host is not Host.CLAUDE_CODE:
        return [servers]
    hooks = ConfigFile(hooks_file(wiring.project))
    for event in HOOK_EVENTS:
        if (others := _other_hooks(hooks, event, wiring.name)) != hooks.section("hooks").get(event, []):
            hooks.put("hooks", event, others or None)
    return [servers, hooks]


def open_servers(host: Host, project: Path | None) -> ConfigFile:
    return ConfigFile(servers_file(host, project), comments=host is Host.VSCODE)


def server_entry(wiring: Wiring, settings: Settings) -> dict[str, Any]:
    """Return how the host starts the server. A desktop program has neither the shell's PATH nor its variables."""
    passed = (*_MODEL_VARIABLES, *setting_variables(secret=False))
    entry: dict[str, Any] = {"type": "stdio"} if wiring.host in (Host.VSCODE, Host.CLAUDE_CODE) else {}
    entry["command"] = sys.executable
    entry["args"] = ["-P", "-m", "cen_server", "serve", *wiring.vault_flags]
    if wiring.host is Host.CODEX:
        entry["startup_timeout_sec"] = _CODEX_START_TIMEOUT
    entry["env"] = {name: os.environ[name] for name in passed if os.environ.get(name)} | {
        "CEN_HOME": str(settings.home)
    }
    return entry


def setting_variables(*, secret: bool) -> list[str]:
    """Return the `CEN_*` variables that hold a secret, which is never copied into a host's file, or the others."""
    fields = Settings.model_fields.items()
    return [f"CEN_{name.upper()}" for name, field in fields if ("Secret" in str(field.annotation)) == secret]


def is_ours(entry: object) -> bool:
    """Return whether a server's entry starts cen-memory, as installed or as written by hand."""
    if not isinstance(entry, dict) or not isinstance(entry.get("args", []), list):
        return False
    words = (str(word) for word in (entry.get("command", ""), *entry.get("args", [])))
    is_cen = any(re.search(r"(?:^|[/\\])(?:cen_server|cen-memory(?:\.exe)?)$", word) for word in words)
    return is_cen and "serve" in entry.get("args", []) and isinstance(entry.get("env", {}), dict)


def hook_commands(hooks: ConfigFile) -> Iterator[str]:
    """Yield the commands of our hooks in Claude Code's settings."""
    for event in HOOK_EVENTS:
        for group in _groups(hooks, event):
            yield from (hook["command"] for hook in group.get("hooks", []) if _name_in(hook.get("command")))


def _check(wiring: Wiring) -> None:
    if not re.fullmatch(_NAME, wiring.name):
        raise InputError("--name takes up to 30 letters, digits, hyphens and underscores, which every host accepts.")
    if (wiring.hooks or wiring.vault_per_project) and wiring.host is not Host.CLAUDE_CODE:
        raise InputError("--hooks and --vault-per-project are for claude-code only.")
    if wiring.vault and wiring.vault_per_project:
        raise InputError("Give either --vault or --vault-per-project.")


def _hook_command(wiring: Wiring, environment: dict[str, str]) -> str:
    variables = (f"--env={name}={environment[name]}" for name in setting_variables(secret=False) if name in environment)
    vault = "=".join(wiring.vault_flags)
    # Claude Code runs a hook through bash, on Windows too.
    words = [Path(sys.executable).as_posix(), "-P", "-m", HOOK_MODULE, f"--name={wiring.name}", vault, *variables]
    return shlex.join(filter(None, words))


def _name_in(command: object) -> str | None:
    found = re.search(rf"{re.escape(HOOK_MODULE)} --name=(\S+)", str(command))
    return found[1] if found else None


def _groups(hooks: ConfigFile, event: str) -> list[dict[str, Any]]:
    def are_objects(values: Any) -> bool:
        return isinstance(values, list) and all(isinstance(value, dict) for value in values)

    groups: list[dict[str, Any]] = hooks.section("hooks").get(event, [])
    if not (are_objects(groups) and all(are_objects(group.get("hooks", [])) for group in groups)):
        raise InputError(f"`hooks.{event}` in {hooks.path} is not a list of hooks, so the file is left as it is.")
    return groups


def _other_hooks(hooks: ConfigFile, event: str, name: str) -> list[dict[str, Any]]:
    kept = []
    for group in _groups(hooks, event):
        others = [hook for hook in group.get("hooks", []) if _name_in(hook.get("command")) != name]
        if others == group.get("hooks", []):
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
    return kept
