"""What a person does to a vault, and an agent has no tool for: going through it, pinning, correcting and settling."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from cen_core.domain.atom import Kind
from cen_core.domain.clock import to_moment, wall_seconds
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import Content, IdPairs, Keep, Name, Offset, TopK, When, validated
from cen_core.domain.pacing import paced
from cen_core.domain.records import Undo
from cen_core.domain.replies import Listing, Memory, OpenConflicts, Stored
from cen_core.opened import Handle
from cen_core.retrieval.listing import everything
from cen_core.retrieval.results import listed
from cen_core.truth.conflicts import needs_a_look, open_conflicts, settlements
from cen_core.writing import corrections, pins, remasking
from cen_core.writing.writer import ACT

_ACT = "act-"


class Curating(Handle):
    """A part of `Vault`."""

    @validated
    async def memories(
        self, *, kind: Kind | None = None, until: When | None = None, offset: Offset = 0, limit: TopK = 25
    ) -> Listing:
        """Return memories, the latest first, outdated and retracted ones too."""
        end = wall_seconds(to_moment(until, self._settings.timezone, end_of_day=True)) if until else None
        async with self._writer() as writer:
            return everything(await writer.view(), kind, end, offset, limit)

    @contextmanager
    def act(self) -> Iterator[str]:
        """Yield a name by which `undo` takes back what is written within the block, but for mendings and erasures."""
        token = ACT.set(name := _ACT + secrets.token_hex(8))
        try:
            yield name
        finally:
            ACT.reset(token)

    @validated
    async def undo(self, act: Name) -> None:
        async with self._writer() as writer, writer.transaction() as writes:
            if act not in writes.view.history.batches(_ACT):
                raise InputError("`act`: changed nothing, or has been undone.")
            writes.add(Undo(of=act))

    @validated
    async def pin(self, id: Name) -> str:  # noqa: A002
        """Put a current memory in every context, and refuse any store that contradicts it. Return its id."""
        async with self._writer() as writer:
            return await pins.pin(writer, id, pinned=True)

    @validated
    async def unpin(self, id: Name) -> str:  # noqa: A002
        async with self._writer() as writer:
            return await pins.pin(writer, id, pinned=False)

    @validated
    async def correct(self, id: Name, content: Content, *, changed: bool = False) -> Stored:  # noqa: A002
        """Mend a memory's wording, which keeps its time, session and place; or say that the fact has `changed` now."""
        async with self._writer() as writer:
            return await corrections.correct(writer, id, content, changed=changed)

    async def mask_secrets(self, *, dry_run: bool = False) -> list[Memory]:
        """Erase the secrets that an earlier version let in, and return their memories as they are without them."""
        async with self._writer() as writer:
            return await remasking.remask(writer, dry_run=dry_run)

    @validated
    async def conflicts(self, *, offset: Offset = 0, limit: TopK = 25) -> OpenConflicts:
        """Return open conflicts, the latest first."""
        async with self._writer() as writer:
            view = await writer.view()
            found = [each async for each in paced(open_conflicts(view))]
        held = [each for each in found[offset : offset + limit] if all(view.status(row).latest for row in each[:2])]
        pairs = [(listed(view, each.newer), listed(view, each.older)) for each in held]
        return OpenConflicts(pairs=pairs, total=len(found), through=max((each.clock for each in found), default=0))

    @validated
    async def settle(self, keep: Keep, pairs: IdPairs = (), *, through: int = 0) -> int:
        """Settle these (newer, older) pairs of ids, and all up to `through`, in one write. Return how many.

        Unless both are kept, `through` leaves out a conflict of a pin, a rule, the self or an undated memory.
        """
        async with self._writer() as writer, writer.transaction() as writes:
            view = writes.view
            named = {(view.find(newer), view.find(older)) for newer, older in pairs}
            chosen = [
                each
                async for each in paced(open_conflicts(view))
                if each[:2] in named or (each.clock <= through and (keep == "both" or not needs_a_look(view, each)))
            ]
            writes.add(*[each async for each in paced(settlements(view, chosen, keep))])
        return len(chosen)
