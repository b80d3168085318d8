import os
import random
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from cen_core import Kind
from cen_core.domain.errors import InputError, StorageError
from cen_core.domain.records import Review
from cen_core.domain.reports import Synced
from cen_core.exchange.sync import bundles
from cen_core.exchange.sync.rounds import CloneError
from cen_core.storage import transfer
from cen_core.storage.cipher import new_key, spell_key
from cen_core.storage.sqlite import vault_path


async def test_devices_with_their_own_master_keys_meet_and_the_folder_shows_nothing(device, tmp_path):
    shared = tmp_path / "shared"
    one, two = [await device(name, shared, master_key=spell_key(new_key())) for name in "ab"]
    stored = await one.vault.store("Locker word is quillfern 青蕨")
    await two.vault.store("The tea is marigold")
    for each in (one, two, one):
        await each.sync()
    assert await one.current() == await two.current() == {"Locker word is quillfern 青蕨", "The tea is marigold"}
    everything = b"".join(path.read_bytes() + bytes(path.relative_to(shared)) for path in one.bundles())
    assert not any(word.encode() in everything for word in ("quillfern", "青蕨", stored.id, "default", "format"))
    assert one.holds("quillfern")
    assert await one.findings() == await two.findings() == []
    stranger = await device("c", shared, key=os.urandom(22))
    assert await stranger.sync() == Synced()


async def test_a_round_sends_only_what_is_new_and_an_idle_one_changes_nothing(device):
    one = await device("a")
    await one.vault.store("First")
    sent, before = (await one.sync()).sent, one.bundles()
    assert await one.engine.vault().syncer(one.folder).run() == Synced()
    assert one.bundles() == before
    await one.vault.store("Second")
    assert (await one.sync()).sent == sent > 0
    assert set(before) < set(one.bundles())


async def test_a_half_copied_bundle_waits_and_so_does_the_one_after_it(device):
    one, two = await device("a"), await device("b")
    await one.vault.store("First")
    await one.sync()
    [first] = one.bundles()
    await one.vault.store("Second")
    await one.sync()
    two.take(*one.bundles())
    half = first.read_bytes()[:200]
    for content in (b"", half, half.ljust(first.stat().st_size, b"\0")):
        (two.shelf.path / first.name).write_bytes(content)
        outcome = await two.sync()
        assert (outcome.received, outcome.waiting, len(two.bundles())) == (0, 2, 2)
    assert (await two.hear(one)).waiting == 0
    assert await two.current() == {"First", "Second"}


async def test_a_lost_or_damaged_bundle_is_sent_again_by_whoever_has_its_records(device, monkeypatch):
    one, two, three = await device("a"), await device("b"), await device("c")
    await one.vault.store("Relayed")
    await one.sync()
    await two.hear(one)
    [damaged] = two.bundles()
    damaged.write_bytes(damaged.read_bytes()[:-1])
    await two.sync()
    await three.hear(two)
    assert await three.current() == {"Relayed"}
    later = time.time() + 8 * 86400
    monkeypatch.setattr(bundles.time, "time", lambda: later)
    assert (await two.sync()).waiting == 0
    assert not damaged.exists()


async def test_many_small_bundles_are_merged(device):
    one, two = await device("a"), await device("b")
    async with one.using() as seam:
        for number in range(35):
            await seam.append([Review(mention=str(number))])
            await one.sync()
    assert len(one.bundles()) < 5
    assert (await two.hear(one)).received == 35


async def test_an_erasure_spreads_leaves_the_folder_and_outlasts_an_old_bundle(device, tmp_path):
    one, two, three = await device("a"), await device("b"), await device("c")
    stored = await one.vault.store("Locker word is quillfern")
    await one.vault.store("The locker is blue", caused_by=[stored.id])
    await one.sync()
    old = shutil.copy(one.bundles()[0], tmp_path / "x (conflicted copy).bundle")
    await two.hear(one)
    await two.vault.forget([stored.id], erase=True)
    await two.sync()
    await three.hear(two)
    assert (await one.hear(two)).erased >= 2
    for each in (one, two, three):
        each.take(old)
        await each.sync()
        assert await each.current() == {"The locker is blue"}
        assert not each.holds("quillfern")
        assert not each.holds(stored.id)
        assert await each.findings() == []


