"""Which of two atoms prevails over the other. It follows from the set of records, in whatever order they arrived.

A judgement, or a shared `about` key, makes two atoms exclusive, and the one that was said last prevails. So Berlin,
Lisbon, Berlin needs one judgement and makes no cycle, and an update that arrives late finds its place by its own time.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from cen_core.domain.arrays import NONE, Rows
from cen_core.domain.atom import Kind, Origin
from cen_core.domain.claims import Span, overlap
from cen_core.domain.clock import Bound
from cen_core.domain.records import Author, Clash, Judgement, Relation
from cen_core.state.ledger import Judged, Ledger
from cen_core.state.tables import ORIGINS

Place = tuple[float, int, str]
"""A time, a clock and an atom's id: a total order that is the same on every device."""

TIMELESS = Bound(math.inf)

_KEEPING = (Relation.REPLACES, Relation.SUPERSEDES, Relation.CONTRADICTS, Relation.RESTATES, Relation.COEXISTS)
_EXCLUSIVE = (Relation.REPLACES, Relation.SUPERSEDES)
_DELIBERATE = [ORIGINS.index(Origin.STORE), ORIGINS.index(Origin.TURN)]

_T = TypeVar("_T")


class Memo(dict[int, _T]):
    """A function's values by row, each worked out when it is first asked for."""

    def __init__(self, function: Callable[[int], _T]) -> None:
        self._function = function

    def __missing__(self, row: int) -> _T:
        return self.setdefault(row, self._function(row))


class Ruling(NamedTuple):
    """What counts between two atoms. It has no `judgement` where a shared key implies it."""

    relation: Relation
    author: Author
    clock: int
    judgement: Judgement | None = None

    @property
    def clash(self) -> Clash | None:
        return self.judgement.clash if self.judgement else None

    @property
    def probability(self) -> float:
        return self.judgement.probability if self.judgement else 1.0


