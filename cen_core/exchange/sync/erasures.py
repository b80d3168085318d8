"""Carries out on this device what was erased on another."""

import json
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager
from functools import partial

from cen_core.domain.atom import Mention
from cen_core.domain.pacing import paced
from cen_core.domain.records import Tombstone
from cen_core.state.catalogue import Logged
from cen_core.state.view import View
from cen_core.storage.seam import NOTES, Seam
from cen_core.writing.erasure import Erasure
from cen_core.writing.writer import Writer

UseWriter = Callable[[], AbstractAsyncContextManager[Writer]]

_DONE = NOTES, "erasures and their texts carried out"


async def carry_out(seam: Seam, erased: Collection[bytes], use: UseWriter) -> None:
    """Drop what a tombstone or a receipt names and the vault still holds.

    That needs the vault open, so a note says up to where it is done. Without the note it is done again.
    """
    (note,) = await seam.get([_DONE])

    done, receipts, tombstones, erased_at = json.loads(note or b"[0, 0, [], {}]")
    position, blocked, is_due = done, set(tombstones), receipts != len(erased)
    same = []
    async for position, _, record in seam.scan(done):
        if isinstance(record, Tombstone):
            blocked.update(record.mentions)
            erased_at |= {text: max(erased_at.get(text, 0), record.clock) for text in record.texts}
        # Another device said it before it could have heard of the erasure here.
        elif (
            isinstance(record, Mention)
            and erased_at
            and record.clock < erased_at.get(seam.log.fingerprint(record.atom.content), 0)
        ):
            same.append(position)
        is_due |= isinstance(record, Tombstone) or (isinstance(record, Mention) and record.id in blocked)
    if is_due or same:
        named = [*await seam.log.unerased(), *same]
        async with use() as writer:
            await writer.erase(Erasure(partial(_doomed, named), passed_on=True, also=named))
    if is_due or position != done:
        await seam.put({_DONE: json.dumps([position, len(erased), sorted(blocked), erased_at]).encode()}, None)


async def _doomed(named: Collection[int], view: View) -> list[Logged]:
    """Return the mentions that must go, given the positions that receipts name.

    An erasure is of a text. So a saying of it goes too if it came before the erasure, on a device that the eraser had
    not yet heard from.
    """
    catalogue, until = view.catalogue, dict[str, int]()
    buried = catalogue.buried()
    for _, mention in buried:
        clocks = (each.clock for each in catalogue.tombstones[mention.id] if not each.passed_on)
        until[mention.atom.content] = max([until.get(mention.atom.content, 0), *clocks])
    earlier = [
        each async for text in paced(until) for each in catalogue.saying(text) if each.mention.clock < until[text]
    ]
    return [*catalogue.at(named), *buried, *earlier]
