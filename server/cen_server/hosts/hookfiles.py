"""Our hooks in a host's file, beside those of others."""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from cen_core.domain.errors import InputError
from cen_server.hosts.configfile import ConfigFile
from cen_server.hosts.dialects import DIALECTS, Moment
from cen_server.hosts.places import Host

MODULE, PROGRAM = "cen_server.hosts.hook", "cen-memory-hook"

_TIMEOUT, _TIMEOUT_AT_THE_END = 20, 3

Hook = dict[str, Any]


def put_hooks(file: ConfigFile, host: Host, name: str, words: Sequence[str] | None) -> None:
    """Make these words the command of an entry's hooks or, with None, take its hooks out."""
    dialect = DIALECTS[host]
    if words and host is Host.CURSOR and "version" not in file.section():
        file.put(("version",), 1)
    for event, moment in dialect.events.items():
        kept = _without(_listed(file, event), name)
        if words:
            timeout = dialect.ticks * (_TIMEOUT_AT_THE_END if moment is Moment.END else _TIMEOUT)
            hook = {"type": "command", **spelt(host, words), "timeout": timeout}
            kept.append(hook if host is Host.CURSOR else {"hooks": [hook]})
        if kept != _listed(file, event):
            file.put(("hooks", event), kept or None)


def spelt(host: Host, words: Sequence[str], platform: str = sys.platform) -> Hook:
    """Return a command as the host runs it: Claude Code with no shell, the others in PowerShell or a POSIX one."""
    if host is Host.CLAUDE_CODE:
        return {"command": words[0], "args": list(words[1:])}
    if platform == "win32":
        return {"command": " ".join(["&", *("'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'" for word in words)])}
    return {"command": shlex.join(words)}


def our_hooks(file: ConfigFile, host: Host) -> Iterator[tuple[str, str, str]]:
    """Yield the event, the entry's name and the program of each."""
    for event in DIALECTS[host].events:
        for hook in (hook for each in _listed(file, event) for hook in each.get("hooks", [each])):
            if name := _name_in(hook):
                yield event, name, str(hook["command"]) if "args" in hook else _program(str(hook["command"]))


def _program(command: str) -> str:
    quoted = re.match(r"& '((?:[^']|'')*)'", command)
    return quoted[1].replace("''", "'") if quoted else shlex.split(command)[0]


def _name_in(hook: Hook) -> str | None:
    found = re.search(
        rf"(?:{re.escape(MODULE)}|{PROGRAM})\W+--name=([\w-]+)", f"{hook.get('command')} {hook.get('args')}"
    )
    return found[1] if found else None


def _listed(file: ConfigFile, event: str) -> list[Hook]:
    """Return an event's hooks, or its groups of them."""

    def are_objects(values: Any) -> bool:
        return isinstance(values, list) and all(isinstance(value, dict) for value in values)

    listed: list[Hook] = file.section("hooks").get(event, [])
    if not (are_objects(listed) and all(are_objects(each.get("hooks", [])) for each in listed)):
        raise InputError(f"`hooks.{event}` in {file.path} is not a list of hooks, so the file is left as it is.")
    return listed


def _without(listed: list[Hook], name: str) -> list[Hook]:
    kept = []
    for each in (each for each in listed if _name_in(each) != name):
        others = [hook for hook in each.get("hooks", []) if _name_in(hook) != name]
        if others == each.get("hooks", []):
            kept.append(each)
        elif others:
            kept.append(each | {"hooks": others})
    return kept
