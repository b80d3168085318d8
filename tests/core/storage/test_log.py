"""The contract that both backends keep."""

import asyncio

import pytest

from cen_core.domain.errors import StorageError
from cen_core.domain.records import Tombstone
from cen_core.storage.audit import audit
from cen_core.storage.seam import SNAPSHOT


async def test_reading_an_unknown_vault_creates_nothing(site):
    assert await site.open(create=False) is None
    assert await site.backend().names() == []
    assert not site.home.exists()


async def test_any_text_and_any_name_come_back_exactly_and_vaults_stay_apart(site, said, texts):
    names = ["../../etc/passwd", "Notes", "notes", "会议\x00'; DROP TABLE cen_vaults; --"]
    for name in names:
        await (await site.open(name)).append(said(f"{name} 会议改到周三 🎉\x00\r\n"))
    assert await site.backend().names() == sorted(names)
    for name in names:
        assert await texts(await site.open(name, create=False)) == [f"{name} 会议改到周三 🎉\x00\r\n"]


async def test_a_long_log_is_read_in_pages_with_rising_clocks(site, said, texts):
    seam, written = await site.open(), [f"note {number}" for number in range(2500)]
    await seam.append(said(*written))
    await seam.append([])
    records, _, more = await seam.read(0)
    clocks = [record.clock for _, _, record in records]
    assert more
    assert clocks == sorted(set(clocks))
    assert await texts(seam) == written
    assert (await audit(seam)).findings == []


async def test_a_reader_that_follows_many_writers_misses_nothing(site, said):
    seams = await asyncio.gather(*(site.open() for _ in range(4)))
    writing = asyncio.gather(*(seams[1 + n % 3].append(said(f"{n}a", f"{n}b")) for n in range(60)))
    followed, after, finished = [], 0, False
    while not finished:
        finished = writing.done()
        records, _, _ = await seams[0].read(after)
        assert len(records) % 2 == 0
        followed += [record.atom.content for _, _, record in records]
        after = records[-1][0] if records else after
    await writing
    assert sorted(followed) == sorted(f"{n}{half}" for n in range(60) for half in "ab")
    assert (await audit(seams[0])).findings == []


async def test_a_batch_whose_second_write_fails_leaves_nothing(site, said, texts):
    seam = await site.open()
    await seam.append(said("before"))
    site.sql("CREATE UNIQUE INDEX obstacle ON cen_records ((position / 2))")
    with pytest.raises(StorageError, match="obstacle"):
        await seam.append(said("first", "second"))
    assert await texts(seam) == ["before"]
    site.sql("DROP INDEX obstacle")
    await seam.append(said("after"))
    assert await texts(seam) == ["before", "after"]
    assert (await audit(seam)).findings == []


async def test_a_full_disk_is_named_and_the_vault_works_again_once_there_is_room(site, said, texts):
    seam = await site.open()
    await seam.append(said("before"))
    if site.server:  # A test cannot fill a disk, so a trigger raises the error that the server would.
        site.sql("""CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql
                    AS $$BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END$$;
                    CREATE TRIGGER full_disk BEFORE INSERT ON cen_records FOR EACH ROW
                    WHEN (length(NEW.payload) > 90000) EXECUTE FUNCTION full_disk()""")
    else:
        await seam.log.database.run("PRAGMA max_page_count = 20")
    with pytest.raises(StorageError, match=r"disk is full|No space left"):
        await seam.append(said("small", "x" * 99_000))
    await seam.append(said("after"))
    assert await texts(seam) == ["before", "after"]


async def test_a_cancelled_write_is_whole_or_absent_and_blocks_nobody(site, said, texts):
    seam, other = await site.open(), await site.open()
    for step in range(12):
        task = asyncio.create_task(seam.append(said(f"{step}a", f"{step}b")))
        await asyncio.sleep(step / 4000)
        task.cancel()
        await asyncio.wait([task])
        await asyncio.wait_for(other.append(said("other", "other")), 10)
    assert len(await texts(seam)) % 2 == 0
    assert (await audit(seam)).findings == []


