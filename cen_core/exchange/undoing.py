"""Takes an import back."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from cen_core.domain.errors import InputError
from cen_core.domain.pacing import paced
from cen_core.domain.records import Holding, Judgement, Link, Record, Undo
from cen_core.exchange.importing import PREFIX, prefix_of
from cen_core.state.view import View
from cen_core.writing.writer import Writer


async def undo_import(writer: Writer, path: Path | None = None, *, dry_run: bool = False) -> int:
    """Take back every import of a path, or else this device's last, and return how many memories that is.

    What another import holds too stays, and what sleep has quoted from the rest goes. Raise InputError if there is no
    such import. The text stays in the log, where it no longer counts.
    """
    async with writer.transaction(dry_run=dry_run) as writes:
        view = writes.view
        undone = view.history.batches(prefix_of(path)) if path else await _last_own(writer, view)
        if not undone:
            which = f"of {path}" if path else "of this device's"
            raise InputError(f"The vault {writer.name!r} holds no import {which} to take back.")
        heirs = _heirs(view, undone)
        writes.add(*_handed_over(view, undone, heirs))
        writes.add(*(Undo(of=name) for name in [*undone, *await _quotes_from(view, undone, heirs)]))
        return view.history.sizes(undone)[0] - len(heirs)


async def _last_own(writer: Writer, view: View) -> list[str]:
    for batch in reversed(view.history.batches(PREFIX)):
        if await writer.is_own(view.history.start_of(batch)):
            return [batch]
    return []


def _heirs(view: View, undone: Collection[str]) -> dict[str, str]:
    """Return, for each mention of these batches that another import holds too, the batch of that."""
    return {
        each: record.batch
        for _, record in view.catalogue.of_type("holding")
        if isinstance(record, Holding)
        and record.batch
        and record.batch not in undone
        and not view.history.is_undone(record.batch)
        for each in record.mentions
        if (mention := view.mention(each)) and mention.batch in undone
    }


def _handed_over(view: View, undone: Collection[str], heirs: dict[str, str]) -> list[Record]:
    """Return copies of those mentions, and of what their import had made of them, under their heirs' batches."""
    mentions = [mention for mention in map(view.mention, heirs) if mention]
    by_atom = {each.atom.id: heirs[each.id] for each in mentions}
    copies: list[Record] = [replace(each, batch=heirs[each.id]) for each in mentions]
    for kind in ("judgement", "link") if heirs else ():
        for _, record in view.catalogue.of_type(kind):
            heir = heirs.get(record.new) if isinstance(record, Judgement) else None
            heir = by_atom.get(record.source) and by_atom.get(record.target) if isinstance(record, Link) else heir
            copies += [replace(record, batch=heir)] if heir and record.batch in undone else []
    return copies


async def _quotes_from(view: View, batches: Collection[str], kept: Collection[str]) -> list[str]:
    """Return the mentions outside these batches that quote one within them, unless that is `kept`."""
    found = []
    async for _, quote in paced(view.catalogue.derived()):
        if quote.derived and quote.batch not in batches and (row := view.atom_of(quote.id)) is not None:
            source = view.mention(quote.derived.mention or "")
            if not quote.derived.mention and (quoted := view.source_of(row)) is not None:  # Format 1 names the atom.
                source = view.latest(quoted)
            found += [quote.id] if source and source.batch in batches and source.id not in kept else []
    return found
