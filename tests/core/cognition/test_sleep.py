import asyncio
import time

import pytest

SLEEP, TRACE, STATS, FIND = (
    "sleep_consolidate",
    "cen_memory_trace",
    "cen_memory_pipeline_stats",
    "cen_memory_retrieve_v2",
)
RUNS = [
    "I go running by the river every morning.",
    "Every morning I run along the river.",
    "Busy day! My morning run by the river keeps me sane.",
]
CHINESE = ["我每天早上都去河边跑步。", "早上我一般在河边跑步。", "每天早上去河边跑步是我的习惯。"]
ONCE = ["Billing uses Redis for locks", "Billing uses Kafka for events", "Billing uses Postgres for ledgers"]
LONG_AGO = "2020-01-01"


async def slept(host, **arguments):
    report = await host.call(SLEEP, **arguments)
    assert report["finished"], report
    return report


@pytest.mark.parametrize("texts", [RUNS, CHINESE])
async def test_what_recurs_settles_into_one_fact_that_links_its_sources(connect, embedding, tell, texts):
    async with connect(embedding) as host:
        sources = await tell(host, *texts)
        await tell(host, *ONCE, month="2026-04")
        (settled,) = (await slept(host))["settled"]
        trace = await host.call(TRACE, id=settled["id"])
        found = await host.call(FIND, query=texts[0])
        assert (await slept(host))["changes"] == 0
    assert any(settled["content"] in text for text in texts)
    assert (trace["verdict"], trace["reasons"]) == ("grounded", ["said on 3 independent occasions"])
    assert {each["id"] for each in trace["links"] if each["relation"] == "derived_from"} == set(sources)
    assert settled["id"] not in [each["id"] for each in found["results"]]


@pytest.mark.parametrize(
    "texts",
    [
        RUNS[:2],
        ["Run 7 took 41 s", "Run 8 took 58 s", "Run 9 took 44 s"],
        ["修好了登录页的超时", "修好了订单页的分页", "修好了首页的样式"],
        [
            "农业合作大会的地点是南京。",
            "农业合作大会的规模是七千人。",
            "我将要参加农业合作大会。",
            "农业合作大会持续六天。",
        ],
        [f"{event}的地点是山东青岛。" for event in ("海畔烧烤节", "海滨音乐节", "海边啤酒节")],
        ["我姐姐是做会计的。", "我姐姐的职位是会计主管。", "我邻居是做会计的。"],
        [*RUNS[:2], "I never run by the river in the morning."],
        ["Thanks for the lovely dinner!"] * 3,
        ["I felt so welcome at the climbing gym."] * 3,
        ["Run the unit tests and commit."] * 3,
    ],
)
async def test_what_only_looks_alike_or_says_nothing_lasting_does_not_settle(connect, embedding, tell, texts):
    async with connect(embedding) as host:
        await tell(host, *texts)
        assert "settled" not in await slept(host)


async def test_one_conversation_the_assistant_and_a_known_fact_settle_nothing(connect, embedding, tell, store):
    async with connect(embedding) as host:
        await host.call("laap_after_turn", messages=[{"content": text, "speaker": "Ann"} for text in RUNS])
        await tell(host, *RUNS, speaker="assistant")
        await store(host, "I run by the river every morning")
        await tell(host, *RUNS, month="2026-04")
        assert "settled" not in await slept(host)


async def test_a_later_episode_joins_the_fact_and_the_fact_shares_its_sources_fate(connect, embedding, tell):
    async with connect(embedding) as host:
        await tell(host, *RUNS)
        (settled,) = (await slept(host))["settled"]
        await tell(host, "I run by the river each morning.", month="2026-04")
        later = await slept(host)
        links = (await host.call(TRACE, id=settled["id"]))["links"]
        await host.call("memory_forget", ids=[each["id"] for each in links if each["relation"] == "quotes"])
        assert (await host.call(TRACE, id=settled["id"]))["verdict"] == "error"
    assert (later["linked"], later.get("settled")) == (1, None)


async def test_a_dry_run_tells_what_sleep_does_and_an_undo_takes_it_back(connect, embedding, tell, store):
    async with connect(embedding) as host:
        await tell(host, *RUNS)
        (lone,) = await store(host, "The attic key hangs behind the mirror", time=LONG_AGO)
        assert "`undo`" in await host.error(SLEEP, undo=True)
        before = await host.call(STATS)
        dry = await slept(host, dry_run=True)
        assert (await host.call(STATS))["mentions"] == before["mentions"]
        real = await slept(host)
        assert (real["faded"], len(real["settled"])) == (1, 1)
        assert all(dry[name] == real[name] for name in ("changes", "settled", "faded", "strengthened"))
        assert (await slept(host, undo=True))["changes"] == real["changes"]
        after = await host.call(STATS)
        assert "strength" not in await host.call(TRACE, id=lone)
        assert (await slept(host))["settled"] == real["settled"]
    assert all(before[name] == after[name] for name in ("atoms", "edges", "mentions"))


async def test_the_backlog_is_judged_and_look_alikes_stay(connect, engine, tell, store):
    async def doubted():
        stats = await host.call(STATS)
        return stats["outdated"] + stats["open_conflicts"]

    async with connect(engine) as host:
        await store(host, "Mira lives in Berlin", time=LONG_AGO)
        await store(host, *ONCE[:2])
        await engine.vault().catch_up()
        await tell(host, "Mira lives in Lisbon now")
        dry = await engine.vault().sleep(dry_run=True, seconds=600)
        assert (len(dry.outdated) + dry.conflicts, dry.unjudged, await doubted()) == (1, 1, 0)
        report = await engine.vault().sleep(seconds=600)
        assert (report.finished, report.judged, report.unjudged, report.outdated) == (True, 1, 0, dry.outdated)
        assert await doubted() == 1
        await slept(host, undo=True)
        assert await doubted() == 0


