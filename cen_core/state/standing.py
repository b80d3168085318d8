"""What is current as of one moment: the status of any atom, worked out on demand."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from cen_core.domain.arrays import NONE, Rows
from cen_core.domain.atom import Kind, Mention
from cen_core.domain.clock import DAY, MINUTE, Bound
from cen_core.domain.records import QUOTES, Relation
from cen_core.state import succession
from cen_core.state.ledger import Ledger
from cen_core.state.precedence import Memo, Place, Precedence

LIVE = "live-"
"""The prefix of the sessions that the engine names itself."""
LIVE_SESSION_IDLE = 30 * MINUTE
NAMED_SESSION_IDLE = DAY
SKEW = DAY
"""How far ahead of ours another device's clock, or a zone, may be and still count as the present."""
NEAREST = 8
"""How many of the memories that it replaced a status names."""


@dataclass(slots=True)
class Status:
    """How one atom stands. Other atoms are given by row."""

    latest: Mention | None
    """None if it had not yet been said, or has been removed."""
    plain: bool = False
    pinned: bool = False
    retracted: bool = False
    expired: bool = False
    replaced: bool = False
    replaced_by: int | None = None
    """None, although it is replaced, if its replacement was erased."""
    superseded_by: int | None = None
    replaces: list[int] = field(default_factory=list)
    """If it is current, the `NEAREST`, the latest last."""
    conflicts: list[int] = field(default_factory=list)
    agrees: list[int] = field(default_factory=list)

    @property
    def mention(self) -> Mention:
        assert self.latest is not None
        return self.latest

    @property
    def outdated(self) -> bool:
        return self.replaced or self.expired

    @property
    def current(self) -> bool:
        return self.latest is not None and not (self.retracted or self.outdated)


class Version(NamedTuple):
    """Versions sort in the order in which they last took effect, those that were not replaced last."""

    stands: bool
    place: Place
    row: int


