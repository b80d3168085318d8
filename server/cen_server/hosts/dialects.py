"""How each host names the moments of a session, what it tells a hook, and how it takes the answer.

A hook imports this before anything heavy, so it needs the standard library alone.
"""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from cen_server.hosts.places import Host


class Moment(Enum):
    START = auto()
    PROMPT = auto()
    REPLY = auto()
    END = auto()
    """After an interruption or an error, no reply comes."""


class Dialect(NamedTuple):
    title: str
    events: Mapping[str, Moment]
    has_transcript: bool
    """Whether it keeps one that we can read. Otherwise the turns are taken from the events."""
    ticks: int = 1
    """The units of its timeouts in a second."""


_CLAUDES = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "Stop": Moment.REPLY,
    "SessionEnd": Moment.END,
}
DIALECTS = {
    Host.CLAUDE_CODE: Dialect("Claude Code", _CLAUDES, has_transcript=True),
    Host.CODEX: Dialect("Codex", _CLAUDES, has_transcript=True),
    Host.GEMINI: Dialect(
        "Gemini CLI",
        {"SessionStart": Moment.START, "BeforeAgent": Moment.PROMPT, "AfterAgent": Moment.REPLY},
        has_transcript=False,
        ticks=1000,
    ),
    Host.CURSOR: Dialect(
        "Cursor",
        {"sessionStart": Moment.START, "beforeSubmitPrompt": Moment.PROMPT, "afterAgentResponse": Moment.REPLY},
        has_transcript=False,
    ),
}


class Event(NamedTuple):
    """What a host has told a hook. A field that it did not send is empty."""

    host: Host
    name: str
    session: str
    turn: str
    folder: str
    transcript: str
    prompt: str
    reply: str

    @classmethod
    def of(cls, host: Host, given: Mapping[str, Any]) -> "Event":
        """VS Code and Cursor also run the hooks of Claude Code, with their own names. Raise KeyError for no event."""
        fields = {name.replace("_", "").lower(): value for name, value in given.items()}
        fields["root"] = next(iter(fields.get("workspaceroots") or ()), None)

        def first(*names: str) -> str:
            return next((value for value in map(fields.get, names) if value and isinstance(value, str)), "")

        name = first("hookeventname")
        speaking = {event: each for each in (*DIALECTS, host) for event in DIALECTS[each].events}
        return cls(
            speaking[name],
            name,
            session=first("sessionid", "conversationid"),
            turn=first("turnid", "promptid", "generationid"),
            folder=first("cwd", "root"),
            transcript=first("transcriptpath"),
            prompt=first("prompt"),
            reply=first("lastassistantmessage", "promptresponse", "text"),
        )

    @property
    def moment(self) -> Moment:
        return DIALECTS[self.host].events[self.name]

    def with_context(self, context: str) -> dict[str, Any]:
        if self.host is Host.CURSOR:
            return {"continue": True, "additional_context": context}
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": context}}


def warning(host: Host, text: str) -> dict[str, Any]:
    """Return the output that shows a text to the user. In Cursor, only the agent can do that."""
    if host is Host.CURSOR:
        return {"continue": True, "additional_context": f"Tell the user this, in one line: {text}"}
    return {"systemMessage": text}
