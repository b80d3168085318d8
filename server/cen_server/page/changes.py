"""What the page changes. All of it is a record in the log, like an agent's, and all but erasing can be taken back.

A reply's `undo` is the call that does that, with its arguments.
"""

from collections.abc import Awaitable

from cen_core.domain.atom import Kind
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import Content, IdPairs, Keep, Name, NameList, Offset, validated
from cen_core.domain.replies import Stored, Verdict
from cen_core.engine import Engine
from cen_tools.replies import Json, render

_REPLY_BYTES = 50_000
CHANGED = "It has changed since you opened it, so nothing was done."


class Changes:
    def __init__(self, engine: Engine, vault: str) -> None:
        self._vault = engine.vault(vault)

    @validated
    async def add(self, content: Content, kind: Kind = Kind.FACT) -> Json:
        return await self._act(self._vault.store(content, kind=kind, confidence=1))

    @validated
    async def close(self, memory: Name, content: Content, dropped: bool = False) -> Json:
        await self._expect(memory, is_current=True)
        done, called_off = ([], [memory]) if dropped else ([memory], [])
        return await self._act(self._vault.store(content, kind=Kind.EPISODE, done=done, dropped=called_off))

    @validated
    async def settle(self, keep: Keep, pairs: IdPairs | None = None, through: int = 0) -> Json:
        with self._vault.act() as act:
            settled = await self._vault.settle(keep, pairs or (), through=through)
        return {"settled": settled, "undo": settled and ("undo", {"act": act})}

    @validated
    async def pin(self, memory: Name) -> Json:
        await self._expect(memory, is_current=True)
        return {"id": await self._vault.pin(memory), "undo": ("unpin", {"memory": memory})}

    @validated
    async def unpin(self, memory: Name) -> Json:
        await self._expect(memory, is_current=True)
        return {"id": await self._vault.unpin(memory), "undo": ("pin", {"memory": memory})}

    @validated
    async def correct(self, memory: Name, content: Content, changed: bool = False) -> Json:
        await self._expect(memory, is_current=True)
        done = await self._act(self._vault.correct(memory, content, changed=changed))
        return done if changed else done | {"undo": ("restore", {"memory": memory})}

    @validated
    async def forget(self, memory: Name) -> Json:
        await self._expect(memory, is_current=True)
        return await self._act(self._vault.forget([memory]))

    @validated
    async def restore(self, memory: Name) -> Json:
        await self._expect(memory, is_current=False)
        mendings = await self._vault.mendings(memory)
        done = await self._act(self._vault.forget([memory], restore=True))
        return done | {"undo": ("correct", {"memory": memory, "content": mendings[-1].content})} if mendings else done

    @validated
    async def erase(self, memory: Name, also: NameList = ()) -> Json:
        return render(await self._vault.forget([memory, *also], erase=True, protect=False), _REPLY_BYTES)

    @validated
    async def erase_subject(self, subject: Name, count: Offset) -> Json:
        """`count` is how many memories the preview had."""
        if len((await self._vault.forget(subject=subject)).found) != count:
            raise InputError(CHANGED)
        return {"count": len((await self._vault.forget(subject=subject, erase=True, protect=False)).erased)}

    @validated
    async def undo(self, act: Name) -> Json:
        await self._vault.undo(act)
        return {}

    async def _act(self, change: Awaitable[object]) -> Json:
        with self._vault.act() as act:
            done = await change
        if isinstance(done, Stored) and done.status == "refused":
            raise InputError(f"It was not stored: {done.reasons[0]}.")
        return render(done, _REPLY_BYTES) | {"undo": ("undo", {"act": act})}

    async def _expect(self, memory: str, *, is_current: bool) -> None:
        found = (await self._vault.look_up([memory])).get(memory)
        if found is None or (found.verdict is not Verdict.ERROR) != is_current:
            raise InputError(CHANGED)