class Standing:
    """Make a new one once the ledger has changed."""

    def __init__(self, ledger: Ledger, as_of: Bound | None, now: float) -> None:
        if ledger.touched:
            succession.refresh(ledger)
        self._ledger, self._as_of, self._moment = ledger, as_of, as_of or Bound(now)
        # What is dated in the future is served, but replaces nothing yet.
        self.order = Precedence(ledger, as_of or Bound(max(now, time.time()) + SKEW))
        self.status = Memo(self._status).__getitem__
        self.head = Memo(self._head).__getitem__

    def sayings(self, row: int) -> Rows:
        """Return the rows of the atom's mentions so far, the earliest first."""
        return self.order.in_effect(row) if self._as_of else self._ledger.sayings(row)

    def is_plain(self, row: int) -> bool:
        """Return True if an atom was said once, for good, and no other record bears on it. It reads no text."""
        ledger, mentions, marks = self._ledger, self._ledger.mentions, self._ledger.marks
        said, atom = ledger.atoms.first.values.item(row), ledger.atoms.ids[row]
        return bool(
            said == ledger.atoms.last.values.item(row) != NONE
            and (mentions.about.values.item(said), mentions.expires.values.item(said)) == (NONE, math.inf)
            and ledger.kind(row) is not Kind.WORKING
            and not (row in ledger.judged or atom in marks.retractions or atom in marks.pins)
            and not (marks.graph.touching(atom) or mentions.derived.values.item(said))
        )

    def replaced_by_it(self, row: int, of_each_key: int | None = None) -> list[int]:
        """Return the atoms that this one replaces, the latest last: of each key, all or the nearest few."""
        order = self.order
        mates = (other for key in order.keys(row) for other in islice(self._losers(row, key), of_each_key))
        found = {*mates, *(other for other in order.compared(row) if self._replaces(row, other))}
        return sorted(found, key=lambda other: order.place(other) or ())

    def as_version(self, row: int) -> tuple[Version, set[int]]:
        """Return an atom's place among its versions, and the versions next to it."""
        replaced, successor = self._replacement(row)
        others = {*self.replaced_by_it(row, 1), *(() if successor is None else (successor,))}
        return Version(not replaced, self.order.place(row) or (math.inf, 0, ""), row), others

    def source_of(self, row: int) -> int | None:
        """Return the atom whose words a derived one quotes."""
        ledger, mention = self._ledger, self._ledger.latest(row)
        if mention.derived is None or mention.derived.mention:
            return mention.derived and ledger.atom_of(mention.derived.mention or "")
        edges = ledger.marks.graph.touching(mention.atom.id)
        quoted = (edge.target for edge in edges if (edge.source, edge.relation) == (mention.atom.id, QUOTES))
        return ledger.find(next(quoted, ""))

    def session_is_open(self, session: str) -> bool:
        sessions = self._ledger.sessions
        if (number := sessions.names.find(session)) is None:
            return False
        heard, idle = sessions.last_heard[number], LIVE_SESSION_IDLE if session.startswith(LIVE) else NAMED_SESSION_IDLE
        return bool(self._moment.seconds - idle < heard < max(self._moment.seconds, time.time()) + SKEW)

    def _replacement(self, row: int) -> tuple[bool, int | None]:
        """Return the `replaced` and `replaced_by` of a status, without the rest of it where that can be helped."""
        if len(self.sayings(row)) and (successor := self._successor(row, Relation.REPLACES)) is not None:
            return True, successor
        return self.status(row).replaced, self.status(row).replaced_by

    def _head(self, row: int) -> int | None:
        """Return the atom at the end of this one's chain of replacements, or None if that was erased."""
        if not (status := self.status(row)).replaced:
            return row
        while status.replaced and status.replaced_by is not None:
            row = succession.last_successor(self._ledger, status.replaced_by, self.order.limit)
            status = self.status(row)
        return None if status.replaced else row

    def _status(self, row: int) -> Status:
        if self._as_of is None and self.is_plain(row):
            return Status(self._ledger.latest(row), plain=True)
        if not len(said := self.sayings(row)):
            return Status(None)
        order, mention = self.order, self._ledger.mention(said.item(-1))
        status = Status(mention, retracted=order.is_retracted(row), expired=self._is_expired(mention))
        status.replaced_by = self._successor(row, Relation.REPLACES)
        status.superseded_by = self._successor(row, Relation.SUPERSEDES)
        status.replaced = status.replaced_by is not None or self._lost_to_erased(row)
        if mention.derived:
            self._share_with_source(row, status)
        status.replaces = self.replaced_by_it(row, NEAREST)[-NEAREST:] if status.current else []
        status.pinned = bool(order.pinned_at(row)) and status.current
        for other in filter(self._counts, self._rivals(row)):
            relation = (ruling := order.ruling(row, other)) and ruling.relation
            if relation is Relation.RESTATES:
                status.agrees.append(other)
            elif self._is_open(row, other, relation) and not self._has_left(other):
                status.conflicts.append(other)
        return status

    def _rivals(self, row: int) -> list[int]:
        """Return the atoms that it was compared with and, where there are pins, the nearest ones of its keys."""
        order, found = self.order, dict.fromkeys(self.order.compared(row))
        for key in order.keys(row) if self._ledger.marks.pins else ():
            found |= dict.fromkeys(islice(order.mates(row, key, later=False), NEAREST))
            found |= dict.fromkeys(islice(order.mates(row, key, later=True, nearest=False), NEAREST))
        return list(found)

    def _is_open(self, one: int, other: int, relation: Relation | None) -> bool:
        pairs = ((one, other), (other, one)) if self._ledger.marks.pins else ()
        return Relation.CONTRADICTS in (relation, *(self.order.outcome(*pair) for pair in pairs))

    def _counts(self, row: int) -> bool:
        return not self.order.is_retracted(row) and len(self.sayings(row)) > 0

    def _replaces(self, winner: int, loser: int) -> bool:
        return self.order.outcome(winner, loser) is Relation.REPLACES and self._counts(loser)

    def _losers(self, row: int, key: int) -> Iterator[int]:
        return (other for other in self.order.mates(row, key, later=False) if self._replaces(row, other))

    def _successor(self, row: int, relation: Relation) -> int | None:
        """Return the latest atom that prevails over this one, looking through retracted ones to their successors."""
        found = filter(self._counts, self.order.successors(row, relation))
        return max(found, key=lambda winner: self.order.place(winner) or (), default=None)

    def _share_with_source(self, row: int, status: Status) -> None:
        if (quoted := self.source_of(row)) is not None and not self._ledger.latest(quoted).derived:
            source = self.status(quoted)
            status.retracted |= source.retracted
            status.expired |= source.expired
            if not status.replaced and (source.replaced or source.superseded_by is not None):
                status.replaced = True
                status.replaced_by = source.replaced_by if source.replaced else source.superseded_by

    def _is_expired(self, mention: Mention) -> bool:
        if mention.atom.kind is Kind.WORKING and mention.session and not self.session_is_open(mention.session):
            return True
        can_expire = mention.atom.kind is not Kind.PREDICTION and mention.expires is not None
        return can_expire and self._moment.distance(mention.expires, mention.offset) < 0

    def _has_left(self, row: int) -> bool:
        """Return whether one side of a conflict is outdated, which settles it."""
        gone = self._successor(row, Relation.REPLACES) is not None or self._lost_to_erased(row)
        return gone or self._is_expired(self._ledger.mention(self.sayings(row).item(-1)))

    def _lost_to_erased(self, row: int) -> bool:
        tombstones = self._ledger.marks.tombstones
        place = self.order.place(row) if tombstones else None
        return place is not None and any(
            judgement.relation is Relation.REPLACES
            and judgement.new in tombstones
            and (judgement.time, judgement.clock) >= place[:2]
            and judgement.clock > max(self.order.restored_at(row), self.order.pinned_at(row))
            for judgement, _, _ in self.order.in_force(row)
        )
