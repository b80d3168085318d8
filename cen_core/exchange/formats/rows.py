"""Rows of a table as turns or facts. The readers of CSV, SQLite and plain JSON share it."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from cen_core.domain.atom import Kind
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_NAME
from cen_core.domain.options import DateOrder, Options
from cen_core.exchange.dates import infer_order, read_time
from cen_core.exchange.found import Found, Notice, Saying, Skip
from cen_core.language.tokens import fold

# For each role, the names of its column, the likeliest first.
ROLES = {
    "content": "content text message memory body note notes fact utterance msg 内容 消息 文本 正文 记忆 笔记",
    "speaker": "speaker role sender author from who user username name 说话人 发言人 发送者 发送人 角色 作者 用户",
    "time": "timestamp datetime createdat createtime created sentat time ts when 时间 时间戳 创建时间 发送时间",
    "date": "date day 日期",
    "session": "session sessionid conversation conversationid thread threadid chat chatid 会话 会话id 对话",
    "tags": "tags tag labels categories category 标签 分类",
}

_NOT_PEOPLE = frozenset({"system", "tool", "function", "developer"})

Row = tuple[str, Mapping[str, object]]
"""Where it is, and its values by role."""


def find_columns(names: Sequence[str], options: Options) -> dict[str, int]:
    """Return the place of the column that has each role. One that the user named and that is absent is left out."""
    bare = [_bare(name) for name in names]
    named = {role: bare.index(_bare(name)) for role, name in options.columns.items() if name and _bare(name) in bare}
    for role, usual in ROLES.items():
        places = (bare.index(name) for name in usual.split() if name in bare)
        place = next((place for place in places if place not in named.values()), None)
        if role not in options.columns and place is not None:
            named[role] = place
    return named


def require_columns(names: Sequence[str], options: Options) -> dict[str, int]:
    """As `find_columns`, but raise InputError if the text's column or one that the user named is absent."""
    columns = find_columns(names, options)
    listed = ", ".join(name[:30] for name in names[:30] if name)
    for role, name in options.columns.items():
        if name and role not in columns:
            raise InputError(f"It has no column {name!r}. Its columns are: {listed}.")
    if "content" not in columns:
        raise InputError(f"Name the column that holds the text, with --column content=NAME. Its columns are: {listed}.")
    return columns


def describe(names: Sequence[str], columns: Mapping[str, int]) -> Iterator[Notice]:
    """Say which columns are not used, so that none is lost unseen."""
    if unused := [name for place, name in enumerate(names) if name.strip() and place not in columns.values()]:
        used = " ".join(f"{role}={names[place].strip()}" for role, place in columns.items())
        yield Notice(f"Columns read: {used}. Not read: {', '.join(unused)}. To change that, give --column ROLE=NAME.")


def read_rows(rows: Callable[[], Iterable[Row | Skip]], name: str, options: Options) -> Iterator[Found]:
    """Yield a turn for each row of a table with speakers or sessions, else a fact.

    The dates are looked at first, so that InputError for ambiguous ones comes before anything is written.
    """

    def written() -> Iterator[tuple[str, str]]:
        return ((row[0], _written(row[1])) for row in rows() if not isinstance(row, Skip))

    order = options.date_order or infer_order(text for _, text in written())
    for where, text in written() if order is None else ():
        try:
            read_time(text, options.zone)
        except InputError as error:
            raise InputError(f"At {where}, {error}.") from None
        except ValueError:  # It is reported with its row.
            continue
    for row in rows():
        yield row if isinstance(row, Skip) else _saying(*row, name, order, options)


def _saying(where: str, row: Mapping[str, object], name: str, order: DateOrder | None, options: Options) -> Found:
    content, speaker, session = (_text(row.get(role)) for role in ("content", "speaker", "session"))
    if not content:
        return Skip("a row without text", where)
    if isinstance(row["content"], bytes | dict | list):
        return Skip("a row whose content is not text", where, faulty=True)
    if speaker.lower() in _NOT_PEOPLE:
        return Skip("a system message, a tool call or its result")
    try:
        time = read_time(_written(row), options.zone, order)
    except ValueError as error:
        return Skip("a row whose time cannot be read", f"{where}: {error}", faulty=True)
    is_turn = "speaker" in row or "session" in row
    return Saying(
        key=("row", speaker, time, session),
        content=content,
        kind=Kind.EPISODE if is_turn else Kind.FACT,
        speaker=speaker or None,
        time=time,
        session=session or (name if is_turn else None),
        source=name,
        tags=tuple(tag.strip("\"' ") for tag in re.split(r"[,;|，；、]", _text(row.get("tags")).strip("[]"))),
    )


def _written(row: Mapping[str, object]) -> str:
    """Return the row's time, which a table may give in one column or as a day and a time of day."""
    day, time = _text(row.get("date")), _text(row.get("time"))
    return f"{day} {time}" if day and re.match(r"(?:[上下]午\s*)?\d\d?[:：]\d\d", time) else time or day


def _text(value: object) -> str:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value).strip()


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name[:MAX_NAME]))
