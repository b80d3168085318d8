"""A Claude Code transcript: what the human typed, what the agent answered and what it did, out of much else."""

from collections.abc import Iterator

from cen_core.domain.options import Options
from cen_core.domain.typed import command_arguments, typed
from cen_core.exchange.formats.claude import Block, blocks_of, spoken
from cen_core.exchange.formats.shapes import Objects, Shape, Time, each
from cen_core.exchange.formats.transcript import Occasion, Transcript
from cen_core.exchange.found import Found, Skip

HOST = "Claude Code"
_OTHERS = ("peer", "channel", "coordinator", "task-notification")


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


class _Origin(Shape):
    kind: str = ""


class _Attachment(Shape):
    type: str = ""
    command_mode: str = "prompt"
    prompt: str | tuple[Block, ...] = ""
    origin: _Origin | None = None


class _Line(Shape):
    type: str
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    request_id: str | None = None
    cwd: str | None = None
    timestamp: Time = None
    message: _Message | None = None
    attachment: _Attachment | None = None
    origin: _Origin | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False


def read(objects: Objects, options: Options) -> Iterator[Found]:
    yield from fill(transcript := Transcript(HOST), objects, options)
    yield from transcript.found()


def fill(transcript: Transcript, objects: Objects, options: Options) -> Iterator[Found]:
    """Add the lines to a transcript, and yield what is left out."""
    return each(objects, _Line, _Reader(transcript).add, options)


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._seen: set[str] = set()
        self._prompts: list[str | None] = []
        self._place_after: dict[str, int] = {}
        """For a line, the place in `_prompts` of the prompt that follows it."""

    def add(self, line: _Line) -> Iterator[Skip]:
        speaker, queued = line.type.strip().lower(), line.attachment
        queued = queued if queued and (queued.type, queued.command_mode) == ("queued_command", "prompt") else None
        if not (queued or speaker in ("user", "assistant")) or line.uuid in self._seen:
            return
        if line.uuid:
            self._seen.add(line.uuid)
        origin, occasion = (queued or line).origin, Occasion(line.timestamp, line.session_id)
        if line.is_sidechain or (origin and origin.kind in _OTHERS):
            yield Skip("another agent's message")
        elif queued:  # It was typed while the agent worked, whose replies still answer the prompt before.
            self._transcript.say("user", typed(_text(queued.prompt)), occasion)
        elif line.message is None:
            yield Skip("a turn without a message", faulty=True)
        elif (
            line.is_meta or line.is_compact_summary or line.is_api_error_message or line.message.model == "<synthetic>"
        ):
            yield Skip("a message that the host wrote")
        else:
            content = "" if line.message.role.lower() == "system" else line.message.content
            if not self._add_text(line, speaker, content, occasion):
                yield Skip("a system message, a tool call or its result")
            for block in () if isinstance(content, str) else content:
                if block.type == "tool_result":
                    self._transcript.actions(occasion).ended(block.tool_use_id, failed=block.is_error)
                elif block.type == "tool_use" and isinstance(block.input, dict):
                    self._transcript.actions(occasion).called(block.id, block.name, block.input, line.cwd)

    def _add_text(self, line: _Line, speaker: str, content: str | tuple[Block, ...], occasion: Occasion) -> bool:
        if speaker == "assistant":
            texts = [content] if isinstance(content, str) else blocks_of(content)
        else:
            if prompt := typed(_text(content)):
                self._add_prompt(line)
            texts = [prompt or command_arguments(_text(content))]
        for text in filter(str.strip, texts):
            self._transcript.say(speaker, text, occasion, (line.request_id or line.uuid) if speaker != "user" else None)
        return any(map(str.strip, texts))

    def _add_prompt(self, line: _Line) -> None:
        """A second prompt after the same line takes the place of the first, and of all that came of it."""
        if line.parent_uuid:
            place = self._place_after.setdefault(line.parent_uuid, len(self._prompts))
            self._transcript.abandoned.update(filter(None, self._prompts[place:]))
            del self._prompts[place:]
        self._prompts.append(line.uuid)
        self._transcript.prompt = line.uuid


def _text(content: str | tuple[Block, ...]) -> str:
    return content if isinstance(content, str) else spoken(content)