async def test_an_erasure_takes_an_earlier_saying_that_it_never_saw_but_not_a_later_one(device):
    one, two = await device("a"), await device("b")
    stored = await one.vault.store("Locker word is quillfern", source="first")
    await one.sync()
    await two.hear(one)
    await two.vault.store("Locker word is quillfern", source="unseen")
    await two.sync()
    await one.vault.forget([stored.id], erase=True)
    await one.vault.store("Locker word is quillfern", source="deliberate")
    for _ in range(2):
        await one.hear(two)
        await two.hear(one)
    for each in (one, two):
        assert [result.source for result in (await each.listing()).results] == ["deliberate"]
        assert not each.holds("unseen")


async def test_two_devices_that_erase_each_other_s_memories_do_not_wait_for_each_other(device):
    one, two, three = await device("a"), await device("b"), await device("c")
    ids = [(await each.vault.store(text)).id for each, text in ((one, "quillfern"), (two, "marigold"))]
    await one.sync()
    await two.hear(one)
    await one.hear(two)
    await one.vault.forget([ids[1]], erase=True)
    await two.vault.forget([ids[0]], erase=True)
    for each, other in ((one, two), (two, one), (one, two)):
        await each.hear(other)
    assert (await three.hear(one)).waiting == 0
    assert (await three.current(), await three.findings()) == (set(), [])


async def test_a_fact_changed_on_two_devices_meets_in_the_guard(device):
    one, two = await device("a"), await device("b")
    await one.vault.store("The printer is at 192.0.2.44", about="printer", time="2026-03-02")
    await two.vault.store("The printer is at 192.0.2.10", about="printer", time="2026-03-01")
    await one.sync()
    await two.hear(one)
    await one.hear(two)
    for each in (one, two):
        found = await each.vault.retrieve("printer")
        assert [result.content[-2:] for result in (*found.results, *found.withheld)] == ["44", "10"]
        assert found.withheld[0].verdict == "error"


@pytest.mark.parametrize("both_sent", [False, True])
async def test_a_copied_data_folder_is_detected_and_becomes_a_device_with_nothing_lost(device, tmp_path, both_sent):
    original, third = await device("a"), await device("c")
    await original.vault.store("Before the copy")
    await original.engine.close()
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    original, copy = await device("a"), await device("b")
    await original.vault.store("On the original")
    await copy.vault.store("On the copy")
    await original.sync()
    if both_sent:
        await copy.sync()
        await third.hear(copy)
    with pytest.raises(CloneError, match="--new-identity"):
        await copy.hear(original)
    assert "On the original" not in await copy.current()
    await copy.sync(new_identity=True)
    await copy.vault.store("As a device of its own")
    await copy.sync()
    await original.hear(copy)
    await original.vault.store("The original goes on")
    await original.sync()
    for each in (third, copy, original):
        await each.hear(*{original, copy} - {each})
        assert len(await each.current()) == 5
        assert await each.findings() == []


async def test_a_restored_backup_is_no_twin_and_keeps_later_erasures(device, tmp_path):
    one = await device("a")
    stored = await one.vault.store("Locker word is quillfern")
    await one.vault.store("Before the backup")
    await transfer.backup(one.engine.backend, "default", tmp_path / "backup")
    await one.vault.forget([stored.id], erase=True)
    await one.vault.store("After the backup")
    await one.sync()
    await transfer.restore(one.engine.backend, tmp_path / "backup", replace=True)
    assert await one.current() == {"Before the backup"}
    with pytest.raises(InputError, match="not paired"):
        await one.sync()
    await device("a")
    await one.sync()
    assert await one.current() == {"Before the backup", "After the backup"}
    assert not one.holds("quillfern")


async def test_a_paired_device_cannot_change_what_another_signed(device):
    one, two = await device("a"), await device("b")
    await one.vault.store("Pay Ann")
    await one.sync()
    [run] = one.shelf.read(one.bundles()[0])
    rows = [row._replace(payload=row.payload.replace(b"Ann", b"Bob")) for row in run.rows]
    forged = two.shelf.write([type(run)(run.public_key, rows)])
    assert (await two.sync()).refused == [str(forged.path)]
    await two.hear(one)
    assert await two.current() == {"Pay Ann"}


async def test_a_vault_that_fails_its_audit_is_not_sent(device):
    one = await device("a")
    await one.vault.store("Pay Ann")
    with closing(sqlite3.connect(vault_path(one.root / "home", "default"))) as connection:
        connection.executescript("UPDATE cen_records SET clock = 1")
    with pytest.raises(StorageError, match="audit"):
        await one.sync()
    assert one.bundles() == []


