"""A Claude Code transcript: what the human typed, what the agent answered and what it did, out of much else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cen_core.domain.atom import ACTIONS, Kind
from cen_core.domain.options import Options
from cen_core.exchange.formats.actions import Actions
from cen_core.exchange.formats.claude import Block, spoken
from cen_core.exchange.formats.shapes import Objects, Shape, Time, each
from cen_core.exchange.found import Found, Saying, Skip

_TAGS = (
    "command-(?:name|message|args)|local-command-(?:stdout|stderr|caveat)|bash-(?:input|stdout|stderr)"
    "|system-reminder|task-notification|user-prompt-submit-hook|ide_opened_file|ide_selection"
)
_NOT_TYPED = rf"(?s)<({_TAGS})>.*?(?:</\1>|\Z)|\[Request interrupted by user[^\]\n]{{0,40}}\]"


class _Block(Block):
    """The output of a tool is in no field here."""

    id: str = ""
    name: str = ""
    input: object = None
    tool_use_id: str = ""
    is_error: bool = False


class _Message(Shape):
    content: str | tuple[_Block, ...] = ""
    role: str = ""
    model: str = ""


class _Line(Shape):
    type: str
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    request_id: str | None = None
    cwd: str | None = None
    timestamp: Time = None
    message: _Message | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False


@dataclass(slots=True)
class _Turn:
    speaker: str
    text: str
    time: float | None
    session: str | None
    request: str | None
    prompt: str | None
    """The id of the prompt that it is, or that it answers."""
    actions: Actions | None = None
    """In place of a text, all that the agent did for that prompt."""


def read(objects: Objects, options: Options, last_reply: Saying | None = None) -> Iterator[Found]:
    """Yield the turns. `last_reply` is the answer to the last prompt, which the file may not have yet."""
    transcript = _Transcript()
    yield from each(objects, _Line, transcript.add, options)
    turns = transcript.turns
    if last_reply:
        prompt = turns[-1].prompt if turns else None
        turns.append(_Turn("assistant", last_reply.content, last_reply.time, last_reply.session, None, prompt))
    erasing = {turn.prompt for turn in turns if turn.actions and turn.actions.erases}
    for turn in turns:
        if turn.prompt in transcript.abandoned:
            yield Skip("a message that was edited or retried")
            continue
        if turn.prompt in erasing:
            yield Skip("an exchange in which a memory was erased")
            continue
        if turn.actions and not turn.actions.record():
            continue
        # A reply goes by its prompt's id, which is known before its own line is written and is kept when a session
        # is resumed under a new id.
        yield Saying(
            key=("claude-code", turn.prompt or turn.session, turn.speaker),
            content=turn.actions.record() if turn.actions else turn.text,
            kind=Kind.EPISODE,
            speaker=turn.speaker,
            time=turn.time,
            session=turn.session,
            source="Claude Code",
            tags=(ACTIONS,) if turn.actions else (),
        )


class _Transcript:
    def __init__(self) -> None:
        self.turns: list[_Turn] = []
        self.abandoned: set[str | None] = set()
        """The prompts that the user went back from."""
        self._seen: set[str] = set()
        self._prompts: list[str | None] = []
        self._actions: dict[str | None, Actions] = {}
        self._place_after: dict[str, int] = {}
        """For a line, the place in `_prompts` of the prompt that follows it."""

    def add(self, line: _Line) -> Iterator[Skip]:
        speaker = line.type.strip().lower()
        if speaker not in ("user", "assistant") or line.uuid in self._seen:
            return
        if line.uuid:
            self._seen.add(line.uuid)
        if line.message is None:
            yield Skip("a turn without a message", faulty=True)
        elif line.is_sidechain:
            yield Skip("a subagent's message")
        elif (
            line.is_meta or line.is_compact_summary or line.is_api_error_message or line.message.model == "<synthetic>"
        ):
            yield Skip("a message that the host wrote")
        else:
            if text := _text(line.message, speaker):
                self._add_turn(line, speaker, text)
            else:
                yield Skip("a system message, a tool call or its result")
            for block in () if isinstance(line.message.content, str) else line.message.content:
                self._add_action(line, block)

    def _add_action(self, line: _Line, block: _Block) -> None:
        prompt = self._prompts[-1] if self._prompts else None
        if block.type == "tool_result" and prompt in self._actions:
            self._actions[prompt].ended(block.tool_use_id, failed=block.is_error)
        elif block.type == "tool_use" and isinstance(block.input, dict):
            if prompt not in self._actions:
                self._actions[prompt] = Actions()
                self.turns.append(
                    _Turn("assistant", "", line.timestamp, line.session_id, None, prompt, self._actions[prompt])
                )
            self._actions[prompt].called(block.id, block.name, block.input, line.cwd)

    def _add_turn(self, line: _Line, speaker: str, text: str) -> None:
        if speaker == "user":
            self._add_prompt(line)
        elif line.request_id and self.turns and self.turns[-1].request == line.request_id:
            self.turns[-1].text += "\n\n" + text
            return
        prompt = self._prompts[-1] if self._prompts else None
        self.turns.append(_Turn(speaker, text, line.timestamp, line.session_id, line.request_id, prompt))

    def _add_prompt(self, line: _Line) -> None:
        """A second prompt after the same line takes the place of the first, and of all that came of it."""
        if line.parent_uuid:
            place = self._place_after.setdefault(line.parent_uuid, len(self._prompts))
            self.abandoned.update(filter(None, self._prompts[place:]))
            del self._prompts[place:]
        self._prompts.append(line.uuid)


def _text(message: _Message, speaker: str) -> str:
    if message.role.lower() == "system":
        return ""
    text = message.content if isinstance(message.content, str) else spoken(message.content)
    return (re.sub(_NOT_TYPED, "", text) if speaker == "user" else text).strip()
