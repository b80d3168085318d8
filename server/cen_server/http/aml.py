"""The Agent Memory Leaderboard's Add and Search. A refusal ends a run there, so whatever has a meaning is accepted."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from datetime import UTC, date, datetime
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cen_core import keeper
from cen_core.cognition import turns
from cen_core.domain.atom import Atom, Kind, Mention, Origin, digest
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_CONTENT, MAX_NAME, MAX_QUERY
from cen_core.domain.replies import Result
from cen_core.domain.settings import Settings
from cen_core.engine import Engine
from cen_core.exchange.found import plain
from cen_core.language.cues import Cue
from cen_core.models.jobs import Role
from cen_core.retrieval import pipeline
from cen_core.retrieval.request import Request as Asked
from cen_core.state.ledger import Ledger
from cen_core.state.replica import Replica
from cen_core.writing.intake import admit, govern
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
        async with self._adding.setdefault(vault, asyncio.Lock()), self._replica(vault) as replica:
            await _append_once(replica, list(_mentions(body, self._engine.settings)))
            while keeper.pending(replica)[0]:
                wait = await keeper.embed(replica)  # Another server may be making them.
                await asyncio.sleep(wait or 0)
        return reply({"success": True} | {key: body.get(key) for key in ("request_id", "user_id", "session_id")})

    async def search(self, request: Request) -> Response:
        body = await read_object(request)
        vault, query, top_k = vault_of(body.get("user_id")), _text(body.get("query")), _number(body.get("top_k"))
        grant_of(request)(vault, False)
        top_k = 100 if top_k is None else int(min(top_k, MAX_TOP_K))
        if len(query) > MAX_QUERY:  # The question stands before or after what it quotes.
            query = f"{query[: MAX_QUERY // 2 - 1]}\n{query[-MAX_QUERY // 2 :]}"
        async with self._replica(vault) as replica:
            ledger, settings = (await replica.current()).ledger, replica.settings
            if not (query and top_k > 0 and len(ledger.atoms)):
                return reply({"data": []})
            if replica.models.is_on(Role.EMBEDDER):
                await replica.models.require(Role.EMBEDDER, patient=True)
            asked = Asked(
                query=query,
                top_k=top_k,
                now=_now(ledger),
                amplify=settings.enable_l2,
                refine=settings.enable_l3,
                guard=settings.enable_l4,
                exhaustive=True,
            )
            found = await pipeline.retrieve(replica, asked)
        self._metrics.retrieved(found.timings)
        # What was true before answers some questions, so it may have the last tenth of the places.
        served = found.results[: top_k - min(len(found.withheld), top_k // 10)]
        data = [_item(each) for each in [*served, *found.withheld][:top_k]]
        return reply({"data": data} | ({"degraded": found.degraded} if found.degraded else {}))

    @asynccontextmanager
    async def _replica(self, vault: str) -> AsyncIterator[Replica]:
        async with self._turn, self._engine.replica(vault) as replica:
            yield replica


def vault_of(user: object) -> str:
    """Return a user's vault. No two ids share one: those that are not fit for a name go by a digest."""
    if not isinstance(user, str | int) or user == "":
        raise InputError("`user_id`: is missing. It says whose memory is meant.")
    return PREFIX + _label(str(user), MAX_NAME - len(PREFIX))


async def _append_once(replica: Replica, mentions: list[Mention]) -> None:
    """The first mention's id stands for the request. The append fails if another server wrote since the look for it."""
    async with replica.writing:
        while mentions:
            seam, ledger = await replica.created(), (await replica.current()).ledger
            if ledger.atom_of(mentions[0].id) is not None or mentions[0].id in ledger.tombstones:
                return
            if await seam.append(mentions, seen=replica.state.position):
                await replica.current()
                await turns.follow_up(replica, mentions)
                return


def _mentions(body: dict[str, Any], settings: Settings) -> Iterator[Mention]:
    request, session, messages = body.get("request_id"), body.get("session_id"), body.get("messages") or []
    request = secrets.token_hex() if request in (None, "") else request
    session = None if session in (None, "") else _label(str(session), MAX_NAME)
    number, answers = 0, True
    for each in messages if isinstance(messages, list) else [messages]:
        message = each if isinstance(each, dict) else {"content": each}
        text, speaker = _text(message.get("content")), _text(message.get("role"))[:MAX_NAME] or "user"
        stamp, kept = _number(message.get("timestamp")), admit(text, settings, answers=answers).text
        said = stamp / 1000 if stamp and _MILLISECONDS[0] < stamp < _MILLISECONDS[1] else None
        answers = Cue.QUESTION.search(text[-200:]) is not None
        for start in range(0, len(kept), MAX_CONTENT):
            atom = Atom(Kind.EPISODE, speaker, kept[start : start + MAX_CONTENT])
            name = digest("request", request, number, size=15)
            yield govern(Mention(id=name, atom=atom, origin=Origin.TURN, time=said, session=session), settings)
            number += 1


def _text(content: object) -> str:
    """Return a string, or the text parts of an array. Images are left out."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return plain("\n".join(str(text) for text in texts if isinstance(text, str | int | float)))


def _number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if np.isfinite(number) and not isinstance(value, bool) else None


def _label(text: str, limit: int) -> str:
    is_fit = len(text) <= limit and text.isprintable() and not text.startswith("#")
    return text if is_fit else "#" + digest(text, size=20)


def _now(ledger: Ledger) -> float:
    """A Search has no time, so "last week" counts from the last turn; but not where that would revive what expired."""
    expires = np.isfinite(ledger.mentions.expires.values).any()
    return time.time() if expires else float(ledger.mentions.moment.values.max())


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
