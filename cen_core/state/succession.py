"""Keeps, for each replaced atom, the first one that replaces it and from when.

`Standing` can work any status out, but only atom by atom. With these columns a search sets a fact's thousands of
earlier versions aside at once, and gets from any of them to the current one. A change costs only its neighbours.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from cen_core.domain.arrays import Mask, Rows
from cen_core.domain.clock import Bound
from cen_core.domain.records import Relation
from cen_core.state.ledger import Ledger
from cen_core.state.precedence import TIMELESS, Place, Precedence


def refresh(ledger: Ledger) -> None:
    """Bring the columns up to date with the atoms that were touched."""
    atoms, order = ledger.atoms, Precedence(ledger, TIMELESS)
    touched, ledger.touched = ledger.touched, set()
    places = {row: place for row in touched if (place := order.place(row))}
    # Others may have looked through a retracted atom where it was before.
    former = {
        row: (atoms.place_time[row], atoms.place_clock[row], "")
        for row in places
        if atoms.ids[row] in ledger.marks.retractions
    }
    for row, (time, clock, _) in places.items():
        atoms.place_time[row], atoms.place_clock[row] = time, clock
    done: set[int] = set()
    sources = set(places)
    while sources:
        stale = (sources | _depending(order, sources, former)) - done
        for row in stale:
            _renew(order, row)
        done |= stale
        # What a retracted atom had replaced looks through it to its successor.
        sources = {row for row in stale - sources if order.is_retracted(row)}


def are_replaced(ledger: Ledger, rows: Rows, limit: Bound) -> Mask:
    """Return which atoms are surely replaced by the limit. One that lost to an erased atom is not among them."""
    atoms = ledger.atoms
    successors = atoms.successor.at(rows)
    replaced: Mask = successors > 0
    if replaced.any():
        replaced &= limit.distance(atoms.replaced_from.at(rows), atoms.offset.at(successors - 1)) <= 0
    return replaced


def last_successor(ledger: Ledger, row: int, limit: Bound) -> int:
    """Follow an atom's successors for as long as they have taken effect."""
    atoms = ledger.atoms
    path, following = [row], atoms.successor.values.item
    while successor := following(path[-1]):
        path.append(successor - 1)
    return path[int(are_replaced(ledger, np.array(path), limit).argmin())] if len(path) > 1 else row


def _depending(order: Precedence, rows: set[int], former: Mapping[int, Place]) -> set[int]:
    """Return the atoms whose first successor one of these may be, or have been."""
    atoms, found = order.ledger.atoms, {other for row in rows for other in order.compared(row)}
    earliest: dict[int, Place] = {}
    for row in rows:
        if place := order.place(row):
            place = min(place, former.get(row, place))
            earliest |= {key: min(earliest.get(key, place), place) for key in order.keys(row)}
    for key, (time, clock, _) in earliest.items():
        versions = order.versions(key)
        successors = atoms.successor[versions] - 1
        times, clocks = atoms.place_time[successors], atoms.place_clock[successors]
        is_no_earlier = (times > time) | ((times == time) & (clocks >= clock))
        found.update(versions[(successors < 0) | is_no_earlier].tolist())
    return found


def _renew(order: Precedence, row: int) -> None:
    atoms, found = order.ledger.atoms, order.successors(row, Relation.REPLACES, nearest=True)
    if not found:
        atoms.successor[row], atoms.replaced_from[row] = 0, 0
        return
    first = min(found, key=lambda each: order.place(each) or ())
    path = [row, *found[first], first]
    times = [max(atoms.moment[each], atoms.place_time[each]) for each in path]
    times += (each.time for loser, winner in pairwise(path) for each in order.compared(loser).get(winner, ()))
    atoms.successor[row], atoms.replaced_from[row] = first + 1, max(times)
