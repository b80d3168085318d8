"""A pin is a mark on one memory: it is in every context, and only the caller's explicit word replaces it."""

from cen_core.domain.atom import Kind
from cen_core.domain.errors import InputError
from cen_core.domain.records import Pin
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
