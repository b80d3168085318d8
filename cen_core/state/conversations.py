"""Sessions, and the chain of turns in each. A text that was said several times has the place of its latest saying."""

from collections.abc import Callable

import numpy as np

from cen_core.domain.arrays import NONE, Array, Rows
from cen_core.domain.atom import Kind, Mention
from cen_core.state.columns import Column, Names, Saved
from cen_core.state.tables import KINDS, Atoms, Mentions


class Sessions(Saved):
    """A row for each session. A run is some consecutive turns with the same text."""

    def __init__(self) -> None:
        self.names = Names()
        self.last_turn = Column(np.int32)
        self.last_clock = Column(np.int64)
        self.last_heard = Column(np.float64)
        """When the mention with that clock was written, by its writer's time."""
        self._before_last = Column(np.int32)
        self._placed = Column(np.int32)
        """The mention of the last run, if any, that was the latest of its text."""

    def hear(self, mention: Mention) -> int:
        """Return the number of the mention's session."""
        session = self.names.add(mention.session)
        if session == len(self.last_turn):
            for column in (self.last_turn, self.last_clock, self.last_heard, self._before_last, self._placed):
                column.append(NONE)
        if session != NONE and not mention.mends and mention.clock > self.last_clock.values.item(session):
            self.last_clock[session], self.last_heard[session] = mention.clock, mention.learned
        return session

    def follow(self, atoms: Atoms, session: int, atom: int, mention: int) -> None:
        """Put a turn at the end of its session."""
        if (last := self.last_turn.values.item(session)) != atom:
            if last != NONE and atoms.latest[last] == self._placed[session]:
                atoms.after[last] = atom
            self._before_last[session], self.last_turn[session], self._placed[session] = last, atom, NONE
        if atoms.latest[atom] == mention:
            atoms.before[atom], self._placed[session] = self._before_last[session], mention

    def renew(self, atoms: Atoms, mentions: Mentions, sessions: Rows, read: Callable[[int], Mention]) -> None:
        """Work some sessions out afresh, after mentions have left them or have taken the place of others."""
        sessions = np.unique(sessions[sessions != NONE])
        if not len(sessions):
            return
        rows = np.flatnonzero(np.isin(mentions.session.values, sessions))
        self.names.remove_unused(sessions, mentions.session[rows])
        self.last_turn[sessions] = self.last_clock[sessions] = self.last_heard[sessions] = NONE
        heard = np.setdiff1d(rows, mentions.mending[:, 0])
        by_clock = heard[np.lexsort((mentions.clock[heard], mentions.session[heard]))]
        for row in by_clock[_ends(mentions.session[by_clock])].tolist():
            self.hear(read(row))
        turns = rows[atoms.kind[mentions.atom[rows]] == KINDS.index(Kind.EPISODE)]
        placed = mentions.atom[turns[atoms.latest[mentions.atom[turns]] == turns]]
        atoms.before[placed] = atoms.after[placed] = NONE
        if len(turns):
            self._chain(atoms, mentions, _in_order(mentions, turns))

    def _chain(self, atoms: Atoms, mentions: Mentions, turns: Rows) -> None:
        said, sessions = mentions.atom[turns], mentions.session[turns]
        starts = np.roll(_ends(said) | _ends(sessions), 1)
        runs, run_of, closing = said[starts], starts.cumsum() - 1, _ends(sessions[starts])
        before = np.where(np.roll(closing, 1), NONE, np.roll(runs, 1))
        after = np.where(closing, NONE, np.roll(runs, -1))
        latest = atoms.latest[said] == turns
        atoms.before[said[latest]], atoms.after[said[latest]] = before[run_of[latest]], after[run_of[latest]]
        closed = sessions[starts][closing]
        self.last_turn[closed], self._before_last[closed] = runs[closing], before[closing]
        placed = latest & closing[run_of]
        self._placed[closed], self._placed[sessions[placed]] = NONE, turns[placed]


def _in_order(mentions: Mentions, turns: Rows) -> Rows:
    """Return turns by session and arrival, with each mended one's latest wording in its place.

    Where the first wording has gone, the place is after the last turn that was said no later.
    """
    mends = mentions.mending[np.isin(mentions.mending[:, 0], turns)]
    firsts: dict[int, int] = {}
    for mend, mended in mends.tolist():
        firsts[mend] = mend if mended == NONE else firsts.get(mended, mended)
    first = turns.copy()
    first[turns.searchsorted(list(firsts))] = list(firsts.values())
    places, unmended = first.copy(), np.setdiff1d(turns, mends[:, 0])
    for row in mends[mends[:, 1] == NONE, 0].tolist():
        is_beside = (unmended < row) & (mentions.session[unmended] == mentions.session[row])
        places[first == row] = unmended[is_beside & (mentions.moment[unmended] <= mentions.moment[row])].max(
            initial=NONE
        )
    sequence = np.lexsort((turns, first, places, mentions.session[turns]))
    ordered: Rows = turns[sequence][_ends(first[sequence])]
    return ordered


def _ends(values: Array) -> Array:
    """Return which values differ from the next, as the last does."""
    return np.append(values[1:] != values[:-1], True)[: len(values)]
