from itertools import pairwise

LEARN, TRACE = "causal_learn", "cen_memory_trace"


def ids(entries):
    return [entry["id"] for entry in entries]


async def link(host, *atoms, **arguments):
    for cause, effect in pairwise(atoms):
        await host.call(LEARN, cause=cause, effect=effect, **arguments)


async def test_it_gives_chains_hubs_and_cut_vertices(connect, plain, store):
    async with connect(plain) as host:
        storm, outage, *effects = await store(host, "A storm", "An outage", "Lifts stop", "Food spoils", "Lamps fail")
        for effect in effects:
            await link(host, storm, outage, effect)
        middle, end = await host.call(TRACE, id=outage), await host.call(TRACE, id=effects[0])
        await host.call("memory_forget", ids=outage)
        assert (await host.call(TRACE, id=effects[0]))["causes"] == []
    assert (middle["hub"], middle["cut_vertex"], end["hub"], end["cut_vertex"]) == (True, True, False, False)
    assert ids(middle["effects"]) == effects
    assert [(each["id"], each["depth"], each["count"]) for each in end["causes"]] == [(outage, 1, 1), (storm, 2, 3)]


async def test_the_path_is_the_surest_one_and_a_cycle_ends(connect, plain, store):
    async with connect(plain) as host:
        a, b, c, apart = await store(host, "Prices rise", "Wages rise", "Costs rise", "Tulips bloom")
        await link(host, a, b, c, confidence=0.9)
        await link(host, a, c, confidence=0.3)
        assert ids((await host.call(TRACE, id=a, to=c))["path"]) == [a, b, c]
        backwards = await host.call(TRACE, id=c, to=a)
        assert (ids(backwards["path"]), backwards["notes"]) == ([a, b, c], ["the path runs from `to` to this memory"])
        assert (await host.call(TRACE, id=a, to=apart))["notes"] == ["no causal path joins the two"]
        await link(host, c, a)
        assert sorted(ids((await host.call(TRACE, id=a))["causes"])) == sorted([b, c])


async def test_order_in_time_is_never_a_cause(connect, plain):
    async with connect(plain) as host:
        a, b, c = (await host.call("laap_after_turn", messages=["A cock crows", "The sun rises", "Dew dries"]))["ids"]
        await link(host, a, c, relation="follows")
        middle = await host.call(TRACE, id=b, to=c)
        assert "path" not in await host.call(TRACE, id=a, to=c)
    assert (middle["causes"], middle["effects"], middle["cut_vertex"]) == ([], [], False)
    assert [(each["id"], each["relation"]) for each in middle["links"]] == [(a, "follows"), (c, "follows")]


async def test_text_signature_and_version_survive_later_writes(connect, plain, store):
    async with connect(plain) as host:
        (first,) = await store(host, "The rent is 900", time="2024-01-01", source="lease")
        before = await host.call(TRACE, id=first)
        (second,) = await store(host, "The rent is 950", time="2025-01-01", replaces=first)
        (third,) = await store(host, "The rent is 990", time="2026-01-01", replaces=second)
        after, last = await host.call(TRACE, id=first.upper()), await host.call(TRACE, id=third)
    assert all(before[name] == after[name] for name in ("content", "signature", "version", "mentions"))
    assert after["signature"].startswith(first.removeprefix("at_"))
    assert (after["verdict"], last["version"]) == ("error", 3)
    assert ids(after["versions"]) == ids(last["versions"]) == [first, second, third]


async def test_a_name_gives_its_concept_and_the_way_to_another(connect, plain, store):
    texts = ["Billing keeps locks in Redis", "Billing pages Dana", "Billing moved its locks", "Dana lives in Porto"]
    async with connect(plain) as host:
        stored = await store(host, *texts)
        billing = await host.call(TRACE, id="billing", to="Porto")
        await host.call("memory_forget", ids=stored[3], erase=True)
        assert "`id`" in await host.error(TRACE, id="Porto")
        assert "`to`" in await host.error(TRACE, id=stored[0], to="at_aaaaaaaaaaaaaaaa")
    assert (billing["count"], ids(billing["memories"])) == (3, stored[2::-1])
    assert billing["related"] == [{"concept": "locks", "together": 2}]
    assert billing["path"] == ["billing", "Dana", "Porto"]


async def test_chinese_concepts_are_cut_by_what_recurs(connect, plain, store):
    async with connect(plain) as host:
        await store(host, "订单服务连接数据库超时", "数据库备份影响订单服务", "订单服务读写数据库很慢", "周末去爬山")
        concept = await host.call(TRACE, id="数据库")
    assert concept["related"] == [{"concept": "订单服务", "together": 3}]
