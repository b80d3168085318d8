"""What is current. It follows from the set of records, in whatever order they arrived.

A judgement makes two atoms exclusive, and the one that was said last prevails. So Berlin, Lisbon, Berlin needs one
judgement and makes no cycle, and an update that arrives late finds its place by its own time.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from cen_core.domain.atom import Kind, Mention, Origin
from cen_core.domain.clock import DAY, MINUTE
from cen_core.domain.records import QUOTES, Author, Judgement, Relation
from cen_core.state.columns import NONE
from cen_core.state.ledger import Ledger

LIVE = "live-"
"""The prefix of the sessions that the engine names itself."""
LIVE_SESSION_IDLE = 30 * MINUTE
NAMED_SESSION_IDLE = DAY

_KEEPING = (Relation.REPLACES, Relation.SUPERSEDES, Relation.CONTRADICTS, Relation.RESTATES, Relation.COEXISTS)
_EXCLUSIVE = (Relation.REPLACES, Relation.SUPERSEDES)


_T = TypeVar("_T")


class _Memo(dict[int, _T]):
    """A function's values by row, each worked out when it is first asked for."""

    def __init__(self, function: Callable[[int], _T]) -> None:
        self._function = function

    def __missing__(self, row: int) -> _T:
        return self.setdefault(row, self._function(row))


@dataclass(slots=True)
class Status:
    """How one atom stands. Other atoms are given by row; `mentions` is empty if it had not yet been said."""

    mentions: list[Mention]
    plain: bool = False
    retracted: bool = False
    expired: bool = False
    replaced: bool = False
    replaced_by: int | None = None
    """None, although it is replaced, if its replacement was erased."""
    superseded_by: int | None = None
    replaces: list[int] = field(default_factory=list)
    conflicts: list[int] = field(default_factory=list)
    agrees: list[int] = field(default_factory=list)

    @property
    def outdated(self) -> bool:
        return self.replaced or self.expired

    @property
    def current(self) -> bool:
        return bool(self.mentions) and not (self.retracted or self.outdated)


