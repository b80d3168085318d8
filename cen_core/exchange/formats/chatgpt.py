"""ChatGPT's export: conversations as trees, of which the branch that the user last saw is kept."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from cen_core.domain.atom import Kind
from cen_core.domain.options import Options
from cen_core.exchange.formats.shapes import Objects, Shape, Time, branch, each
from cen_core.exchange.found import Found, Saying, Skip

_SPOKEN = frozenset({"text", "multimodal_text", "code"})
# Citations and widgets stand between private-use characters; older exports have them in lenticular brackets.
_ENTITY = '\ue200entity\ue202\\["[^"]*","([^"]*)"[^\ue200\ue201]*\ue201'
_MARKER = (
    " ?\ue200[^\ue200\ue201]*\ue201|[\ue203-\ue206]|【[\\d:]+†[^【】]*】| ?\\b(?:file)?cite(?:turn\\d+[a-z]+\\d+)+"
)


class _Author(Shape):
    role: str


class _Content(Shape):
    content_type: str = "text"
    parts: list[Any] = Field(default_factory=list)
    text: str = ""


class _Metadata(Shape):
    is_visually_hidden_from_conversation: bool = False


class _Message(Shape):
    author: _Author
    content: _Content | None = None
    create_time: Time = None
    recipient: str = "all"
    metadata: _Metadata | None = None


class _Node(Shape):
    parent: str | None = None
    message: _Message | None = None


class _Conversation(Shape):
    id: str | None = None
    conversation_id: str | None = None
    title: str = ""
    create_time: Time = None
    current_node: str | None = None
    is_do_not_remember: bool = False
    mapping: dict[str, _Node] = Field(default_factory=dict)


def read(objects: Objects, options: Options) -> Iterator[Found]:
    return each(objects, _Conversation, _turns, options)


def _turns(conversation: _Conversation) -> Iterator[Found]:
    nodes = conversation.mapping
    if conversation.is_do_not_remember or not nodes:
        yield Skip("a conversation marked as not to be remembered" if nodes else "a conversation without messages")
        return
    session = conversation.id or conversation.conversation_id or f"{conversation.title} {conversation.create_time}"
    parents = {name: node.parent for name, node in nodes.items()}
    kept = branch(conversation.current_node if conversation.current_node in nodes else _last_leaf(nodes), parents)
    for name in nodes.keys() - set(kept):
        if nodes[name].message:
            yield Skip("a message that was edited or retried")
    time = conversation.create_time
    for name in kept:
        if (message := nodes[name].message) is None:
            continue
        time = message.create_time or time
        if reason := _why_not(message):
            yield Skip(reason)
        else:
            yield Saying(
                key=("chatgpt", session, name),
                content=_text(message),
                kind=Kind.EPISODE,
                speaker=message.author.role.strip().lower(),
                time=time,
                session=session,
                source=f"ChatGPT: {conversation.title}".removesuffix(": "),
            )


def _last_leaf(nodes: dict[str, _Node]) -> str:
    inner = {node.parent for node in nodes.values()}
    times = {name: (node.message and node.message.create_time) or 0 for name, node in nodes.items()}
    return max(reversed(nodes), key=lambda name: (name not in inner, times[name]))


def _why_not(message: _Message) -> str | None:
    if message.author.role.strip().lower() not in ("user", "assistant") or message.recipient.lower() != "all":
        return "a system message, a tool call or its result"
    is_hidden = message.metadata and message.metadata.is_visually_hidden_from_conversation
    if is_hidden or (message.content and message.content.content_type.lower() not in _SPOKEN):
        return "reasoning, custom instructions or another hidden message"
    return None


def _text(message: _Message) -> str:
    if message.content is None:
        return ""
    parts = (part.get("text") if isinstance(part, dict) else part for part in message.content.parts)
    text = "\n".join(part for part in parts if isinstance(part, str)) or message.content.text
    has_markers = "\ue200" in text or "\ue203" in text or "†" in text or "citeturn" in text
    return re.sub(_MARKER, "", re.sub(_ENTITY, r"\1", text)) if has_markers else text
