"""Mending a memory's wording is one act, and saying that the fact has changed is another."""

from datetime import UTC, datetime, timedelta

import pytest

from cen_core import InputError, Kind, Verdict
from tests.core.scripted import Scripted
from tests.core.writing.test_pins import listed

HALF, FULL, ULTRA = (f"I ran a {length} marathon yesterday" for length in ("half", "full", "mountain"))
TURNS = ["How was the weekend?", HALF, "My legs are still sore"]


async def chain(vault, first):
    """Return the texts of a conversation, by its `follows` links."""
    trace = await vault.trace(first)
    following = [each.id for each in trace.links if each.relation == "follows" and each.inward]
    return [trace.content, *(await chain(vault, following[0]) if following else ())]


@pytest.mark.parametrize(
    ("wrong", "right", "query", "phrase"),
    [(HALF, FULL, "marathon", "yesterday"), ("我昨天跑了半程马拉松", "我昨天跑了全程马拉松", "马拉松", "昨天")],
    ids=["en", "zh"],
)
async def test_mending_keeps_the_time_the_session_and_what_yesterday_meant(plain_vault, wrong, right, query, phrase):
    labels = {"session": "chat", "speaker": "Ann", "tags": ["sport"], "source": "diary"}
    stored = await plain_vault.store(wrong, time="2025-05-12T00:30:00+08:00", **labels)
    assert (await plain_vault.correct(stored.id, right)).replaced == [stored.id]
    for as_of in None, "2025-06-01":
        (found,) = (await plain_vault.retrieve(query, session="chat", as_of=as_of)).results
        assert (found.content, found.time.isoformat()) == (right, "2025-05-12T00:30:00+08:00")
        assert (found.dates, found.speaker, found.tags) == ({phrase: "2025-05-11"}, "Ann", ("sport",))


async def test_a_change_is_dated_now_and_leaves_the_past_as_it_was(plain_vault):
    stored = await plain_vault.store("I live in Berlin", time="2025-05-12", session="chat")
    changed = await plain_vault.trace((await plain_vault.correct(stored.id, "I live in Lisbon", changed=True)).id)
    assert datetime.now(UTC) - changed.time < timedelta(minutes=1)
    assert await listed(plain_vault) == {"I live in Berlin": "gone", "I live in Lisbon": "current"}
    assert [each.id for each in (await plain_vault.retrieve("live", as_of="2025-06-01")).results] == [stored.id]
    assert (await plain_vault.forget([changed.id])).revived == [stored.id]


@pytest.mark.parametrize("place", range(3))
async def test_a_mended_turn_keeps_its_place_until_the_old_wording_is_restored(plain_vault, place):
    turns = [{"content": text, "time": "2025-05-12T10:00:00"} for text in TURNS]
    ids = (await plain_vault.record_turns(turns, session="chat")).ids
    mended = await plain_vault.correct(ids[place], FULL)
    await plain_vault.record_turns([{"content": "Rest for a week"}], session="chat")
    assert (await plain_vault.trace(mended.id)).kind is Kind.EPISODE
    texts = [*TURNS[:place], FULL, *TURNS[place + 1 :], "Rest for a week"]
    assert await chain(plain_vault, ids[0] if place else mended.id) == texts
    assert [each.content for each in (await plain_vault.retrieve(session="chat", order="time")).results] == texts
    await plain_vault.forget([ids[place]], restore=True)
    assert await chain(plain_vault, ids[0]) == [*TURNS, "Rest for a week"]


@pytest.mark.parametrize("changed", [False, True])
@pytest.mark.parametrize("about", [None, "launch"])
async def test_corrections_of_a_memory_that_is_dated_next_month_take_effect_at_once(plain_vault, changed, about):
    texts = [f"The launch is in {city}" for city in ("Oslo", "Bergen", "Tromsø")]
    stored = await plain_vault.store(texts[0], about=about, time=datetime.now(UTC) + timedelta(days=30))
    for text in texts[1:]:
        corrected = await plain_vault.correct(stored.id, text, changed=changed)
        assert stored.id in corrected.replaced
        stored = corrected
        for now in None, datetime.now(UTC) + timedelta(days=60):
            assert [each.content for each in (await plain_vault.retrieve("launch", now=now)).results] == [text]


@pytest.mark.parametrize("days", [-300, 30])
@pytest.mark.parametrize("about", [None, "race"])
async def test_restoring_a_wording_undoes_the_corrections_since(plain_vault, days, about):
    half = await plain_vault.store(HALF, about=about, time=datetime.now(UTC) + timedelta(days=days))
    full = await plain_vault.correct(half.id, FULL)
    await plain_vault.correct(full.id, ULTRA)
    assert (await plain_vault.forget([full.id], restore=True)).restored == [full.id]
    assert await listed(plain_vault) == {HALF: "gone", FULL: "current"}
    await plain_vault.correct(full.id, ULTRA)
    await plain_vault.forget([half.id], restore=True)
    assert await listed(plain_vault) == {HALF: "current"}
    await plain_vault.correct(half.id, FULL)
    assert await listed(plain_vault) == {HALF: "gone", FULL: "current"}


