"""Turns the pins of format 1 into marks.

There, a pin stored a copy of the memory under the kind `self`, which replaced it. Correcting a pinned memory stored
another copy, and unpinning either retracted the copy or stored its words once more, as a fact. Every copy is undone,
and what was said of it is said of the original, or of the wording that the original was given.
"""

from collections.abc import Iterator
from dataclasses import replace

from cen_core.domain.atom import Atom, Kind, Mention, digest
from cen_core.domain.records import Author, Judgement, Pin, Record, Relation, Retraction, Undo, renamed
from cen_core.state.view import View
from cen_core.truth.timing import callers_word
from cen_core.writing.corrections import moved_links
from cen_core.writing.writer import Writer


async def upgrade(writer: Writer) -> None:
    """Copies can arrive at any time, with an old export or from another device's old bundles."""
    async with writer.transaction() as writes:
        writes.add(*dict.fromkeys(_Upgrade(writes.view).records()))


class _Upgrade:
    """Its records keep the clocks of those that they stand for, so that a device that upgrades late undoes nothing."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._kept: dict[str, Mention] = {}
        """For each copy, the mention that takes its place."""

    def records(self) -> Iterator[Record]:
        pins = self._view.history.pin_copies()
        copies = {each.id: each for pin in pins for each in (pin, *self._unpinnings(pin))}
        for copy in sorted(copies.values(), key=lambda each: each.clock):
            earlier = self._replaced(copy)
            earlier = earlier and self._kept.get(earlier.id, earlier)
            if earlier and earlier.atom.kind is not Kind.SELF:  # Else a self memory was corrected on the page.
                yield from self._take_over(copy, earlier)
        for copy in (copies[each] for each in self._kept):
            yield from self._moved(copy)
            yield Undo(of=copy.id)

    def _take_over(self, copy: Mention, earlier: Mention) -> Iterator[Record]:
        view, status = self._view, self._view.status(self._row(copy))
        is_last = status.mention.id == copy.id
        holds, is_reworded = is_last and status.current, copy.atom.content != earlier.atom.content
        kept = _in_place_of(copy, earlier) if is_reworded or (holds and _would_lapse(earlier)) else earlier
        self._kept[copy.id] = kept
        if kept is not earlier:
            yield kept
        if is_reworded:
            yield replace(callers_word(view, kept, earlier), clock=copy.clock)
            if is_last and status.retracted:
                yield Retraction(atom=kept.atom.id)
        elif kept.atom != earlier.atom:
            yield Undo(of=earlier.id)
        if holds and (row := view.find(kept.atom.id)) is not None and view.is_retracted(row):
            yield Retraction(atom=kept.atom.id, restore=True)  # What was forgotten was only the struck-out twin.
        if holds and copy.atom.kind is Kind.SELF:
            yield Pin(atom=kept.atom.id, clock=copy.clock)

    def _moved(self, copy: Mention) -> Iterator[Record]:
        """Yield the copy's links, and its judgements against other memories."""
        view, row, kept = self._view, self._row(copy), self._kept[copy.id]
        if copy.atom != kept.atom and all(each.id in self._kept for each in view.mentions(row)):
            yield from moved_links(view, row, kept.atom.id)
        names = {name: each.id for name, each in self._kept.items()}
        for judgement in self._judgements(copy):
            moved = renamed(replace(judgement, batch=None), names)
            if isinstance(moved, Judgement) and moved.new != moved.old:
                yield moved

    def _unpinnings(self, pin: Mention) -> Iterator[Mention]:
        for each in (self._view.mention(word.new) for word in self._replacements(pin) if word.old == pin.id):
            if each and (each.source, each.atom.kind, each.atom.content) == (pin.source, Kind.FACT, pin.atom.content):
                yield each

    def _replaced(self, copy: Mention) -> Mention | None:
        return next((self._view.mention(each.old) for each in self._replacements(copy) if each.new == copy.id), None)

    def _replacements(self, mention: Mention) -> list[Judgement]:
        words = self._judgements(mention)
        return [each for each in words if (each.author, each.relation) == (Author.CALLER, Relation.REPLACES)]

    def _judgements(self, mention: Mention) -> list[Judgement]:
        return [each for each in self._view.judgements(self._row(mention)) if mention.id in (each.new, each.old)]

    def _row(self, mention: Mention) -> int:
        return self._view.require(mention.atom.id, "id")


def _would_lapse(mention: Mention) -> bool:
    """A copy had no end, whatever its original had."""
    kind = mention.atom.kind
    return kind is Kind.WORKING or (mention.expires is not None and kind is not Kind.PREDICTION)


def _in_place_of(copy: Mention, earlier: Mention) -> Mention:
    kind = Kind.FACT if earlier.atom.kind is Kind.WORKING else earlier.atom.kind
    atom = Atom(kind, earlier.atom.speaker, copy.atom.content)
    said = replace(copy, id=digest(copy.id, "pin", size=15), atom=atom, batch=None)
    return replace(said, confidence=earlier.confidence, expires=earlier.expires) if kind is Kind.PREDICTION else said
