"""A state from which records were removed in place, against one that was built without them.

Rows stay where they are, which makes for two exceptions: see `Story.drop` and `assert_equals_a_rebuild`. And every
review here has a horizon past all clocks: one that was turned down for its horizon is not looked at again.
"""

import random
import zlib
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from datetime import UTC

import numpy as np
import pytest

from cen_core.domain.atom import Atom, Kind, Mention, Origin
from cen_core.domain.clock import DAY, Bound
from cen_core.domain.records import (
    Author,
    Judgement,
    Link,
    Pin,
    Relation,
    Retraction,
    Review,
    Strength,
    Tombstone,
    Undo,
    atoms_named,
)
from cen_core.language.tokens import terms
from cen_core.models.space import Space
from cen_core.state import snapshot, succession
from cen_core.state.filters import Filters
from cen_core.state.lexical import Bm25
from cen_core.state.state import State
from cen_core.state.vectors import Vectors
from cen_core.state.view import View

START = 1_700_000_000
NOW = START + 9 * DAY
SPACE = Space("test", np.zeros(8, np.float32), 0.0)
LONG = " ".join(f"On leg {leg} of the voyage the crew sighted island{leg} and took on water." for leg in range(18))
ATOMS = [
    Atom(Kind.FACT, None, "The ferry leaves at dawn."),
    Atom(Kind.FACT, None, "The ferry leaves at noon tomorrow."),
    Atom(Kind.FACT, "Ines", "The ferry is cancelled."),
    Atom(Kind.FACT, None, "The bridge replaced the ferry."),
    Atom(Kind.WORKING, None, "Book a cabin."),
    Atom(Kind.EPISODE, "Ines", "The ferry is cancelled."),
    Atom(Kind.EPISODE, "Ines", "I sailed yesterday."),
    Atom(Kind.EPISODE, "Omar", "Was the water calm?"),
    Atom(Kind.EPISODE, "assistant", "好的，明天早上坐船。"),
    Atom(Kind.EPISODE, "Omar", f"{LONG} We landed last week."),
]
TERMS = sorted({term for atom in ATOMS for term in terms(atom.content)})
ONCE_FAILING = 145, 155, 160, 176, 177, 285, 562, 726, 1621
SESSIONS, TAGS, KEYS, BATCHES = ["one", "two"], ["sea", "Travel"], ["ferry", "route"], ["b1", "b2", "b3"]


