import random

import pytest

from cen_core.cognition.alignment import align
from cen_core.language.relations import Part, Triple, triples

CROSS = "thought_detect_crossings"
CASES = [
    (
        "The sun attracts the planets, so the planets orbit the sun.",
        "The nucleus pulls electrons, and the electrons circle the nucleus.",
        "The sun and the planets are painted on the nursery ceiling.",
        {"sun": "nucleus", "planets": "electrons"},
    ),
    (
        "Retries overload the database, and the slow database triggers more retries. A breaker limits retries.",
        "Withdrawals overwhelm a bank, and the bank provokes further withdrawals. A holiday restricts withdrawals.",
        "The database dashboard has a chart of retries next to the breaker panel.",
        {"Retries": "Withdrawals", "database": "bank", "breaker": "holiday"},
    ),
    (
        "病毒入侵细胞，抗体阻止病毒。",
        "黑客攻击服务器，防火墙挡住黑客。",
        "病毒、细胞和抗体是下周生物课的考点。",
        {"病毒": "黑客", "细胞": "服务器", "抗体": "防火墙"},
    ),
    (
        "A pump pushes water, and a valve restricts the water.",
        "电池驱动电流，电阻限制电流。",
        "The water pump and its valve were a gift from Ann.",
        {"pump": "电池", "water": "电流", "valve": "电阻"},
    ),
]


def mapping(result):
    return {each["source"]: each["target"] for each in result["mapping"]}


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("The filter blocks spam, which floods the inbox.", ["filter prevents spam", "spam overloads inbox"]),
        ("The server is protected by a firewall.", ["firewall protects server"]),
        ("Plants need light. They produce oxygen.", ["light enables Plants", "Plants produces oxygen"]),
        ("The cache does not store errors.", ["cache not stores errors"]),
        ("The heron stalks the frog.", ["heron stalk frog"]),
        ("The control of the flow is a problem.", []),
        ("电子被原子核吸引。", ["原子核 attracts 电子"]),
        ("心脏把血液输送到全身。", ["心脏 carries 血液"]),
    ],
)
def test_relations_are_read_from_the_order_of_words(text, stated):
    assert [f"{each.source.name} {each.relation} {each.target.name}" for each in triples(text)] == stated


@pytest.mark.parametrize("seed", range(20))
def test_an_alignment_is_one_to_one_and_finds_a_renamed_system(seed):
    chance = random.Random(seed)
    parts, twins = ([Part(f"{side}{n}", "") for n in range(6)] for side in "ab")
    edges = [(chance.randrange(n), relation, n) for n, relation in enumerate("vwxyz", 1)]
    own, twin = ([Triple(side[a], relation, side[b]) for a, relation, b in edges] for side in (parts, twins))
    chance.shuffle(twin)
    assert align(own, twin, {}).score == pytest.approx(1)
    assert align(own, twin, {}).mapping == dict(zip(parts, twins, strict=True))
    stray = align(
        own, [Triple(a, chance.choice("vwxyz"), b) for a, b in (chance.sample(twins, 2) for _ in range(9))], {}
    )
    assert 0 < stray.score < 1
    assert len(set(stray.mapping.values())) == len(stray.mapping)
    assert all((stray.mapping[a.source], stray.mapping[a.target]) == (b.source, b.target) for a, b in stray.matches)


async def test_a_memory_built_alike_ranks_above_one_that_shares_words(connect, embedding, store):
    async with connect(embedding) as host:
        await store(host, *(text for case in CASES for text in case[1:3]))
        for query, analogue, _, parts in CASES:
            best = (await host.call(CROSS, query=query))["results"][0]
            assert (best["content"], mapping(best)) == (analogue, parts)


async def test_a_memory_of_the_same_domain_is_no_crossing(connect, embedding, store):
    query, analogue, *_ = CASES[0]
    async with connect(embedding) as host:
        own, _, wanted = await store(
            host, query, "The sun pulls the planets, and the planets circle the sun.", analogue
        )
        for asked in (query, own):
            assert (await host.call(CROSS, query=asked))["results"][0]["id"] == wanted


async def test_with_no_query_it_pairs_the_latest_memories(connect, plain, store):
    async with connect(plain) as host:
        assert "give a `query`" in (await host.call(CROSS))["notes"][0]
        stored = await store(host, *CASES[0][:3], CASES[2][0])
        reply = await host.call(CROSS)
    assert [{each["id"], each["like"]} for each in reply["results"]] == [set(stored[:2])]
    assert "structure alone" in reply["degraded"]


async def test_the_graph_gives_structure_too(connect, plain):
    async with connect(plain) as host:
        first = await host.call("causal_learn", cause="Drought", effect="Wildfires")
        await host.call("causal_learn", cause="Firebreaks", effect="Wildfires", relation="prevents")
        await host.call("causal_learn", cause="Stale caches", effect="Wrong prices")
        await host.call("causal_learn", cause="Short lifetimes", effect="Wrong prices", relation="blocks")
        by_id = (await host.call(CROSS, query=first["effect"]))["results"][0]
        by_text = (await host.call(CROSS, query="Sugar causes decay, and fluoride prevents decay"))["results"]
        assert "no relation" in (await host.call(CROSS, query="glaciers"))["notes"][0]
    assert mapping(by_id) == {"Drought": "Stale caches", "Wildfires": "Wrong prices", "Firebreaks": "Short lifetimes"}
    assert {mapping(each)["decay"] for each in by_text} == {"Wildfires", "Wrong prices"}


async def test_it_says_when_the_results_are_only_near_and_the_self_is_never_one(connect, embedding, store):
    async with connect(embedding) as host:
        (near,) = await store(host, "A long queue at the post office")
        await store(host, "I am a clerk, and my patience limits my speed", kind="self")
        await embedding.vault().catch_up()
        reply = await host.call(CROSS, query="The single checkout limits the line of waiting shoppers")
    assert [each["id"] for each in reply["results"]] == [near]
    assert "only near" in reply["notes"][0]


async def test_a_topic_starts_from_the_memory_that_best_matches_it(connect, embedding, store):
    async with connect(embedding) as host:
        heart, pump, _ = await store(
            host,
            "The heart pushes blood through the arteries, and a clot blocks the arteries.",
            "The pump pushes water through the pipes, and limescale blocks the pipes.",
            "The canteen serves soup on Mondays.",
        )
        best = (await host.call(CROSS, query="heart and blood"))["results"][0]
    assert (best["id"], best["like"], mapping(best)["heart"]) == (pump, heart, "pump")
