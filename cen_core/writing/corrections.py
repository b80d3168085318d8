"""The user's own hand on a memory: mending its wording, or saying that it has changed."""

import secrets
from dataclasses import replace

from cen_core.domain.atom import Atom, Kind, Mention, Origin, digest
from cen_core.domain.errors import InputError
from cen_core.domain.records import PROVENANCE, Link, Pin, Record, Undo, renamed
from cen_core.domain.replies import Stored
from cen_core.domain.settings import Settings
from cen_core.state.view import View
from cen_core.writing import gates
from cen_core.writing.intake import drafted
from cen_core.writing.writer import Writer


async def correct(writer: Writer, atom_id: str, content: str, *, changed: bool) -> Stored:
    """Put other words in a current memory's place, and move its pin to them. Raise InputError if they are refused."""
    async with writer.transaction() as writes:
        view = writes.view
        status = view.status(row := view.require(atom_id, "id"))
        if not status.current:
            raise InputError("`id`: is outdated or forgotten. Restore it first, or correct what replaced it.")
        said = status.mention
        if content == said.atom.content:
            raise InputError("`content`: is unchanged.")
        atom = Atom(said.atom.kind, said.atom.speaker, content)
        draft = _change(said, atom, writer.settings) if changed else _mending(said, atom)
        decided = await writes.plan(draft, [said.atom.id], insists=True)
        if decided.refusal:
            raise InputError(f"`content`: {decided.refusal.reasons[0]}.")
        new = decided.mention.atom.id
        records = [*decided.records, *(moved_pin(said.atom.id, new) if status.pinned else ())]
        if not changed:
            stated = {(each.source, each.target, each.relation) for each in records if isinstance(each, Link)}
            links = moved_links(view, row, new)
            records += (each for each in links if (each.source, each.target, each.relation) not in stated)
        # A mending is a batch under its mention's id, so that the undo of that mention takes all of it back.
        writes.add(*(each if changed else replace(each, batch=draft.id) for each in records))
    return gates.report(await writer.view(), decided)


def moved_pin(old: str, new: str) -> list[Pin]:
    return [Pin(atom=old, pinned=False), Pin(atom=new)]


def unmending(view: View, row: int) -> list[Record]:
    """Return what undoes the mendings of an atom's wording, if any. It is then pinned if its last wording was."""
    if not (wordings := later_wordings(view, row)):
        return []
    records: list[Record] = [Undo(of=mention.id) for mention in wordings]
    atom, last = view.id(row), wordings[-1].atom.id
    if view.status(view.require(last, "ids")).pinned:
        return [*records, *moved_pin(last, atom)]
    return [*records, Pin(atom=atom, pinned=False)]


def moved_links(view: View, row: int, new: str) -> list[Link]:
    """Return an atom's edges, as links of another atom."""
    links = (
        Link(source=edge.source, target=edge.target, relation=edge.relation, confidence=edge.confidence)
        for edge in view.edges(row)
        if edge.relation not in PROVENANCE and new not in (edge.source, edge.target)
    )
    return [moved for link in links if isinstance(moved := renamed(link, {view.id(row): new}), Link)]


def earlier_wordings(view: View, row: int) -> list[int]:
    """Return the atoms that were mended into this one."""
    found, seen, mention = list[int](), set[str](), view.latest(row)
    while mention.mends and (earlier := view.mention(mention.mends)) and (old := view.atom_of(earlier.id)) is not None:
        if earlier.id in seen:
            break
        seen.add(earlier.id)
        found += [old] if view.latest(old).id == earlier.id else []
        mention = earlier
    return found


def later_wordings(view: View, row: int) -> list[Mention]:
    """Return the mentions by which this atom was mended, and mended again."""
    found, mended = list[Mention](), view.latest(row)
    while (at := view.atom_of(mended.id)) is not None:
        candidates = (view.mention(each.new) for each in view.judgements(at) if each.old == mended.id)
        if (
            mending := next((each for each in candidates if each and each.mends == mended.id), None)
        ) is None or mending in found:
            break
        found.append(mended := mending)
    return found


def _mending(said: Mention, atom: Atom) -> Mention:
    """Return the same saying in other words. An undated one keeps the time at which it was learned."""
    name, learned = digest(secrets.token_hex(), size=15), said.learned if said.time is None else None
    unrecorded = replace(said, clock=0, written=learned, batch=None, derived=None)
    return replace(unrecorded, id=name, atom=atom, origin=Origin.STORE, mends=said.id)


def _change(said: Mention, atom: Atom, settings: Settings) -> Mention:
    draft = drafted(atom, Origin.STORE, settings.timezone, None, tags=said.tags, about=said.about)
    confidence = said.confidence if atom.kind is Kind.PREDICTION else draft.confidence
    return replace(
        draft, expires=said.expires, confidence=confidence, session=said.session if atom.kind is Kind.WORKING else None
    )
