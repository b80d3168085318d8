"""Everything that a search reads, by passage. It follows the ledger, and can be built again from it."""

import math
from datetime import tzinfo
from enum import IntFlag, auto
from typing import NamedTuple

import numpy as np

from cen_core.domain.atom import Atom, Mention
from cen_core.domain.clock import to_datetime
from cen_core.language.cues import Cue
from cen_core.language.orders import gives_orders
from cen_core.language.passages import Span, passage_spans
from cen_core.language.times import find_times
from cen_core.language.tokens import terms
from cen_core.state.columns import NONE, Column, Floats, Mask, Rows, Stored
from cen_core.state.ledger import Ledger
from cen_core.state.lexical import Bm25
from cen_core.state.vectors import Vectors


class Trait(IntFlag):
    """What a passage does, whatever the query."""

    FIRST_PERSON = auto()
    QUESTION = auto()
    AMOUNT = auto()
    NAME = auto()
    CAUSE = auto()
    DATE = auto()
    ORDERS = auto()


_CUED = {
    Cue.FIRST_PERSON: Trait.FIRST_PERSON.value,
    Cue.QUESTION: Trait.QUESTION.value,
    Cue.AMOUNT: Trait.AMOUNT.value,
    Cue.NAME: Trait.NAME.value,
    Cue.CAUSE: Trait.CAUSE.value,
}
_NO_ROWS = np.empty(0, int)
_HAVING: dict[Trait, Mask] = {trait: np.arange(256) & trait.value > 0 for trait in Trait}


class Date(NamedTuple):
    """The [since, until) that a text speaks of, and the span of the phrase if its meaning depends on the day."""

    time: tuple[float, float]
    span: tuple[int, int]


class Index(Stored):
    """A row for each passage. An atom's passages are consecutive, and most atoms have one."""

    def __init__(self, ledger: Ledger, zone: tzinfo) -> None:
        self.ledger = ledger
        self.zone = zone
        self.atom = Column(np.int32, none=NONE)
        self.span = Column(np.int32, 2)
        self.traits = Column(np.uint8)
        self.event = Column(np.float64, 2)
        """The time [since, until) that the passage speaks of, or NaN."""
        self.phrase = Column(np.int16, 2)
        """Where in the passage that time is named, if by a relative phrase."""
        self.first = Column(np.int32, none=NONE)
        """Each atom's first passage, and then the number of passages."""
        self.first.append(0)
        self._last = Column(np.int32, none=NONE)
        self.novelty = Column(np.uint8)
        """How many of its terms the vault had not seen before."""
        self.words = Bm25()
        self.vectors: Vectors | None = None

    def __len__(self) -> int:
        return len(self.atom.values)

    def extend(self) -> None:
        """Index the atoms that the ledger has gained."""
        ledger = self.ledger
        for row in range(len(self._last), len(ledger.atoms)):
            mention = ledger.mention(int(ledger.atoms.first[row]))
            for span in passage_spans(mention.atom.content):
                self._add(row, span, mention)
            self.first.append(len(self))
            self._last.append(len(self) - 1)
        if self.vectors is not None:
            self.vectors.grow(len(self))

    def passages_of(self, atom: int) -> Rows:
        return np.arange(self.first[atom], self.first[atom + 1])

    def text(self, row: int) -> str:
        start, end = self.span.values[row].tolist()
        return self.ledger.atom(self.atom.values.item(row)).content[start:end].strip()

    def has(self, rows: Rows, trait: Trait) -> Mask:
        return _HAVING[trait].take(self.traits.at(rows))

    def before(self, rows: Rows) -> Rows:
        """Return the last passage of the turn before each, or `NONE`."""
        return self._last.at(self.ledger.atoms.before.at(self.atom.at(rows)))

    def after(self, rows: Rows) -> Rows:
        """Return the first passage of the turn after each, or `NONE`."""
        return self.first.at(self.ledger.atoms.after.at(self.atom.at(rows)))

    def moments(self, rows: Rows) -> Floats:
        return self.ledger.atoms.moment.at(self.atom.at(rows))

    def unembedded(self) -> Rows:
        """Return the atoms that lack their vectors."""
        if self.vectors is None:
            return np.arange(len(self._last))
        return np.flatnonzero(~self.vectors.present[self._last.values]) if self.vectors.missing else _NO_ROWS

    def _add(self, atom: int, span: Span, mention: Mention) -> None:
        text = mention.atom.content[slice(*span)].strip()
        date = date_in(text, mention, self.zone)
        traits = sum(trait for cue, trait in _CUED.items() if cue.search(text))
        self.atom.append(atom)
        self.span.append(span)
        self.traits.append(traits + Trait.DATE * bool(date) + Trait.ORDERS * gives_orders(text))
        self.event.append(date.time if date else (math.nan, math.nan))
        self.phrase.append(date.span if date else (0, 0))
        self.novelty.append(min(self.words.add(terms(text), opens=not span[0]), 255))


def spoken(atom: Atom, text: str) -> str:
    """Return a part of an atom as the models read it: with a named speaker in front, so that they know who "I" is."""
    return text if atom.person in ("user", "assistant") else f"{atom.speaker}: {text}"


def documents(atom: Atom) -> list[str]:
    """Return the texts that are embedded for an atom, one for each passage."""
    return [spoken(atom, atom.content[start:end].strip()) for start, end in passage_spans(atom.content)]


def date_in(text: str, mention: Mention, zone: tzinfo) -> Date | None:
    """Return the first relative time in a memory, counted from when it was said, or else the first absolute one."""
    phrases = find_times(text, to_datetime(mention.moment, zone), past=False)
    for each in sorted(phrases, key=lambda phrase: not phrase.relative):
        if each.since and each.until and (mention.time is not None or not each.relative):
            span = (each.start, each.end) if each.relative else (0, 0)
            return Date((each.since.timestamp(), each.until.timestamp()), span)
    return None
