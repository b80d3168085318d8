"""What the page changes. All of it is a record in the log, like an agent's, and all but erasing can be taken back."""

from cen_core.domain.inputs import Content, IdPairs, Keep, Name, validated
from cen_core.engine import Engine
from cen_tools.replies import Json, render

_REPLY_BYTES = 50_000


class Changes:
    def __init__(self, engine: Engine, vault: str) -> None:
        self._vault = engine.vault(vault)

    @validated
    async def settle(self, keep: Keep, pairs: IdPairs | None = None, through: int = 0) -> Json:
        return {"settled": await self._vault.settle(keep, pairs or (), through=through)}

    @validated
    async def pin(self, memory: Name) -> Json:
        return {"id": await self._vault.pin(memory)}

    @validated
    async def unpin(self, memory: Name) -> Json:
        return {"id": await self._vault.unpin(memory)}

    @validated
    async def correct(self, memory: Name, content: Content, changed: bool = False) -> Json:
        return render(await self._vault.correct(memory, content, changed=changed), _REPLY_BYTES)

    @validated
    async def forget(self, memory: Name, erase: bool = False, restore: bool = False) -> Json:
        return render(await self._vault.forget([memory], erase=erase, restore=restore, protect=False), _REPLY_BYTES)
