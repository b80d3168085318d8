import pytest

from cen_core import InputError


def on_disk(home, word):
    return any(word.encode() in path.read_bytes().lower() for path in home.rglob("*") if path.is_file())


async def served(vault, query):
    return [id_ for each in (await vault.retrieve(query)).results for id_ in (each.id, *each.copies)]


@pytest.fixture
async def replaced(plain_vault):
    old = await plain_vault.store("The door code is red", about="door")
    return old.id, (await plain_vault.store("The door code is blue", about="door")).id


async def test_retracting_a_replacement_revives_what_it_replaced(plain_vault, replaced):
    old, new = replaced
    assert (await plain_vault.forget([new])).revived == [old]
    assert await served(plain_vault, "door") == [old]
    assert (await plain_vault.forget([new], restore=True)).restored == [new]
    assert await served(plain_vault, "door") == [new]


async def test_erasing_a_replacement_does_not(plain_vault, replaced):
    old, new = replaced
    await plain_vault.forget([new], erase=True)
    found = await plain_vault.retrieve("door")
    assert (found.results, [each.id for each in found.withheld]) == ([], [old])
    await plain_vault.forget([old], restore=True)
    assert await served(plain_vault, "door") == [old]


async def test_erasing_a_retracted_replacement_leaves_the_revived_one_current(plain_vault):
    old = await plain_vault.store("The door code is red")
    new = await plain_vault.store("The door code is blue", replaces=old.id)
    await plain_vault.forget([new.id])
    await plain_vault.forget([new.id], erase=True)
    assert await served(plain_vault, "door") == [old.id]


async def test_storing_a_retracted_memory_again_brings_it_back(plain_vault):
    stored = await plain_vault.store("The door code is red", time="2026-01-01")
    await plain_vault.forget([stored.id])
    await plain_vault.store("The door code is red", time="2026-01-01")
    assert await served(plain_vault, "door") == [stored.id]


async def test_an_erased_text_is_in_no_file_and_no_running_server(make_engine, home):
    first = make_engine(judge="off")
    word = await first.vault().store("Locker word is quillfern")
    await first.vault().record_turns([{"content": "Locker word is quillfern", "speaker": "Ann"}])
    await first.vault().record_turns([{"content": f"Filler number {n}"} for n in range(200)])
    await first.vault().store("I opened the locker", caused_by=word.id)
    await first.vault().catch_up()
    await first.close()
    vault, other = make_engine().vault(), make_engine().vault()
    assert (await other.stats()).snapshot == "loaded"
    assert word.id in await served(other, "quillfern")
    assert on_disk(home, "quillfern")

    assert len((await vault.forget([word.id], erase=True)).erased) == 2
    assert not on_disk(home, "quillfern")
    assert not on_disk(home, word.id)
    assert "quillfern" not in repr(await other.retrieve("locker word quillfern"))
    assert (await other.stats()).atoms == 201


async def test_an_erasure_lists_the_memories_that_still_hold_its_words(plain_vault):
    word = await plain_vault.store("Locker word is quillfern")
    other = await plain_vault.store("Ben guessed quillfern at once")
    await plain_vault.store("The kettle is new")
    assert [each.id for each in (await plain_vault.forget([word.id], erase=True)).still_mentioned_in] == [other.id]


async def test_a_replay_does_not_bring_it_back_but_a_deliberate_store_does(plain_vault):
    turn = {"content": "Locker word is quillfern", "time": "2026-01-01"}
    stored = await plain_vault.store(turn["content"], time=turn["time"])
    await plain_vault.record_turns([turn])
    await plain_vault.forget([stored.id], erase=True)
    assert (await plain_vault.record_turns([turn])).ids == [None]
    assert (await plain_vault.store(turn["content"], time=turn["time"])).status == "stored"
    assert await served(plain_vault, "quillfern") == [stored.id]


async def test_a_rule_is_erased_only_on_the_users_word(plain_vault):
    rule = await plain_vault.store("Never deploy on Fridays", kind="rule")
    with pytest.raises(InputError, match="only the user"):
        await plain_vault.forget([rule.id], erase=True)
    assert (await plain_vault.forget([rule.id], erase=True, protect=False)).erased == [rule.id]
