"""Everything that a search reads, by passage. It follows the ledger, and can be built again from it."""

import math
from enum import IntFlag, auto
from typing import NamedTuple

import numpy as np

from cen_core.domain.arrays import NONE, Floats, Mask, Rows
from cen_core.domain.atom import Atom, Kind, Mention
from cen_core.domain.claims import Span
from cen_core.domain.clock import to_datetime, wall_seconds
from cen_core.language.cues import Cue
from cen_core.language.orders import gives_orders
from cen_core.language.passages import passage_spans
from cen_core.language.times import find_times
from cen_core.language.tokens import terms
from cen_core.state.claims import Claims
from cen_core.state.columns import Column, Saved
from cen_core.state.ledger import Ledger
from cen_core.state.lexical import Bm25
from cen_core.state.vectors import Vectors


class Trait(IntFlag):
    """What a passage does, whatever the query."""

    FIRST_PERSON = auto()
    QUESTION = auto()
    AMOUNT = auto()
    DATE = auto()
    ORDERS = auto()


_CUED = {
    Cue.FIRST_PERSON: Trait.FIRST_PERSON.value,
    Cue.QUESTION: Trait.QUESTION.value,
    Cue.AMOUNT: Trait.AMOUNT.value,
}
_NO_ROWS = np.empty(0, int)
_HAVING: dict[Trait, Mask] = {trait: np.arange(256) & trait.value > 0 for trait in Trait}


class Date(NamedTuple):
    """The [since, until) that a text speaks of, in wall seconds, and the span of the phrase if that is relative."""

    time: tuple[float, float]
    span: tuple[int, int]


