"""Forgets a subject: all that names it, in any field, version or state."""

import re
from collections.abc import Callable
from typing import Literal

from cen_core.domain.atom import Mention, person
from cen_core.domain.errors import InputError
from cen_core.domain.pacing import paced
from cen_core.domain.records import Link
from cen_core.domain.replies import Forgotten, Memory, Naming
from cen_core.language.tokens import HAN, fold, terms
from cen_core.state.catalogue import Logged
from cen_core.state.view import View
from cen_core.writing.erasure import Erasure
from cen_core.writing.forgetting import NOT_REACHED, ONLY_THE_USER, is_protected
from cen_core.writing.intake import labels_of
from cen_core.writing.writer import Writer

_Test = Callable[[str], bool]


async def preview(view: View, subject: str) -> Forgotten:
    """Return what `erase` would take, the current memories first. It writes nothing."""
    names, found = _test_for(subject), dict[str, Naming]()
    for _, mention in await _naming(view, names):
        fields = [*getattr(found.get(mention.atom.id), "fields", ()), *_fields(mention, names)]
        found[mention.atom.id] = Naming.of(
            mention, fields=tuple(dict.fromkeys(fields)), standing=_standing(view, mention)
        )
    links = len(await _links(view, names))
    notes = [f"{len(found)} memories and {links} links name it. Nothing is erased without `erase`"]
    return Forgotten(found=sorted(found.values(), key=lambda each: each.standing is not None), notes=notes)


async def erase(writer: Writer, subject: str, *, protect: bool) -> Forgotten:
    """Erase it all in one write. With `protect`, self memories, rules and pinned ones stay, and are listed."""
    names, erased, left = _test_for(subject), dict[str, None](), dict[str, Memory]()

    async def find(view: View) -> list[Logged]:
        found = await _naming(view, names)
        left.update((each.atom.id, Memory.of(each)) for _, each in found if protect and is_protected(view, each))
        erased.update((each.atom.id, None) for _, each in found if each.atom.id not in left)
        return [each for each in found if each.mention.atom.id not in left]

    await writer.erase(Erasure(find, also=await _links(await writer.view(), names)))
    writer.activity.hush.add(subject, is_private=False)
    notes = [NOT_REACHED, *[f"what is still there {ONLY_THE_USER}"] * bool(left)]
    return Forgotten(erased=list(erased), still_mentioned_in=list(left.values()), notes=notes)


def _test_for(subject: str) -> _Test:
    """It is looked for as whole words, whatever their case, accents or what joins them."""
    if not terms(subject) or len(subject.strip()) < 2 or person(subject) in ("user", "assistant"):
        raise InputError("`subject`: would match nearly everything. Give a name, or a few words that stand for it.")
    letter = rf"[^\W_{HAN}]"
    words = r"[\W_]{0,3}".join(map(re.escape, re.findall(r"[^\W_]+", fold(subject))))
    before, after = (bool(re.match(letter, each)) for each in (words[0], words[-1]))
    found = re.compile(rf"{f'(?<!{letter})' * before}{words}{f'(?!{letter})' * after}")
    return lambda text: found.search(fold(text)) is not None


def _fields(mention: Mention, names: _Test) -> list[str]:
    every = {"content": (mention.atom.content,), **labels_of(mention)}
    return [name for name, texts in every.items() if any(map(names, texts))]


async def _naming(view: View, names: _Test) -> list[Logged]:
    return [each async for each in paced(view.catalogue.every()) if _fields(each.mention, names)]


async def _links(view: View, names: _Test) -> list[int]:
    return [
        at
        async for at, each in paced(view.catalogue.of_type("link"))
        if isinstance(each, Link) and names(each.relation)
    ]


def _standing(view: View, mention: Mention) -> Literal["outdated", "retracted", "undone"] | None:
    if (row := view.find(mention.atom.id)) is None:
        return "undone"
    return "retracted" if view.status(row).retracted else "outdated" if view.status(row).outdated else None
