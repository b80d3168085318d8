"""A pin is a mark on one memory."""

import pytest

from cen_core import InputError, Kind, Verdict

DIETS = [
    ("I am vegetarian", "I am not vegetarian", "I eat fish", "vegetarian"),
    ("我的口味是清淡", "我的口味不是清淡", "我爱吃辣", "口味"),
]
in_both_languages = pytest.mark.parametrize(("said", "denial", "other", "query"), DIETS, ids=["en", "zh"])


async def listed(vault):
    """Return each memory's text, and how it stands."""
    memories = (await vault.memories(limit=100)).memories
    marks = ("pinned" if each.pinned else "gone" if each.verdict is Verdict.ERROR else "current" for each in memories)
    assert len({each.content for each in memories}) == len(memories)
    return dict(zip((each.content for each in memories), marks, strict=True))


async def in_context(vault):
    context = await vault.context()
    return [each.content for each in (*context.self, *context.rules) if each.pinned]


@in_both_languages
async def test_a_pin_leaves_no_twin_survives_a_repeat_and_is_found_like_any_result(
    plain_vault, said, denial, other, query
):
    stored = await plain_vault.store(said)
    assert await plain_vault.pin(stored.id) == await plain_vault.pin(stored.id) == stored.id
    assert (await plain_vault.store(said)).status == "known"
    assert await listed(plain_vault) == {said: "pinned"}
    found = await plain_vault.retrieve(query)
    assert ([(each.id, each.pinned) for each in found.results], found.withheld, found.self) == (
        [(stored.id, True)],
        [],
        [],
    )
    context = await plain_vault.context(query)
    assert [each.id for each in (*context.self, *context.memories)] == [stored.id]
    await plain_vault.unpin(stored.id)
    assert (await listed(plain_vault), await in_context(plain_vault)) == ({said: "current"}, [])


@in_both_languages
async def test_a_pin_refuses_a_contradiction_or_another_value_until_the_caller_names_it(
    plain_vault, said, denial, other, query
):
    pinned = await plain_vault.pin((await plain_vault.store(said, about="diet")).id)
    for refused in await plain_vault.store(denial), await plain_vault.store(other, about="Diet"):
        assert (refused.status, [each.id for each in refused.conflicts]) == ("refused", [pinned])
        assert "pinned" in refused.reasons[0]
    assert await listed(plain_vault) == {said: "pinned"}
    assert (await plain_vault.store(other, about="diet", replaces=[pinned])).replaced == [pinned]
    assert await listed(plain_vault) == {said: "gone", other: "current"}


async def test_a_pin_lets_in_what_held_before_it_and_refuses_a_return_to_that(plain_vault):
    await plain_vault.pin((await plain_vault.store("I am vegetarian", about="diet", time="2026-03-01")).id)
    assert (await plain_vault.store("I eat fish", about="diet", time="2020-01-01")).status == "stored"
    assert (await plain_vault.store("I eat fish")).status == "refused"
    assert await listed(plain_vault) == {"I am vegetarian": "pinned", "I eat fish": "gone"}


@in_both_languages
@pytest.mark.parametrize(("keep", "left"), [("newer", ("gone", "current")), ("older", ("pinned", "gone"))])
async def test_a_turn_opens_a_conflict_with_a_pin_and_the_user_settles_it(
    plain_vault, said, denial, other, query, keep, left
):
    pinned = await plain_vault.pin((await plain_vault.store(said)).id)
    turns = await plain_vault.record_turns([{"content": denial}])
    assert (turns.replaced, [each.id for each in turns.conflicts]) == ([], [pinned])
    assert await in_context(plain_vault) == [said]
    assert await plain_vault.settle(keep, through=(await plain_vault.conflicts()).through) == 0
    assert await plain_vault.settle(keep, [(turns.ids[0], pinned)]) == 1
    assert await listed(plain_vault) == dict(zip((said, denial), left, strict=True))


