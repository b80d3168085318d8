"""Devices whose clocks are wrong, and that sync through a real folder. What was said last still holds."""

import time
from contextlib import contextmanager

import pytest

from cen_core import Engine, Settings
from cen_core.domain.clock import DAY, HOUR
from tests.core.scripted import Scripted

YEAR = 365 * DAY
DAYS = ["The release day is Tuesday", "The release day is Thursday", "The release day is Friday"]
DENIALS = [
    DAYS[0],
    "The release day is not Tuesday; it has moved to Thursday",
    "The release day is not Thursday; it has moved to Friday",
]
WAYS = {
    "rule": (DENIALS, lambda vault, text, _: vault.store(text)),
    "rule in Chinese": (
        ["发布日是周二", "发布日不是周二，改成周四了", "发布日不是周四，改成周五了"],
        lambda vault, text, _: vault.store(text),
    ),
    "judge": (DAYS, lambda vault, text, _: vault.store(text)),
    "about": (DAYS, lambda vault, text, _: vault.store(text, about="release")),
    "replaces": (DAYS, lambda vault, text, old: vault.store(text, replaces=old or ())),
    "change": (DAYS, lambda vault, text, old: vault.correct(old, text, changed=True) if old else vault.store(text)),
    "mending": (DAYS, lambda vault, text, old: vault.correct(old, text) if old else vault.store(text)),
}


class Clock:
    """The true time, which a test can move on, and the error of the device that is at work."""

    def __init__(self, monkeypatch):
        self.passed = self._error = 0
        real = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: real() + round((self.passed + self._error) * 1e9))
        monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9)

    @contextmanager
    def wrong_by(self, seconds):
        self._error = seconds
        try:
            yield
        finally:
            self._error = 0


class Device:
    def __init__(self, vault, clock, folder, error):
        self.vault, self.error, self._clock, self._folder = vault, error, clock, folder

    async def does(self, act, *arguments):
        """Sync, act, let the judge catch up and sync again, all by this device's clock."""
        with self._clock.wrong_by(self.error):
            await self.vault.sync(self._folder)
            done = await act(self.vault, *arguments)
            await self.vault.catch_up()
            await self.vault.sync(self._folder)
        self._clock.passed += 5
        return done

    async def holds(self):
        return await self.does(current)


async def current(vault):
    return [each.content for each in (await vault.retrieve(since="2000-01-01", top_k=20)).results]


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
async def device(tmp_path, clock):
    """Its engine is brief, since background work would run by another device's clock."""
    engines, codes = [], [None]
    (folder := tmp_path / "shared").mkdir()

    async def device(error=0, *, judge=None, paired=True):
        models = {} if judge else {"embedder": "off", "judge": "off"}
        engines.append(Engine(Settings(home=tmp_path / str(len(engines)), **models), judge, brief=True))
        if paired:
            codes.append(await engines[-1].vault().pair(codes[-1]))
        return Device(engines[-1].vault(), clock, folder, error)

    yield device
    for engine in engines:
        await engine.close()


async def moved(source, target, file):
    file.write_text("".join([piece async for piece in source.export()]), encoding="utf-8")
    return await target.import_from(file)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "errors",
    [(0, -3 * HOUR, -3 * HOUR), (0, -3 * HOUR, 0), (YEAR, 0, 0), (YEAR, 0, -3 * HOUR)],
    ids=["slow, slow", "slow, right", "after a year ahead", "after a year ahead, slow"],
)
async def test_two_corrections_running_win_on_every_device_and_in_an_export(device, clock, tmp_path, way, errors):
    (texts, say), judge = WAYS[way], Scripted(replaces=1) if way == "judge" else None
    devices, old = {error: await device(error, judge=judge) for error in errors}, None
    for error, text in zip(errors, texts, strict=True):
        stored = await devices[error].does(say, text, old)
        assert old is None or old in stored.replaced
        assert [await each.holds() for each in devices.values()] == [[text]] * len(devices)
        old = stored.id
    fresh = (await device(paired=False)).vault
    await moved(devices[0].vault, fresh, tmp_path / "export.jsonl")
    assert await current(fresh) == texts[-1:]
    again = await fresh.import_from(tmp_path / "export.jsonl")
    assert (again.added, again.relations) == (0, 0)
    clock.passed += 2 * YEAR
    assert await devices[0].holds() == await current(fresh) == texts[-1:]


