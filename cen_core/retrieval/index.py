"""Everything that a search reads, by passage. It follows the ledger, and can be built again from it."""

import math
from datetime import tzinfo
from enum import IntFlag, auto
from typing import NamedTuple

import numpy as np

from cen_core.atom import Atom, Mention
from cen_core.clock import to_datetime
from cen_core.columns import NONE, Column, Floats, Mask, Rows, Stored
from cen_core.language.cues import Cue
from cen_core.language.passages import passage_spans
from cen_core.language.times import find_times
from cen_core.language.tokens import terms
from cen_core.ledger import Ledger
from cen_core.retrieval.lexical import Bm25
from cen_core.retrieval.vectors import Vectors

_HEAD_TERMS = 4


class Trait(IntFlag):
    """What a passage does, whatever the query."""

    FIRST_PERSON = auto()
    QUESTION = auto()
    AMOUNT = auto()
    NAME = auto()
    CAUSE = auto()


class Date(NamedTuple):
    """The [since, until) that a text speaks of, and the span of the phrase if its meaning depends on the day."""

    time: tuple[float, float]
    span: tuple[int, int]


class Index(Stored):
    """A row for each passage. An atom's passages are consecutive, and most atoms have one."""

    def __init__(self, ledger: Ledger, zone: tzinfo) -> None:
        self.ledger = ledger
        self.zone = zone
        self.atom = Column(np.int32)
        self.span = Column(np.int32, 2)
        self.traits = Column(np.uint8)
        self.event = Column(np.float64, 2)
        """The time [since, until) that the passage speaks of, or NaN."""
        self.phrase = Column(np.int16, 2)
        """Where in the passage that time is named, if by a relative phrase."""
        self.first = Column(np.int32)
        """Each atom's first passage, and then the number of passages."""
        self.first.append(0)
        self.novelty = Column(np.uint8)
        """How many of its terms the vault had not seen before."""
        self.words = Bm25()
        self.heads = Bm25()
        """The first few terms of each atom, which tend to name what it is about."""
        self.vectors: Vectors | None = None

    def __len__(self) -> int:
        return len(self.atom)

    def extend(self) -> None:
        """Index the atoms that the ledger has gained."""
        ledger = self.ledger
        words, heads = [], []
        for row in range(len(self.first) - 1, len(ledger.atoms)):
            mention = ledger.mention(int(ledger.atoms.first[row]))
            for span in passage_spans(mention.atom.content):
                text = mention.atom.content[slice(*span)].strip()
                words.append(terms(text))
                heads.append([] if span[0] else words[-1][:_HEAD_TERMS])
                self.atom.append(row)
                self.span.append(span)
                self.traits.append(sum(trait for name, trait in Trait.__members__.items() if Cue[name].search(text)))
                date = date_in(text, mention, self.zone)
                self.event.append(date.time if date else (math.nan, math.nan))
                self.phrase.append(date.span if date else (0, 0))
            self.first.append(len(self))
        if not words:
            return
        self.novelty.extend(np.minimum(self.words.add(words), 255))
        self.heads.add(heads)
        if self.vectors is not None:
            self.vectors.grow(len(self))

    def passages_of(self, atom: int) -> Rows:
        return np.arange(self.first[atom], self.first[atom + 1])

    def text(self, row: int) -> str:
        return self.ledger.atom(int(self.atom[row])).content[slice(*self.span[row])].strip()

    def has(self, rows: Rows, trait: Trait) -> Mask:
        found: Mask = (self.traits[rows] & int(trait) > 0) & (rows != NONE)
        return found

    def before(self, rows: Rows) -> Rows:
        """Return the last passage of the turn before each, or `NONE`."""
        atoms = self.ledger.atoms.before[self.atom[rows]]
        return np.where((rows == NONE) | (atoms == NONE), NONE, self.first[atoms + 1] - 1)

    def after(self, rows: Rows) -> Rows:
        """Return the first passage of the turn after each, or `NONE`."""
        atoms = self.ledger.atoms.after[self.atom[rows]]
        return np.where((rows == NONE) | (atoms == NONE), NONE, self.first[atoms])

    def moments(self, rows: Rows | slice) -> Floats:
        moments: Floats = self.ledger.atoms.moment[self.atom[rows]]
        return moments

    def unembedded(self) -> Rows:
        """Return the atoms that lack their vectors."""
        firsts = self.first[:-1]
        return np.arange(len(firsts)) if self.vectors is None else np.flatnonzero(~self.vectors.present[firsts])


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
