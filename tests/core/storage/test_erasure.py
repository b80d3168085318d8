"""Erasure and undo through real engines, each of which stands for a process."""

import asyncio
import itertools
import json
import math
import zlib
from concurrent.futures import Future
from functools import partial

import numpy as np
import pytest

from cen_core import Engine, InputError, Settings, keeper
from cen_core.domain.atom import Atom, Derivation, Kind, Mention, Origin
from cen_core.domain.records import DERIVED_FROM, Link, Retraction, encode
from cen_core.domain.settings import Role
from cen_core.language.tokens import terms
from cen_core.models.jobs import Answer
from cen_core.models.space import PROBES
from cen_core.state import replica, snapshot
from cen_core.state.state import State
from cen_core.state.vault_models import VaultModels
from cen_core.storage import seam as seams
from cen_core.storage import sqlite
from cen_core.storage.log import Log
from cen_core.storage.seam import SNAPSHOT, Seam
from cen_core.writing import review
from tests.core.scripted import Scripted

SECRET = "I always keep my zebrafinch locker code under the quokkaplant."
LABELS = {"tags": ["wombattag"], "speaker": "Xanthippe", "session": "narwhalsession", "about": "ocelotkey"}
ID = Atom(Kind.FACT, LABELS["speaker"], SECRET).id
TRACES = [SECRET, ID, "zebrafinch", "quokkapl", "wombattag", "Xanthippe", "xanthipp", "narwhalsession", "ocelotkey"]
FILLER = [{"speaker": "user", "content": f"I keep parcel {number} under the stairs."} for number in range(30)]


class Models:
    """Texts that share words are near, and the judge believes in every change. It can hold an answer back."""

    def __init__(self):
        self.hold, self.held = None, asyncio.Queue()

    def submit(self, job):
        rows = [(0, 0.01, 0.99) if job.role.base is Role.JUDGE else self._vector(pair[1]) for pair in job.pairs]
        future, answer = Future(), Answer("test", np.array(rows, np.float32))
        if job.role is Role.TAGGER:
            answer = Scripted().submit(job).result()
        if job.role is self.hold and job.pairs:
            self.hold = None
            self.held.put_nowait(partial(future.set_result, answer))
        else:
            future.set_result(answer)
        return future

    @staticmethod
    def _vector(text):
        vector = np.bincount([1 + zlib.crc32(term.encode()) % 127 for term in terms(text)], minlength=128) * 1.0
        vector[0] = 0 if text in PROBES else 2
        return vector / np.linalg.norm(vector)


class KilledError(BaseException):
    pass


class Place:
    """Makes engines on one site. They are `brief`, so that nothing happens but what a test does."""

    def __init__(self, site, keyed):
        self.site, self.keyed, self.engines, self.models = site, keyed, [], Models()

    def engine(self, *, brief=True, **settings):
        settings |= {"master_key": self.site.key} if self.keyed else {}
        settings = Settings(home=self.site.home, database_url=self.site.url, vault="notes", **settings)
        self.engines.append(Engine(settings, self.models, brief=brief))
        return self.engines[-1]

    async def filled(self):
        """Return an engine on a vault that has the secret in its log, its vectors and its snapshot."""
        engine = self.engine()
        await engine.vault().record_turns(FILLER[:15], session="chat")
        assert (await engine.vault().store(SECRET, **LABELS)).id == ID
        await engine.vault().record_turns(FILLER[15:], session="chat")
        await engine.vault().catch_up(judge=False)
        assert await saved(engine)
        return engine

    async def kill(self, engine):
        """Let go of an engine's files, with none of the work that it does on leaving."""
        self.engines.remove(engine)
        async with engine.opened() as opened:
            await opened.replica.close()
        await engine.backend.close()

    async def stored(self):
        """Return the records and the snapshot's chunks, unsealed."""
        async with self.engine().backend.using("notes") as seam:
            found = [encode(each.record) async for each in seam.scan()]
            sealed = await seam.log.get(list(await seam.log.keys(seam.prefix(SNAPSHOT))))
            return b"".join([*found, *(seam.cipher.open(value, key) for key, value in sealed.items())])

    async def traces(self, wanted=TRACES):
        everything = await self.stored() + self.site.contents()
        return [each for each in wanted if each.encode() in everything or each.encode().hex().encode() in everything]


