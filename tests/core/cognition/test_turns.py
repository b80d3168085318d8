import pytest

from cen_core.language.causes import stated_causes

TURN = "laap_after_turn"
CHAINS = {
    "Why did we drop DynamoDB?": [
        "Our biggest customer requires all data to stay in the EU.",
        "Because the customer requires data in the EU, we decided to host in Frankfurt.",
        "We host in Frankfurt, so we chose Hetzner as the provider.",
        "We dropped DynamoDB because we chose Hetzner.",
    ],
    "我们为什么推迟了发布会？": [
        "上游工厂的芯片缺货。",
        "因为芯片缺货，我们决定改用国产主板。",
        "由于改用国产主板，驱动程序要全部重写。",
        "驱动程序要重写，所以我们推迟了发布会。",
    ],
}
OTHERS = [
    "We dropped the intern's laptop on the stairs.",
    "The canteen serves soup on Mondays.",
    "发布会的海报是蓝色的。",
]


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("We left because the rent rose.", [("the rent rose", "We left")]),
        ("Due to the strike, trains stopped.", [("the strike", "trains stopped")]),
        ("The rent rose, so we left.", [("The rent rose", "we left")]),
        ("The rent rose. That's why we left.", [("The rent rose.", "we left")]),
        ("Therefore we left.", [("", "we left")]),
        ("因为房租涨了，所以我们搬家了。", [("房租涨了", "我们搬家了")]),
        ("我们搬家是因为房租涨了", [("房租涨了", "我们搬家")]),
        ("It was so good. I have lived here since 2019.", []),
        ("I bought a desk so I can work at home.", []),
        ("Did we leave because the rent rose?", []),
        ("We left not because the rent rose.", []),
        ("我们搬家不是因为房租涨了", []),
    ],
)
def test_a_stated_cause_is_told_from_its_effect(text, stated):
    assert stated_causes(text) == stated


@pytest.mark.parametrize("question", CHAINS)
async def test_a_chain_of_decisions_from_several_sessions_comes_back_whole(connect, embedding, tell, question):
    async with connect(embedding) as host:
        await tell(host, *OTHERS, month="2026-02")
        chain = await tell(host, *CHAINS[question])
        traced = await host.call("cen_memory_trace", id=chain[-1])
        found = await host.call("cen_memory_retrieve_v2", query=question)
    assert [(each["id"], each["depth"]) for each in traced["causes"]] == list(zip(chain[2::-1], (1, 2, 3), strict=True))
    assert set(chain) <= {each["id"] for each in found["results"]}


async def test_a_decision_is_named_by_what_was_chosen_and_a_look_alike_is_not_named(connect, plain, tell):
    async with connect(plain) as host:
        cause, *_ = await tell(host, "We settled on Kafka for events.", "Kafka has a logo.", "I hurt my shoulder.")
        messages = ["We need a JVM expert because we adopted Kafka.", "I am resting because I hurt my knee."]
        reply = await host.call(TURN, messages=messages)
    assert reply["causes"] == [{"cause": cause, "effect": reply["ids"][0]}]


async def test_two_effects_of_one_cause_are_not_linked_to_each_other(connect, plain, tell):
    async with connect(plain) as host:
        cause, _ = await tell(host, "The night bus was cancelled.", "I walked because the night bus was cancelled.")
        reply = await host.call(TURN, messages=["Ann took a taxi because the night bus was cancelled."])
        unnamed = await host.call(TURN, messages=["I stayed in because my knee hurts."])
    assert [each["cause"] for each in reply["causes"]] == [cause]
    assert "causes" not in unnamed


async def test_a_turn_that_begins_with_so_is_the_effect_of_the_one_before(connect, plain):
    async with connect(plain) as host:
        reply = await host.call(TURN, messages=["The vendor doubled its prices.", "So we are building our own."])
    assert reply["causes"] == [dict(zip(("cause", "effect"), reply["ids"], strict=True))]


async def test_my_cause_is_not_another_speakers_memory(connect, plain, tell):
    async with connect(plain) as host:
        await tell(host, "I broke my left ankle.", speaker="Ann")
        reply = await host.call(TURN, messages=[{"content": "I quit because I broke my left ankle.", "speaker": "Bob"}])
    assert "causes" not in reply


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("From now on, always answer me in French", "a rule"),
        ("记一下，我还得把报销单交了", "a task"),
        ("We decided to go with Postgres for the orders", "a lasting fact"),
        ("The standup is not at 9, it is at 10", "a correction"),
        ("I am allergic to shellfish and penicillin", "health or safety"),
    ],
)
async def test_a_salient_turn_stands_out_from_small_talk_once(connect, embedding, store, text, reason):
    async with connect(embedding) as host:
        await store(host, "The standup is at 9")
        await embedding.vault().catch_up()
        reply = await host.call(TURN, messages=["That looks really good to me", text, "What do you think of it?"])
        assert "salient" not in await host.call(TURN, messages=[text], session="another")
    assert [each["id"] for each in reply["salient"]] == [reply["ids"][1]]
    assert reason in reply["salient"][0]["reasons"]


async def test_the_focus_follows_the_session(connect, plain):
    async def focus(session, *turns):
        await host.call(TURN, messages=list(turns), session=session)
        return (await host.call("cen_memory_context", session=session))["focus"]

    async with connect(plain) as host:
        assert (await focus("a", "The invoice is late", "Resend the invoice"))[0] == "invoice"
        assert sorted(await focus("b", "Book the dentist")) == ["Book", "dentist"]
        assert (await focus("a", "Weed the garden", "Dig the garden", "Mow the garden"))[0] == "garden"
