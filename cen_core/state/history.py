"""A vault in the order of time and of arrival: sessions, timelines, batches and the judge's backlog."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from cen_core.domain.arrays import NONE, Floats, Mask, Rows, ranked
from cen_core.domain.atom import Kind, Mention, Origin
from cen_core.domain.clock import DAY, HOUR, Bound
from cen_core.domain.records import Relation
from cen_core.state.filters import Filters
from cen_core.state.ledger import Ledger
from cen_core.state.tables import KINDS, ORIGINS

_PAUSE = 8 * HOUR
"""After so long a silence, it is another conversation under the same name."""
_LONGEST_CONVERSATION = 400


class Counts(NamedTuple):
    kinds: Counter[Kind]
    mentions: int
    edges: int


class History:
    """A part of the `View`. `backlog` and `conversations` give rows of mentions, and all others those of atoms."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._mentions, self._atoms = ledger, ledger.mentions, ledger.atoms

    def mention(self, row: int) -> Mention:
        return self._ledger.mention(row)

    def counts(self) -> Counts:
        marks, kinds = self._ledger.marks, np.bincount(self._atoms.kind.values, minlength=len(KINDS)).tolist()
        judgements = (each for some in marks.judgements.values() for each in some)
        judged = {frozenset((each.new, each.old)) for each in judgements if each.relation is not Relation.COEXISTS}
        edges = len(marks.graph) + len(judged) + int(np.count_nonzero(self._atoms.before.values != NONE))
        return Counts(Counter(dict(zip(KINDS, kinds, strict=False))), int(np.count_nonzero(self._counting())), edges)

    def maybe_not_current(self, now: float) -> Rows:
        """Return the atoms that some record, or the passing of time, may have made outdated or retracted."""
        ledger, mentions = self._ledger, self._mentions
        telling = (mentions.expires.values < now) | (mentions.about.values != NONE) | mentions.derived.values
        which = ledger.of_kind(Kind.WORKING)
        which[mentions.atom[telling & self._counting()]] = which[list(ledger.judged)] = True
        which[self.ever_retracted()] = True
        return np.flatnonzero(which)

    def ever_retracted(self) -> list[int]:
        return [row for row in map(self._ledger.find, self._ledger.marks.retractions) if row is not None]

    def derived(self) -> list[int]:
        rows: list[int] = self._mentions.atom[self._mentions.derived.values & self._counting()].tolist()
        return rows

    # Sessions

    def latest_session(self, prefix: str) -> str | None:
        return next((name for name in reversed(self._ledger.sessions.names.numbers) if name.startswith(prefix)), None)

    def last_turn(self, session: str | None) -> int | None:
        number = self._ledger.sessions.names.find(session) if session else None
        row = NONE if number is None else int(self._ledger.sessions.last_turn[number])
        return None if row == NONE else row

    def last_clock(self, session: str | None) -> int:
        number = self._ledger.sessions.names.find(session) if session else None
        return 0 if number is None else int(self._ledger.sessions.last_clock[number])

    def said_in(self, session: str, last: int) -> list[int]:
        """Return the atom of each of a session's `last` mentions."""
        rows: list[int] = self._mentions.atom[Filters(session=session).mentions(self._ledger)][-last:].tolist()
        return rows

    def last_conversation(self, until: float, other_than: str | None = None) -> list[Mention]:
        """Return the latest run of turns in one session, the earliest first. Imports count where there is no other."""
        mentions, passing = self._mentions, Filters(kind=Kind.EPISODE, until=Bound(until)).mentions(self._ledger)
        if (excluded := self._ledger.sessions.names.find(other_than) if other_than else None) is not None:
            passing &= mentions.session.values != excluded
        for origin in (Origin.TURN, Origin.IMPORT):
            if len(rows := np.flatnonzero(passing & (mentions.origin.values == ORIGINS.index(origin)))):
                last = rows[::-1][mentions.moment[rows[::-1]].argmax()]
                rows = rows[mentions.session[rows] == mentions.session[last]]
                rows = rows[mentions.moment[rows].argsort(kind="stable")][-_LONGEST_CONVERSATION:]
                pauses = np.flatnonzero(np.diff(mentions.moment[rows], prepend=-math.inf) > _PAUSE)
                return list(map(self.mention, rows[pauses[-1] :].tolist()))
        return []

    def conversations(self, filters: Filters) -> tuple[Rows, Rows, Floats]:
        """Return the mentions that pass, grouped and in order of time; where each group begins; and their wall seconds.

        A group is a run of turns in one session, or what else was stored on one day.
        """
        mentions, rows = self._mentions, np.flatnonzero(filters.mentions(self._ledger))
        is_turn = self._ledger.of_kind(Kind.EPISODE)[mentions.atom[rows]]
        sessions = np.where(is_turn, mentions.session[rows], NONE)
        order = np.lexsort((self._places()[rows], mentions.moment[rows], sessions))
        rows, sessions = rows[order], sessions[order]
        walls = mentions.moment[rows] + mentions.offset[rows]
        is_apart = np.where(sessions[1:] == NONE, np.diff(walls // DAY) != 0, np.diff(walls) > _PAUSE)
        return rows, np.flatnonzero(np.append(True, is_apart | (np.diff(sessions) != 0))[: len(rows)]), walls

    # Time

    def timeline(self, filters: Filters, window: tuple[float, float] | None = None, also: Rows | None = None) -> Rows:
        """Return the atom of each mention that passes, the earliest first.

        With a `window` in wall seconds, it must have been said within that, or be of one of the atoms in `also`.
        """
        mentions, passing = self._mentions, filters.mentions(self._ledger)
        if window:
            days = mentions.moment.values + mentions.offset.values
            passing &= (days >= window[0]) & (days < window[1]) | np.isin(
                mentions.atom.values, () if also is None else also
            )
        rows = np.flatnonzero(passing)
        atoms: Rows = mentions.atom[rows[np.lexsort((self._places()[rows], mentions.moment[rows]))]]
        return atoms

    def newest_first(self, filters: Filters) -> tuple[Rows, Floats]:
        """Return the atoms that pass, by their latest mention, and the time of that in wall seconds."""
        rows = np.flatnonzero(filters.atoms(self._ledger))
        rows = rows[np.argsort(self._atoms.moment[rows], kind="stable")[::-1]]
        return rows, self._atoms.moment[rows] + self._atoms.offset[rows]

    def by_session(self, kind: Kind) -> Iterator[tuple[int, Mention]]:
        """Yield every mention of a kind with its atom, session by session, each in the order of time."""
        mentions, rows = self._mentions, np.flatnonzero(Filters(kind=kind).mentions(self._ledger))
        for row in rows[np.lexsort((rows, mentions.moment[rows], mentions.session[rows]))].tolist():
            if (atom := mentions.atom.values.item(row)) != NONE:
                yield atom, self.mention(row)

    def last_moment(self) -> float:
        return float(self._mentions.moment[self._counting()].max(initial=-math.inf))

    def can_expire(self) -> bool:
        return bool(np.isfinite(self._mentions.expires.values).any())

    # Arrival

    def first(self) -> Mention | None:
        """Return the mention that arrived first."""
        counting = self._counting()
        return self.mention(int(counting.argmax())) if counting.any() else None

    def latest_arrivals(self, count: int) -> list[int]:
        rows: list[int] = np.flatnonzero(self._atoms.latest.values != NONE)[::-1][:count].tolist()
        return rows

    def atoms_before(self, mention_id: str) -> int:
        """Return how many rows of atoms there were when a mention arrived; all of them, if it has yet to."""
        row = self._ledger.find_mention(mention_id)
        return len(self._atoms) if row is None else int(self._atoms.born.values.searchsorted(row))

    def arrived_after(self, position: int, count: int, *, new: bool = False) -> tuple[list[int], int | None]:
        """Return the atoms of the next mentions in the log, or those that were `new` in them, and where to go on from.

        That is None after the last. A position means the same in every process, which a row does not.
        """
        mentions = self._mentions
        later = np.flatnonzero((mentions.position.values > position) & self._counting())
        rows = np.array(ranked(later, -mentions.position[later].astype(np.int64), count), int)
        atoms = mentions.atom[rows[self._atoms.first[mentions.atom[rows]] == rows] if new else rows]
        return np.unique(atoms).tolist(), int(mentions.position[rows[-1]]) if len(rows) else None

    def are_imported(self, atoms: Rows) -> Mask:
        imported: Mask = self._mentions.origin[self._atoms.first[atoms]] == ORIGINS.index(Origin.IMPORT)
        return imported

    def batches(self, prefix: str) -> list[str]:
        """Return the batches that have not been undone, in order of arrival."""
        names = self._ledger.batches.numbers
        return [name for name in names if name.startswith(prefix) and self._ledger.undone.find(name) is None]

    def sizes(self, batches: Collection[str]) -> tuple[int, int]:
        """Return how many mentions, and how many other records, of these batches count."""
        numbers, marks = [self._ledger.batches.numbers[name] for name in batches], self._ledger.marks
        mentions = np.isin(self._mentions.batch.values, numbers) & self._counting()
        return int(mentions.sum()), int((np.isin(marks.batch.values, numbers) & marks.counted()).sum())

    def atoms_of(self, batches: Collection[str]) -> list[int]:
        numbers = [self._ledger.batches.numbers[name] for name in batches]
        rows: list[int] = self._mentions.atom[np.isin(self._mentions.batch.values, numbers) & self._counting()].tolist()
        return rows

    def start_of(self, batch: str) -> int:
        """Return the position of a batch's first record."""
        number, tables = self._ledger.batches.numbers[batch], (self._mentions, self._ledger.marks)
        return int(np.concatenate([each.position[each.batch.values == number] for each in tables]).min())

    def is_undone(self, name: str) -> bool:
        """Return whether an undo names this batch or mention, which then never counts again."""
        return self._ledger.undone.find(name) is not None

    @property
    def undos(self) -> int:
        return len(self._ledger.undone)

    def pin_copies(self) -> list[Mention]:
        """Return the self memories that the page wrote in format 1, and that still count."""
        rows = self._mentions.pin_copies.values
        return list(map(self.mention, rows[self._mentions.atom[rows] != NONE].tolist())) if len(rows) else []

    # The judge's backlog

    def backlog(self, generation: int, *origins: Origin, atoms: Collection[int] | None = None) -> Rows:
        """Return the mentions that no judge of this generation has reviewed, of these origins and atoms or of any."""
        mentions = self._mentions
        rows: Rows = np.flatnonzero(mentions.reviewed.values < generation)
        wanted: Mask = mentions.atom[rows] != NONE
        if origins:
            wanted &= np.isin(mentions.origin[rows], [ORIGINS.index(each) for each in origins])
        if atoms is not None:
            wanted &= np.isin(mentions.atom[rows], list(atoms))
        return rows[wanted]

    def reviewed(self, rows: Rows) -> Mask:
        """Return which of the backlog's mentions an earlier judge has reviewed."""
        reviewed: Mask = self._mentions.reviewed[rows] > 0
        return reviewed

    def judged_atoms(self) -> Collection[int]:
        return self._ledger.judged.keys()

    def highest_clock(self) -> int:
        """Return that of any mention."""
        return int(self._mentions.highest_clock.values[-1])

    def _places(self) -> Rows:
        """Return the order of mentions within a moment, in which a mended wording keeps its place."""
        places = np.arange(len(self._mentions))
        for mending, mended in self._mentions.mending.values.tolist():
            places[mending] = places[mended]
        return places

    def _counting(self) -> Mask:
        counting: Mask = self._mentions.atom.values != NONE
        return counting
