"""Brings the vault up to date with notes that are imported again: a line that is gone from them is outdated."""

import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

from cen_core.domain.atom import Kind, Mention, Origin, digest
from cen_core.domain.pacing import paced
from cen_core.domain.records import Holding
from cen_core.exchange.sources import NOTE_SUFFIXES
from cen_core.state.view import View
from cen_core.writing.writer import Writer


async def refresh(writer: Writer, batch: str, seen: Collection[str], unread: Collection[str], *, dry_run: bool) -> int:
    """Let what the path's earlier imports held expire unless it was `seen`, and return how many memories that is.

    What has come back holds again. The notes named in `unread` are left as they are, as is a text that was also
    stored or said. All this is part of the `batch`, and so is undone with it.
    """
    async with writer.transaction(batch, dry_run=dry_run) as writes:
        view, now, outdated = writes.view, time.time(), 0
        present = {view.atom_of(each) async for each in paced(seen)}
        async for row in paced(_held_before(view, batch)):
            last = view.latest(row)
            is_ours = all(each.origin is Origin.IMPORT and not each.mends for each in view.mentions(row))
            if not (is_ours and is_note(last.source or "")) or last.source in unread:
                continue
            if row not in present and (last.expires is None or last.expires > now):
                writes.add(_until(last, now, batch))
                outdated += 1
            elif row in present and last.expires != (first := view.first_mention(row)).expires:
                writes.add(_until(last, first.expires, batch))
    return outdated


def is_note(source: str) -> bool:
    return PurePosixPath(source).suffix.lower() in NOTE_SUFFIXES


def _held_before(view: View, batch: str) -> list[int]:
    earlier = [each for each in view.history.batches(batch.rpartition("-")[0]) if each != batch]
    holdings = (each for _, each in view.catalogue.of_type("holding") if each.batch in earlier) if earlier else ()
    shared = (view.atom_of(name) for each in holdings if isinstance(each, Holding) for name in each.mentions)
    rows = dict.fromkeys((*view.history.atoms_of(earlier), *shared))
    return [row for row in rows if row is not None and view.kind(row) is Kind.FACT]


def _until(mention: Mention, expires: float | None, batch: str) -> Mention:
    """Return the same saying with another end. It keeps its place in time, or it would outrank what replaced it."""
    name = digest(mention.id, batch, size=15)
    return replace(mention, id=name, expires=expires, clock=0, written=mention.learned, batch=None)
