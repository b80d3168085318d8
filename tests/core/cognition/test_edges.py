import pytest

LEARN, TRACE, CONTEXT, STATS = "causal_learn", "cen_memory_trace", "cen_memory_context", "cen_memory_pipeline_stats"


@pytest.mark.parametrize(
    ("cause", "again"), [("The disk filled up", "the disk filled up."), ("磁盘满了", "磁盘满了。")]
)
async def test_a_repeat_raises_count_and_confidence_and_stores_nothing(connect, plain, cause, again):
    async with connect(plain) as host:
        first = await host.call(LEARN, cause=cause, effect="The backup failed", confidence=0.5)
        second = await host.call(LEARN, cause=again, effect=first["effect"], relation="Leads to", confidence=0.6)
        assert (await host.call(STATS))["mentions"] == 2
    assert first["stored"] == [first["cause"], first["effect"]]
    assert second == {
        "cause": first["cause"],
        "effect": first["effect"],
        "relation": "causes",
        "confidence": 0.8,
        "count": 2,
    }


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"effect": "at_aaaaaaaaaaaaaaaa"}, "`effect`"),
        ({"effect": "the disk filled up"}, "same memory"),
        ({"effect": "ok"}, "nothing to remember"),
        ({"effect": " "}, "`effect`"),
        ({"relation": "quotes"}, "`relation`"),
        ({"relation": "my password is hunter2"}, "`relation`"),
        ({"confidence": 2}, "`confidence`"),
    ],
)
async def test_a_wrong_argument_is_named_and_nothing_is_written(connect, plain, arguments, named):
    async with connect(plain) as host:
        assert named in await host.error(LEARN, **{"cause": "The disk filled up", "effect": "It failed"} | arguments)
        assert (await host.call(STATS))["atoms"] == 0


async def test_the_caller_can_let_the_older_memory_replace_the_newer(connect, plain, store):
    async with connect(plain) as host:
        (old,) = await store(host, "The office is in Graz", time="2026-01-01")
        (new,) = await store(host, "The office is in Linz", time="2026-02-01")
        await host.call(LEARN, cause=old, effect=new, relation="replaces")
        found = await host.call("cen_memory_retrieve_v2", query="office")
    assert [each["id"] for each in (*found["results"], *found["withheld"])] == [old, new]


@pytest.mark.parametrize(("relation", "outdated"), [("replaces", 1), ("coexists", 0)])
async def test_settling_a_conflict_closes_its_reflection(connect, plain, store, relation, outdated):
    async with connect(plain) as host:
        old, new = await store(host, "Mira works in Graz", "Mira works in Linz")
        await host.call(LEARN, cause=new, effect=old, relation="contradicts")
        turn = await host.call("laap_after_turn", messages=["Where shall I send the parcel?"])
        against = [{"id": old, "content": "Mira works in Graz"}]
        assert turn["reflections"] == [{"id": new, "content": "Mira works in Linz", "against": against}]
        assert "reflections" not in await host.call("laap_after_turn", messages=["It is a heavy parcel"])
        assert (await host.call(CONTEXT))["reflections"] == turn["reflections"]
        await host.call(LEARN, cause=new, effect=old, relation=relation)
        assert "reflections" not in await host.call(CONTEXT)
        assert (await host.call(STATS))["outdated"] == outdated


@pytest.mark.parametrize(("way", "selves", "atoms"), [("upheld", 1, 1), ("replaces", 0, 2), ("coexists", 1, 2)])
async def test_a_refusal_opens_a_reflection_that_the_caller_can_close(connect, plain, store, way, selves, atoms):
    claim = "My name is not Aris, it is Boris"
    async with connect(plain) as host:
        (own,) = await store(host, "My name is Aris", kind="self")
        refused = (await host.call("memory_safe_store", content=claim))["id"]
        against = [{"id": own, "content": "My name is Aris"}]
        assert (await host.call(CONTEXT))["reflections"] == [{"id": refused, "against": against, "refused": True}]
        assert "Give the text" in await host.error(LEARN, cause=refused, effect=own, relation="replaces")
        if way == "upheld":
            await host.call(LEARN, cause=own, effect=refused, relation="replaces")
        else:
            await host.call(LEARN, cause=claim, effect=own, relation=way)
        context = await host.call(CONTEXT)
        assert (await host.call(STATS))["atoms"] == atoms
        assert (await host.call(TRACE, id=own))["id"] == own
    assert "reflections" not in context
    assert len(context["self"]) == selves


@pytest.mark.parametrize("relation", ["replaces", "coexists", "confirms", "refutes"])
async def test_settling_a_memory_given_in_other_words_is_refused_and_stores_nothing(connect, plain, store, relation):
    async with connect(plain) as host:
        await store(host, "The rate limit is 100 requests a minute for each key")
        error = await host.error(LEARN, cause="The limit is 300", effect="The rate limit is 100", relation=relation)
        assert (await host.call(STATS))["atoms"] == 1
    assert "Give its id" in error


async def test_caused_by_is_a_cause_the_other_way_round(connect, plain, store):
    async with connect(plain) as host:
        disk, backup = await store(host, "The disk filled up", "The backup failed")
        edge = await host.call(LEARN, cause=backup, effect=disk, relation="caused by")
    assert (edge["cause"], edge["relation"], edge["effect"]) == (disk, "causes", backup)