@pytest.mark.parametrize("days", [-300, 30])
async def test_a_wording_can_be_mended_back_and_forth(plain_vault, days):
    stored = await plain_vault.store(HALF, time=datetime.now(UTC) + timedelta(days=days))
    for right, wrong in [(FULL, HALF), (HALF, FULL)] * 2:
        stored = await plain_vault.correct(stored.id, right)
        assert await listed(plain_vault) == {wrong: "gone", right: "current"}
    await plain_vault.forget([stored.id])
    assert await listed(plain_vault) == {HALF: "gone", FULL: "gone"}


@pytest.mark.parametrize("restored", [False, True])
async def test_a_mended_plan_still_replaces_the_present_value_only_when_its_day_comes(plain_vault, restored):
    now = datetime.now(UTC)
    await plain_vault.store("The rent is 900", about="rent")
    plan = await plain_vault.store("The rent is 905", about="rent", time=now + timedelta(days=30))
    await plain_vault.correct(plan.id, "The rent is 950")
    if restored:
        await plain_vault.forget([plan.id], restore=True)
    assert (await listed(plain_vault))["The rent is 900"] == "current"
    later = await plain_vault.retrieve("rent", now=now + timedelta(days=60))
    assert [each.content for each in later.results] == ["The rent is 905" if restored else "The rent is 950"]


async def test_restoring_what_was_said_to_have_changed_makes_it_the_one_that_holds(plain_vault):
    stored = await plain_vault.store("I live in Berlin", time="2025-05-12")
    await plain_vault.correct(stored.id, "I live in Lisbon", changed=True)
    assert (await plain_vault.forget([stored.id], restore=True)).restored == [stored.id]


async def test_mending_keeps_the_links_and_what_the_memory_had_replaced(plain_vault):
    cause, old = [await plain_vault.store(text, time="2025-01-01") for text in ("I joined a club", "I never run")]
    half = await plain_vault.store(HALF, time="2025-05-12", caused_by=cause.id, replaces=old.id)
    effect = await plain_vault.store("My legs are sore", caused_by=half.id)
    full = await plain_vault.trace((await plain_vault.correct(half.id, FULL)).id)
    assert ([each.id for each in full.causes], [each.id for each in full.effects]) == ([cause.id], [effect.id])
    assert (await plain_vault.trace(old.id)).verdict is Verdict.ERROR
    assert (await plain_vault.forget([full.id])).revived == [old.id]


async def test_mending_an_undated_import_takes_effect_and_invents_no_date(plain_vault, tmp_path):
    (file := tmp_path / "notes.csv").write_text(f"content\n{HALF}\n")
    await plain_vault.import_from(file)
    await plain_vault.correct((await plain_vault.memories()).memories[0].id, FULL)
    assert [(each.content, each.time) for each in (await plain_vault.retrieve("marathon")).results] == [(FULL, None)]


async def test_a_mended_turn_stays_mended_when_its_transcript_is_read_again(plain_vault):
    turns = [{"content": HALF, "time": "2025-05-12T10:00:00"}]
    await plain_vault.correct((await plain_vault.record_turns(turns, session="chat")).ids[0], FULL)
    await plain_vault.record_turns(turns, session="chat")
    assert await listed(plain_vault) == {HALF: "gone", FULL: "current"}


async def test_mending_takes_effect_whatever_the_judge_makes_of_it(make_engine):
    vault = make_engine(Scripted().says("full", "half", restates=1)).vault()
    await vault.correct((await vault.store(HALF, time="2025-05-12")).id, FULL)
    await vault.sleep()
    assert await listed(vault) == {HALF: "gone", FULL: "current"}


async def test_a_mended_memory_is_still_superseded(plain_vault):
    old = await plain_vault.store("The release day is Tuesday. The ofice is in Oslo.", time="2025-01-01")
    new = await plain_vault.store("The release day is not Tuesday; it has moved to Thursday", time="2025-02-01")
    await plain_vault.correct(old.id, "The release day is Tuesday. The office is in Oslo.")
    (found,) = (each for each in (await plain_vault.retrieve("office")).results if "office" in each.content)
    assert found.superseded_by == new.id


async def test_only_a_current_memory_is_corrected_and_only_to_other_words(plain_vault):
    stored = await plain_vault.store(HALF)
    with pytest.raises(InputError, match="unchanged"):
        await plain_vault.correct(stored.id, HALF)
    await plain_vault.correct(stored.id, FULL)
    with pytest.raises(InputError, match="outdated"):
        await plain_vault.correct(stored.id, ULTRA)