class Precedence:
    """The order of atoms, given what takes effect up to a limit. Make a new one once the ledger has changed."""

    def __init__(self, ledger: Ledger, limit: Bound) -> None:
        self.ledger, self.limit = ledger, limit
        self.place = Memo(self._place).__getitem__
        self.compared = Memo(self._compared).__getitem__
        self.keys = Memo(self._keys).__getitem__
        self.versions = Memo(self._versions).__getitem__
        self.is_retracted = Memo(self._is_retracted).__getitem__
        self.in_force = Memo(self._in_force).__getitem__
        self.in_effect = Memo(self._in_effect).__getitem__

    def ruling(self, one: int, other: int, span: Span | None = None) -> Ruling | None:
        """Return what counts between two atoms or, with a `span`, between that part of the one and the other."""
        judgements = (each for each in self.compared(one).get(other, ()) if self._bears_on(each, one, span))
        found = [Ruling(each.relation, each.author, each.clock, each) for each in judgements]
        mine, theirs = self.keys(one), self.keys(other)
        found += (Ruling(Relation.REPLACES, Author.CALLER, max(mine[key], theirs[key])) for key in mine.keys() & theirs)
        return max(found, key=_authority, default=None)

    def outcome(self, winner: int, loser: int) -> Relation | None:
        """Return whether one atom replaces or supersedes another, or only contradicts a pin. Retractions are aside."""
        ruling, won, lost = self.ruling(loser, winner), self.place(winner), self.place(loser)
        if ruling is None or ruling.relation not in _EXCLUSIVE or won is None or lost is None or won <= lost:
            return None
        if self.restored_at(loser) > max(ruling.clock, won[1]):
            return None
        ledger, relation = self.ledger, ruling.relation
        if ruling.judgement and ruling.author is not Author.CALLER and ledger.atom_of(ruling.judgement.new) == loser:
            # The older one was said again. That has no more power than a first saying would have.
            if ledger.latest(winner).atom.is_assistant_turn:
                return None
            if ledger.kind(loser) is not Kind.FACT:
                relation = Relation.SUPERSEDES
        return Relation.CONTRADICTS if self.pinned_at(loser) and not self._insists(winner, loser) else relation

    def successors(self, row: int, relation: Relation, *, nearest: bool = False) -> dict[int, list[int]]:
        """Return the atoms that prevail over one, each with the retracted ones that lie between.

        Of those with one key, it gives only the latest or the `nearest`.
        """
        found: dict[int, list[int]] = {}
        seen, losers = {row}, [(row, list[int]())]
        while losers:
            loser, between = losers.pop()
            groups: list[Iterator[int]] = [iter([other]) for other in self.compared(loser)]
            if relation is Relation.REPLACES:
                groups += (self.mates(loser, key, later=True, nearest=nearest) for key in self.keys(loser))
            for group in groups:
                for winner in group:
                    if winner not in seen and self.outcome(winner, loser) is relation:
                        seen.add(winner)
                        if self.is_retracted(winner):
                            losers.append((winner, [*between, winner]))
                        else:
                            found[winner] = between
                    if winner in found:
                        break
        return found

    def mates(self, row: int, key: int, *, later: bool, nearest: bool = True) -> Iterator[int]:
        """Yield the atoms of a key that come after or before this one, the `nearest` or else the farthest first."""
        versions = self.versions(key)
        at = int((versions == row).argmax())
        side = versions[at + 1 :] if later else versions[:at][::-1]
        return map(int, side if nearest else side[::-1])

    def restored_at(self, row: int) -> int:
        retractions = self.ledger.marks.retractions.get(self.ledger.atoms.ids[row], ())
        return max((each.clock for each in retractions if each.restore), default=0)

    def pinned_at(self, row: int) -> int:
        """Return the clock of the atom's pin, or 0. A retraction lifts the pin until it is taken back."""
        marks, atom = self.ledger.marks, self.ledger.atoms.ids[row]
        if atom not in marks.pins:
            return 0
        pin = max(marks.pins[atom], key=lambda each: (each.clock, each.pinned))
        retracted = max((each.clock for each in marks.retractions.get(atom, ()) if not each.restore), default=0)
        return pin.clock if pin.pinned and retracted <= max(pin.clock, self.restored_at(row)) else 0

    def _bears_on(self, judgement: Judgement, row: int, span: Span | None) -> bool:
        if span is None:  # One statement in common says little of two longer texts.
            return not (judgement.relation is Relation.RESTATES and judgement.new_span and judgement.old_span)
        return overlap(span, judgement.old_span if self.ledger.atom_of(judgement.old) == row else judgement.new_span)

    def _insists(self, winner: int, pinned: int) -> bool:
        return any(
            (each.author, each.relation) == (Author.CALLER, Relation.REPLACES)
            and self.ledger.atom_of(each.new) == winner
            and each.clock > self.pinned_at(pinned)
            for each in self.compared(pinned).get(winner, ())
        )

    def _is_retracted(self, row: int) -> bool:
        """Return whether the last word on the atom is a retraction. Storing it again is a word; an import is not."""
        ledger = self.ledger
        if not (retractions := ledger.marks.retractions.get(ledger.atoms.ids[row])):
            return False
        last, said = max(retractions, key=lambda each: (each.clock, each.restore)), ledger.sayings(row)
        deliberate = said[np.isin(ledger.mentions.origin[said], _DELIBERATE)]
        return not last.restore and bool(last.clock >= ledger.mentions.clock[deliberate].max(initial=0))

    def _in_effect(self, row: int) -> Rows:
        """Return the atom's mentions up to the limit, the earliest first."""
        atoms, mentions, said = self.ledger.atoms, self.ledger.mentions, self.ledger.sayings(row)
        if self.limit.distance(atoms.moment.values.item(row), atoms.offset.values.item(row)) <= 0:
            return said
        within: Rows = said[self.limit.distance(mentions.moment[said], mentions.offset[said]) <= 0]
        return within

    def _in_force(self, row: int) -> list[Judged]:
        offsets = self.ledger.mentions.offset.values
        return [
            each
            for each in self.ledger.judged.get(row, ())
            if each.judgement.relation is Relation.COEXISTS
            or self.limit.distance(each.judgement.time, self._offset(each, offsets)) <= 0
        ]

    def _offset(self, judged: Judged, offsets: Rows) -> int:
        """A judgement's day is that of its newer mention. Only a limit that is a day asks for it."""
        new = None if self.limit.wall is None else self.ledger.find_mention(judged.judgement.new)
        return int(offsets.item(judged.mention if new is None else new))

    def _compared(self, row: int) -> dict[int, list[Judgement]]:
        """Return the judgements in force on an atom, by the other atom."""
        found: defaultdict[int, list[Judgement]] = defaultdict(list)
        for judgement, _, is_new in self.in_force(row):
            other = self.ledger.atom_of(judgement.old if is_new else judgement.new)
            if other is not None and other != row:
                found[other].append(judgement)
        return dict(found)

    def _keys(self, row: int) -> dict[int, int]:
        """Return the atom's `about` keys, each with the highest clock at which it was given."""
        mentions, said = self.ledger.mentions, self.in_effect(row)
        if len(said) == 1:
            key = mentions.about.values.item(said.item())
            return {} if key == NONE else {key: mentions.clock.values.item(said.item())}
        keys = mentions.about[said]
        return {key: int(mentions.clock[said[keys == key]].max()) for key in np.unique(keys[keys != NONE]).tolist()}

    def _versions(self, key: int) -> Rows:
        """Return the atoms of a key in the order of their places."""
        atoms, mentions = self.ledger.atoms, self.ledger.mentions
        said = np.flatnonzero(mentions.about.values == key)
        rows: Rows = mentions.atom[said[self.limit.distance(mentions.moment[said], mentions.offset[said]) <= 0]]
        rows = rows if (rows[1:] > rows[:-1]).all() else np.unique(rows)
        times, clocks, offsets = atoms.place_time[rows], atoms.place_clock[rows], atoms.offset[rows]
        # The columns hold an atom's place once all that bears on it has taken effect.
        for at in np.flatnonzero(self.limit.distance(np.maximum(times, atoms.moment[rows]), offsets) > 0).tolist():
            times[at], clocks[at], _ = self.place(int(rows[at])) or (0, 0, "")
        if (times[1:] >= times[:-1]).all() and (clocks[1:] > clocks[:-1]).all():
            return rows
        ordered: Rows = rows[np.lexsort((atoms.ids.at(rows), clocks, times))]
        return ordered

    def _place(self, row: int) -> Place | None:
        """Return when the atom last took effect: its latest mention, unless a judgement dates it otherwise.

        One that is dated after its newer mention lifts that: the caller upheld it, or its device's clock was slow. One
        that is dated before its older mention brings that forward: it was overruled before it took effect.
        """
        mentions, places, overruled = self.ledger.mentions, [], set()
        for judgement, mention, is_new in self.in_force(row):
            moment = mentions.moment.values.item(mention)
            if judgement.relation not in _EXCLUSIVE:
                continue
            if is_new and (judgement.author is Author.CALLER or judgement.time > moment):
                places.append((judgement.time, judgement.clock))
            elif not is_new and judgement.time < moment:
                places.append((judgement.time, 0))
                overruled.add(mention)
        for mention in map(int, self.in_effect(row)[::-1]):
            if mention not in overruled:
                places.append((mentions.moment.values.item(mention), mentions.clock.values.item(mention)))
                break
        return (*max(places), self.ledger.atoms.ids[row]) if places else None


def _authority(ruling: Ruling) -> tuple[int, int, int, int, str]:
    """The higher author counts; of the caller's words, or of the judges, the later; otherwise what keeps more."""
    judgement = ruling.judgement
    later = ruling.clock if judgement is None or ruling.author is Author.CALLER else judgement.generation
    return ruling.author.rank, later, _KEEPING.index(ruling.relation), ruling.clock, judgement.new if judgement else ""
