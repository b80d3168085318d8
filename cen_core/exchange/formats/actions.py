"""One short record of what an agent did in a turn: the files that it changed, its commands, and its to-do list."""

from collections.abc import Mapping
from pathlib import PurePath

_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")
_FILES, _COMMANDS, _ITEMS = 12, 6, 12
_LONGEST = 100
_OUTCOMES = {None: "no result", False: "ok", True: "failed"}


class Actions:
    """It is told of each call and of whether it failed, and never of any output."""

    def __init__(self) -> None:
        self._files: dict[str, str] = {}
        self._commands: dict[str, str] = {}
        self._failed: dict[str, bool] = {}
        self._items: list[str] = []
        self.erases = False
        """Whether the agent erased a memory. What was said about that would put it back."""

    def called(self, call: str, tool: str, arguments: Mapping[str, object], folder: str | None) -> None:
        file, command, items = (
            arguments.get("file_path") or arguments.get("notebook_path"),
            *map(arguments.get, ("command", "todos")),
        )
        if tool in _EDITS and isinstance(file, str):
            is_inside = folder and PurePath(file).is_relative_to(folder)
            self._files[call] = PurePath(file).relative_to(folder or "").as_posix() if is_inside else file
        elif tool in _SHELLS and isinstance(command, str):
            self._commands[call] = command
        elif tool.endswith("memory_forget"):
            self.erases |= bool(arguments.get("erase"))
        elif tool == "TodoWrite" and isinstance(items, list):
            self._items = [
                f"{'Done' if each.get('status') == 'completed' else 'To do'}: {_line(str(each['content']))}"
                for each in items
                if isinstance(each, dict) and each.get("content")
            ]

    def ended(self, call: str, *, failed: bool) -> None:
        self._failed[call] = failed

    def record(self) -> str:
        """Return the record, or nothing if the agent only read. A command that was repeated has its last outcome."""
        files = list(dict.fromkeys(file for call, file in self._files.items() if not self._failed.get(call)))
        outcomes = {_line(command): _OUTCOMES[self._failed.get(call)] for call, command in self._commands.items()}
        commands = [f"{command} ({outcome})" for command, outcome in outcomes.items()]
        lines = [f"Changed: {_listed(files, _FILES, ', ')}"] * bool(files)
        lines += [f"Ran: {_listed(commands, _COMMANDS, '; ')}"] * bool(commands)
        return "\n".join([*lines, *self._items[:_ITEMS]])


def _line(text: str) -> str:
    """Return its first line, cut between words: half of a secret might no longer be known for one."""
    first, *rest = text.strip().splitlines() or [""]
    kept = first if len(first) <= _LONGEST else first[: _LONGEST + 1].rpartition(" ")[0]
    return kept + " …" * bool(rest or kept != first)


def _listed(some: list[str], most: int, between: str) -> str:
    return between.join([*some[-most:], *[f"and {len(some) - most} more"] * (len(some) > most)])
