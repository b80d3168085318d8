import random

import pytest

from cen_core.domain.atom import Atom, Kind, Mention, Origin
from cen_core.domain.records import Author, Judgement, Relation, Retraction
from cen_core.state.ledger import Ledger
from cen_core.state.standing import Standing

ATOMS = [Atom(Kind.FACT, None, f"fact {number}") for number in range(5)]


def history(chance):
    clocks = iter(chance.sample(range(1, 1000), 30))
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
            time=max(new.moment, old.moment),
            clock=next(clocks),
        )
        for new, old in (chance.sample(mentions, 2) for _ in range(8))
    ]
    retractions = [
        Retraction(atom=chance.choice(ATOMS).id, restore=chance.random() < 0.4, clock=next(clocks)) for _ in range(3)
    ]
    return [*mentions, *judgements, *retractions]


def outcome(records, as_of):
    ledger = Ledger()
    for record in records:
        ledger.add(record)
    standing = Standing(ledger, as_of)

    def named(*rows):
        return sorted(ledger.atoms.ids[row] for row in rows if row is not None)

    statuses = {row: standing.status(row) for row in range(len(ledger.atoms))}
    return {
        ledger.atoms.ids[row]: (
            status.current,
            named(standing.head(row)),
            named(status.superseded_by),
            named(*status.conflicts),
            named(*status.replaces),
        )
        for row, status in statuses.items()
    }


@pytest.mark.parametrize("as_of", [None, 3])
def test_what_is_current_does_not_depend_on_the_order_of_arrival(as_of):
    seen = set()
    for seed in range(200):
        chance = random.Random(seed)
        records = history(chance)
        expected = outcome(records, as_of)
        assert outcome(chance.sample(records, len(records)), as_of) == expected
        seen |= {status[0] for status in expected.values()}
    assert seen == {True, False}