async def test_a_newer_version_s_bundle_is_refused_and_kept(device, monkeypatch):
    one, two = await device("a"), await device("b")
    await one.vault.store("From the future")
    with monkeypatch.context() as patch:
        patch.setattr(bundles, "latest_format", lambda: 99)
        await one.sync()
    with pytest.raises(StorageError, match=r"format 99.*upgrade"):
        await two.hear(one)
    assert len(two.bundles()) == 1


async def test_a_folder_that_is_not_there_is_named_and_not_made(device):
    one = await device("a")
    one.folder.rmdir()
    with pytest.raises(InputError, match="is not a folder"):
        await one.sync()
    assert not one.folder.exists()


async def statuses(device):
    async with device.engine.opened() as opened:
        view, found = await opened.writer.view(), {}
    for row in view.of_kind(*Kind):
        status = view.status(row)
        others = [status.replaced_by], status.replaces, status.conflicts
        named = [{view.id(other) for other in some if other is not None} for some in others]
        found[view.id(row)] = [each.id for each in view.mentions(row)], status.current, status.retracted, named
    return found


@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", "3"))))
async def test_three_devices_end_with_the_same_memories_and_verdicts(device, tmp_path, seed):
    chance = random.Random(seed)
    devices = [await device(name) for name in "abc"]
    (post := tmp_path / "post").mkdir()
    erased, unique = set(), (f"Note word{number}x" for number in range(1000))
    for _ in range(70):
        one = chance.choice(devices)
        found = await one.listing()
        known = chance.choice([*found.results, *found.withheld] or [None])
        said = {"time": f"2026-03-{chance.randint(1, 9):02}", "source": chance.choice("pq")}
        match chance.choice(["store", "store", "key", "correct", "retract", "erase", "sync", "sync", "sync"]):
            case "store":
                await one.vault.store(chance.choice([next(unique), f"Tea {chance.randint(1, 3)} is good"]), **said)
            case "key":
                await one.vault.store(f"Desk is in room {chance.randint(1, 4)}", about="desk", **said)
            case "correct" if known:
                await one.vault.store(next(unique), replaces=[known.id], **said)
            case "retract" if known:
                await one.vault.forget([known.id], restore=chance.random() < 0.3)
            case "erase" if known:
                await one.vault.forget([known.id], erase=True)
                erased.add(known.content)
            case "sync":
                # Any bundle that ever existed may arrive: late, twice, or cut short.
                for bundle in sorted(post.iterdir(), key=lambda path: int(path.name[:3])):
                    if chance.random() < 0.5:
                        one.take(bundle)
                        if chance.random() < 0.2:
                            os.truncate(one.shelf.path / bundle.name, 100)
                before = one.bundles()
                await one.sync()
                for bundle in set(one.bundles()) - set(before):
                    shutil.copy(bundle, post / f"{len(list(post.iterdir())):03}.bundle")
                assert await one.findings() == []
    is_quiet = False
    while not is_quiet:
        is_quiet = True
        for one in devices:
            whole = [path for each in devices if each is not one for path in each.bundles() if each.shelf.read(path)]
            one.take(*whole)
            outcome = await one.sync()
            is_quiet &= not (outcome.received or outcome.sent or outcome.erased)
    views = []
    for one in devices:
        found = await one.listing()
        verdicts = {(each.id, each.time, each.verdict, each.confidence) for each in found.results}
        views.append((verdicts, await statuses(one)))
        assert await one.findings() == []
        assert not any(one.holds(text) for text in erased if text.startswith("Note"))
    assert views[0] == views[1] == views[2]
    assert views[0][0]


async def test_with_the_real_models_two_concurrent_changes_are_judged_once_they_meet(device, models):
    one, two = [await device(name, runner=models) for name in "ab"]
    await one.vault.store("Mira lives in Berlin.", time="2026-03-01")
    await two.vault.store("Mira moved to Lisbon and lives there now.", time="2026-04-01")
    for each, other in ((one, two), (two, one), (one, two), (two, one), (one, two)):
        await each.vault.catch_up()
        await each.hear(other)
    for each in (one, two):
        found = await each.vault.retrieve("Where does Mira live?")
        [berlin] = [result for result in (*found.results, *found.withheld) if "Berlin" in result.content]
        assert "Lisbon" in found.results[0].content
        assert berlin.verdict == "error" or berlin.conflicts
