"""Finds the secrets that an earlier version let in, and erases them while the rest of their texts stays."""

from dataclasses import replace

from cen_core.domain.atom import Atom, Mention, digest
from cen_core.domain.pacing import paced
from cen_core.domain.records import Judgement, Link, Pin, Record, Retraction, Strength, renamed
from cen_core.domain.replies import Memory
from cen_core.language.secrets import mask_secrets
from cen_core.state.catalogue import Logged
from cen_core.state.view import View
from cen_core.writing.erasure import Erasure
from cen_core.writing.intake import masked_label, with_masked_labels
from cen_core.writing.writer import Writer


async def remask(writer: Writer, *, dry_run: bool) -> list[Memory]:
    """Return the memories that hold a secret, as they are without it. Unless `dry_run`, make them so in one write."""
    view = await writer.view()
    found = [each async for each in paced(view.catalogue.every()) if _masked(each.mention) != each.mention]
    links = {at: each async for at, each in paced(view.catalogue.of_type("link")) if _masked_link(each) != each}
    masked = {each.atom.id: Memory.of(each) for each in (_masked(mention) for _, mention in found)}

    async def find(view: View) -> list[Logged]:
        return view.catalogue.at([each.position for each in found])

    def instead(view: View, mentions: list[Mention]) -> list[Record]:
        labelled = {at: each for at, each in view.catalogue.of_type("link") if at in links}
        return _successors(view, mentions, labelled)

    if (found or links) and not dry_run:
        await writer.erase(Erasure(find, also=links, instead=instead))
    return list(masked.values())


def _masked(mention: Mention) -> Mention:
    atom = mention.atom
    return with_masked_labels(replace(mention, atom=Atom(atom.kind, atom.speaker, mask_secrets(atom.content)[0])))


def _masked_link(record: Record) -> Record:
    return replace(record, relation=masked_label(record.relation)) if isinstance(record, Link) else record


def _successors(view: View, mentions: list[Mention], marks: dict[int, Record]) -> list[Record]:
    """Return the masked mentions, each in its original's place, with all that the log says of those."""
    names, records = dict[str, str](), list[Record]()
    for old in {each.id: each for each in mentions if view.mention(each.id) and not each.derived}.values():
        # A new clock keeps another device from erasing it along with the original.
        new = replace(_masked(old), id=digest(old.id, "masked", size=15), mends=old.id, clock=0, written=old.learned)
        names |= {old.id: new.id, old.atom.id: new.atom.id}
        records.append(new)
    marks |= (each for name in names for each in view.catalogue.naming(name))
    for _, mark in sorted(marks.items()):
        if isinstance(mark, Judgement):  # Its spans were those of the texts with the secret.
            mark = replace(
                mark,
                new_span=None if mark.new in names else mark.new_span,
                old_span=None if mark.old in names else mark.old_span,
            )
        if isinstance(mark, Judgement | Link | Pin | Retraction | Strength):
            kept = _masked_link(renamed(mark, names))
            # A store that comes after a retraction would take that back.
            records.append(replace(kept, clock=0) if isinstance(kept, Retraction) else kept)
    return records