@pytest.mark.parametrize("way", ["rule", "judge", "about", "replaces"])
async def test_a_slow_device_s_correction_wins_in_a_vault_that_a_fast_clock_has_touched(device, way):
    (texts, say), judge = WAYS[way], Scripted().says("Thursday", "Tuesday", replaces=1) if way == "judge" else None
    fast, right, slow = [await device(error, judge=judge) for error in (YEAR, 0, -3 * HOUR)]
    await fast.does(lambda vault: vault.store("Lunch comes at noon"))
    old = await right.does(say, texts[0], None)
    assert (await slow.does(say, texts[1], old.id)).replaced == [old.id]
    assert set(await right.holds()) == {"Lunch comes at noon", texts[1]}


@pytest.mark.parametrize("way", ["rule", "judge"])
async def test_a_slow_device_s_turn_corrects_what_it_has_just_received(device, way):
    texts, judge = WAYS[way][0], Scripted(replaces=1) if way == "judge" else None
    right, slow = await device(judge=judge), await device(-3 * HOUR, judge=judge)
    await right.does(lambda vault: vault.store(texts[0]))
    await slow.does(lambda vault: vault.record_turns([{"content": texts[1]}]))
    await right.does(lambda vault: vault.sleep())
    assert await right.holds() == await slow.holds() == [texts[1]]


async def test_a_slow_device_does_not_get_past_a_pin(device):
    right, slow = await device(), await device(-3 * HOUR)
    await right.vault.pin((await right.vault.store(DAYS[0], about="release")).id)
    await right.holds()
    assert (await slow.does(WAYS["about"][1], DAYS[1], None)).status == "refused"
    assert (await slow.does(WAYS["rule"][1], DENIALS[1], None)).status == "refused"


async def test_what_is_dated_back_on_purpose_is_not_taken_for_a_slow_clock(device):
    first, second = await device(), await device()
    await first.does(WAYS["about"][1], DAYS[0], None)
    await second.does(lambda vault: vault.store(DAYS[1], about="release", time="2020-01-01"))
    assert await first.holds() == DAYS[:1]


@pytest.mark.parametrize("by", ["sync", "export"])
@pytest.mark.parametrize(("session", "idle"), [(None, HOUR), ("review", 2 * DAY)])
async def test_sessions_and_working_memory_lapse_after_a_write_from_a_year_ahead(
    device, clock, tmp_path, by, session, idle
):
    fast, right = await device(YEAR), await device()
    await fast.does(lambda vault: vault.record_turns([{"content": "The kiln fires on Mondays"}], session=session))
    await right.holds()
    vault = right.vault if by == "sync" else (await device(paired=False)).vault
    if by == "export":
        await moved(right.vault, vault, tmp_path / "export.jsonl")
    await vault.store("Looking at the refund bug", kind="working", session=session)
    before = await vault.record_turns([{"content": "The refund is doubled"}], session=session)
    assert len((await vault.context(session=session)).working) == 1
    clock.passed += idle
    assert (await vault.context(session=session)).working == []
    assert session or (await vault.record_turns([{"content": "The tests pass"}])).session != before.session


@pytest.mark.parametrize("act", ["forget", "restore", "unpin"])
async def test_what_is_done_after_importing_a_wrong_clock_s_records_takes_effect(device, tmp_path, act):
    fast, fresh = await device(YEAR), (await device(paired=False)).vault
    stored = await fast.does(lambda vault: vault.store(DAYS[0]))
    await fast.does(lambda vault: vault.forget([stored.id]) if act == "restore" else vault.pin(stored.id))
    await moved(fast.vault, fresh, tmp_path / "export.jsonl")
    await (fresh.unpin(stored.id) if act == "unpin" else fresh.forget([stored.id], restore=act == "restore"))
    assert await current(fresh) == ([] if act == "forget" else DAYS[:1])
    assert not (await fresh.trace(stored.id)).pinned
