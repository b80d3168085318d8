"""A coding agent's session, whichever host logged it: each prompt, the replies to it, and one record of the actions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cen_core.domain.atom import ACTIONS, Kind
from cen_core.exchange.formats.actions import Actions
from cen_core.exchange.found import Found, Saying, Skip


class Occasion(NamedTuple):
    time: float | None
    session: str | None


@dataclass(slots=True)
class _Turn:
    speaker: str
    occasion: Occasion
    prompt: str | None
    blocks: list[str] = field(default_factory=list)
    request: str | None = None
    actions: Actions | None = None
    """In place of a text, all that the agent did for that prompt."""


class Transcript:
    """`host` is its name as people write it. Whatever is added belongs to the `prompt` of that moment."""

    def __init__(self, host: str) -> None:
        self._host = host
        self.prompt: str | None = None
        self.abandoned: set[str | None] = set()
        """The prompts that the user went back from."""
        self._turns: list[_Turn] = []
        self._actions: dict[str | None, Actions] = {}

    def say(self, speaker: str, text: str, occasion: Occasion, request: str | None = None) -> None:
        """Add a turn or, if the last one came of the same `request` to the model, a further block of that."""
        if request and self._turns and self._turns[-1].request == request:
            self._turns[-1].blocks.append(text)
        else:
            self._turns.append(_Turn(speaker, occasion, self.prompt, [text], request))

    def end_with(self, reply: str, occasion: Occasion) -> None:
        """Add the last block of the agent's answer, unless the log has it already."""
        last = next((each for each in reversed(self._turns) if each.blocks), None)
        if reply.strip() and not (last and last.speaker == "assistant" and reply.split() in _endings(last.blocks)):
            self.say("assistant", reply, occasion)

    def actions(self, occasion: Occasion) -> Actions:
        if self.prompt not in self._actions:
            self._actions[self.prompt] = Actions()
            self._turns.append(_Turn("assistant", occasion, self.prompt, actions=self._actions[self.prompt]))
        return self._actions[self.prompt]

    def found(self) -> Iterator[Found]:
        erasing = {prompt for prompt, actions in self._actions.items() if actions.erases}
        for turn in self._turns:
            blocks = [turn.actions.record()] if turn.actions else turn.blocks
            if turn.prompt in self.abandoned:
                yield Skip("a message that was edited or retried")
            elif turn.prompt in erasing:
                yield Skip("an exchange in which a memory was erased")
            elif any(blocks):
                # A reply goes by its prompt's id, which is known before its own line is written and is kept when a
                # session is resumed under a new id.
                yield Saying(
                    key=(self._host.lower().replace(" ", "-"), turn.prompt or turn.occasion.session, turn.speaker),
                    content="\n\n".join(blocks),
                    blocks=tuple(blocks) if len(blocks) > 1 else (),
                    kind=Kind.EPISODE,
                    speaker=turn.speaker,
                    time=turn.occasion.time,
                    session=turn.occasion.session,
                    source=self._host,
                    tags=(ACTIONS,) if turn.actions else (),
                )


def _endings(blocks: list[str]) -> list[list[str]]:
    return [blocks[-1].split(), " ".join(blocks).split()]
