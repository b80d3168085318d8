"""What a vault's log holds, arranged for look-up. Records are added in the log's order, and removed where they are."""

import json
import math
from dataclasses import replace
from datetime import tzinfo
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cen_core.domain.arrays import NONE, Mask, Rows
from cen_core.domain.atom import Atom, Kind, Mention, person
from cen_core.domain.clock import to_datetime, utc_offset
from cen_core.domain.records import Judgement, Pin, Record, Retraction, Review, decode, encode, generation
from cen_core.language.tokens import fold
from cen_core.state.columns import Names, Saved
from cen_core.state.conversations import Sessions
from cen_core.state.marks import Marks
from cen_core.state.tables import KINDS, NEVER_JUDGED, NO_KIND, ORIGINS, Atoms, Fate, Mentions

_CACHED = 4096


class Judged(NamedTuple):
    """A judgement on one of an atom's mentions, and whether that is its `new` side."""

    judgement: Judgement
    mention: int
    is_new: bool


class Ledger(Saved):
    """Atoms and mentions as columns, and the marks on them. `zone` is that of the mentions that name none."""

    def __init__(self, zone: tzinfo) -> None:
        self.atoms = Atoms()
        self.mentions = Mentions()
        self.marks = Marks()
        self.sessions = Sessions()
        self.speakers = Names()
        self.tags = Names()
        self.abouts = Names()
        self.batches = Names()
        self.undone = Names()
        self.judged: dict[int, list[Judged]] = {}
        self.touched: set[int] = set()
        """The atoms whose place or standing may have changed since `succession` last looked."""
        self.redated: set[int] = set()
        """The atoms whose first mention, from which their dates count, may have changed since the index last looked."""
        self.version = 0
        self._zone = zone
        self._decoded: dict[int, Mention] = {}
        self._sayings: dict[int, Rows] = {}

    def add(self, position: int, record: Record) -> None:
        """Add any record but an undo."""
        self.version += 1
        counts = record.batch is None or self.undone.find(record.batch) is None
        if isinstance(record, Mention):
            self._add_record(position, record, counts=counts)
        elif isinstance(record, Review) and (row := self.mentions.ids.find(record.mention)) is not None:
            if (record.horizon or record.clock) >= self.mentions.highest_clock[row]:
                self.mentions.reviewed[row] = max(self.mentions.reviewed[row], generation(record.model))
        else:
            self.marks.add(position, self.batches.add(record.batch), record, counts=counts)
            if counts:
                self._join(record)

    def erase(self, positions: Rows) -> Rows:
        """Remove the records at these positions, and every trace of their texts. Return the atoms that went."""
        mentions, marks = self.mentions, np.isin(self.marks.position.values, positions)
        rows = self._hand_over(np.isin(mentions.position.values, positions))
        batches = np.concatenate([mentions.batch[rows], self.marks.batch[marks]])
        gone = self._remove(rows, marks, Fate.GONE)
        self._blank(rows)
        self.batches.remove_unused(batches, np.concatenate([mentions.batch.values, self.marks.batch.values]))
        return gone

    def undo(self, name: str) -> Rows:
        """Remove the records of a batch, or one mention. Return the atoms that went."""
        self.undone.add(name)
        mentions, batch, named = self.mentions, self.batches.find(name), self.find_mention(name)
        taken = np.isin(mentions.batch.values, () if batch is None else batch)
        if named is not None:
            taken |= (mentions.fate.values == Fate.COPY) & (mentions.sibling.values == named)
            taken[named] = True
        marks = np.isin(self.marks.batch.values, () if batch is None else batch)
        return self._remove(self._hand_over(taken), marks, Fate.VOID)

    def find(self, atom_id: str) -> int | None:
        return self.atoms.ids.find(atom_id)

    def find_mention(self, mention_id: str) -> int | None:
        """Return the row of a mention that counts."""
        row = self.mentions.ids.find(mention_id)
        return None if row is None or self.mentions.atom.values.item(row) == NONE else row

    def atom_of(self, mention_id: str) -> int | None:
        row = self.find_mention(mention_id)
        return None if row is None else int(self.mentions.atom.values.item(row))

    def kind(self, row: int) -> Kind:
        kind: Kind = KINDS[self.atoms.kind.values.item(row)]
        return kind

    def of_kind(self, *kinds: Kind) -> Mask:
        """Return a mask over the atoms."""
        mask: Mask = np.logical_or.reduce([self.atoms.kind.values == KINDS.index(kind) for kind in kinds])
        return mask

    def latest(self, row: int) -> Mention:
        """Return the latest mention of the atom in this row."""
        return self.mention(self.atoms.latest.values.item(row))

    def mention(self, row: int) -> Mention:
        if (mention := self._decoded.get(row)) is None:
            assert row != NONE, "the atom was removed"
            payload = self.mentions.payload[self.mentions.blob.values.item(row)]
            record = decode(payload, self.mentions.clock.values.item(row))
            assert isinstance(record, Mention)
            mention = self._cache(row, record)
        return mention

    def sayings(self, atom: int) -> Rows:
        """Return the rows of an atom's mentions, the earliest first."""
        mentions, row = self.mentions, self.atoms.last.values.item(atom)
        if row == self.atoms.first.values.item(atom):
            return np.array([] if row == NONE else [row], int)
        if atom not in self._sayings:
            found = []
            while row != NONE:
                found.append(row)
                row = mentions.sibling.values.item(row)
            rows = np.array(found)
            if len(self._sayings) >= _CACHED:
                self._sayings.clear()
            self._sayings[atom] = rows[np.lexsort((mentions.ids.at(rows), mentions.clock[rows], mentions.moment[rows]))]
        return self._sayings[atom]

    def saying(self, text: str) -> list[int]:
        """Return the rows of all mentions with just this text that the log holds, whether or not they count."""
        blobs = self.mentions.payload.holding(f",{json.dumps(text, ensure_ascii=False)}]".encode())
        rows = np.flatnonzero(np.isin(self.mentions.blob.values, blobs)).tolist()
        return [row for row in rows if self.mention(row).atom.content == text]

    def unpack(self) -> None:
        for mention in self.marks.judgements:
            if (row := self.find_mention(mention)) is not None:
                self._join_mention(row)

    def _cache(self, row: int, mention: Mention) -> Mention:
        if len(self._decoded) >= _CACHED:
            self._decoded.clear()
        return self._decoded.setdefault(row, mention)

    def _join(self, record: Record) -> None:
        if isinstance(record, Judgement):
            for mention in {record.new, record.old}:
                if (row := self.find_mention(mention)) is not None:
                    atom = self.mentions.atom.values.item(row)
                    self.judged.setdefault(atom, []).append(Judged(record, row, mention == record.new))
        self.touched.update(self._borne_on(record))

    def _join_mention(self, row: int) -> None:
        mention = self.mentions.ids[row]
        for judgement in self.marks.judgements.get(mention, ()):
            entry = Judged(judgement, row, mention == judgement.new)
            self.judged.setdefault(self.mentions.atom.values.item(row), []).append(entry)

    def _borne_on(self, record: Record) -> list[int]:
        """Return the atoms whose standing a record can change."""
        rows = [self.find(record.atom)] if isinstance(record, Retraction | Pin) else []
        rows += map(self.atom_of, (record.new, record.old) if isinstance(record, Judgement) else ())
        return [row for row in rows if row is not None]

    def _add_record(self, position: int, mention: Mention, *, counts: bool) -> None:
        mentions, row = self.mentions, len(self.mentions)
        if mention.offset is None:
            if (mention.source, mention.atom.kind) == ("page", Kind.SELF):
                mentions.pin_copies.append(row)
            offset = utc_offset(to_datetime(mention.moment, self._zone))
            mention = replace(mention, offset=offset, zone=str(self._zone))
        known = mentions.ids.find(mention.id)
        fate = Fate.COUNTS if known is None or mentions.atom[known] == NONE else Fate.COPY
        if not counts or mention.id in self.marks.tombstones or self.undone.find(mention.id) is not None:
            fate = Fate.VOID
        reviews = [generation(each.model) for each in self.marks.early_reviews.get(mention.id, ())]
        reviewed = max([*reviews, 0 if known is None else mentions.reviewed[known]])
        mentions.ids.add(mention.id if fate is Fate.COUNTS else "")
        mentions.payload.append(encode(mention))
        mentions.blob.append(row)
        mentions.fate.append(fate)
        mentions.position.append(position)
        mentions.batch.append(self.batches.add(mention.batch))
        mentions.clock.append(mention.clock)
        mentions.highest_clock.append(max(mention.clock, mentions.highest_clock[row - 1] if row else 0))
        mentions.moment.append(mention.moment)
        mentions.offset.append(mention.offset)
        mentions.expires.append(math.inf)
        mentions.origin.append(ORIGINS.index(mention.origin))
        mentions.derived.append(mention.derived is not None)
        mentions.reviewed.append(reviewed if mention.is_judged else NEVER_JUDGED)
        for column in (mentions.atom, mentions.sibling, mentions.session, mentions.about):
            column.append(NONE)
        if fate is Fate.COUNTS:
            self._count(row, self._cache(row, mention))
        elif fate is Fate.COPY and known is not None:
            self._add_copy(row, known)

    def _add_copy(self, row: int, known: int) -> None:
        """Two writers recorded the same saying. Every device must settle on the same record: the earlier."""
        mentions = self.mentions
        mentions.sibling[row] = known
        if mentions.clock[row] < mentions.clock[known] and self._are_alike(row, known):
            self._renew(self._exchange(known, row))

    def _are_alike(self, one: int, other: int) -> bool:
        """Return whether two records of a saying can take each other's place, as all do whose id is a digest."""
        first, second = (
            (each.atom, each.session, each.mends, each.derived) for each in map(self.mention, (one, other))
        )
        return first == second

    def _exchange(self, row: int, copy: int) -> list[int]:
        """Swap the records of a mention and its copy, keeping the saying's place. Return the sessions to renew."""
        mentions, atoms, old, new = self.mentions, self.atoms, self.mention(row), self.mention(copy)
        for column in mentions.of_the_record:
            column[[row, copy]] = column[[copy, row]]
        self._decoded[row], self._decoded[copy] = new, old
        if (old.about, old.tags, old.expires) != (new.about, new.tags, new.expires):
            self._unlabel(np.array([row]))
            self._label(row, new)
        atom, session = mentions.atom.values.item(row), mentions.session.values.item(row)
        was_latest = atoms.latest.values.item(atom)
        self._sayings.pop(atom, None)
        self._set_latest(atom, latest := int(self.sayings(atom)[-1]))
        if old.about or new.about or atom in self.judged or atoms.first[atom] != atoms.last[atom]:
            self.touched.add(atom)
        if (old.time, old.offset, old.zone) != (new.time, new.offset, new.zone) or new.time is None:
            self.redated.add(atom)
        was_last = session != NONE and max(old.clock, new.clock) >= self.sessions.last_clock[session]
        is_stale = was_last or latest != was_latest or session in mentions.session[mentions.mending[:, 0]]
        return [session, mentions.session.values.item(latest)] if is_stale else []

    def _renew(self, sessions: ArrayLike) -> None:
        self.sessions.renew(self.atoms, self.mentions, np.array(sessions, int), self.mention)

    def _label(self, row: int, mention: Mention) -> None:
        mentions = self.mentions
        mentions.about[row] = self.abouts.add(mention.about and key_of(mention.about))
        if mention.expires is not None:
            mentions.expires[row] = mention.expires
        for tag in mention.tags:
            mentions.tagged.append((row, self.tags.add(fold(tag))))

    def _unlabel(self, rows: Rows) -> None:
        """Take the keys, tags and expiry off some mentions that count, and touch the atoms that theirs replaced."""
        mentions, keyed = self.mentions, rows[self.mentions.about[rows] != NONE]
        abouts, atoms = mentions.about[keyed], mentions.atom[keyed].tolist()
        self.touched.update(np.flatnonzero(np.isin(self.atoms.successor.values, mentions.atom[rows] + 1)).tolist())
        # The other atoms of its key may have looked through a retracted one to its successor.
        seen_through = abouts[[self.atoms.ids[atom] in self.marks.retractions for atom in atoms]]
        self.touched.update(mentions.atom[np.isin(mentions.about.values, seen_through)].tolist())
        mentions.about[rows], mentions.expires[rows] = NONE, math.inf
        self.abouts.remove_unused(abouts, mentions.about.values)
        untagged = np.isin(mentions.tagged[:, 0], rows)
        self.tags.remove_unused(mentions.tagged[untagged, 1], mentions.tagged[~untagged, 1])
        mentions.tagged.replace(mentions.tagged[~untagged])

    def _count(self, row: int, mention: Mention) -> None:
        mentions, atoms = self.mentions, self.atoms
        known = self.find(mention.atom.id)
        atom = self._add_atom(mention.atom, row) if known is None else known
        mentions.atom[row], mentions.sibling[row], atoms.last[atom] = atom, atoms.last[atom], row
        mentions.session[row] = session = self.sessions.hear(mention)
        self._label(row, mention)
        earlier = self._sayings.pop(atom, None)
        if known is None or mention.order > self.latest(atom).order:
            self._set_latest(atom, row)
            if earlier is not None:
                self._sayings[atom] = np.append(earlier, row)
        self._join_mention(row)
        if known is not None or mention.about or atom in self.judged:
            self.touched.add(atom)
        if mention.mends:
            mended = self.find_mention(mention.mends)
            mentions.mending.append((row, NONE if mended is None else mended))
            self._renew([session])
        elif session != NONE and mention.atom.kind is Kind.EPISODE:
            self.sessions.follow(atoms, session, atom, row)

    def _add_atom(self, atom: Atom, mention: int) -> int:
        atoms = self.atoms
        row = atoms.ids.add(atom.id)
        atoms.kind.append(KINDS.index(atom.kind))
        atoms.speaker.append(self.speakers.add(person(atom.speaker)))
        atoms.born.append(mention)
        atoms.first.append(mention)
        for column in (atoms.last, atoms.latest, atoms.moment, atoms.offset, atoms.session, atoms.before, atoms.after):
            column.append(NONE)
        for column in (atoms.place_time, atoms.place_clock, atoms.successor, atoms.replaced_from):
            column.pad(row + 1)
        return row

    def _set_latest(self, atom: int, row: int) -> None:
        atoms, mentions = self.atoms, self.mentions
        if atoms.latest[atom] != row:
            atoms.before[atom] = atoms.after[atom] = NONE
        atoms.latest[atom], atoms.session[atom] = row, mentions.session[row]
        atoms.moment[atom], atoms.offset[atom] = mentions.moment[row], mentions.offset[row]

    def _hand_over(self, taken: Mask) -> Rows:
        """Put in place of each mention that is taken its earliest copy that is not. Return the rows that are to go."""
        mentions = self.mentions
        taken = taken & (mentions.fate.values != Fate.GONE)
        copies = np.flatnonzero((mentions.fate.values == Fate.COPY) & ~taken)
        copies, sessions = copies[taken[mentions.sibling[copies]]], []
        for copy in copies[mentions.clock[copies].argsort(kind="stable")].tolist():
            if taken[row := mentions.sibling.values.item(copy)] and self._are_alike(row, copy):
                sessions += self._exchange(row, copy)
                taken[row], taken[copy] = False, True
        self._renew(sessions)
        return np.flatnonzero(taken)

    def _blank(self, rows: Rows) -> None:
        mentions = self.mentions
        for blob in mentions.blob[rows].tolist():
            mentions.payload.blank(blob)
        mentions.fate[rows], mentions.batch[rows] = Fate.GONE, NONE
        mentions.moment[rows] = mentions.offset[rows] = 0

    def _remove(self, rows: Rows, marks: Mask, fate: Fate) -> Rows:
        self.version += 1
        mentions, atoms = self.mentions, self.atoms
        counted = rows[mentions.atom[rows] != NONE]
        affected, sessions = np.unique(mentions.atom[counted]), mentions.session[counted]
        self._unlabel(counted)
        rejoined = {row for each in self.marks.remove(marks, erased=fate is Fate.GONE) for row in self._borne_on(each)}
        for atom in self.judged.keys() & affected.tolist():
            rejoined.update(row for each in self.judged[atom] for row in self._borne_on(each.judgement))
        self.touched |= rejoined

        mentions.fate[rows] = fate
        for column in (mentions.atom, mentions.sibling, mentions.session):
            column[rows] = NONE
        self._decoded.clear()
        self._sayings.clear()
        mentions.mending.replace(mentions.mending[~np.isin(mentions.mending[:, 0], rows)])
        mentions.mending[np.isin(mentions.mending[:, 1], rows), 1] = NONE

        changed = self._relink(affected)
        gone: Rows = np.setdiff1d(affected, changed)
        self._remove_atoms(gone)
        self._renew(np.concatenate([sessions, atoms.session[changed]]))
        for atom in rejoined:
            self.judged.pop(atom, None)
            for row in self.sayings(atom).tolist():
                self._join_mention(row)
        self._count_copies(counted)
        return gone

    def _relink(self, affected: Rows) -> Rows:
        """Join up the mentions that some atoms have left, and return the atoms that have any."""
        atoms, mentions = self.atoms, self.mentions
        atoms.first[affected] = atoms.last[affected] = NONE
        left = np.flatnonzero(np.isin(mentions.atom.values, affected))
        for row, atom in zip(left.tolist(), mentions.atom[left].tolist(), strict=True):
            mentions.sibling[row], atoms.last[atom] = atoms.last[atom], row
            if atoms.first[atom] == NONE:
                atoms.first[atom] = row
        changed: Rows = np.unique(mentions.atom[left])
        for atom in changed.tolist():
            self._set_latest(atom, int(self.sayings(atom)[-1]))
        self.touched.update(changed.tolist())
        self.redated.update(changed.tolist())
        return changed

    def _remove_atoms(self, rows: Rows) -> None:
        atoms, speakers = self.atoms, self.atoms.speaker[rows]
        if len(rows):
            atoms.ids.blank(rows)
        atoms.kind[rows] = NO_KIND
        for column in (atoms.moment, atoms.offset, atoms.place_time, atoms.successor, atoms.replaced_from):
            column[rows] = 0
        for column in (atoms.speaker, atoms.latest, atoms.session, atoms.before, atoms.after):
            column[rows] = NONE
        self.speakers.remove_unused(speakers, atoms.speaker.values)

    def _count_copies(self, removed: Rows) -> None:
        """Add afresh the records that had the id of a removed mention, and were not alike enough to take its place."""
        mentions = self.mentions
        copies = np.flatnonzero(mentions.fate.values == Fate.COPY)
        for row in copies[np.isin(mentions.sibling[copies], removed)].tolist():
            mention = self.mention(row)
            self._blank(np.array([row]))
            self._add_record(mentions.position.values.item(row), mention, counts=True)


def key_of(about: str) -> str:
    """Return an `about` key without differences of case, width and surrounding space."""
    return fold(about).strip()