async def test_the_isolated_fade_and_the_entangled_grounded_and_used_rise(connect, plain, store):
    async with connect(plain) as host:
        lone, used, root, bridge, leaf, twice = await store(
            host,
            "a spare key",
            "a blue kettle",
            "heavy rain",
            "a wet cellar",
            "black mould",
            "tea at five",
            time=LONG_AGO,
        )
        (origin,) = await store(host, "I began as a script", kind="self", time=LONG_AGO)
        (fresh,) = await store(host, "a green door")
        await store(host, "tea at five", time="2020-02-01")
        await host.call("causal_learn", cause=root, effect=bridge, confidence=0.3)
        await host.call("causal_learn", cause=bridge, effect=leaf)
        for _ in range(3):
            await host.call(FIND, query="kettle")
        await slept(host)
        assert (await slept(host))["changes"] == 0
        expected = {
            lone: -0.5,
            used: 0.25,
            root: None,
            bridge: 0.75,
            leaf: 0.25,
            twice: 0.25,
            origin: None,
            fresh: None,
        }
        assert {atom: (await host.call(TRACE, id=atom)).get("strength") for atom in expected} == expected
        assert (await host.call(FIND, query="spare key"))["results"][0]["id"] == lone
        await slept(host)
        assert "strength" not in await host.call(TRACE, id=lone)


async def test_another_process_does_not_fade_what_this_one_saw_used(make_engine):
    one, other = (make_engine(embedder="off", judge="off").vault() for _ in range(2))
    stored = await one.store("a spare key", time=LONG_AGO)
    await one.retrieve("key")
    await one.sleep()
    assert (await other.sleep()).changes == 0
    assert (await other.trace(stored.id)).strength is None


async def test_it_resumes_in_another_process_and_is_undone_as_one_night(make_engine):
    first = make_engine(judge="off").vault()
    texts = [*RUNS, *(f"Question {n}?" for n in range(40)), *["My tea is always oolong."] * 3]
    await first.record_turns([{"content": text, "time": f"{1980 + n}-01-01"} for n, text in enumerate(texts)])
    await first.catch_up()
    reports = [await first.sleep(seconds=1e-9)]
    while not reports[-1].finished:
        reports.append(await make_engine(judge="off").vault().sleep(seconds=1e-9))
    assert len(reports) > 2
    assert sum(len(each.settled) for each in reports) == 2
    assert (await first.sleep(undo=True)).changes == sum(each.changes for each in reports)
    assert (await first.stats()).mentions == len(texts)


async def test_two_processes_at_once_do_the_work_once(make_engine):
    vaults = [make_engine(judge="off").vault() for _ in range(2)]
    await vaults[0].record_turns([{"content": text, "time": f"2026-03-0{n}"} for n, text in enumerate(RUNS, 1)])
    await vaults[0].catch_up()
    reports = await asyncio.gather(*(vault.sleep() for vault in vaults))
    assert sorted(each.changes for each in reports) == [0, 4]


async def test_an_idle_engine_sleeps_by_itself_once_a_night_is_due(make_engine):
    due, early = (
        make_engine(embedder="off", judge="off", idle_after=0.01, sleep_every_hours=hours) for hours in (1e-5, 24)
    )
    for name, engine in (("early", early), ("due", due)):
        stored = await engine.vault(name).store("a spare key", time=LONG_AGO)
    deadline = time.monotonic() + 30
    while (await due.vault("due").trace(stored.id)).strength is None and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
    assert (await due.vault("due").trace(stored.id)).strength == -0.5
    assert (await early.vault("early").trace(stored.id)).strength is None


async def test_an_erased_word_is_in_nothing_that_sleep_made(connect, embedding, tell, home):
    async with connect(embedding) as host:
        (word, *_) = await tell(host, *["My locker word is quillfern. Lovely weather!"] * 3)
        await host.call("causal_learn", cause=word, effect="The gym locker opens")
        report = await slept(host)
        assert report["settled"][0]["content"] == "My locker word is quillfern."
        await host.call(SLEEP, undo=True)
        await slept(host)
        await host.call("memory_forget", ids=word, erase=True)
        replies = [await slept(host), await host.call(FIND, query="locker word"), await host.call("cen_memory_context")]
        assert "`id`" in await host.error(TRACE, id="quillfern")
    await embedding.close()
    assert "quillfern" not in str(replies)
    assert not [path for path in home.rglob("*") if path.is_file() and b"quillfern" in path.read_bytes()]


@pytest.mark.parametrize("erase", [False, True])
async def test_a_settled_fact_that_was_forgotten_stays_away(connect, embedding, tell, erase):
    async with connect(embedding) as host:
        await tell(host, *(f"Hello there! {text}" for text in RUNS))
        (settled,) = (await slept(host))["settled"]
        await host.call("memory_forget", ids=settled["id"], erase=erase)
        await tell(host, "I run by the river each morning.", month="2026-04")
        assert "settled" not in await slept(host)


async def test_a_cause_that_a_program_states_of_its_own_writes_is_linked_by_morning(connect, plain):
    async with connect(plain) as host:
        program = (
            'learn("The nightly export timed out"); learn("We moved to Parquet because the nightly export timed out")'
        )
        cause, decision = (step["ids"][0] for step in (await host.call("psilang_run", program=program))["steps"])
        assert (await slept(host))["linked"] == 1
        assert [each["id"] for each in (await host.call(TRACE, id=decision))["causes"]] == [cause]