async def saved(engine):
    async with engine.opened() as opened:
        await opened.replica.view()
        return await opened.replica.save_snapshot()


async def found(engine, query="zebrafinch locker"):
    return [each.content for each in (await engine.vault().retrieve(query, top_k=50)).results]


@pytest.fixture
async def place(request, monkeypatch, site):
    """On both backends or, where a test asks for it, also `keyed` or with a file too `large` to be rewritten."""
    options = getattr(request, "param", "")
    if "large" in options:
        monkeypatch.setattr(sqlite, "SMALL_FILE", 0)
    yield (made := Place(site, "keyed" in options))
    for engine in made.engines:
        await engine.close()


everywhere = pytest.mark.parametrize(
    ("site", "place"),
    [*itertools.product(["files"], ["small", "large", "large keyed"]), ("database", "plain"), ("database", "keyed")],
    indirect=True,
)
on_sqlite = pytest.mark.parametrize(("site", "place"), [("files", "large")], indirect=True)


@pytest.fixture
def applied(monkeypatch):
    """The positions of the records that any state has taken in."""
    positions, apply = [], State.apply

    def counting(state, position, record):
        positions.append(position)
        apply(state, position, record)

    monkeypatch.setattr(State, "apply", counting)
    return positions


def before(monkeypatch, owner, name, action):
    """Do something just before a method's next call."""
    method = getattr(owner, name)

    async def preceded(*arguments, **options):
        monkeypatch.setattr(owner, name, method)
        await action()
        return await method(*arguments, **options)

    monkeypatch.setattr(owner, name, preceded)


async def die():
    raise KilledError


@everywhere
async def test_an_erasure_reaches_every_engine_without_a_rebuild_and_leaves_no_trace(place, applied):
    first, second = await place.filled(), place.engine()
    assert SECRET in await found(second)
    assert await place.traces() == TRACES
    applied.clear()
    assert (await first.vault().forget([ID], erase=True)).erased == [ID]
    assert await place.traces() == []
    for engine in (first, second, place.engine()):
        assert SECRET not in await found(engine)
        assert len(await found(engine, "parcel")) == len(FILLER)
    assert len(applied) == 2  # The tombstone, in the two that were open.
    assert await saved(second)
    assert await place.traces() == []


@everywhere
async def test_an_undo_reaches_every_engine_without_a_rebuild(place, applied, tmp_path):
    first, second = await place.filled(), place.engine()
    (path := tmp_path / "chat.json").write_text(json.dumps([{"role": "user", "content": "My heron is called Basil."}]))
    await first.vault().import_from(path)
    assert "My heron is called Basil." in await found(second, "heron")
    applied.clear()
    assert await first.vault().undo_import() == 1
    for engine in (first, second, place.engine()):
        assert "My heron is called Basil." not in await found(engine, "heron")
    assert len(applied) == 3


@on_sqlite
async def test_erased_texts_leave_a_file_of_many_pages_that_is_not_rewritten(place):
    engine, words = place.engine(embedder="off", judge="off"), [f"rareword{number}x" for number in range(240)]
    turns = [
        {"speaker": "user", "content": f"I saw {word}." + " So it goes." * (n % 40)} for n, word in enumerate(words)
    ]
    for start in range(0, len(turns), 80):
        await engine.vault().record_turns(turns[start : start + 80], session="chat")
        assert await saved(engine)
    for start in range(3):
        ids = [Atom(Kind.EPISODE, "user", each["content"]).id for each in turns[start::8]]
        await engine.vault().forget(ids, erase=True)
    assert await place.traces(words) == [word for number, word in enumerate(words) if number % 8 >= 3]


@everywhere
async def test_a_backup_between_an_erasures_commit_and_its_scrub_does_not_hold_the_text(place, monkeypatch, tmp_path):
    first, second, path = await place.filled(), place.engine(), tmp_path / "backup.db"
    before(monkeypatch, replica.Replica, "scrub", lambda: second.vault().backup(path))
    await first.vault().forget([ID], erase=True)
    assert not [each for each in TRACES if each.encode() in path.read_bytes()]
    await second.estate.restore(path, replace=True)
    assert await place.traces() == []
    assert len(await found(first, "parcel")) == len(FILLER)


