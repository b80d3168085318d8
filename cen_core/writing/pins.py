"""A pin is a mark on one memory: it is in every context, and only the caller's explicit word replaces it."""

from collections.abc import Iterator
from dataclasses import replace

from cen_core.domain.atom import Atom, Kind, Mention, digest
from cen_core.domain.errors import InputError
from cen_core.domain.records import Author, Pin, Record, Relation, Undo, renamed
from cen_core.state.view import View
from cen_core.truth.timing import callers_word
from cen_core.writing.corrections import moved_links
from cen_core.writing.writer import Writer


async def pin(writer: Writer, atom_id: str, *, pinned: bool) -> str:
    """Set or lift a pin, and return the memory's id. Raise InputError for a pin on what is not current."""
    async with writer.transaction() as writes:
        status = writes.view.status(writes.view.require(atom_id, "id"))
        atom = status.mention.atom
        if pinned and not status.current:
            raise InputError("`id`: is outdated or forgotten. Restore it first.")
        if pinned and atom.kind is Kind.SELF:
            raise InputError("`id`: is a self memory, which is in every context already.")
        if pinned != status.pinned:
            writes.add(Pin(atom=atom.id, pinned=pinned))
    return atom.id


async def upgrade(writer: Writer) -> None:
    """Turn the pins of format 1 into marks. Each was a copy of the memory under the kind `self`, which replaced it.

    They can arrive at any time, with an old export or from another device's old bundles.
    """
    async with writer.transaction() as writes:
        copies = {each.id: each for each in writes.view.history.pin_copies()}
        for row in dict.fromkeys(map(writes.view.atom_of, copies)):
            if row is not None and writes.view.status(row).current and writes.view.latest(row).id in copies:
                writes.add(*_as_mark(writes.view, writes.view.latest(row), copies))


def _as_mark(view: View, pin: Mention, copies: dict[str, Mention]) -> Iterator[Record]:
    """Yield the records that put the original, or each wording that it was given while pinned, in the copies' place."""
    chain = [pin]
    while (earlier := _replaced_by_caller(view, chain[-1])) and earlier.id in copies and earlier not in chain:
        chain.append(earlier)
    if (kept := earlier) is None or kept.atom.kind is Kind.SELF:  # A self memory that was corrected on the page.
        return
    kind, own = Kind.FACT if kept.atom.kind is Kind.WORKING else kept.atom.kind, {kept.id, *copies}
    for copy in reversed(chain):
        atom = Atom(kind, kept.atom.speaker, copy.atom.content)
        if atom != kept.atom or kept.expires != copy.expires:
            said = replace(copy, id=digest(copy.id, "pin", size=15), atom=atom, clock=0, batch=None)
            yield from (said, *([callers_word(view, said, kept)] if atom != kept.atom else ()))
            kept = said
        row = view.require(copy.atom.id, "id")
        yield from moved_links(view, row, atom.id)
        for judgement in view.judgements(row):
            if not {judgement.new, judgement.old} <= own:
                yield replace(
                    renamed(
                        judgement, dict.fromkeys(copies.keys() & {each.id for each in view.mentions(row)}, kept.id)
                    ),
                    clock=0,
                )
        yield from (Undo(of=each.id) for each in view.mentions(row))
    yield Pin(atom=kept.atom.id)


def _replaced_by_caller(view: View, mention: Mention) -> Mention | None:
    for each in view.judgements(view.require(mention.atom.id, "id")):
        if (each.new, each.author, each.relation) == (mention.id, Author.CALLER, Relation.REPLACES):
            return view.mention(each.old)
    return None
