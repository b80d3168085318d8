"""The Agent Memory Leaderboard's Add and Search. A refusal ends a run there, so whatever has a meaning is accepted."""

import asyncio
import math
import secrets
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cen_core.domain.atom import digest
from cen_core.domain.clock import to_datetime
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_NAME, MAX_QUERY, Turn
from cen_core.domain.replies import Result
from cen_core.domain.text import plain
from cen_core.engine import Engine
from cen_server.http.gate import grant_of
from cen_server.http.metrics import Metrics
from cen_server.http.replies import read_object, reply

PREFIX = "aml/"
"""A user's vault is this and their id, so that a token can be kept to these vaults."""
MAX_TOP_K = 1000

_AT_ONCE = 16
_WHOLE = 10_000
_MILLISECONDS = (-3e13, 2.2e14)  # The years 1019 to 8941, within those that the engine takes.
_MONTHS = "January February March April May June July August September October November December"


class Leaderboard:
    """Requests past `_AT_ONCE` wait their turn, which bounds the open vaults and their files."""

    def __init__(self, engine: Engine, metrics: Metrics) -> None:
        self._engine, self._metrics = engine, metrics
        self._turn = asyncio.Semaphore(_AT_ONCE)
        self._adding: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def routes(self) -> list[Route]:
        return [Route("/add", self.add, methods=["POST"]), Route("/search", self.search, methods=["POST"])]

    async def add(self, request: Request) -> Response:
        """Answer once the turns are durable and have their vectors."""
        body = await read_object(request)
        vault = vault_of(body.get("user_id"))
        grant_of(request)(vault, True)
        if not isinstance(body.get("messages") or [], list | dict | str):
            raise InputError("`messages`: must be a list.")
        # One Add for each user at a time: several would each embed all that the user's vault lacks.
        async with self._adding.setdefault(vault, asyncio.Lock()), self._turn:
            key, session = (None if body.get(name) == "" else body.get(name) for name in ("request_id", "session_id"))
            memory, named = self._engine.vault(vault), None if session is None else _label(str(session), MAX_NAME)
            await memory.add_turns(_turns(body), session=named, key=secrets.token_hex() if key is None else key)
            await memory.catch_up(judge=False)
        return reply({"success": True} | {key: body.get(key) for key in ("request_id", "user_id", "session_id")})

    async def search(self, request: Request) -> Response:
        body = await read_object(request)
        vault, query, top_k = vault_of(body.get("user_id")), _text(body.get("query")), _number(body.get("top_k"))
        grant_of(request)(vault, False)
        top_k = 100 if top_k is None else int(min(top_k, MAX_TOP_K))
        if len(query) > MAX_QUERY:  # The question stands before or after what it quotes.
            query = f"{query[: MAX_QUERY // 2 - 1]}\n{query[-MAX_QUERY // 2 :]}"
        if not (query and top_k > 0):
            return reply({"data": []})
        async with self._turn:
            found = await self._engine.vault(vault).rank(query, top_k)
        self._metrics.retrieved(found.timings)
        # What was true before answers some questions, so it may have the last tenth of the places.
        served = found.results[: top_k - min(len(found.withheld), top_k // 10)]
        data = [_item(each) for each in [*served, *found.withheld][:top_k]]
        return reply({"data": data} | ({"degraded": found.degraded} if found.degraded else {}))


def vault_of(user: object) -> str:
    """Return a user's vault. No two ids share one: those that are not fit for a name go by a digest."""
    if not isinstance(user, str | int) or user == "":
        raise InputError("`user_id`: is missing. It says whose memory is meant.")
    return PREFIX + _label(str(user), MAX_NAME - len(PREFIX))


def _turns(body: dict[str, Any]) -> Iterator[Turn]:
    messages = body.get("messages") or []
    for each in messages if isinstance(messages, list) else [messages]:
        message = each if isinstance(each, dict) else {"content": each}
        stamp = _number(message.get("timestamp"))
        said = to_datetime(stamp / 1000, UTC) if stamp and _MILLISECONDS[0] < stamp < _MILLISECONDS[1] else None
        yield Turn(_joined(message.get("content")), _text(message.get("role"))[:MAX_NAME] or "user", said)


def _text(content: object) -> str:
    return plain(_joined(content))


def _joined(content: object) -> str:
    """Return a string, or the text parts of an array. Images are left out."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(str(text) for text in texts if isinstance(text, str | int | float))


def _number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and not isinstance(value, bool) else None


def _label(text: str, limit: int) -> str:
    is_fit = len(text) <= limit and text.isprintable() and not text.startswith("#")
    return text if is_fit else "#" + digest(text, size=20)


def _item(result: Result) -> dict[str, Any]:
    """`content` goes to the answering model as it is, so it holds the date, the speaker and what we know of it."""
    notes = [_in_words(result.time)] if result.time else []
    notes += ["changed later"] if result.replaced_by or result.superseded_by else []
    text = result.content if len(result.content) <= _WHOLE else result.passage
    meant = [f"{phrase}: {_span_in_words(span)}" for phrase, span in result.dates.items()]
    content = f"[{', '.join(notes)}] " * bool(notes) + f"{result.speaker or 'user'}: {text}"
    item = {"id": result.id, "content": content + f" ({'; '.join(meant)})" * bool(meant), "score": result.score or 0}
    return item | ({"created_at": _in_utc(result.time)} if result.time else {})


def _in_words(day: date) -> str:
    return f"{day.day} {_MONTHS.split()[day.month - 1]} {day.year}"


def _span_in_words(span: str) -> str:
    return " to ".join(_in_words(date.fromisoformat(day)) for day in span.split("..") if day)


def _in_utc(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