async def test_an_erasure_ends_although_another_engine_stores_before_each_of_its_steps(place, monkeypatch):
    first, second, stored = await place.filled(), place.engine(judge="off"), []

    def interrupted(method):
        async def step(*arguments, **options):
            assert len(stored) < 10
            stored.append(await second.vault().store(f"Crate {len(stored)} has come."))
            return await method(*arguments, **options)

        return step

    for owner, name in [(Log, "erase"), (Log, "put_only"), (Log, "clear_traces"), (snapshot, "_write_chunks")]:
        monkeypatch.setattr(owner, name, interrupted(getattr(owner, name)))
    await first.vault().forget([ID], erase=True)
    monkeypatch.undo()
    assert await place.traces() == []
    assert (await place.engine().vault().stats()).mentions == len(FILLER) + len(stored)


def quotation(said):
    atom = Atom(Kind.FACT, None, SECRET[9:])
    quote = Mention(id="quote", atom=atom, origin=Origin.SLEEP, derived=Derivation("sleep", said.id, 9, len(SECRET)))
    other = Atom(Kind.EPISODE, "user", FILLER[0]["content"])
    return [quote, *(Link(source=atom.id, target=each, relation=DERIVED_FROM) for each in (ID, other.id))]


@on_sqlite
@pytest.mark.parametrize("is_before", [True, False], ids=["just before", "just after"])
async def test_what_another_engine_makes_of_a_text_as_it_is_erased_goes_too(place, monkeypatch, is_before):
    first = await place.filled()
    async with place.engine().opened() as other:
        view = await other.writer.view()
        records = [*quotation(view.latest(view.find(ID))), Retraction(atom=ID)]
        write, erase = partial(other.writer.add, records), partial(first.vault().forget, [ID], erase=True)
        before(monkeypatch, Seam, *(("erase", write) if is_before else ("append", erase)))
        await (erase if is_before else write)()
    assert await place.traces([*TRACES, records[0].atom.id]) == []


async def retrieval(engine):
    assert SECRET not in await found(engine)


async def reviewing(engine):
    await engine.vault().record_turns([{"speaker": "Xanthippe", "content": "I keep my locker code in the car."}])
    async with engine.opened() as opened:
        view = await opened.writer.view()
        await review.review(
            opened.writer, [view.latest(view.history.latest_arrivals(1)[0]), view.latest(view.find(ID))]
        )


async def sleep(engine):
    assert (await engine.vault().sleep()).finished


async def vectors(engine):
    async with engine.opened() as opened:
        await opened.replica.view()
        async with opened.replica.seam.log.locked() as (session, _):
            await session.run("DELETE FROM cen_derived")
    await engine.close()
    await engine.vault().catch_up(judge=False)


@on_sqlite
@pytest.mark.parametrize("elsewhere", [False, True], ids=["here", "elsewhere"])
@pytest.mark.parametrize(
    ("work", "role"),
    [(retrieval, Role.EMBEDDER), (vectors, Role.EMBEDDER), (reviewing, Role.JUDGE), (sleep, Role.ARBITER)],
)
async def test_work_that_is_under_way_at_an_erasure_writes_nothing_of_it_back(place, work, role, elsewhere):
    first = await place.filled()
    worker = place.engine()
    await worker.warmup()
    place.models.hold = role
    task = asyncio.create_task(work(worker))
    release = await asyncio.wait_for(place.models.held.get(), 30)
    await (first if elsewhere else worker).vault().forget([ID], erase=True)
    if work is retrieval:  # It answers for the moment at which it began, unless its engine has seen the erasure.
        await worker.vault().stats()
    release()
    await task
    assert await saved(worker)
    assert await place.traces(TRACES[:5]) == []
    async with worker.opened() as opened:
        assert not await opened.replica.seam.log.keys(opened.replica.seam.prefix(ID))


@on_sqlite
@pytest.mark.parametrize("elsewhere", [False, True], ids=["here", "elsewhere"])
async def test_a_sleep_that_is_settling_a_text_as_it_is_erased_does_not_quote_it(place, elsewhere):
    sleeper, texts = place.engine(judge="off"), [SECRET, f"Yes. {SECRET}", f"{SECRET} Really."]
    for day, text in enumerate(texts, 1):
        await sleeper.vault().record_turns(
            [{"speaker": "Ann", "content": text, "time": f"2024-03-0{day}"}], session=text
        )
    assert (await sleeper.vault().sleep(dry_run=True)).settled
    place.models.hold = Role.EMBEDDER
    task = asyncio.create_task(sleeper.vault().sleep())
    release = await asyncio.wait_for(place.models.held.get(), 30)
    ids = [Atom(Kind.EPISODE, "Ann", text).id for text in texts]
    await (place.engine() if elsewhere else sleeper).vault().forget(ids, erase=True)
    release()
    await task
    assert await place.traces(["zebrafinch", *ids, Atom(Kind.FACT, "Ann", SECRET).id]) == []


