"""WhatsApp's export of a chat, as Android and the iPhone write it in any locale."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from cen_core.domain.errors import InputError
from cen_core.domain.options import DateOrder, Options
from cen_core.domain.text import legible
from cen_core.exchange.dates import possible_orders, read_time
from cen_core.exchange.formats import chats
from cen_core.exchange.found import Found, Skip
from cen_core.exchange.sources import MAX_PIECE, Source

_DAY = r"\d{1,4}(?:[./-] ?|年)\d\d?(?:[./-] ?|月)\d{1,4}[.日]?"
_HALF = r"(?i:[ap]\.? ?m\.?)|[上中下]午|[凌清]晨|[早晚]上|傍晚|半夜"
_CLOCK = rf"(?:(?P<before>{_HALF}) ?)?(?P<hour>\d\d?)[:.](?P<rest>\d\d(?:[:.]\d\d)?)(?: ?(?P<after>{_HALF}))?"
_WHEN = rf"(?:(?P<day>{_DAY}),? +(?:[^\W\d]{{1,3}}\.? )??)?{_CLOCK}(?:, (?P<later_day>{_DAY}))?"
_OPENING = rf"(?P<bracket>\[)?{_WHEN}(?(bracket)\] | [-–] )(?:(?P<speaker>[^:：\"“]{{1,60}})(?::(?: |$)|：))?"
_AFTERNOON = r"(?i)p|[中下]午|晚"
_HIDDEN = "\u200e\u200f\u202a\u202b\u202c\u2068\u2069"
_NO_TEXT = (
    r"(?i)<[^<>\n]{1,100}>|null|\S{1,100}\.\w{2,5} \([^()\n]{1,30}\)|(?:image|video|audio|sticker|GIF) omitted"
    r"|(?:This message was|You) deleted(?: this message)?\.?|(?:此|这条)消息已删除。?|你已删除[此这]条?消息。?"
)
_EDITED = r"(?i) ?<(?:This message was edited\.?|[此这]条?消息已经?过?编辑)>$"
_FIRST_LINES = 20


class _Message(NamedTuple):
    opening: re.Match[str]
    lines: list[str]
    number: int

    @property
    def day(self) -> str:
        return self.opening["day"] or self.opening["later_day"]


def is_chat(source: Source, options: Options) -> bool:
    """Return whether some of the first lines are messages with a speaker, and hardly more than a title is above."""
    lines = islice(filter(str.strip, source.lines(options.encoding)), _FIRST_LINES)
    found = [(number, each["speaker"]) for number, line in enumerate(lines) if (each := _opening(line))]
    return any(speaker for _, speaker in found) and (found[0][0] == 0 or (found[0][0] < 4 and len(found) > 1))


def read(source: Source, options: Options) -> Iterator[Found]:
    order = options.date_order or _order(source, options)
    chat = re.sub(r"(?i)^(?:WhatsApp[ -]+Chat(?: with| -)?|_?chat$)", "", source.name.stem).strip()
    for message in _messages(source, options):
        if isinstance(message, Skip):
            yield message
            continue
        try:
            time = read_time(f"{message.day.rstrip('.')} {_clock(message.opening)}", options.zone, order)
        except ValueError as error:
            yield Skip("a message whose time cannot be read", f"line {message.number}: {error}", faulty=True)
            continue
        # The iPhone opens its own words with a mark of direction.
        is_the_apps = message.lines[0].startswith("\u200e")
        text = re.sub(_EDITED, "", _shown("\n".join(message.lines)).strip())
        if not (speaker := message.opening["speaker"]) or time is None:
            yield chats.NOTICE
        elif is_the_apps or not text or re.fullmatch(_NO_TEXT, text):
            yield chats.NO_TEXT
        else:
            yield chats.turn("WhatsApp", chat, speaker.lstrip("~ "), time, text, options)


def _messages(source: Source, options: Options) -> Iterator[_Message | Skip]:
    message, size = None, 0
    for number, line in enumerate(map(legible, source.lines(options.encoding)), 1):
        if opening := _opening(line):
            yield from filter(None, [message])
            text = opening.string[opening.end() :]
            is_marked = f"\u200e{text[:20]}" in line and bool(text)
            message, size = _Message(opening, ["\u200e" * is_marked + text], number), 0
        elif message:
            message.lines.append(line.rstrip())
            if (size := size + len(line)) > MAX_PIECE:
                raise InputError(f"The message at line {message.number} is past the limit of {MAX_PIECE:,} characters.")
        elif line.strip():
            yield Skip("a line above the first message")
    yield from filter(None, [message])


def _opening(line: str) -> re.Match[str] | None:
    found = re.match(_OPENING, _shown(line).replace("\u202f", " ").replace("\xa0", " ").strip())
    return found if found and (found["day"] or found["later_day"]) else None


def _shown(text: str) -> str:
    return text.translate(dict.fromkeys(map(ord, _HIDDEN)))


def _clock(opening: re.Match[str]) -> str:
    hour, half = int(opening["hour"]), opening["before"] or opening["after"]
    if half and hour <= 12 and not (half == "中午" and hour == 11):
        hour = hour % 12 + 12 * bool(re.search(_AFTERNOON, half))
    return f"{hour:02}:{opening['rest'].replace('.', ':')}"


def _order(source: Source, options: Options) -> DateOrder | None:
    """Return the one order in which all the days exist and follow one another. Raise InputError if there are two."""
    days = list(dict.fromkeys(each.day for each in _messages(source, options) if isinstance(each, _Message)))
    orders = possible_orders(days)
    orders = orders - {DateOrder.YMD} or orders  # Locales that put the year first write it in full.

    def in_order(order: DateOrder | None) -> list[float]:
        found = []
        for day in days:
            try:
                found.append(read_time(day.rstrip("."), options.zone, order) or 0)
            except InputError:
                raise
            except ValueError:  # It is reported with its message.
                continue
        return found

    rising = {order for order in orders if all(first <= second for first, second in pairwise(in_order(order)))}
    if len(orders := rising or orders) > 1 and len({tuple(in_order(order)) for order in orders}) > 1:
        in_order(None)
    return min(orders, default=None)
