"""What the page shows. Every list comes a page at a time, and a long text in full only by itself."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby, takewhile
from typing import Any

from cen_core.domain.atom import Kind, is_id
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_NAME, Name, Offset, QueryText, TopK, When, validated
from cen_core.domain.replies import Memory, Result, Retrieved
from cen_core.engine import Engine
from cen_server.http.tokens import Grant
from cen_server.page.health import models
from cen_tools.replies import Json, dumps, render

PAGE = 25

_CONVERSATIONS = 8
_SHOWN, _QUOTED, _BEFORE_A_DIFFERENCE = 500, 90, 60
_MOST_NAMED = 200
_VALUES = 6
_NOW_BYTES = 200_000


async def vaults(engine: Engine, grant: Grant) -> Json:
    """Return the vaults that the token reaches, the configured one first."""
    summaries, failures = await engine.estate.survey() if grant.prefixes else ([], [])
    names = dict.fromkeys([engine.settings.vault, *sorted({*grant.vaults, *(each.name for each in summaries)})])
    unreadable = [*dict.fromkeys(map(str, failures))] if "" in grant.prefixes else []
    return {"vaults": list(filter(grant.reaches, names)), "write": grant.write, "unreadable": unreadable}


class Views:
    def __init__(self, engine: Engine, vault: str) -> None:
        self._engine, self._vault = engine, engine.vault(vault)

    async def now(self) -> Json:
        context = await self._vault.context(max_bytes=_NOW_BYTES)
        return await self._quoting(render(context) | {"total": (await self._vault.memories(limit=1)).total})

    async def status(self) -> Json:
        return render(await self._vault.stats()) | {"models": models(self._engine)}

    @validated
    async def search(self, query: QueryText, top_k: TopK = 10, as_of: When | None = None, deep: bool = False) -> Json:
        """A query may also be an id, a tag, or the words of a forgotten memory."""
        vault, query, tag = self._vault, query.strip(), query.strip().removeprefix("#")
        if is_id(query):
            return await self._quoting({"results": self._found((await vault.look_up([query.lower()])).values())})
        found = await vault.retrieve(query, top_k=top_k, as_of=as_of, deep=deep)
        tagged = (
            (await vault.retrieve(tags=[tag], top_k=top_k, as_of=as_of)).results if 0 < len(tag) <= MAX_NAME else []
        )
        lists: dict[str, Sequence[Memory]] = {
            "results": found.results,
            "withheld": found.withheld,
            "tagged": tagged,
            "forgotten": await vault.forgotten(query),
            "self": found.self,
            "history": await self._history(found),
        }
        shown = {
            name: self._found(each, query, _QUOTED if name == "history" else _SHOWN) for name, each in lists.items()
        }
        return await self._quoting(render(found) | shown)

    @validated
    async def timeline(
        self, kind: Kind | None = None, until: When | None = None, offset: Offset = 0, skip: Offset = 0
    ) -> Json:
        """With `skip`, it gives the rest of the one conversation at `offset`."""
        limit = 1 if skip else _CONVERSATIONS
        found = await self._vault.conversations(kind=kind, until=until, offset=offset, limit=limit, skip=skip)
        shown = [render(each) | {"memories": self._found(each.memories)} for each in found.conversations]
        bars = list(map(render, found.bars))
        return await self._quoting({"conversations": shown, "bars": bars} | _paging(offset, found.total, limit))

    @validated
    async def memory(self, memory: Name) -> Json:
        if not is_id(memory):
            raise InputError("`memory`: this vault has no memory with that id.")
        data = render(await self._vault.trace(memory))
        lists = {name: _cut(data.get(name, [])) for name in ("versions", "causes", "effects", "links")}
        return await self._quoting(data | lists)

    @validated
    async def erasure(self, memory: Name) -> Json:
        """Return what would go, and the memory's other versions, which would stay."""
        going = self._found(await self._vault.erasure_of(memory))
        versions = render(await self._vault.trace(memory)).get("versions", [])
        return {
            "going": going,
            "staying": _cut([each for each in versions if all(each["id"] != one["id"] for one in going)]),
        }

    @validated
    async def subject(self, subject: Name) -> Json:
        found = (await self._vault.forget(subject=subject)).found
        return {"found": self._found(found[:_MOST_NAMED], subject), "total": len(found)}

    @validated
    async def conflicts(self, offset: Offset = 0) -> Json:
        found = await self._vault.conflicts(offset=offset, limit=PAGE)
        if offset and not found.pairs:  # The last page may just have been settled.
            offset = max(0, found.total - 1) // PAGE * PAGE
            found = await self._vault.conflicts(offset=offset, limit=PAGE)
        return {"pairs": list(map(_from_their_difference, found.pairs)), "through": found.through} | _paging(
            offset, found.total
        )

    def _found(self, memories: Iterable[Memory], query: str = "", size: int = _SHOWN) -> list[Json]:
        """Return each with the part that matches the query, and with the words that it shares with that."""
        shown = []
        for each in memories:
            passage = each.passage if isinstance(each, Result) else each.content
            text = each.content if len(each.content) <= size else self._vault.excerpt(passage[:20_000], query, 2 * size)
            cut = {"content": text[:size], "truncated": True} if len(each.content) > size else {}
            words = self._vault.shared_words(text, query) if query else []
            is_read = isinstance(each, Result) and each.shares.get("L4", 0) > 1
            shown.append(render(each) | cut | {"words": words, "answers": is_read})
        return shown

    async def _history(self, found: Retrieved) -> list[Memory]:
        """Return the best result with what it has overridden, the earliest first, or nothing if it has no past."""
        if not found.results or found.answerable < 0.5:
            return []
        chain: dict[str, Memory] = {(best := found.results[0]).id: best}
        for each in sorted([*found.results, *found.withheld], key=_moment, reverse=True):
            if not chain.keys().isdisjoint({each.superseded_by, each.replaced_by} - {None}):
                chain[each.id] = each
        versions = render(await self._vault.trace(best.id)).get("versions", [])
        named = await self._vault.look_up(each["id"] for each in versions[-_VALUES:])
        chain = {**named, **chain}
        earlier = sorted((each for each in chain.values() if each is not best), key=_moment)
        # A turn, its echo and its note give one value. The shortest shows it best.
        days = groupby(earlier, lambda each: each.time.date() if each.time and each.id not in named else each.id)
        earlier = [min(some, key=lambda each: len(each.content)) for _, some in days]
        return [*earlier, best][-_VALUES:] if earlier else []

    async def _quoting(self, data: Json) -> Json:
        """Add the beginning of each memory that the reply names, so that the page shows words and no bare id."""
        named = await self._vault.look_up(dict.fromkeys(re.findall(r'(?<![{,]"id":")at_[a-z2-7]{16}', dumps(data))))
        reached = (each["via"]["id"] for each in data.get("results", ()) if "via" in each)
        named |= await self._vault.look_up(reached)
        return data | {"quotes": {atom: _clipped(each.content) for atom, each in named.items()}}


def _from_their_difference(pair: Sequence[Result]) -> list[Json]:
    alike = sum(1 for _ in takewhile(bool, map(str.__eq__, pair[0].content, pair[1].content)))
    start = alike - _BEFORE_A_DIFFERENCE if alike > 3 * _BEFORE_A_DIFFERENCE else 0
    return [
        render(each)
        | {"content": "…" * bool(start) + each.content[start : start + _SHOWN]}
        | {"truncated": len(each.content) > start + _SHOWN}
        for each in pair
    ]


def _cut(memories: list[Json]) -> list[Json]:
    return [
        each | {"content": each["content"][:_SHOWN], "truncated": len(each["content"]) > _SHOWN} for each in memories
    ]


def _clipped(text: str) -> str:
    return text[:_QUOTED] + "…" * (len(text) > _QUOTED)


def _moment(memory: Memory) -> float:
    return memory.time.timestamp() if memory.time else 0


def _paging(offset: int, total: int, size: int = PAGE) -> dict[str, Any]:
    return {"offset": offset, "size": size, "total": total}