class Story:
    """A random log, the state that has followed it, and the records that a log without removals would have."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.atoms = chance.choice([ATOMS, ATOMS[:4], ATOMS[5:]])
        self.state, self.log, self.left = State(UTC), {}, {}
        self.said, self.undone, self.moved = [], set(), False
        self._clocks = iter(chance.sample(range(START * 10**6, (START + 5 * 86_400) * 10**6), 400))

    def step(self):
        steps = {self.say: 8, self.judge: 3, self.mark: 4, self.mend: 1, self.copy: 2, self.erase: 1, self.undo: 1}
        self.chance.choices(list(steps), list(steps.values()))[0]() if self.said else self.say()
        if self.chance.random() < 0.6:
            succession.refresh(self.state.ledger)
        if self.chance.random() < 0.2:
            embed(self.state)

    def say(self):
        chance = self.chance
        time, session = chance.choice([None, START + DAY * chance.randrange(5)]), chance.choice([None, *SESSIONS * 2])
        mention = Mention(id=f"m{len(self.said)}", atom=chance.choice(self.atoms), origin=Origin.STORE)
        self.said.append(self.add(self.labelled(replace(mention, time=time, session=session))))

    def copy(self):
        self.add(self.labelled(self.chance.choice(self.said)))

    def mend(self):
        old = self.chance.choice(self.said)
        atom = self.chance.choice([each for each in self.atoms if each.kind is old.atom.kind])
        self.said.append(self.add(replace(old, id=f"m{len(self.said)}", atom=atom, mends=old.id, written=old.learned)))

    def labelled(self, mention):
        choice = self.chance.choice
        return replace(
            mention,
            origin=choice([Origin.STORE, Origin.TURN, Origin.IMPORT]),
            tags=tuple(tag for tag in TAGS if self.chance.random() < 0.2),
            about=choice([None, *KEYS]) if mention.atom.kind is Kind.FACT else None,
            expires=choice([None] * 8 + [START + DAY]),
            offset=choice([None, 0, -5 * 3600, 8 * 3600]),
        )

    def judge(self):
        choice = self.chance.choice
        new, old = choice(self.said), choice(self.said)
        relation, time = choice([*Relation, *[Relation.REPLACES] * 3]), max(new.moment, old.moment)
        time = choice([time] * 4 + [START + DAY * self.chance.randrange(5)])
        self.add(Judgement(new=new.id, old=old.id, relation=relation, author=choice(list(Author)), time=time))

    def mark(self):
        chance, (one, other) = self.chance, (each.id for each in self.chance.sample(self.atoms, 2))
        marks = [
            *[Retraction(atom=one, restore=chance.random() < 0.25)] * 2,
            Pin(atom=one, pinned=chance.random() < 0.7),
            Link(source=one, target=other, relation="causes", confidence=0.5),
            Strength(atom=one, value=chance.random()),
            Review(mention=chance.choice(self.said).id, horizon=2**60),
        ]
        self.add(chance.choice(marks))

    def erase(self):
        """Erase a text or, as an erasure from another device does, only its earlier sayings."""
        text, end = self.chance.choice(self.said).atom.content, self.chance.choice([None, None, len(self.said) // 2])
        ids = {each.id for each in self.said[:end] if each.atom.content == text}
        atoms = {each.id for each in ATOMS if each.content == text and end is None}
        gone = [
            at
            for at, each in self.log.items()
            if (each.id in ids if isinstance(each, Mention) else atoms.intersection(atoms_named(each)))
        ]
        self.state.erase(gone)
        self.log = {at: each for at, each in self.log.items() if at not in gone}
        self.drop(lambda each: each not in self.log.values())
        if ids:
            self.add(Tombstone(mentions=tuple(sorted(ids))))

    def undo(self):
        self.undone.add(name := self.chance.choice([*BATCHES, *(each.id for each in self.said[-3:])]))
        self.add(Undo(of=name))
        self.drop(self.is_undone)

    def is_undone(self, record):
        return record.batch in self.undone or (isinstance(record, Mention) and record.id in self.undone)

    def add(self, record):
        batch = None if isinstance(record, Undo | Tombstone | Review) else self.chance.choice([None] * 3 + BATCHES)
        record, position = replace(record, clock=next(self._clocks), batch=batch), self.state.position + 1
        self.state.apply(position, record)
        self.log[position] = record
        if not (isinstance(record, Undo) or self.is_undone(record)):
            self.left[position] = record
        return record

    def drop(self, is_gone):
        before, firsts = self.left, self.firsts()
        self.left = {at: each for at, each in before.items() if not is_gone(each)}
        # A saying of which a copy stays keeps the place at which it first arrived.
        for at, each in before.items():
            if isinstance(each, Mention) and at not in self.left:
                copies = [key for key, other in self.left.items() if getattr(other, "id", 0) == each.id and key > at]
                if copies and self.counts(copies[0]):
                    self.left[at] = self.left.pop(copies[0])
        self.left = dict(sorted(self.left.items()))
        self.moved |= any(firsts[atom] != at for atom, at in self.firsts().items())

    def counts(self, position):
        earlier = (each for at, each in self.log.items() if at < position and isinstance(each, Tombstone))
        return not any(self.left[position].id in each.mentions for each in earlier)

    def firsts(self):
        mentions = [(at, each) for at, each in self.left.items() if isinstance(each, Mention)]
        return {each.atom.id: at for at, each in reversed(mentions) if at not in self.log or self.counts(at)}


class Shelf:
    """As much of a seam as a snapshot needs."""

    erasures = 0

    def __init__(self):
        self.values, self.log = {}, self

    async def row(self):
        return self

    async def digest_at(self, position):
        return b"digest"

    async def holder(self, subject):
        return set(self.values).__contains__

    async def get(self, keys):
        return [self.values.get(name) for _, name in keys]

    async def put(self, values, epoch):
        self.values |= {name: value for (_, name), value in values.items()}
        return True

    async def put_only(self, subject, values, kept, epoch):
        self.values = {name: self.values[name] for name in kept} | values
        return True


def vector_of(text):
    vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=8).astype(np.float32)
    return vector / np.linalg.norm(vector)


def embed(state):
    index = state.index
    index.vectors = Vectors(SPACE) if index.vectors is None else index.vectors
    index.vectors.grow(len(index))
    for atom in index.unembedded().tolist():
        rows = index.passages_of(atom)
        index.vectors.set(rows, np.array([vector_of(index.text(row)) for row in rows.tolist()]))
    index.vectors.search(vector_of("a search leaves a cache behind"))


def built(records):
    state = State(UTC)
    for position, record in records.items():
        state.apply(position, record)
    return state


def standing(view):
    def named(*rows):
        return sorted(view.id(row) for row in rows if row is not None)

    found, rows = {}, view.of_kind(*Kind)
    for row, surely in zip(rows, view.are_replaced(np.array(rows, int)).tolist(), strict=True):
        status = view.status(row)
        found[view.id(row)] = {
            "flags": (status.plain, status.pinned, status.retracted, status.expired, status.replaced, surely),
            "others": [named(each) for each in (status.replaced_by, status.superseded_by, view.head(row))],
            "lists": [named(*each) for each in (status.replaces, status.conflicts, status.agrees)],
            "mentions": view.mentions(row),
            "turns": (named(view.turn_before(row)), named(view.turn_after(row))),
            "edges": sorted((each.source, each.target, each.confidence, each.clock) for each in view.edges(row)),
            "judgements": sorted(each.clock for each in view.judgements(row)),
            "strength": view.strength(view.id(row)),
        }
    return found


def described(state, *, novelty):
    """Return all that a reader can learn from a state, by id."""
    embed(state)
    view, ledger, index = View(state, now=NOW), state.ledger, state.index
    history, postings = view.history, index.words.find(TERMS)
    scores, (nearby, cosines) = index.words.scores(postings), index.vectors.search(vector_of("query"))
    passages = {
        row: (view.id(atom), n) for atom in view.of_kind(*Kind) for n, row in enumerate(index.passages_of(atom))
    }
    filters = [*(Filters(tags=[each]) for each in TAGS), *(Filters(session=each) for each in SESSIONS)]
    filters += Filters(speaker="Ines"), Filters(since=Bound(START + 2 * DAY, START + 2 * DAY))
    names = ledger.speakers, ledger.tags, ledger.abouts, ledger.sessions.names, index.words.terms
    return {
        "now": standing(view),
        "earlier": standing(view.at(Bound(START + 2.5 * DAY, START + 2.5 * DAY))),
        "names": [sorted(each.numbers) for each in names],
        "sessions": [
            (history.last_clock(each), view.at(now=START + 4 * DAY).session_is_open(each), last and view.id(last[0]))
            for each in SESSIONS
            for last in [[row for row in [history.last_turn(each)] if row is not None]]
        ],
        "filtered": [sorted(map(view.id, np.flatnonzero(view.matching(each)))) for each in filters],
        "holders": [sorted(map(view.id, view.holders(key))) for key in KEYS],
        "scores": {key: round(scores[row], 9) for row, key in passages.items()},
        "openings": [sorted(passages[row] for row in index.words.rare(term, 99)[2]) for term in TERMS],
        "novelty": novelty and {key: index.novelty[row] for row, key in passages.items()},
        "dates": {key: repr((index.event[row], index.phrase[row], index.traits[row])) for row, key in passages.items()},
        "days": {key: index.days(np.array([row])).item() for row, key in passages.items()},
        "nearby": {passages[row]: round(cosine, 4) for row, cosine in zip(nearby, cosines.tolist(), strict=True)},
        "counts": (history.counts(), index.size, history.last_moment(), history.can_expire()),
        "backlog": sorted(history.mention(row).id for row in history.backlog(1).tolist()),
        "contradictions": view.contradictions(),
    }


async def told(seed):
    story, shelf = Story(seed), Shelf()
    for _ in range(story.chance.randrange(10, 60)):
        story.step()
        if story.chance.random() < 0.03:
            assert await snapshot.save(shelf, story.state, nullcontext())
            story.state = State(UTC)
            assert await snapshot.load(shelf, story.state)
    return story


def assert_equals_a_rebuild(story):
    # Rows stay where they are. So a text that loses its first saying still counts as the first to have had its words.
    found = described(story.state, novelty=not story.moved)
    for records in (story.left, story.log):
        expected = described(built(records), novelty=not story.moved)
        for part in expected:
            assert found[part] == expected[part], part
    # That is the log as another process reads it, which must also offer the same batches for an undo.
    assert set(View(story.state).history.batches("")) == set(View(built(story.log)).history.batches(""))


async def test_after_any_removals_the_state_equals_one_that_never_had_the_records():
    for seed in [*range(80), *ONCE_FAILING]:
        assert_equals_a_rebuild(await told(seed))


def saying(name, atom, day, **fields):
    fields = {"origin": Origin.IMPORT, "time": START + day * DAY, "clock": 1 + day} | fields
    return Mention(id=name, atom=ATOMS[atom], **fields)


def followed(*records):
    state = State(UTC)
    for position, record in enumerate(records, 1):
        state.apply(position, record)
        succession.refresh(state.ledger)
    return state


@pytest.mark.parametrize("last", [Undo(of="middle"), saying("again", 1, 3)], ids=["undone", "imported again"])
def test_a_fact_holds_again_once_no_retracted_version_leads_from_it_to_a_later_one(last):
    view = View(
        followed(
            saying("first", 0, 0, about="ferry"),
            saying("middle", 1, 1, about="ferry"),
            saying("latest", 2, 2),
            Judgement(
                new="latest", old="middle", relation=Relation.REPLACES, author=Author.JUDGE, time=START + 2 * DAY
            ),
            Retraction(atom=ATOMS[1].id, clock=9),
            last,
        )
    )
    assert view.holders("ferry") == [view.find(ATOMS[0].id)]


def test_a_mended_turn_keeps_its_place_when_its_first_wording_is_erased():
    turns = [saying(f"m{day}", 5 + day, day, session="one") for day in range(3)]
    records = dict(enumerate([*turns, saying("mend", 8, 1, session="one", mends="m1", clock=9)], 1))
    (state := built(records)).erase([2])
    del records[2]
    for view in (View(state), View(built(records))):
        row = view.find(ATOMS[8].id)
        assert [view.atom(each(row)) for each in (view.turn_before, view.turn_after)] == [ATOMS[5], ATOMS[7]]


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_records_of_one_saying_the_earlier_counts_in_whichever_order_they_came(order):
    copies = [saying("m", 0, 0, time=None, clock=clock, tags=(tag,)) for clock, tag in enumerate(TAGS, 1)]
    view = View(followed(*copies[::order]))
    assert (view.latest(0).tags, view.takes_effect(0)) == (("sea",), 1e-6)
    assert [view.matching(Filters(tags=[tag])).any() for tag in TAGS] == [True, False]


def test_two_wordings_with_one_id_are_each_erased_at_their_own_position():
    state = followed(saying("m", 0, 0, clock=2), saying("m", 1, 0, clock=1))
    assert [each.position for each in View(state).catalogue.saying(ATOMS[0].content)] == [1]
    state.erase([1])
    assert list(map(View(state).atom, View(state).of_kind(Kind.FACT))) == [ATOMS[1]]


async def test_the_comparison_notices_a_removal_that_leaves_its_words_in_the_index(monkeypatch):
    monkeypatch.setattr(Bm25, "remove", lambda *_: np.empty(0, int))
    story = await told(ONCE_FAILING[0])
    with pytest.raises((AssertionError, KeyError)):
        assert_equals_a_rebuild(story)


async def test_a_record_that_comes_during_a_save_is_saved_without_shifting_the_index():
    state, shelf = built({1: saying("first", 9, 0)}), Shelf()

    @asynccontextmanager
    async def overtaken():
        state.apply(2, saying("second", 1, 1))
        embed(state)
        yield

    def sorted_parts():
        leaves = snapshot._leaves(state).items()
        return {name: bytes(leaf.raw()) for name, leaf in leaves if name.endswith(("_postings._packed", "._order"))}

    assert await snapshot.save(shelf, state, nullcontext())
    earlier = sorted_parts()
    assert await snapshot.save(shelf, state, overtaken())
    assert len(earlier) == 3
    assert sorted_parts() == earlier
    assert await snapshot.load(shelf, loaded := State(UTC))
    assert described(loaded, novelty=True) == described(state, novelty=True)
