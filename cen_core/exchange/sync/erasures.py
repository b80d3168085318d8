"""Carries out on this device what was erased on another."""

import json
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager

from cen_core.domain.atom import Mention
from cen_core.domain.records import Tombstone
from cen_core.state.replica import Replica
from cen_core.storage.seam import WHOLE_VAULT, Seam
from cen_core.writing.forgetting import honour_tombstones

_DONE = WHOLE_VAULT, "erasures carried out"


async def carry_out(
    seam: Seam, erased: Collection[bytes], use: Callable[[], AbstractAsyncContextManager[Replica]]
) -> None:
    """Drop what a tombstone or a receipt names and the vault still holds.

    That reads the whole log, so a note says up to where it is done. Without the note, as after a crash, it is done
    again.
    """
    (note,) = await seam.get([_DONE])
    done, receipts, tombstones = json.loads(note) if note else (0, 0, [])
    position, blocked, is_due = done, set(tombstones), receipts != len(erased)
    async for position, _, record in seam.scan(done):  # noqa: B007
        if isinstance(record, Tombstone):
            blocked.update(record.mentions)
        is_due |= isinstance(record, Tombstone) or (isinstance(record, Mention) and record.id in blocked)
    if is_due:
        async with use() as replica:
            await _erase(replica, erased)
    if is_due or position != done:
        _, erasures, _ = await seam.read(position)
        await seam.put({_DONE: json.dumps([position, len(erased), sorted(blocked)]).encode()}, erasures)


async def _erase(replica: Replica, erased: Collection[bytes]) -> None:
    seam = await replica.created()
    while True:
        tombstones = set((await replica.current()).ledger.tombstones)
        named, mentions, seen = await _survey(seam, erased, tombstones)
        if mentions:
            # The ordinary erasure knows what derives from a mention. It also drops most of what the receipts name.
            if unblocked := tuple(sorted(mentions - tombstones)):
                await replica.append([Tombstone(mentions=unblocked, passed_on=True)])
            await honour_tombstones(replica)
        elif not named or await seam.erase(named, (), (), seen):
            await replica.current()
            return


async def _survey(seam: Seam, erased: Collection[bytes], tombstones: set[str]) -> tuple[list[int], set[str], int]:
    """Return the positions that receipts name, the mentions that must go, and the last position.

    An erasure is of a text. So a saying of it goes too if it came before the erasure, on a device that the eraser had
    not yet heard from.
    """
    named, seen = [], 0
    said: list[tuple[str, int, int]] = []
    doomed: set[str] = set()
    when: dict[str, int] = {}
    async for seen, digest, record in seam.scan():
        if digest in erased:
            named.append(seen)
        if isinstance(record, Mention):
            said.append((record.id, hash(record.atom.content), record.clock))
            if digest in erased:
                doomed.add(record.id)
        elif isinstance(record, Tombstone):
            for mention in tombstones.intersection(record.mentions):  # Not those that an undo took back.
                when[mention] = max(when.get(mention, 0), 0 if record.passed_on else record.clock)
    until: dict[int, int] = {}
    for mention, text, _ in said:
        if mention in when:
            until[text] = max(until.get(text, 0), when[mention])
    doomed.update(mention for mention, text, clock in said if mention in when or clock < until.get(text, 0))
    return named, doomed, seen
