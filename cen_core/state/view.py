"""One vault as of one moment. It is all that the other parts see of the state."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from cen_core.domain.arrays import NONE, Floats, Mask, Rows, best, ranked
from cen_core.domain.atom import Atom, Kind, Mention
from cen_core.domain.claims import Claim, Sort, Span
from cen_core.domain.clock import Bound
from cen_core.domain.errors import InputError
from cen_core.domain.records import Judgement, Reflection, Strength
from cen_core.state import succession
from cen_core.state.catalogue import Catalogue
from cen_core.state.filters import Filters
from cen_core.state.graph import Edge
from cen_core.state.history import History
from cen_core.state.index import Trait
from cen_core.state.ledger import key_of
from cen_core.state.precedence import Ruling
from cen_core.state.standing import LIVE, LIVE_SESSION_IDLE, NEAREST, SKEW, Standing, Status, Version
from cen_core.state.state import State

__all__ = ["LIVE", "LIVE_SESSION_IDLE", "NEAREST", "SKEW", "Edge", "Ruling", "Status", "View"]

REPLACED_CANDIDATES = 8
"""How many replaced passages a search takes, beside those that it asks for."""


class View:
    """Atoms are given by row, and `passages` has the arrays that a ranking reads.

    It follows the state, so it can be kept across an `await`, and a row never comes to mean another atom. But an atom
    may be removed meanwhile: its status then has no mention, and it has no text.
    """

    def __init__(self, state: State, as_of: Bound | None = None, now: float | None = None) -> None:
        self._state, self._ledger = state, state.ledger
        self._as_of, self._now = as_of, time.time() if now is None else now
        self._known: tuple[int, Standing] | None = None
        self.moment = as_of.seconds if as_of else self._now
        self.passages = state.index
        self.graph = state.ledger.marks.graph
        self.history = History(state.ledger)
        self.catalogue = Catalogue(state.ledger)

    def at(self, as_of: Bound | None = None, now: float | None = None) -> "View":
        """Return the same vault as of another moment."""
        return View(self._state, as_of, now)

    def memo(self, name: str) -> dict[Any, Any]:
        return self._state.memo(name)

    # Atoms and their mentions

    def __bool__(self) -> bool:
        return self.passages.size > 0

    def find(self, atom_id: str) -> int | None:
        return self._ledger.find(atom_id)

    def require(self, atom_id: str, argument: str) -> int:
        """Return the row of an id that a caller gave; raise InputError, naming the argument, if there is none."""
        if (row := self.find(atom_id.strip().lower())) is None:
            shown = atom_id if atom_id.startswith("at_") else "with that id"
            raise InputError(f"`{argument}`: this vault has no memory {shown}. Use an id from a result.")
        return row

    def id(self, row: int) -> str:
        return self._ledger.atoms.ids[row]

    def atom(self, row: int) -> Atom:
        return self._ledger.latest(row).atom

    def kind(self, row: int) -> Kind:
        return self._ledger.kind(row)

    def latest(self, row: int) -> Mention:
        """Return the atom's latest mention, even if that is after the view's moment."""
        return self._ledger.latest(row)

    def mentions(self, row: int, last: int | None = None) -> list[Mention]:
        """Return the atom's mentions so far, or the `last` few, the earliest first."""
        return list(map(self._ledger.mention, self._standing.sayings(row)[-(last or 0) :].tolist()))

    def first_mention(self, row: int) -> Mention:
        return self._ledger.mention(self._standing.sayings(row).item(0))

    def gives_orders(self, row: int) -> bool:
        return bool((self.passages.traits.at(self.passages.passages_of(row)) & Trait.ORDERS.value).any())

    def times_said(self, row: int) -> int:
        return len(self._standing.sayings(row))

    def mention(self, mention_id: str) -> Mention | None:
        row = self._ledger.find_mention(mention_id)
        return None if row is None else self._ledger.mention(row)

    def atom_of(self, mention_id: str) -> int | None:
        return self._ledger.atom_of(mention_id)

    def was_erased(self, mention_id: str) -> bool:
        return mention_id in self._ledger.marks.tombstones

    def of_kind(self, *kinds: Kind) -> list[int]:
        """Return the atoms of these kinds, in order of arrival."""
        rows: list[int] = np.flatnonzero(self._ledger.of_kind(*kinds)).tolist()
        return rows

    def matching(self, filters: Filters) -> Mask:
        """Return which atoms pass the filters."""
        return filters.atoms(self._ledger)

    def tagged(self, row: int) -> list[Claim] | None:
        """Return the claims as the tagger gave them, or None if it has not read the atom."""
        return self.passages.claims.of(row) if self.passages.claims.tagged[row] else None

    def claiming(self, sorts: Collection[Sort], kinds: Collection[Kind] = ()) -> Rows:
        """Return the atoms of these kinds, or with a claim of these sorts, the latest first. Some may be outdated."""
        rows = np.flatnonzero(self.passages.claims.having(*sorts) | self._ledger.of_kind(*kinds))
        rows = rows[~self.are_replaced(rows)]
        return rows[np.argsort(self._ledger.atoms.moment[rows], kind="stable")[::-1]]

    @property
    def speakers(self) -> Mapping[str, int]:
        """The numbers that `passages.speakers` gives."""
        return self._ledger.speakers.numbers

    # How they stand

    def status(self, row: int) -> Status:
        return self._standing.status(row)

    def is_plain(self, row: int) -> bool:
        """Return True if an atom was said once, for good, and no other record bears on it. It reads no text."""
        return self._standing.is_plain(row)

    def is_retracted(self, row: int) -> bool:
        return self._standing.order.is_retracted(row)

    def head(self, row: int) -> int | None:
        """Return the atom at the end of this one's chain of replacements, or None if that was erased."""
        return self._standing.head(row)

    def replaced_by_it(self, row: int, of_each_key: int | None = None) -> list[int]:
        """Return the atoms that this one replaces, the latest last: of each key, all or the nearest few."""
        return self._standing.replaced_by_it(row, of_each_key)

    def versions(self, row: int) -> list[int]:
        """Return the chain of replacements that an atom is part of, the earliest first."""
        return [each.row for each in sorted(self.walk_versions(row))]

    def walk_versions(self, row: int) -> Iterator[Version]:
        """Yield the same one by one, unsorted, for a caller that pauses between them."""
        found, front = {row}, [row]
        while front:
            version, others = self._standing.as_version(front.pop())
            front += others - found
            found |= others
            yield version

    def source_of(self, row: int) -> int | None:
        """Return the atom whose words a derived one quotes."""
        return self._standing.source_of(row)

    def takes_effect(self, row: int) -> float | None:
        """Return the time from which the atom last held, or None if that is yet to come."""
        place = self._standing.order.place(row)
        return place and place[0]

    def restored_at(self, row: int) -> int:
        """Return the clock at which the caller last restored the atom, or 0."""
        return self._standing.order.restored_at(row)

    def ruling(self, one: int, other: int, span: Span | None = None) -> Ruling | None:
        """Return what counts between two atoms or, with a `span`, between that part of the one and the other."""
        return self._standing.order.ruling(one, other, span)

    def compared(self, row: int) -> Mapping[int, Sequence[Judgement]]:
        """Return the judgements on an atom that are in force, by the other atom."""
        return self._standing.order.compared(row)

    def judgements(self, row: int) -> list[Judgement]:
        """Return all judgements on an atom's mentions."""
        return [each.judgement for each in self._ledger.judged.get(row, ())]

    def contradictions(self) -> list[Judgement]:
        """Return the judgements that opened a conflict, settled or not, the latest first."""
        return sorted(self._ledger.marks.contradictions.values(), key=lambda each: -each.clock)

    def holders(self, about: str) -> list[int]:
        """Return the current atoms with this key."""
        mentions, key = self._ledger.mentions, self._ledger.abouts.find(key_of(about))
        rows = mentions.atom[:0] if key is None else mentions.atom[mentions.about.values == key]
        return [row for row in dict.fromkeys(rows[~self.are_replaced(rows)].tolist()) if self.status(row).current]

    def has_key(self, row: int, about: str) -> bool:
        return self._ledger.abouts.find(key_of(about)) in self._standing.order.keys(row)

    def pinned(self) -> list[int]:
        """Return the pinned atoms that are current, in the order of their pins."""
        rows = (row for row in map(self.find, self._ledger.marks.pins) if row is not None and self.status(row).pinned)
        return sorted(rows, key=self._standing.order.pinned_at)

    def are_replaced(self, atoms: Rows) -> Mask:
        """Return which atoms are surely replaced, all at once. Only its status tells of any other."""
        return succession.are_replaced(self._ledger, atoms, self._standing.order.limit)

    def best(self, passages: Rows, scores: Floats, count: int) -> Rows:
        """Return the `count` best passages that may be current, and a few replaced ones, which so crowd none out."""
        replaced = self.are_replaced(self.passages.atom.at(passages))
        if not replaced.any():
            return best(passages, scores, count)
        earlier = best(passages[replaced], scores[replaced] + 1e-12 * passages[replaced], REPLACED_CANDIDATES)
        return np.concatenate([best(passages[~replaced], scores[~replaced], count), earlier])

    def ranked(self, passages: Rows, scores: Floats, count: int) -> list[int]:
        """Return the same, the best first, given the passages in rising order."""
        chosen = self.best(passages, scores, count)
        return ranked(chosen, scores[passages.searchsorted(chosen)], len(chosen))

    # What else bears on them

    def edges(self, row: int) -> list[Edge]:
        return self.graph.touching(self.id(row))

    def turn_before(self, row: int) -> int | None:
        return _or_none(self._ledger.atoms.before.values.item(row))

    def turn_after(self, row: int) -> int | None:
        return _or_none(self._ledger.atoms.after.values.item(row))

    def strength(self, atom_id: str) -> Strength | None:
        return max(
            self._ledger.marks.strengths.get(atom_id, ()), key=lambda each: (each.clock, each.value), default=None
        )

    @property
    def has_strengths(self) -> bool:
        return bool(self._ledger.marks.strengths)

    def reflections(self) -> Iterator[Reflection]:
        return iter(list(self._ledger.marks.reflections.values()))

    def session_is_open(self, session: str) -> bool:
        return self._standing.session_is_open(session)

    @property
    def _standing(self) -> Standing:
        if self._known is None or self._known[0] != self._ledger.version:
            self._known = self._ledger.version, Standing(self._ledger, self._as_of, self._now)
        return self._known[1]


def _or_none(row: int) -> int | None:
    return None if row == NONE else row
