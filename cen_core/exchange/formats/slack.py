"""A Slack export: a folder for each channel, a file for each day, and `users.json` with the names."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from cen_core.domain.options import Options
from cen_core.exchange.formats import chats
from cen_core.exchange.formats.shapes import Shape, Time, each
from cen_core.exchange.found import Found, Notice
from cen_core.exchange.jsonstream import objects
from cen_core.exchange.sources import Source

_WRITTEN = ("", "thread_broadcast", "file_share", "me_message")
_LINK = r"<([^<>|]+)(?:\|([^<>]*))?>"


class _Person(Shape):
    id: str = ""
    name: str = ""
    real_name: str = ""
    profile: "_Person | None" = None

    @property
    def called(self) -> str:
        return self.real_name or (self.profile and self.profile.real_name) or self.name


class _Message(Shape):
    ts: Time
    subtype: str = ""
    user: str = ""
    user_profile: _Person | None = None
    bot_id: str = ""
    text: str = ""
    thread_ts: str = ""


def read(source: Source, options: Options) -> Iterator[Found]:
    names, unnamed = _names(source.people, options.encoding) if source.people else {}, set[str]()
    channel = source.name.parent.name or (source.path.parent.name if source.path else "")

    def shown(link: re.Match[str]) -> str:
        target, label = link.groups()
        if target[0] in "@#!":
            return target[0].replace("!", "@") + (names.get(target[1:]) or label or target[1:]).lstrip("@")
        target = target.removeprefix("mailto:")
        return f"{label} ({target})" if label and label not in target else target

    def found_in(message: _Message) -> Iterator[Found]:
        text = re.sub(_LINK, shown, message.text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        if message.subtype.lower() not in _WRITTEN or message.bot_id or message.ts is None or not message.user:
            yield chats.NOTICE
        elif not text.strip():
            yield chats.NO_TEXT
        else:
            name = names.get(message.user) or (message.user_profile and message.user_profile.called)
            unnamed.update(() if name else [message.user])
            turn = chats.turn("Slack", f"#{channel}", name or message.user, message.ts, text, options)
            thread = f"#{channel} thread {message.thread_ts}" if message.thread_ts else turn.session
            yield replace(turn, key=("slack", message.user, message.ts), session=thread)

    yield from each(objects(source, options.encoding), _Message, found_in, options)
    if unnamed and not source.people:
        yield Notice("Its speakers are named by their ids. For their names, import the folder that has users.json.")


@lru_cache(maxsize=1)
def _names(people: Source, encoding: str) -> dict[str, str]:
    names: dict[str, str] = {}

    def note(person: _Person) -> tuple[()]:
        names[person.id] = person.called
        return ()

    list(each(objects(people, encoding), _Person, note, Options()))  # One who cannot be read goes by their id.
    return names
