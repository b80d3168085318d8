import asyncio


async def until(condition):
    async with asyncio.timeout(30):
        while not await condition():
            await asyncio.sleep(0.02)


async def test_running_servers_sync_by_themselves_and_show_a_missing_folder_until_it_is_back(device, tmp_path):
    async def failure():
        return (await two.vault.stats()).failures.get("sync")

    async def mended():
        return not await failure()

    shared = tmp_path / "shared"
    one, two = [await device(name, shared, sync_folder=shared, sync_every=0.02) for name in "ab"]
    shared.rmdir()
    async with one.engine.syncing(), two.engine.syncing():
        await one.vault.store("Sent by itself")
        await until(failure)
        assert "is not a folder" in await failure()
        shared.mkdir()
        await until(two.current)
        await until(mended)
    assert await two.current() == {"Sent by itself"}
