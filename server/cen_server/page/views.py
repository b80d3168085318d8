"""What the page shows. Every list comes a page at a time, and a long text in full only by itself."""

from typing import Any

import numpy as np

from cen_core.cognition.trace import trace
from cen_core.domain.atom import Kind
from cen_core.domain.clock import to_datetime, to_seconds
from cen_core.domain.inputs import Name, Offset, QueryText, TopK, When, validated
from cen_core.domain.replies import Result
from cen_core.engine import Engine
from cen_core.retrieval.results import Candidate, result
from cen_core.state.index import Index
from cen_core.state.standing import Standing
from cen_core.truth.conflicts import unsettled
from cen_server.http.tokens import Grant
from cen_tools.replies import Json, render

PAGE = 25

_SHOWN = 500
_BARS = 60


async def vaults(engine: Engine, grant: Grant) -> Json:
    """Return the vaults that the token reaches, the configured one first."""
    summaries, failures = await engine.backend.survey() if grant.prefixes else ([], [])
    names = dict.fromkeys([engine.settings.vault, *sorted({*grant.vaults, *(each.name for each in summaries)})])
    unreadable = [*dict.fromkeys(map(str, failures))] if "" in grant.prefixes else []
    return {"vaults": list(filter(grant.reaches, names)), "write": grant.write, "unreadable": unreadable}


class Views:
    def __init__(self, engine: Engine, vault: str) -> None:
        self._engine, self._name, self._vault = engine, vault, engine.vault(vault)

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
        """Return memories, the latest first, outdated and retracted ones too; and how many fall in each span."""
        index = await self._index()
        ledger, standing = index.ledger, Standing(index.ledger)
        rows = np.flatnonzero(ledger.of_kind(*([kind] if kind else Kind)))
        moments, bars = ledger.atoms.moment[rows], []
        if len(rows):
            counts, ends = np.histogram(moments, _BARS, (moments.min(), max(moments.max(), moments.min() + _BARS)))
            days = [to_datetime(end, index.zone).date().isoformat() for end in ends.tolist()]
            bars = [{"since": days[n], "until": days[n + 1], "count": each} for n, each in enumerate(counts.tolist())]
        rows = rows[np.argsort(moments, kind="stable")[::-1]]
        if (end := to_seconds(until, index.zone, end_of_day=True)) is not None:
            rows = rows[ledger.atoms.moment[rows] <= end]
        memories = [_row(index, standing, row) for row in rows[offset : offset + PAGE].tolist()]
        return {"memories": memories, "bars": bars} | _paging(offset, len(rows))

    @validated
    async def memory(self, memory: Name) -> Json:
        index = await self._index()
        status = Standing(index.ledger).status(index.ledger.require(memory, "memory"))
        data = render(trace(index, memory, None))
        lists = {name: _cut(data.get(name, [])) for name in ("versions", "causes", "effects", "links")}
        return data | lists | {"restorable": status.retracted or status.replaced}

    @validated
    async def conflicts(self, offset: Offset = 0) -> Json:
        """Return open conflicts, the latest first. `through` names all that are open now, to settle them at once."""
        index = await self._index()
        standing = Standing(index.ledger)
        found = open_pairs(standing)
        offset = min(offset, max(0, len(found) - 1) // PAGE * PAGE)  # The last page may just have been settled.
        pairs = [[_row(index, standing, row) for row in pair] for pair in list(found)[offset : offset + PAGE]]
        return {"pairs": pairs, "through": max(found.values(), default=0)} | _paging(offset, len(found))

    async def _index(self) -> Index:
        async with self._engine.replica(self._name) as replica:
            return await replica.current()


def open_pairs(standing: Standing) -> dict[tuple[int, int], int]:
    """Return the newer and the older atom of each open conflict, with the clock of its finding."""
    pairs = {}
    for judgement in unsettled(standing):
        rows = (standing.ledger.atom_of(mention) for mention in (judgement.new, judgement.old))
        older, newer = sorted(
            (row for row in rows if row is not None), key=lambda row: standing.ledger.latest(row).order
        )
        pairs[newer, older] = judgement.clock
    return pairs


def _row(index: Index, standing: Standing, row: int) -> Json:
    return _result(result(index, standing, Candidate(row, int(index.first[row]))))


def _result(found: Result) -> Json:
    cut = {"content": found.passage[:_SHOWN], "truncated": True} if len(found.content) > _SHOWN else {}
    return render(found) | cut | {"shares": {layer: round(share, 2) for layer, share in found.shares.items()}}


def _cut(memories: list[Json]) -> list[Json]:
    return [
        each | {"content": each["content"][:_SHOWN], "truncated": len(each["content"]) > _SHOWN} for each in memories
    ]


def _paging(offset: int, total: int) -> dict[str, Any]:
    return {"offset": offset, "size": PAGE, "total": total}
