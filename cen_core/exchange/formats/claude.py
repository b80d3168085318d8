"""Claude's export: `conversations.json`, and the memories that Claude had noted, in Markdown."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from cen_core.domain.atom import Kind, person
from cen_core.domain.options import Options
from cen_core.exchange.formats import notes
from cen_core.exchange.formats.shapes import Objects, Shape, Time, branch, each
from cen_core.exchange.found import Found, Saying, Skip

_PLACEHOLDER = "This block is not supported on your current device yet."


class Block(Shape):
    type: str
    text: str = ""


class _Message(Shape):
    uuid: str | None = None
    parent_message_uuid: str | None = None
    sender: str
    created_at: Time = None
    text: str = ""
    content: tuple[Block, ...] = ()
    attachments: tuple[object, ...] = ()


class _MemoryFile(Shape):
    path: str = ""
    content: str = ""
    updated_at: Time = None


class _Item(Shape):
    """A conversation, or an account's memories."""

    uuid: str | None = None
    name: str = ""
    created_at: Time = None
    current_leaf_message_uuid: str | None = None
    chat_messages: tuple[_Message, ...] = ()
    conversations_memory: str = ""
    project_memories: dict[str, str] = Field(default_factory=dict)
    memory_files: tuple[_MemoryFile, ...] = ()


def read(objects: Objects, options: Options) -> Iterator[Found]:
    def found_in(item: _Item) -> Iterator[Found]:
        summaries = [text for text in (item.conversations_memory, *item.project_memories.values()) if text]
        if item.memory_files and item.conversations_memory:
            yield Skip("Claude's earlier summary, which its memory files replace")
            del summaries[0]
        for text in summaries:
            yield from notes.read_lines(text.splitlines(), "Claude's memory", options)
        for file in item.memory_files:
            name = f"Claude's memory/{file.path.lstrip('/')}"
            yield from notes.read_lines(file.content.splitlines(), name, options, saved=file.updated_at)
        if not (summaries or item.memory_files or item.chat_messages):
            yield Skip("a conversation without messages")
        yield from _turns(item)

    return each(objects, _Item, found_in, options)


def spoken(blocks: Sequence[Block]) -> str:
    """Return the text of a message without its thinking and its use of tools."""
    return "\n\n".join(blocks_of(blocks))


def blocks_of(blocks: Sequence[Block]) -> list[str]:
    return [block.text for block in blocks if block.type.lower() == "text" and block.text.strip()]


def _turns(conversation: _Item) -> Iterator[Found]:
    session = conversation.uuid or f"{conversation.name} {conversation.created_at}"
    kept = _thread(conversation)
    for _ in range(len(conversation.chat_messages) - len(kept)):
        yield Skip("a message that was edited or retried")
    time = conversation.created_at
    for message in kept:
        time = message.created_at or time
        for _ in message.attachments:
            yield Skip("an attached document")
        text = spoken(message.content) if message.content else message.text
        yield Saying(
            key=("claude", session, message.uuid),
            content=text.replace(f"```\n{_PLACEHOLDER}\n```", "").replace(_PLACEHOLDER, ""),
            kind=Kind.EPISODE,
            speaker=person(message.sender),
            time=time,
            session=session,
            source=f"Claude: {conversation.name}".removesuffix(": "),
        )


def _thread(conversation: _Item) -> list[_Message]:
    messages = conversation.chat_messages
    named = {message.uuid: message for message in messages if message.uuid}
    parents = {name: message.parent_message_uuid for name, message in named.items()}
    dated = all(message.created_at for message in messages)
    ordered = sorted(messages, key=lambda message: (dated and message.created_at) or 0)
    if len(named) < len(messages) or not named.keys() & parents.values():
        return ordered
    inner = set(parents.values())
    newest = next((each.uuid for each in reversed(ordered) if each.uuid not in inner), None)
    leaf = conversation.current_leaf_message_uuid if conversation.current_leaf_message_uuid in named else newest
    return [named[name] for name in branch(leaf, parents)] if leaf else ordered