async def test_a_newer_format_is_refused_even_by_a_server_that_has_the_vault_open(site, said):
    seam = await site.open()
    await seam.append(said("kept"))
    site.sql("UPDATE cen_format SET version = 99" if site.server else "PRAGMA user_version = 99")
    for use in (site.open(), seam.append(said("older")), seam.read(0)):
        with pytest.raises(StorageError, match=r"format 99.*upgrade"):
            await use


@pytest.mark.parametrize("position", [1, 3, 4])
async def test_a_log_that_lacks_a_record_is_not_served_as_if_it_were_whole(erase, site, said, texts, position):
    seam = await site.open()
    await seam.append(said("one", "erased", "three"))
    await erase(seam, [2], [], [])
    assert await texts(seam) == ["one", "three"]
    site.sql(f"DELETE FROM cen_records WHERE position = {position}")
    with pytest.raises(StorageError, match="records are missing"):
        await texts(seam)


async def test_a_damaged_record_is_named_and_left_as_it_is(site, said, texts):
    seam = await site.open()
    await seam.append(said("one", "two", "quillfern"))
    site.sql("UPDATE cen_records SET payload = (SELECT payload FROM cen_records WHERE position = 3) WHERE position = 2")
    with pytest.raises(StorageError, match=r"Record 2 .* is damaged") as raised:
        await texts(await site.open())
    assert "quillfern" not in str(raised.value)
    assert site.reveals("quillfern")


async def test_an_erasure_takes_the_record_and_what_came_from_it(erase, site, said, texts):
    seam, other = await site.open(), await site.open()
    doomed, kept = said("Locker word is quillfern " * 400, "kept")
    await seam.append([doomed, kept])
    keys, (_, before, _) = (
        [(doomed.atom.id, "vector"), (doomed.atom.id, "other"), (kept.atom.id, "vector")],
        await seam.read(0),
    )
    await seam.put(dict(zip(keys, [b"quillfern", b"quillfern", b"stays"], strict=True)), None)
    assert site.reveals("quillfern")
    assert await erase(seam, [1], [doomed.atom.id], [Tombstone(mentions=(doomed.id,))])
    assert not await other.put({keys[0]: b"quillfern"}, before)
    assert await other.get(keys) == [None, None, b"stays"]
    assert ((await other.read(0))[1].erasures, await other.log.removed(0, 1)) == (1, [1])
    assert await texts(other) == ["kept"]
    assert not site.reveals("quillfern")
    assert not site.reveals(doomed.atom.id)


async def test_a_write_that_was_decided_before_an_erasure_is_refused(erase, site, said, texts):
    seam = await site.open()
    await seam.append(said("one", "two"))
    _, before, _ = await seam.read(0)
    await erase(seam, [1], [], [])
    assert not await seam.append(said("three"), before)
    assert await seam.append(said("four"), (await seam.read(0))[1])
    assert await texts(seam) == ["two", "four"]


async def test_a_subject_is_left_with_only_what_is_kept_and_never_with_less(site):
    seam, keys = await site.open(), [(SNAPSHOT, name) for name in "abc"]
    _, epoch, _ = await seam.read(0)
    await seam.put({keys[0]: b"a", keys[1]: b"b", ("other", "b"): b"stays"}, epoch)
    assert not await seam.put_only(SNAPSHOT, {"c": b"c"}, ["a", "lost"], epoch)
    assert await seam.get(keys) == [b"a", b"b", None]
    assert await seam.put_only(SNAPSHOT, {"c": b"c"}, ["a"], epoch)
    assert await seam.get([*keys, ("other", "b")]) == [b"a", None, b"c", b"stays"]


async def test_many_derived_values_are_kept_and_replaced(site):
    seam, keys = await site.open(), [(f"at_{number}", "vector") for number in range(1200)]
    await seam.put(dict.fromkeys(keys, b"old"), None)
    await seam.put({keys[700]: b""}, None)
    assert await seam.get([*keys, ("at_0", "other")]) == [*[b"old"] * 700, b"", *[b"old"] * 499, None]


async def test_a_lease_has_one_holder_until_it_is_given_up(site):
    one, two = (await site.open()).log, (await site.open()).log
    assert [await one.lease("a", 60), await two.lease("b", 60), await one.lease("a", 60)] == [True, False, True]
    await one.lease("a", 0)
    assert await two.lease("b", 60)
