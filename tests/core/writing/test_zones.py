"""A memory's day is that of the place where it was said, wherever it is read."""

import pytest


@pytest.fixture
def vault_in(make_engine):
    return lambda zone: make_engine(timezone=zone, embedder="off", judge="off").vault()


@pytest.mark.parametrize("reader", ["Europe/London", "America/Los_Angeles", "Pacific/Auckland"])
async def test_a_day_in_berlin_is_the_same_day_anywhere(vault_in, reader):
    berlin, vault = vault_in("Europe/Berlin"), vault_in(reader)
    old = await berlin.store("The kiln is blue", about="kiln", time="2026-02-01")
    new = await berlin.store("The kiln is red", about="kiln", time="2026-03-01")

    async def found(query="", **filters):
        return [each.id for each in (await vault.retrieve(query, **filters)).results]

    assert (await vault.trace(new.id)).time.isoformat() == "2026-03-01T00:00:00+01:00"
    assert await found(since="2026-03-01", until="2026-03-01") == await found("kiln", as_of="2026-03-01") == [new.id]
    assert await found("What did we talk about yesterday?", now="2026-03-02T12:00:00") == [new.id]
    assert await found(since="2026-02-02", until="2026-02-28") == []
    assert await found("kiln", as_of="2026-02-28") == [old.id]
    assert [each.id for each in (await vault.memories(until="2026-02-28")).memories] == [old.id]
    assert "2026-03-01T00:00:00+01:00" in "".join([piece async for piece in vault.export("markdown")])


@pytest.mark.parametrize(
    ("said", "query", "phrase"),
    [("I ran a marathon yesterday", "marathon", "yesterday"), ("我昨天跑了马拉松", "马拉松", "昨天")],
)
@pytest.mark.parametrize("time", ["2026-03-02T07:00:00", "2026-03-01T23:00:00Z"])
async def test_yesterday_in_shanghai_is_the_same_day_in_new_york(vault_in, said, query, phrase, time):
    await vault_in("Asia/Shanghai").record_turns([{"content": said, "time": time}])
    (found,) = (await vault_in("America/New_York").retrieve(query)).results
    assert (found.time.isoformat(), found.dates) == ("2026-03-02T07:00:00+08:00", {phrase: "2026-03-01"})


async def test_a_time_keeps_its_own_offset_in_an_import_and_through_an_export(vault_in, tmp_path):
    vault = vault_in("America/New_York")
    (notes := tmp_path / "notes.csv").write_text("content,time\nI ran a marathon yesterday,2026-03-02T07:00:00+08:00\n")
    await vault.import_from(notes)
    (export := tmp_path / "export.jsonl").write_text("".join([piece async for piece in vault.export()]))
    await vault.undo_import()
    await (london := vault_in("Europe/London")).import_from(export)
    (found,) = (await london.retrieve("marathon")).results
    assert (found.time.isoformat(), found.dates) == ("2026-03-02T07:00:00+08:00", {"yesterday": "2026-03-01"})


async def test_a_change_of_zone_rebuilds_nothing(make_engine, tmp_path):
    (notes := tmp_path / "notes.csv").write_text("content,time\nI ran a marathon yesterday,2026-03-02T07:00:00\n")
    await make_engine(timezone="Asia/Shanghai", embedder="off").vault().import_from(notes)
    engine = make_engine(timezone="America/New_York", embedder="off")
    assert (await engine.vault().retrieve("marathon")).results[0].dates == {"yesterday": "2026-03-01"}
    async with engine.opened() as opened:
        assert (opened.replica.activity.snapshot, opened.replica.state.unsaved) == ("loaded", 0)