class Standing:
    """The status of any atom as of one moment, worked out on demand. Make a new one once the ledger has grown."""

    def __init__(self, ledger: Ledger, as_of: float | None = None, now: float | None = None) -> None:
        self.ledger = ledger
        self._as_of = as_of
        self.moment = as_of if as_of is not None else now if now is not None else time.time()
        # What is dated in the future is served, but replaces nothing yet. A day allows for clocks and zones.
        self._horizon = as_of if as_of is not None else max(self.moment, time.time()) + DAY
        self._statuses: dict[int, Status] = {}
        self._all_mentions = _Memo(ledger.mentions_of).__getitem__
        self._mentions = self._all_mentions if as_of is None else _Memo(self._said).__getitem__
        self.rulings = _Memo(self._rulings).__getitem__
        self._precedence = _Memo(self._place).__getitem__

    def status(self, row: int) -> Status:
        if row not in self._statuses:
            self._statuses[row] = self._status(row)
        return self._statuses[row]

    def is_plain(self, row: int) -> bool:
        """Return True if an atom was said once, for good, and no other record bears on it. It reads no text."""
        ledger, mentions = self.ledger, self.ledger.mentions
        said, atom = ledger.atoms.first.values.item(row), ledger.atoms.ids[row]
        return bool(
            said == ledger.atoms.last.values.item(row)
            and (mentions.about.values.item(said), mentions.expires.values.item(said)) == (NONE, math.inf)
            and ledger.kind(row) is not Kind.WORKING
            and not (
                mentions.ids[said] in ledger.judgements or atom in ledger.retractions or ledger.graph.touching(atom)
            )
        )

    def head(self, row: int) -> int | None:
        """Return the atom at the end of this one's chain of replacements, or None if that was erased."""
        while (status := self.status(row)).replaced:
            if status.replaced_by is None:
                return None
            row = status.replaced_by
        return row

    def session_is_open(self, session: str) -> bool:
        sessions = self.ledger.sessions
        number = sessions.names.find(session)
        idle = LIVE_SESSION_IDLE if session.startswith(LIVE) else NAMED_SESSION_IDLE
        return number is not None and bool(self.moment - sessions.last_clock[number] / 1e6 < idle)

    def _status(self, row: int) -> Status:
        if self._as_of is None and self.is_plain(row):
            return Status([self.ledger.latest(row)], plain=True)
        status = Status(self._mentions(row))
        if not status.mentions:
            return status
        status.retracted, status.expired = self.is_retracted(row), self._is_expired(status.mentions[-1])
        for other, ruling in self.rulings(row).items():
            if self.is_retracted(other) or not self._mentions(other):
                continue
            if ruling.relation is Relation.RESTATES:
                status.agrees.append(other)
            elif ruling.relation is Relation.CONTRADICTS and not self._is_settled(other):
                status.conflicts.append(other)
            elif self._prevails(row, other) is Relation.REPLACES:
                status.replaces.append(other)
        status.replaced_by = self._successor(row, Relation.REPLACES)
        status.superseded_by = self._successor(row, Relation.SUPERSEDES)
        status.replaced = status.replaced_by is not None or self._lost_to_erased(row)
        if status.mentions[-1].origin is Origin.SLEEP:
            self._share_with_source(status)
        return status

    def _share_with_source(self, status: Status) -> None:
        atom = status.mentions[-1].atom
        for edge in self.ledger.graph.touching(atom.id):
            row = self.ledger.find(edge.target) if (edge.source, edge.relation) == (atom.id, QUOTES) else None
            if row is not None and self.ledger.latest(row).origin is not Origin.SLEEP:
                source = self.status(row)
                status.retracted |= source.retracted
                status.expired |= source.expired
                if not status.replaced and (source.replaced or source.superseded_by is not None):
                    status.replaced = True
                    status.replaced_by = source.replaced_by if source.replaced else source.superseded_by

    def _said(self, row: int) -> list[Mention]:
        return [each for each in self._all_mentions(row) if each.moment <= self.moment]

    def _is_expired(self, mention: Mention) -> bool:
        if mention.atom.kind is Kind.WORKING and mention.session and not self.session_is_open(mention.session):
            return True
        return (
            mention.atom.kind is not Kind.PREDICTION and mention.expires is not None and mention.expires < self.moment
        )

    def is_retracted(self, row: int) -> bool:
        """Return whether the last word on the atom is a retraction. Storing it again is a word; an import is not."""
        retractions = self.ledger.retractions.get(self.ledger.atoms.ids[row])
        if not retractions:
            return False
        last = max(retractions, key=lambda each: (each.clock, each.restore))
        deliberate = (Origin.STORE, Origin.TURN)
        said = [each.clock for each in self._all_mentions(row) if each.origin in deliberate]
        return not last.restore and last.clock >= max(said, default=0)

    def _restored_at(self, row: int) -> int:
        retractions = self.ledger.retractions.get(self.ledger.atoms.ids[row], ())
        return max((each.clock for each in retractions if each.restore), default=0)

    def _is_settled(self, row: int) -> bool:
        """Return whether one side of a conflict has left the field."""
        gone = self._successor(row, Relation.REPLACES) is not None or self._lost_to_erased(row)
        return gone or self._is_expired(self._mentions(row)[-1])

    def _judgements(self, row: int) -> list[tuple[Judgement, bool]]:
        """Return the atom's judgements that are in force, each with whether the atom is its `new` side."""
        return [
            (judgement, judgement.new == mention.id)
            for mention in self._all_mentions(row)
            for judgement in self.ledger.judgements.get(mention.id, ())
            if judgement.time <= self._horizon or judgement.relation is Relation.COEXISTS
        ]

    def _rulings(self, row: int) -> dict[int, Judgement]:
        """Return, for each atom that this one was compared with, the judgement that counts."""
        found: defaultdict[int, list[Judgement]] = defaultdict(list)
        for judgement, is_new in self._judgements(row):
            other = self.ledger.atom_of(judgement.old if is_new else judgement.new)
            if other is not None and other != row:
                found[other].append(judgement)
        for other, judgement in self._same_key(row):
            found[other].append(judgement)
        return {other: max(judgements, key=_authority) for other, judgements in found.items()}

    def _same_key(self, row: int) -> list[tuple[int, Judgement]]:
        """Return the caller's implied judgements: of the memories with one `about` key, only one holds at a time."""
        mentions, implied = self.ledger.mentions, []
        for mine in {each.about: each for each in self._mentions(row) if each.about}.values():
            key = mentions.about[mentions.ids.find(mine.id)]
            for other in np.flatnonzero(mentions.about.values == key).tolist() if key != NONE else ():
                if mentions.atom[other] != row and mentions.moment[other] <= self._horizon:
                    old, new = sorted((mine, self.ledger.mention(other)), key=lambda each: each.order)
                    judgement = Judgement(
                        new=new.id,
                        old=old.id,
                        relation=Relation.REPLACES,
                        author=Author.CALLER,
                        time=new.moment,
                        clock=max(new.clock, old.clock),
                    )
                    implied.append((int(mentions.atom[other]), judgement))
        return implied

    def _place(self, row: int) -> tuple[float, int, str] | None:
        """Return the atom's place in one total order: its latest mention, or the caller's later word in its favour."""
        places = [each.order for each in self._mentions(row) if each.moment <= self._horizon]
        if places:
            places += (
                (judgement.time, judgement.clock, judgement.new)
                for judgement, is_new in self._judgements(row)
                if is_new and judgement.author is Author.CALLER and judgement.relation is Relation.REPLACES
            )
        return max(places, default=None)

    def takes_effect(self, row: int) -> float:
        """Return the time from which the atom last held. To replace it, a judgement must be dated no earlier."""
        place = self._precedence(row)
        return self.ledger.latest(row).moment if place is None else place[0]

    def _prevails(self, winner: int, loser: int) -> Relation | None:
        """Return whether one atom replaces or supersedes another, retractions aside."""
        ruling = self.rulings(loser).get(winner)
        won, lost = self._precedence(winner), self._precedence(loser)
        if ruling is None or ruling.relation not in _EXCLUSIVE or won is None or lost is None or won <= lost:
            return None
        if self._restored_at(loser) > max(ruling.clock, won[1]):
            return None
        if ruling.author is not Author.CALLER and self.ledger.atom_of(ruling.new) == loser:
            # The older one was said again. That has no more power than a first saying would have.
            if self.ledger.atom(winner).is_assistant_turn:
                return None
            if self.ledger.atom(loser).kind is not Kind.FACT:
                return Relation.SUPERSEDES
        return ruling.relation

    def _successor(self, row: int, relation: Relation) -> int | None:
        """Return the latest atom that prevails over this one, looking through retracted ones to their successors."""
        found: list[int] = []
        seen, losers = {row}, [row]
        while losers:
            loser = losers.pop()
            for winner in self.rulings(loser):
                if winner not in seen and self._prevails(winner, loser) is relation:
                    seen.add(winner)
                    (losers if self.is_retracted(winner) else found).append(winner)
        return max(found, key=lambda winner: self._precedence(winner) or (), default=None)

    def _lost_to_erased(self, row: int) -> bool:
        place = self._precedence(row) if self.ledger.tombstones else None
        return place is not None and any(
            judgement.relation is Relation.REPLACES
            and judgement.new in self.ledger.tombstones
            and (judgement.time, judgement.clock) >= place[:2]
            and judgement.clock > self._restored_at(row)
            for judgement, _ in self._judgements(row)
        )


def _authority(judgement: Judgement) -> tuple[int, int, int, int, str]:
    """The higher author counts; of the caller's, the later; otherwise the one that keeps more."""
    said = judgement.clock if judgement.author is Author.CALLER else 0
    return judgement.author.rank, said, _KEEPING.index(judgement.relation), judgement.clock, judgement.new
