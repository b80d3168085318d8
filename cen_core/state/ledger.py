"""What a vault's log holds, arranged for look-up. It only grows; an erasure or an undo builds a new one."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from cen_core.domain.atom import Atom, Kind, Mention, Origin, person
from cen_core.domain.errors import InputError
from cen_core.domain.records import (
    Judgement,
    Link,
    Record,
    Reflection,
    Retraction,
    Review,
    Strength,
    Tombstone,
    decode,
    encode,
)
from cen_core.language.tokens import fold
from cen_core.state.columns import NONE, Array, Blobs, Column, Ids, Names, Stored
from cen_core.state.graph import Graph

KINDS = tuple(Kind)
ORIGINS = tuple(Origin)

_CACHED_MENTIONS = 4096


class Atoms(Stored):
    """A row for each atom, in order of arrival. Moment and session are those of its latest mention."""

    def __init__(self) -> None:
        self.ids = Ids(19)
        self.kind = Column(np.uint8)
        self.speaker = Column(np.int32)
        self.first = Column(np.int32)
        """The mention that arrived first."""
        self.last = Column(np.int32)
        """The mention that arrived last, from which `Mentions.sibling` leads to all others."""
        self.latest = Column(np.int32)
        self.moment = Column(np.float64)
        self.session = Column(np.int32)
        self.before = Column(np.int32, none=NONE)
        """The turn that it follows. These two columns are the `follows` edges."""
        self.after = Column(np.int32, none=NONE)

    def __len__(self) -> int:
        return len(self.ids)


class Mentions(Stored):
    """A row for each mention, in order of arrival."""

    def __init__(self) -> None:
        self.ids = Ids(24)
        self.payload = Blobs()
        self.clock = Column(np.int64)
        self.atom = Column(np.int32)
        self.sibling = Column(np.int32)
        self.moment = Column(np.float64)
        self.expires = Column(np.float64)
        self.session = Column(np.int32)
        self.about = Column(np.int32)
        self.origin = Column(np.uint8)
        self.horizon = Column(np.int64)
        """The highest clock up to here. A review from before it was made on a device that lacked some of these rows."""
        self.reviewed = Column(np.bool_)
        """Whether the judge is done with it, or has no business with it."""
        self.tagged = Column(np.int32, 2)
        """(mention, tag) pairs."""

    def __len__(self) -> int:
        return len(self.ids)


class Sessions(Stored):
    def __init__(self) -> None:
        self.names = Names()
        self.last_turn = Column(np.int32)
        self.last_clock = Column(np.int64)


class Ledger(Stored):
    """Atoms and mentions as columns, and the far fewer other records as objects, keyed by the ids that they name.

    Those may arrive before what they name, so they are joined to it only when they are read.
    """

    def __init__(self) -> None:
        self.atoms = Atoms()
        self.mentions = Mentions()
        self.sessions = Sessions()
        self.speakers = Names()
        self.tags = Names()
        self.abouts = Names()
        self.batches = Names()
        self.graph = Graph()
        self.judgements: defaultdict[str, list[Judgement]] = defaultdict(list)
        """By each of the two mentions."""
        self.retractions: defaultdict[str, list[Retraction]] = defaultdict(list)
        self.reflections: list[Reflection] = []
        self.strengths: dict[str, Strength] = {}
        self.tombstones: set[str] = set()
        self._early_reviews: set[str] = set()
        self._others = Blobs()
        self._other_clocks = Column(np.int64)
        self._decoded: dict[int, Mention] = {}

    def add(self, record: Record) -> None:
        self.batches.add(record.batch)
        if isinstance(record, Mention):
            self._add_mention(record)
        elif isinstance(record, Review) and (row := self.mentions.ids.find(record.mention)) is not None:
            self.mentions.reviewed[row] |= (record.horizon or record.clock) >= self.mentions.horizon[row]
        else:
            self._others.append(encode(record))
            self._other_clocks.append(record.clock)
            self._file(record)

    def find(self, atom_id: str) -> int | None:
        return self.atoms.ids.find(atom_id)

    def require(self, atom_id: str, argument: str) -> int:
        """Return the row of an id that a caller gave; raise InputError, naming the argument, if there is none."""
        if (row := self.find(atom_id.strip().lower())) is None:
            shown = atom_id if atom_id.startswith("at_") else "with that id"
            raise InputError(f"`{argument}`: this vault has no memory {shown}. Use an id from a result.")
        return row

    def atom(self, row: int) -> Atom:
        return self.latest(row).atom

    def kind(self, row: int) -> Kind:
        kind: Kind = KINDS[self.atoms.kind.values.item(row)]
        return kind

    def latest(self, row: int) -> Mention:
        """Return the latest mention of the atom in this row."""
        return self.mention(self.atoms.latest.values.item(row))

    def mention(self, row: int) -> Mention:
        if (mention := self._decoded.get(row)) is None:
            record = decode(self.mentions.payload[row], int(self.mentions.clock[row]))
            assert isinstance(record, Mention)
            mention = self._cache(row, record)
        return mention

    def mentions_of(self, row: int) -> list[Mention]:
        """Return the mentions of the atom in this row, the earliest first."""
        mentions = list(map(self.mention, self._mention_rows(row)))
        return sorted(mentions, key=lambda mention: mention.order) if len(mentions) > 1 else mentions

    def atom_of(self, mention_id: str) -> int | None:
        row = self.mentions.ids.find(mention_id)
        return None if row is None else int(self.mentions.atom[row])

    def all_judgements(self) -> list[Judgement]:
        return [each for mention, judgements in self.judgements.items() for each in judgements if each.new == mention]

    def of_kind(self, *kinds: Kind) -> Array:
        """Return a mask over the atoms."""
        mask: Array = np.logical_or.reduce([self.atoms.kind.values == KINDS.index(kind) for kind in kinds])
        return mask

    def unpack(self) -> None:
        for row in range(len(self._others)):
            self._file(decode(self._others[row], int(self._other_clocks[row])))

    def _cache(self, row: int, mention: Mention) -> Mention:
        if len(self._decoded) >= _CACHED_MENTIONS:
            self._decoded.clear()
        return self._decoded.setdefault(row, mention)

    def _mention_rows(self, atom: int) -> Iterator[int]:
        row = self.atoms.last.values.item(atom)
        while row != NONE:
            yield row
            row = self.mentions.sibling.values.item(row)

    def _file(self, record: Record) -> None:
        match record:
            case Judgement():
                self.judgements[record.new].append(record)
                self.judgements[record.old].append(record)
            case Link():
                self.graph.add(record)
            case Retraction():
                self.retractions[record.atom].append(record)
            case Reflection():
                self.reflections.append(record)
            case Tombstone():
                self.tombstones.update(record.mentions)
            case Review():
                self._early_reviews.add(record.mention)
            case Strength():
                known = self.strengths.get(record.atom, record)
                self.strengths[record.atom] = max(known, record, key=lambda each: (each.clock, each.value))

    def _add_mention(self, mention: Mention) -> None:
        mentions, atoms = self.mentions, self.atoms
        if mention.id in self.tombstones:
            return
        if (row := mentions.ids.find(mention.id)) is not None:
            # Two writers recorded the same saying. Every device must settle on the same copy.
            if mention.clock < mentions.clock[row]:
                mentions.clock[row] = mention.clock
                self._decoded.pop(row, None)
            return
        row = mentions.ids.add(mention.id)
        self._cache(row, mention)  # The index is about to read it.
        atom = self.find(mention.atom.id)
        if atom is None:
            atom = self._add_atom(mention.atom, row)
        session = self._add_session(mention)
        mentions.payload.append(encode(mention))
        mentions.clock.append(mention.clock)
        mentions.horizon.append(max(mention.clock, mentions.horizon[row - 1] if row else 0))
        mentions.atom.append(atom)
        mentions.sibling.append(atoms.last[atom])
        mentions.moment.append(mention.moment)
        mentions.expires.append(math.inf if mention.expires is None else mention.expires)
        mentions.session.append(session)
        mentions.about.append(self.abouts.add(mention.about and fold(mention.about).strip()))
        mentions.origin.append(ORIGINS.index(mention.origin))
        mentions.reviewed.append(mention.id in self._early_reviews or not is_judged(mention))
        for tag in mention.tags:
            mentions.tagged.append((row, self.tags.add(fold(tag))))
        atoms.last[atom] = row
        is_latest = atoms.latest[atom] == row or mention.order > self.latest(atom).order
        if is_latest:
            atoms.latest[atom], atoms.moment[atom], atoms.session[atom] = row, mention.moment, session
        if session != NONE and mention.atom.kind is Kind.EPISODE:
            self._follow(atom, session, is_latest)

    def _add_atom(self, atom: Atom, mention: int) -> int:
        atoms = self.atoms
        atoms.kind.append(KINDS.index(atom.kind))
        atoms.speaker.append(self.speakers.add(person(atom.speaker)))
        atoms.first.append(mention)
        atoms.latest.append(mention)
        atoms.moment.append(0)
        for column in (atoms.last, atoms.session, atoms.before, atoms.after):
            column.append(NONE)
        return atoms.ids.add(atom.id)

    def _add_session(self, mention: Mention) -> int:
        sessions = self.sessions
        session = sessions.names.add(mention.session)
        if session == len(sessions.last_turn):
            sessions.last_turn.append(NONE)
            sessions.last_clock.append(0)
        if session != NONE:
            sessions.last_clock[session] = max(sessions.last_clock[session], mention.clock)
        return session

    def _follow(self, atom: int, session: int, is_latest: bool) -> None:
        """Chain a turn to the one before it. A text that was said in several sessions has its place in the latest."""
        atoms, before = self.atoms, int(self.sessions.last_turn[session])
        self.sessions.last_turn[session] = atom
        if before == atom:
            return
        if is_latest:
            atoms.before[atom], atoms.after[atom] = before, NONE
        if before != NONE and atoms.session[before] == session:
            atoms.after[before] = atom


def is_judged(mention: Mention) -> bool:
    """Return whether a mention asserts something that can make other memories outdated."""
    atom = mention.atom
    is_passing = atom.kind in (Kind.PREDICTION, Kind.WORKING)
    return not (is_passing or atom.is_assistant_turn or mention.origin is Origin.SLEEP)
