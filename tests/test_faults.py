from benchmarks.faults import WORK, run


async def test_nothing_acknowledged_is_lost_to_a_kill_during_any_kind_of_work():
    found = await run(kills=len(WORK), seed=1)
    assert set(+found) == {"acknowledged"}
