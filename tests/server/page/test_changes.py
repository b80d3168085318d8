import pytest

LEADS = "Mira leads it.", "Tomas has the say.", "Ana is in charge.", "Bo decides."


async def current(api):
    days = (await api("timeline"))["conversations"]
    return [each["content"] for day in days for each in day["memories"] if each["verdict"] != "error"]


@pytest.mark.parametrize(("keep", "left"), [("newer", LEADS[-1:]), ("older", LEADS[:1]), ("both", LEADS[::-1])])
async def test_a_tangle_of_conflicts_is_settled_at_once_as_asked(api, clash, keep, left):
    await clash(*LEADS)
    assert (await api("settle", keep=keep, through=(await api("conflicts"))["through"]))["settled"] == 6
    assert await current(api) == list(left)
    assert (await api("conflicts"))["total"] == 0


async def test_settling_all_leaves_a_conflict_that_was_found_after_the_list(api, clash):
    await clash(*LEADS[:2])
    seen = await api("conflicts")
    later = await clash(*LEADS[2:])
    await api("settle", keep="newer", through=seen["through"])
    assert [[each["id"] for each in pair] for pair in (await api("conflicts"))["pairs"]] == [later[::-1]]


async def test_what_lost_can_be_restored(api, clash):
    older, newer = await clash(*LEADS[:2])
    await api("settle", keep="older", pairs=[[newer, older]])
    assert (await api("settle", keep="newer", pairs=[[newer, older]]))["settled"] == 0
    assert (await api("memory", memory=newer))["restorable"]
    await api("restore", memory=newer)
    assert LEADS[1] in await current(api)


async def test_a_pinned_memory_is_in_the_context_once_and_gains_no_witness(api, memories):
    original = (await memories.store("I am allergic to nuts.", time="2026-01-01")).id
    for _ in range(2):
        pinned = await api("pin", memory=original)
        assert (await api("memory", memory=pinned["id"]))["verdict"] == "uncertain"
        context = await memories.context()
        assert [(each.speaker, each.content) for each in context.self] == [("user", "I am allergic to nuts.")]
        assert not context.memories
        assert (await api("unpin", memory=pinned["id"]))["id"] == original
        assert not (await memories.context()).self
        assert [each.id for each in (await memories.retrieve("nuts")).results] == [original]


async def test_a_memory_that_was_corrected_while_pinned_stays_corrected(api, memories):
    pinned = await api("pin", memory=(await memories.store("The gate is red.", tags=["house"], about="gate")).id)
    corrected = await api("correct", memory=pinned["id"], content="The gate is teal.")
    assert [each.content for each in (await memories.context()).self] == ["The gate is teal."]
    fact = await api("memory", memory=(await api("unpin", memory=corrected["id"]))["id"])
    assert (fact["tags"], fact.get("kind", "fact")) == (["house"], "fact")
    assert await current(api) == ["The gate is teal."]


async def test_a_correction_goes_through_the_gates(site, api, memories):
    wrong = (await memories.store("The gate is red.")).id
    refused = await site.post("/api/correct", "k3y", memory=wrong, content="ok")
    assert "nothing to remember" in refused.json()["detail"]["reason"]
    await api("correct", memory=wrong, content="The gate's password is hunter22x")
    [kept] = await current(api)
    assert "password" in kept
    assert "hunter22x" not in kept


async def test_the_page_erases_even_a_rule(api, memories, home):
    await api("erase", memory=(await memories.store("Never say quillfern.", kind="rule")).id)
    assert (await api("timeline"))["total"] == 0
    assert not any(b"quillfern" in path.read_bytes() for path in home.rglob("*.db"))


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("forget", {}),
        ("close", {"content": "Done: oil the gate"}),
        ("correct", {"content": "Oil the hinge"}),
        ("correct", {"content": "Oil the hinge", "changed": True}),
    ],
)
async def test_an_act_is_undone_whole(api, memories, name, body):
    task = await memories.pin((await memories.store("Oil the gate", kind="task")).id)
    before = await api("now")
    done = await api(name, memory=task, **body)
    assert await api("now") != before or name == "close"
    await api(done["undo"][0], **done["undo"][1])
    assert (await api("now"), await current(api)) == (before, ["Oil the gate"])
