"""What a store and a retrieval cost, counted in work and not in time, as a fact gains versions."""

from collections import Counter

import pytest

from cen_core import Engine, Settings
from cen_core.domain.atom import Atom, Kind, Mention, Origin
from cen_core.domain.records import Author, Judgement, Relation
from cen_core.state import succession
from cen_core.state.ledger import Ledger
from cen_core.state.precedence import Precedence
from cen_core.state.standing import Standing

START = 1_700_000_000
WITNESSES = 50
"""A verdict reads up to so many of a text's sayings."""
COUNTED = [(Standing, "_status"), (Ledger, "mention"), (Precedence, "_place"), (succession, "_renew")]


def text(way, number):
    return "The build number is 7." if way == "repeated" else f"The build number is {number}."


def versions(way, count):
    for number in range(count):
        atom, about = Atom(Kind.FACT, None, text(way, number)), "build" if way == "keyed" else None
        yield Mention(id=f"m{number}", atom=atom, origin=Origin.STORE, time=START + number, about=about)
        if way == "chained" and number:
            pair = {"new": f"m{number}", "old": f"m{number - 1}"}
            yield Judgement(**pair, relation=Relation.REPLACES, author=Author.CALLER, time=START + number)


@pytest.fixture
def work(monkeypatch):
    calls = Counter()

    def counting(name, function):
        def counted(*arguments):
            calls[name] += 1
            return function(*arguments)

        return counted

    for owner, name in COUNTED:
        monkeypatch.setattr(owner, name, counting(name, getattr(owner, name)))
    return calls


async def costs(engine, work, way, count):
    vault, last = engine.vault(f"{count} versions"), Atom(Kind.FACT, None, text(way, count - 1))
    async with engine.opened(vault.name) as opened:
        await opened.writer.add(list(versions(way, count)))
    work.clear()
    arguments = {"keyed": {"about": "build"}, "chained": {"replaces": [last.id]}, "repeated": {}}[way]
    stored, storing = await vault.store(text(way, count), **arguments), work.copy()
    work.clear()
    assert [each.id for each in (await vault.retrieve("What is the build number?")).results] == [stored.id]
    return storing, work.copy()


@pytest.mark.parametrize("way", ["keyed", "chained", "repeated"])
async def test_a_store_and_a_retrieval_do_about_as_much_at_500_versions_as_at_10(work, way):
    async with Engine(Settings(embedder="off", judge="off"), brief=True) as engine:
        few, many = [await costs(engine, work, way, count) for count in (10, 500)]
    for at_10, at_500 in zip(few, many, strict=True):
        at_10["mention"] += WITNESSES if way == "repeated" else 0
        assert {name: count for name, count in at_500.items() if count > 1.2 * at_10[name]} == {}
