"""A Codex session's log: what the human typed, what the agent answered and what it did, out of much else."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import Field

from cen_core.domain.options import Options
from cen_core.domain.typed import typed
from cen_core.exchange.formats.actions import Actions
from cen_core.exchange.formats.shapes import Objects, Shape, Time, each
from cen_core.exchange.formats.transcript import Occasion, Transcript
from cen_core.exchange.found import Found, Skip

HOST = "Codex"
_SHELLS = ("shell", "shell_command", "exec_command")
_PATCHED = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)$"
_STATUS = r'(?i)(?:exit(?:ed with)?[ _]code"?:? ?)(\d+)'


class _Origins(Shape):
    content_item_kinds: tuple[str, ...] = ()


class _Payload(Shape):
    type: str = ""
    id: str | None = None
    turn_id: str | None = None
    cwd: str | None = None
    source: object = None
    role: str = ""
    content: object = None
    origins: _Origins | None = Field(None, alias="internalchatmessagemetadatapassthrough")
    call_id: str = ""
    name: str = ""
    arguments: object = None
    input: object = None
    output: object = None


class _Line(Shape):
    type: str
    timestamp: Time = None
    payload: _Payload | None = None


def read(objects: Objects, options: Options) -> Iterator[Found]:
    yield from fill(transcript := Transcript(HOST), objects, options)
    yield from transcript.found()


def fill(transcript: Transcript, objects: Objects, options: Options, session: str | None = None) -> Iterator[Found]:
    """Add the lines to a transcript, and yield what is left out. Only a log's first line names the `session`."""
    return each(objects, _Line, _Reader(transcript, session).add, options)


class _Reader:
    def __init__(self, transcript: Transcript, session: str | None) -> None:
        self._transcript, self._session = transcript, session
        self._folder: str | None = None
        self._is_subagent = False

    def add(self, line: _Line) -> Iterator[Skip]:
        if (item := line.payload) is None:
            return
        kind, occasion = line.type.lower(), Occasion(line.timestamp, self._session)
        self._folder = item.cwd or self._folder
        if kind == "session_meta":
            self._session, self._is_subagent = item.id, isinstance(item.source, dict) and "subagent" in item.source
        elif item.turn_id and (kind == "turn_context" or item.type == "task_started"):
            self._transcript.prompt = item.turn_id
        elif kind != "response_item":
            return
        elif self._is_subagent:
            yield Skip("another agent's message")
        elif item.type.lower() == "message" and (text := _text(item)):
            self._transcript.say(item.role.lower(), text, occasion)
        else:
            if item.call_id:
                self._act(self._transcript.actions(occasion), item)
            yield Skip("a system message, a tool call or its result")

    def _act(self, actions: Actions, item: _Payload) -> None:
        """Tell of a call in the words of Claude Code's tools. Of an output, only the exit status is looked at."""
        given = _arguments(item)
        if item.type.endswith("_output"):
            if status := re.search(_STATUS, str(item.output)[:400]):
                actions.ended(item.call_id, failed=status[1] != "0")
        elif item.name == "apply_patch":
            for file in re.findall(_PATCHED, str(item.input or given.get("input"))):
                actions.called(f"{item.call_id} {file}", "Edit", {"file_path": file}, self._folder)
        elif item.name in _SHELLS:
            words = given.get("cmd") or given.get("command")
            command = " ".join(map(str, words)).removeprefix("bash -lc ") if isinstance(words, list) else words
            actions.called(item.call_id, "Bash", {"command": command}, self._folder)
        elif item.name == "update_plan" and isinstance(plan := given.get("plan"), list):
            steps = [step | {"content": step.get("step")} for step in plan if isinstance(step, dict)]
            actions.called(item.call_id, "TodoWrite", {"todos": steps}, self._folder)
        else:
            actions.called(item.call_id, item.name, given, self._folder)


def _arguments(item: _Payload) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):  # The model wrote them, and Codex has refused the call too.
        if isinstance(found := json.loads(str(item.arguments or "{}")), dict):
            return found
    return {}


def _text(item: _Payload) -> str:
    blocks = item.content if isinstance(item.content, list) else [{"text": item.content}]
    texts = [text for block in blocks if isinstance(block, dict) and isinstance(text := block.get("text"), str)]
    kinds = item.origins.content_item_kinds if item.origins else ()
    if item.role.lower() == "user" and (not kinds or any(each.startswith(("user.", "unknown")) for each in kinds)):
        return "\n\n".join(filter(None, map(typed, texts)))
    return "\n\n".join(texts).strip() if item.role.lower() == "assistant" else ""