STEPS = [(Log, "removed"), (Log, "put"), (Log, "put_only"), (Log, "clear_traces")]


@pytest.mark.parametrize(("site", "place"), [("files", "large"), ("database", "keyed")], indirect=True)
@pytest.mark.parametrize("step", STEPS, ids=[name for _, name in STEPS])
async def test_an_erasure_that_is_killed_is_finished_by_the_next_opening(place, monkeypatch, step):
    first, bystander = await place.filled(), place.engine()
    await bystander.vault().stats()  # So that SQLite does not clear its journal for the last to leave.
    before(monkeypatch, *step, die)
    with pytest.raises(KilledError):
        await first.vault().forget([ID], erase=True)
    await place.kill(first)
    async with place.engine() as following:
        assert SECRET not in await found(following)
    assert await place.traces() == []


@on_sqlite
async def test_a_server_that_stays_open_finishes_an_erasure_that_was_killed(place, monkeypatch):
    first, is_done = await place.filled(), asyncio.Event()
    before(monkeypatch, Log, "put", die)
    with pytest.raises(KilledError):
        await first.vault().forget([ID], erase=True)
    await place.kill(first)
    clear_traces = Log.clear_traces

    async def watched(*arguments, **options):
        await clear_traces(*arguments, **options)
        is_done.set()

    monkeypatch.setattr(Log, "clear_traces", watched)
    monkeypatch.setattr(keeper, "_ERASERS_TIME", 0.01)
    await place.engine(brief=False).vault().stats()
    await asyncio.wait_for(is_done.wait(), 30)
    assert await place.traces() == []


@on_sqlite
async def test_an_erasure_empties_nothing_of_a_vault_that_replaces_its_own_meanwhile(place, monkeypatch, tmp_path):
    first, second = await place.filled(), place.engine()
    await second.vault("other").record_turns(FILLER, session="chat")
    await second.vault("other").backup(tmp_path / "other.db")

    async def replace_it():
        await second.estate.restore(tmp_path / "other.db", "notes", replace=True)
        await first.vault().stats()

    before(monkeypatch, replica.Replica, "created", replace_it)
    await first.vault().forget([ID], erase=True)
    assert (await first.vault().stats()).mentions == len(FILLER)


async def test_two_engines_that_save_at_once_leave_a_whole_snapshot(place, monkeypatch, applied):
    first, second = await place.filled(), place.engine()
    await first.vault().store("The kettle is new.")
    await second.vault().store("The door is blue.")
    assert any(await asyncio.gather(saved(first), saved(second)))
    await first.vault().store("The roof leaks.")

    async def overtake():
        await second.vault().store("The lawn is mown.")
        assert await saved(second)

    before(monkeypatch, Log, "put_only", overtake)
    assert not await saved(first)
    applied.clear()
    assert (await place.engine().vault().stats()).mentions == len(FILLER) + 5
    assert applied == []


@on_sqlite
async def test_a_snapshot_that_is_being_saved_at_an_erasure_does_not_bring_the_text_back(place, monkeypatch):
    first, second = await place.filled(), place.engine()
    await second.vault().store("The kettle is new.")
    before(monkeypatch, Log, "put", lambda: first.vault().forget([ID], erase=True))
    assert not await saved(second)
    assert await place.traces() == []


@on_sqlite
async def test_brief_engines_that_are_cut_short_get_through_a_long_log_together(place, monkeypatch, applied):
    await place.engine().vault().record_turns(FILLER, session="chat")
    monkeypatch.setattr("cen_core.engine._BRIEF_SECONDS", 0)
    monkeypatch.setattr(seams, "_PAGE", 8)
    applied.clear()
    for _ in range(3):
        before(monkeypatch, Log, "read", partial(asyncio.to_thread, before, monkeypatch, Log, "read", die))
        with pytest.raises(KilledError):
            await (engine := place.engine()).vault().stats()
        await place.kill(engine)
    assert (await place.engine().vault().stats()).mentions == len(FILLER)
    assert applied == list(range(1, len(FILLER) + 1))


