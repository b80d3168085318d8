"""What the page shows. Every list comes a page at a time, and a long text in full only by itself."""

from typing import Any

from cen_core.domain.atom import Kind, is_id
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import Name, Offset, QueryText, TopK, When, validated
from cen_core.domain.replies import Result
from cen_core.engine import Engine
from cen_server.http.tokens import Grant
from cen_tools.replies import Json, render

PAGE = 25

_SHOWN = 500


async def vaults(engine: Engine, grant: Grant) -> Json:
    """Return the vaults that the token reaches, the configured one first."""
    summaries, failures = await engine.estate.survey() if grant.prefixes else ([], [])
    names = dict.fromkeys([engine.settings.vault, *sorted({*grant.vaults, *(each.name for each in summaries)})])
    unreadable = [*dict.fromkeys(map(str, failures))] if "" in grant.prefixes else []
    return {"vaults": list(filter(grant.reaches, names)), "write": grant.write, "unreadable": unreadable}


class Views:
    def __init__(self, engine: Engine, vault: str) -> None:
        self._vault = engine.vault(vault)

    async def stats(self) -> Json:
        return render(await self._vault.stats())

    @validated
    async def search(self, query: QueryText, top_k: TopK = 10, as_of: When | None = None, deep: bool = False) -> Json:
        found = await self._vault.retrieve(query, top_k=top_k, as_of=as_of, deep=deep)
        lists = {"results": map(_result, found.results), "withheld": map(_result, found.withheld)}
        data = render(found)
        return data | {name: list(each) for name, each in lists.items()} | {"self": _cut(data.get("self", []))}

    @validated
    async def timeline(self, kind: Kind | None = None, until: When | None = None, offset: Offset = 0) -> Json:
        found = await self._vault.memories(kind=kind, until=until, offset=offset, limit=PAGE)
        shown = {"memories": list(map(_result, found.memories)), "bars": list(map(render, found.bars))}
        return shown | _paging(offset, found.total)

    @validated
    async def memory(self, memory: Name) -> Json:
        if not is_id(memory):
            raise InputError("`memory`: this vault has no memory with that id.")
        data = render(await self._vault.trace(memory))
        return data | {name: _cut(data.get(name, [])) for name in ("versions", "causes", "effects", "links")}

    @validated
    async def conflicts(self, offset: Offset = 0) -> Json:
        found = await self._vault.conflicts(offset=offset, limit=PAGE)
        if offset and not found.pairs:  # The last page may just have been settled.
            offset = max(0, found.total - 1) // PAGE * PAGE
            found = await self._vault.conflicts(offset=offset, limit=PAGE)
        pairs = [list(map(_result, pair)) for pair in found.pairs]
        return {"pairs": pairs, "through": found.through} | _paging(offset, found.total)


def _result(found: Result) -> Json:
    cut = {"content": found.passage[:_SHOWN], "truncated": True} if len(found.content) > _SHOWN else {}
    return render(found) | cut | {"shares": {layer: round(share, 2) for layer, share in found.shares.items()}}


def _cut(memories: list[Json]) -> list[Json]:
    return [
        each | {"content": each["content"][:_SHOWN], "truncated": len(each["content"]) > _SHOWN} for each in memories
    ]


def _paging(offset: int, total: int) -> dict[str, Any]:
    return {"offset": offset, "size": PAGE, "total": total}
