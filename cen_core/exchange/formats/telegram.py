"""Telegram Desktop's `result.json`, of one chat or of a whole account."""

from collections.abc import Iterator
from functools import partial

from pydantic import Field

from cen_core.domain.options import Options
from cen_core.exchange.formats import chats
from cen_core.exchange.formats.shapes import Shape, Time, bare, each
from cen_core.exchange.found import Found, Skip
from cen_core.exchange.jsonstream import objects
from cen_core.exchange.sources import Source


class _Styled(Shape):
    text: str = ""


class _Item(Shape):
    """A message, a chat, or the envelope around those. The messages of a single chat have come before it."""

    type: str = ""
    name: str = ""
    messages: "tuple[_Item, ...] | int | None" = None
    date: Time = None
    date_unixtime: Time = None
    sender: str = Field("", alias="from")
    from_id: str = ""
    forwarded_from: str = ""
    text: str | tuple[str | _Styled, ...] = ""


def read(source: Source, options: Options) -> Iterator[Found]:
    name = ""
    for found in objects(source, options.encoding):
        fields = {} if isinstance(found, Skip) else {bare(key): value for key, value in found.fields.items()}
        name = str(fields.get("name") or "") if isinstance(fields.get("messages"), int) else name
    return each(objects(source, options.encoding), _Item, partial(_turns, name, options), options)


def _turns(chat: str, options: Options, item: _Item) -> Iterator[Found]:
    parts = [item.text] if isinstance(item.text, str) else item.text
    text, time = (
        "".join(part if isinstance(part, str) else part.text for part in parts),
        item.date_unixtime or item.date,
    )
    if isinstance(item.messages, tuple):
        for message in item.messages:
            yield from _turns(item.name, options, message)
    elif item.type.lower() == "service":
        yield chats.NOTICE
    elif item.type.lower() != "message":
        return
    elif time is None:
        yield Skip("a message without a date", faulty=True)
    elif not text.strip():
        yield chats.NO_TEXT
    else:
        yield chats.turn(
            "Telegram", chat, item.forwarded_from or item.sender or item.from_id or chat, time, text, options
        )
