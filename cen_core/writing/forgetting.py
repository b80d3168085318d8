"""Retracting, restoring and erasing."""

from collections.abc import Collection, Sequence

from cen_core.domain.atom import Mention, Tier
from cen_core.domain.errors import InputError
from cen_core.domain.pacing import paced
from cen_core.domain.records import Retraction
from cen_core.domain.replies import Forgotten, Memory
from cen_core.language.tokens import terms
from cen_core.state.catalogue import Logged
from cen_core.state.view import View
from cen_core.writing import corrections
from cen_core.writing.erasure import Erasure
from cen_core.writing.writer import Writer

NOT_REACHED = "backups and exports that were made before still hold it"
ONLY_THE_USER = (
    "is a self memory, a rule or pinned, which only the user may erase, with `cen-memory forget --erase` or on the page"
)

_SHOWN = 10
_SAME_WORDS = 0.6
_RARE = 3


async def retract(writer: Writer, ids: Sequence[str]) -> Forgotten:
    """Withdraw atoms, with their earlier wordings. What they had replaced holds again."""
    async with writer.transaction() as writes:
        view = writes.view
        rows = [view.require(each, "ids") for each in ids]
        rows = list(dict.fromkeys(each for row in rows for each in (row, *corrections.earlier_wordings(view, row))))
        named = list(map(view.id, rows))
        losers = dict.fromkeys([view.id(loser) async for row in paced(rows) for loser in view.replaced_by_it(row)])
        writes.add(*(Retraction(atom=each) for each in named))
    return Forgotten(retracted=named, revived=await _current(await writer.view(), losers))


async def restore(writer: Writer, ids: Sequence[str]) -> Forgotten:
    """Make retracted or replaced atoms current again. For one whose wording was mended, that is undone."""
    async with writer.transaction() as writes:
        view = writes.view
        rows = list(dict.fromkeys(view.require(each, "ids") for each in ids))
        named = list(map(view.id, rows))
        writes.add(*(each for row in rows for each in corrections.unmending(view, row)))
        writes.add(*(Retraction(atom=each, restore=True) for each in named))
    current = await _current(view := await writer.view(), named)
    expired = (each for each in named if each not in current and view.find(each) is not None)
    notes = [f"{each} has expired: store it again, with a later `expires` or none" for each in expired]
    return Forgotten(restored=current, notes=notes)


async def erase(writer: Writer, ids: Sequence[str], *, protect: bool) -> Forgotten:
    """Drop these atoms' texts and earlier wordings, under any kind or speaker, and all that derives from them.

    An undone atom is found too. With `protect`, raise InputError if one is a self memory, a rule or pinned.
    """
    view = await writer.view()
    named = {each.strip().lower(): each for each in ids}
    undone = await _undone_texts(view, {atom for atom in named if view.find(atom) is None})
    rows = [view.require(given, "ids") for atom, given in named.items() if atom not in undone]
    texts = {*undone.values(), *(text for row in rows for text in _wordings(view, row))}

    async def find(view: View) -> list[Logged]:
        found = [each async for text in paced(texts) for each in view.catalogue.saying(text)]
        for _, mention in found if protect else ():
            if is_protected(view, mention):
                raise InputError(f"`ids`: {mention.atom.id} {ONLY_THE_USER}. It can be retracted.")
        return found

    await writer.erase(erasure := Erasure(find))
    for text in texts:
        writer.activity.hush.add(text, is_private=False)
    holding = await _holding(await writer.view(), texts)
    return Forgotten(erased=list({**erasure.atoms, **undone}), still_mentioned_in=holding, notes=[NOT_REACHED])


async def preview(view: View, atom_id: str) -> list[Memory]:
    """Return what `erase` would take, that memory first."""
    named = view.atom(row := view.require(atom_id, "id")).id

    async def find(view: View) -> list[Logged]:
        return [each for text in _wordings(view, row) for each in view.catalogue.saying(text)]

    taken = view.catalogue.at((await Erasure(find).plan(view, None, lambda _: "")).positions)
    found = {mention.atom.id: Memory.of(mention) for _, mention in taken}
    return sorted(found.values(), key=lambda each: each.id != named)


def _wordings(view: View, row: int) -> list[str]:
    return [view.atom(each).content for each in (row, *corrections.earlier_wordings(view, row))]


def is_protected(view: View, mention: Mention) -> bool:
    row = view.find(mention.atom.id)
    return mention.atom.kind.tier is Tier.SELF or (row is not None and view.status(row).pinned)


async def _undone_texts(view: View, atoms: Collection[str]) -> dict[str, str]:
    """Return the text of each of these atoms that an undo has left in the log."""
    found: dict[str, str] = {}
    async for mention in paced(view.catalogue.undone() if atoms else ()):
        if mention.atom.id in atoms:
            found[mention.atom.id] = mention.atom.content
        if len(found) == len(atoms):
            break
    return found


async def _current(view: View, atoms: Collection[str]) -> list[str]:
    return [each async for each in paced(atoms) if (row := view.find(each)) is not None and view.status(row).current]


async def _holding(view: View, texts: Collection[str]) -> list[Memory]:
    """Return the memories that hold most of an erased text's words, or one of its rarest."""
    index, rows = view.passages, dict[int, None]()
    async for text in paced(texts):
        own = list(dict.fromkeys(terms(text)))
        postings = index.words.find(own, commonest=0)
        weights = dict(zip(own, postings.idf.tolist(), strict=True))
        rare = {term for term, holding in zip(own, postings.holding, strict=True) if holding <= _RARE and len(term) > 1}
        for row in index.words.best(own, 4 * _SHOWN):
            held = weights.keys() & terms(index.text(row))
            if held & rare or sum(weights[term] for term in held) >= _SAME_WORDS * postings.idf.sum():
                rows[int(index.atom[row])] = None
    return [Memory.of(view.latest(row)) for row in list(rows)[:_SHOWN] if view.status(row).latest]