async def test_an_imported_value_opens_a_conflict_with_a_pin(make_engine, tmp_path):
    here, there = map(make_engine(embedder="off", judge="off").vault, ("here", "there"))
    await here.pin((await here.store("I am vegetarian", about="diet")).id)
    await there.store("I eat fish", about="diet")
    (file := tmp_path / "there.jsonl").write_text("".join([piece async for piece in there.export()]))
    await here.import_from(file)
    assert await listed(here) == {"I am vegetarian": "pinned", "I eat fish": "current"}
    assert (await here.conflicts()).total == (await here.stats()).open_conflicts == 1


async def test_a_pinned_turn_keeps_its_kind_speaker_witnesses_and_place(plain_vault):
    turns = [{"speaker": "Ann", "content": text} for text in ("Lunch is at noon", "I am vegetarian")]
    await plain_vault.record_turns(turns[1:], session="monday")
    _, turn = (await plain_vault.record_turns(turns, session="tuesday")).ids
    before = await plain_vault.trace(turn)
    await plain_vault.pin(turn)
    after = await plain_vault.trace(turn)
    assert (after.kind, after.speaker, after.verdict) == (Kind.EPISODE, "Ann", Verdict.GROUNDED)
    assert vars(after) == vars(before) | {"pinned": True}


@pytest.mark.parametrize("rule", ["Never deploy on a Friday", "周五下午不许上线"])
async def test_a_rule_is_still_a_rule_when_it_is_pinned_and_unpinned(plain_vault, rule):
    stored = await plain_vault.store(rule, kind="rule")
    for act, pinned in (plain_vault.pin, True), (plain_vault.unpin, False):
        await act(stored.id)
        context = await plain_vault.context()
        assert ([(each.id, each.pinned) for each in context.rules], context.self) == ([(stored.id, pinned)], [])
        assert [each.kind for each in (await plain_vault.memories()).memories] == [Kind.RULE]


@pytest.mark.parametrize("changed", [False, True])
async def test_a_correction_takes_the_pin_along_and_forgetting_it_leaves_nothing_pinned(plain_vault, changed):
    pinned = await plain_vault.pin((await plain_vault.store("I am vegetarian", about="diet")).id)
    corrected = await plain_vault.correct(pinned, "I am vegan", changed=changed)
    assert await listed(plain_vault) == {"I am vegetarian": "gone", "I am vegan": "pinned"}
    assert (await plain_vault.conflicts()).total == 0
    await plain_vault.forget([corrected.id])
    assert await in_context(plain_vault) == []


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("then", [False, True])
async def test_restoring_a_wording_leaves_the_memory_as_pinned_as_it_last_was(plain_vault, first, then):
    acts, stored = {True: plain_vault.pin, False: plain_vault.unpin}, await plain_vault.store("I am vegetarian")
    await acts[first](stored.id)
    await acts[then]((await plain_vault.correct(stored.id, "I am vegan")).id)
    await plain_vault.forget([stored.id], restore=True)
    assert await listed(plain_vault) == {"I am vegetarian": "pinned" if then else "current"}
    assert not (await plain_vault.trace((await plain_vault.store("I am vegan")).id)).pinned


@in_both_languages
async def test_forget_forgets_a_pinned_memory(plain_vault, said, denial, other, query):
    pinned = await plain_vault.pin((await plain_vault.store(said)).id)
    assert (await plain_vault.forget([pinned])).revived == []
    assert ((await plain_vault.retrieve(query)).results, await in_context(plain_vault)) == ([], [])
    with pytest.raises(InputError, match="Restore it first"):
        await plain_vault.pin(pinned)
    await plain_vault.store(said)
    assert await listed(plain_vault) == {said: "current"}


async def test_only_the_user_erases_a_pinned_memory_and_its_pin_goes_with_it(plain_vault):
    pinned = await plain_vault.pin((await plain_vault.store("I am vegetarian")).id)
    with pytest.raises(InputError, match="only the user"):
        await plain_vault.forget([pinned], erase=True)
    await plain_vault.forget([pinned], erase=True, protect=False)
    await plain_vault.store("I am vegetarian")
    assert await listed(plain_vault) == {"I am vegetarian": "current"}