class Index(Saved):
    """A row for each passage. An atom's passages are consecutive, and most atoms have one."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.atom = Column(np.int32, none=NONE)
        self.span = Column(np.int32, 2)
        self.traits = Column(np.uint8)
        self.event = Column(np.float64, 2)
        """The time [since, until) that the passage speaks of, in wall seconds, or NaN."""
        self.phrase = Column(np.int16, 2)
        """Where in the passage that time is named, if by a relative phrase."""
        self.first = Column(np.int32, none=NONE)
        """Each atom's first passage, and then the number of passages."""
        self.first.append(0)
        self._last = Column(np.int32, none=NONE)
        self.novelty = Column(np.uint8)
        """How many of its terms the vault had not seen before."""
        self.words = Bm25()
        self.claims = Claims()
        self.vectors: Vectors | None = None

    def __len__(self) -> int:
        """Return the number of rows, those of removed passages too."""
        return len(self.atom.values)

    @property
    def size(self) -> int:
        return len(self) - self.words.removed

    def extend(self) -> None:
        """Index the atoms that the ledger has gained, and date afresh those whose first mention has changed."""
        ledger = self._ledger
        for row in range(len(self._last), len(ledger.atoms)):
            mention = ledger.mention(int(ledger.atoms.first[row]))
            for span in passage_spans(mention.atom.content):
                self._add(row, span, mention)
            self.first.append(len(self))
            self._last.append(len(self) - 1)
        while ledger.redated:
            if (first := int(ledger.atoms.first[atom := ledger.redated.pop()])) != NONE:
                for row in self.passages_of(atom).tolist():
                    self._date(row, self.text(row), ledger.mention(first))
        self.claims.grow(len(ledger.atoms))
        if self.vectors is not None:
            self.vectors.grow(len(self))

    def remove(self, atoms: Rows) -> None:
        self.claims.remove(atoms[atoms < len(self._last)])
        if len(rows := np.flatnonzero(np.isin(self.atom.values, atoms))):
            self.span[rows] = self.traits[rows] = self.phrase[rows] = self.novelty[rows] = 0
            self.event[rows] = math.nan
            heirs, gained = np.unique(self.words.remove(rows), return_counts=True)
            self.novelty[heirs] = np.minimum(self.novelty[heirs] + gained, 255)
            if self.vectors is not None:
                self.vectors.remove(rows)

    def passages_of(self, atom: int) -> Rows:
        return np.arange(self.first[atom], self.first[atom + 1])

    def passage_at(self, atom: int, character: int) -> int:
        rows = self.passages_of(atom)
        return int(rows[self.span[rows, 0] <= character][-1])

    def span_of(self, row: int) -> Span:
        start, end = self.span.values[row].tolist()
        return start, end

    def text(self, row: int) -> str:
        return self._ledger.latest(self.atom.values.item(row)).atom.content[slice(*self.span_of(row))].strip()

    def has(self, rows: Rows, trait: Trait) -> Mask:
        return _HAVING[trait].take(self.traits.at(rows))

    def before(self, rows: Rows) -> Rows:
        """Return the last passage of the turn before each, or `NONE`."""
        return self._last.at(self._ledger.atoms.before.at(self.atom.at(rows)))

    def after(self, rows: Rows) -> Rows:
        """Return the first passage of the turn after each, or `NONE`."""
        return self.first.at(self._ledger.atoms.after.at(self.atom.at(rows)))

    def moments(self, rows: Rows) -> Floats:
        return self._ledger.atoms.moment.at(self.atom.at(rows))

    def days(self, rows: Rows) -> Floats:
        """Return when each was said, in wall seconds."""
        days: Floats = self.moments(rows) + self._ledger.atoms.offset.at(self.atom.at(rows))
        return days

    def sessions(self, rows: Rows) -> Rows:
        return self._ledger.atoms.session.at(self.atom.at(rows))

    def speakers(self, rows: Rows) -> Rows:
        return self._ledger.atoms.speaker.at(self.atom.at(rows))

    def date(self, row: int, mention: Mention) -> Date | None:
        """Return the time that a passage speaks of, as it was said in one of its atom's mentions."""
        ledger = self._ledger
        if mention.id != ledger.mentions.ids[ledger.atoms.first[self.atom[row]]]:  # The columns know the first.
            return date_in(self.text(row), mention)
        return Date(tuple(self.event[row].tolist()), tuple(self.phrase[row].tolist()))

    def unembedded(self) -> Rows:
        """Return the atoms that lack their vectors."""
        if self.vectors is not None and self.vectors.missing == self.words.removed:
            return _NO_ROWS
        lacking = self._ledger.atoms.latest[: len(self._last)] != NONE
        return np.flatnonzero(lacking if self.vectors is None else lacking & ~self.vectors.present[self._last.values])

    def untagged(self) -> Rows:
        """Return the facts and episodes that await the tagger. The other kinds say by themselves what they are."""
        return np.flatnonzero(self._ledger.of_kind(Kind.FACT, Kind.EPISODE) & ~self.claims.tagged.values)

    def _add(self, atom: int, span: Span, mention: Mention) -> None:
        row, text = len(self), mention.atom.content[slice(*span)].strip()
        self.atom.append(atom)
        self.span.append(span)
        self.traits.append(
            sum(trait for cue, trait in _CUED.items() if cue.search(text)) + Trait.ORDERS * gives_orders(text)
        )
        self.event.pad(row + 1)
        self.phrase.pad(row + 1)
        self._date(row, text, mention)
        self.novelty.append(min(self.words.add(terms(text), opens=not span[0]), 255))

    def _date(self, row: int, text: str, mention: Mention) -> None:
        date = date_in(text, mention)
        self.traits[row] = self.traits.values.item(row) & ~Trait.DATE.value | Trait.DATE.value * bool(date)
        self.event[row], self.phrase[row] = date or ((math.nan, math.nan), (0, 0))


def spoken(atom: Atom, text: str) -> str:
    """Return a part of an atom as the models read it: with a named speaker in front, so that they know who "I" is."""
    return text if atom.person in ("user", "assistant") else f"{atom.speaker}: {text}"


def documents(atom: Atom) -> list[str]:
    """Return the texts that are embedded for an atom, one for each passage."""
    return [spoken(atom, atom.content[start:end].strip()) for start, end in passage_spans(atom.content)]


def date_in(text: str, mention: Mention) -> Date | None:
    """Return the first relative time in a memory, counted from when it was said, or else the first absolute one."""
    phrases = find_times(text, to_datetime(mention.moment, mention.tzinfo), past=False)
    for each in sorted(phrases, key=lambda phrase: not phrase.relative):
        if each.since and each.until and (mention.time is not None or not each.relative):
            span = (each.start, each.end) if each.relative else (0, 0)
            return Date((wall_seconds(each.since), wall_seconds(each.until)), span)
    return None
