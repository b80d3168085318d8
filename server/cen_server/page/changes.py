"""What the page changes. All of it is a record in the log, like an agent's, and all but erasing can be taken back."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from cen_core.domain.atom import Kind, Mention
from cen_core.domain.clock import to_datetime
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_LIST, Content, Name, validated
from cen_core.domain.records import Judgement, Relation
from cen_core.engine import Engine
from cen_core.state.standing import Standing
from cen_core.truth.conflicts import settlement
from cen_server.page.views import open_pairs
from cen_tools.replies import Json, render

Keep = Literal["newer", "older", "both"]
Pairs = Annotated[list[tuple[Name, Name]], Field(max_length=MAX_LIST)]

# With one source for all, pinning a text twice does not pass for two witnesses.
_SOURCE = "page"


class Changes:
    def __init__(self, engine: Engine, vault: str) -> None:
        self._engine, self._name, self._vault = engine, vault, engine.vault(vault)

    @validated
    async def settle(self, keep: Keep, pairs: Pairs | None = None, through: int = 0) -> Json:
        """Settle these (newer, older) pairs, and all that were found up to the clock `through`, in one write."""
        async with self._engine.replica(self._name) as replica, replica.writing:
            ledger = (await replica.current()).ledger
            standing, named = Standing(ledger), {(ledger.find(new), ledger.find(old)) for new, old in pairs or ()}
            chosen = [pair for pair, clock in open_pairs(standing).items() if pair in named or clock <= through]
            await replica.append(_rulings(standing, chosen, keep))
        return {"settled": len(chosen)}

    @validated
    async def pin(self, memory: Name) -> Json:
        """Move a memory to the self tier, which is in every context. It names its speaker, or its "I" is the agent."""
        said, _ = await self._find(memory)
        return await self._replace(said, said.atom.content, kind=Kind.SELF, speaker=said.atom.speaker or "user")

    @validated
    async def unpin(self, memory: Name) -> Json:
        """Bring back the memory that was pinned or, if there is none of these words, keep them as a fact."""
        said, earlier = await self._find(memory)
        if said.atom.kind is not Kind.SELF:
            raise InputError("`memory`: is not pinned.")
        if len(earlier) == 1 and earlier[0].atom.content == said.atom.content:
            await self._vault.forget([memory])
            return {"id": earlier[0].atom.id}
        return await self._replace(said, said.atom.content, kind=Kind.FACT)

    @validated
    async def correct(self, memory: Name, content: Content) -> Json:
        said, _ = await self._find(memory)
        if content == said.atom.content:
            raise InputError("`content`: is unchanged.")
        return await self._replace(said, content, kind=said.atom.kind)

    @validated
    async def forget(self, memory: Name, erase: bool = False, restore: bool = False) -> Json:
        return render(await self._vault.forget([memory], erase=erase, restore=restore, protect=False), 50_000)

    async def _find(self, memory: str) -> tuple[Mention, list[Mention]]:
        """Return a memory as it was last said, and those that it replaced."""
        async with self._engine.replica(self._name) as replica:
            ledger = (await replica.current()).ledger
        status = Standing(ledger).status(ledger.require(memory, "memory"))
        return status.mentions[-1], [ledger.latest(row) for row in status.replaces]

    async def _replace(self, said: Mention, content: str, **changed: Any) -> Json:
        kept: dict[str, Any] = {"speaker": said.atom.speaker, "tags": said.tags, "about": said.about}
        if changed["kind"] is said.atom.kind:
            kept["expires"] = said.expires and to_datetime(said.expires, self._engine.settings.timezone)
            kept |= {"confidence": said.confidence} if said.atom.kind is Kind.PREDICTION else {}
            kept |= {"session": said.session} if said.atom.kind is Kind.WORKING else {}
        stored = await self._vault.store(content, source=_SOURCE, replaces=[said.atom.id], **kept | changed)
        if stored.status == "refused":
            raise InputError(stored.reasons[0])
        return render(stored, 50_000)


def _rulings(standing: Standing, pairs: list[tuple[int, int]], keep: Keep) -> list[Judgement]:
    """Of two exclusive memories the one with the later ruling holds, so in a chain the last winner is ruled on last."""
    relation = Relation.COEXISTS if keep == "both" else Relation.REPLACES
    pairs = [(old, new) if keep == "older" else (new, old) for new, old in pairs]
    pairs.sort(key=lambda pair: standing.ledger.latest(pair[0]).order, reverse=keep == "older")
    rulings: list[Judgement] = []
    times: dict[int, float] = {}
    for winner, loser in pairs:
        ruling = settlement(standing, winner, loser, relation)
        times[winner] = max(ruling.time, *(times.get(row, ruling.time) for row in (winner, loser)))
        rulings.append(replace(ruling, time=times[winner]))
    return rulings