@on_sqlite
async def test_a_brief_engine_reads_a_long_log_although_it_cannot_save(place, monkeypatch):
    await place.engine().vault().record_turns(FILLER, session="chat")
    monkeypatch.setattr("cen_core.engine._BRIEF_SECONDS", 0)
    monkeypatch.setattr(seams, "_PAGE", 8)
    place.site.sql("CREATE TRIGGER full BEFORE INSERT ON cen_derived BEGIN SELECT RAISE(FAIL, 'disk is full'); END")
    assert (await place.engine().vault().stats()).mentions == len(FILLER)


@everywhere
async def test_a_change_of_time_zone_rebuilds_nothing(place, applied):
    berlin = place.engine(timezone="Europe/Berlin")
    await berlin.vault().store("I flew home yesterday.", time="2026-03-01")
    assert await saved(berlin)
    applied.clear()
    for zone in ("Europe/London", "America/New_York"):
        listed = await place.engine(timezone=zone).vault().retrieve(since="2026-03-01", until="2026-03-01")
        assert len(listed.results) == 1
    assert applied == []


async def imported(engine, path, *texts):
    """Import each text as a turn of a day of its own, and return their ids."""
    rows = [f"{text},2026-03-{day:02},user,talk {day},episode" for day, text in enumerate(texts, 1)]
    path.write_text("\n".join(["content,time,speaker,session,kind", *rows]))
    await engine.vault().import_from(path)
    return [Atom(Kind.EPISODE, "user", text).id for text in texts]


@on_sqlite
async def test_what_an_undo_took_out_is_erased_by_its_id(place, tmp_path):
    vault = (engine := place.engine(judge="off")).vault()
    first = await vault.store("The door code is red")
    mended = await vault.correct(first.id, "The door code is quokkared")
    await vault.forget([first.id], restore=True)
    ids = [mended.id, *await imported(engine, tmp_path / "chat.csv", "My heron is called zebrafinch.")]
    await vault.undo_import()
    assert await place.traces(["quokkared", "zebrafinch"]) == ["quokkared", "zebrafinch"]
    assert sorted((await vault.forget(ids, erase=True)).erased) == sorted(ids)
    assert await place.traces(["quokkared", "zebrafinch", *ids]) == []
    assert await found(engine, "door code") == ["The door code is red"]
    with pytest.raises(InputError, match="no memory"):
        await vault.forget(ids, erase=True)


@on_sqlite
async def test_an_undone_import_takes_its_quotes_along_and_a_new_import_settles_again(place, tmp_path):
    vault = (engine := place.engine(judge="off")).vault()
    runs = [f"I go running by the river every morning{end}" for end in (".", " too.", " now.")]
    for _ in range(2):
        await imported(engine, tmp_path / "chat.csv", *runs)
        (settled,) = (await vault.sleep()).settled
        assert (await vault.trace(settled.id)).content in runs
        assert await vault.undo_import() == len(runs)
        for each in (engine, place.engine()):
            assert await found(each, "running by the river") == []


@on_sqlite
async def test_a_store_whose_text_is_erased_before_its_reply_says_so(place, monkeypatch):
    first, second = place.engine(), place.engine()
    before(monkeypatch, VaultModels, "keep", lambda: second.vault().forget([ID], erase=True))
    stored = await first.vault().store(SECRET, speaker=LABELS["speaker"])
    assert (stored.status, stored.reasons) == ("refused", ["not stored: another call erased it meanwhile"])


@on_sqlite
async def test_a_large_file_is_not_rewritten_while_another_process_writes(place):
    first, second = await place.filled(), place.engine()
    await first.vault().forget([ID], erase=True)
    async with first.opened() as opened:
        opened.replica.erasure_seen = opened.replica.record_seen = opened.writer.activity.last_call = -math.inf
        await second.vault().store("The ferry leaves at dawn.")
        assert await keeper.clear_traces(opened) > 0
        assert (await opened.replica.seam.log.row()).rewritten == 0
        opened.replica.record_seen = -math.inf
        assert await keeper.clear_traces(opened) is None
        assert (await opened.replica.seam.log.row()).rewritten == 1
