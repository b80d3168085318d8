import random
from datetime import UTC

import numpy as np
import pytest

from cen_core.domain.atom import Atom, Kind, Mention, Origin
from cen_core.domain.clock import Bound
from cen_core.domain.records import Author, Judgement, Pin, Relation, Retraction
from cen_core.state import succession
from cen_core.state.state import State
from cen_core.state.view import View

ATOMS = [Atom(Kind.FACT, None, f"fact {number}") for number in range(5)]


def history(chance):
    clocks = iter(chance.sample(range(1, 1000), 40))
    mentions = [
        Mention(
            id=f"m{number}",
            atom=chance.choice(ATOMS),
            origin=chance.choice([Origin.STORE, Origin.IMPORT]),
            time=chance.randrange(6),
            about=chance.choice([None, None, "key"]),
            clock=next(clocks),
        )
        for number in range(9)
    ]
    judgements = [
        Judgement(
            new=new.id,
            old=old.id,
            relation=chance.choice(list(Relation)),
            author=chance.choice(list(Author)),
            time=chance.choice([max(new.moment, old.moment)] * 3 + [chance.randrange(6)]),
            clock=next(clocks),
        )
        for new, old in (chance.sample(mentions, 2) for _ in range(8))
    ]
    retractions = [
        Retraction(atom=chance.choice(ATOMS).id, restore=chance.random() < 0.4, clock=next(clocks)) for _ in range(3)
    ]
    pins = [Pin(atom=chance.choice(ATOMS).id, clock=next(clocks)) for _ in range(chance.randrange(2))]
    return [*mentions, *judgements, *retractions, *pins]


def outcome(records, as_of):
    state = State(UTC)
    for position, record in enumerate(records, 1):
        state.apply(position, record)
        if position % 2:
            succession.refresh(state.ledger)
    view, rows = View(state, as_of and Bound(as_of)), range(len(state.ledger.atoms))

    def named(*rows):
        return sorted(view.id(row) for row in rows if row is not None)

    statuses, surely = {row: view.status(row) for row in rows}, view.are_replaced(np.array(rows))
    assert all(statuses[row].replaced for row in np.flatnonzero(surely))
    assert as_of or surely.tolist() == [status.replaced for status in statuses.values()]
    return {
        view.id(row): (
            status.current,
            named(view.head(row)),
            named(status.superseded_by),
            named(*status.conflicts),
            named(*status.replaces),
        )
        for row, status in statuses.items()
    }


@pytest.mark.parametrize("as_of", [None, 3])
def test_what_is_current_does_not_depend_on_the_order_of_arrival(as_of):
    seen = set()
    for seed in range(600):
        chance = random.Random(seed)
        records = history(chance)
        expected = outcome(records, as_of)
        assert outcome(chance.sample(records, len(records)), as_of) == expected
        seen |= {status[0] for status in expected.values()}
    assert seen == {True, False}
