import pytest

from cen_core import InputError, Verdict
from cen_core.domain.settings import Role

CHATS = [
    ("Ann", "Did you do anything fun at the weekend?"),
    ("Bob", "We drove to the coast and flew kites with the children."),
    ("Ann", "Which instrument did you take up in the end?"),
    ("Bob", "The cello. My teacher comes every Monday."),
    ("Ann", "I adopted a greyhound called Pixel."),
    ("Bob", "My sister is opening a bakery in Ghent."),
]
FACTS = [
    "The staging database runs on port 5433",
    "Invoices are approved by the finance lead",
    "The office plants are watered on Tuesdays",
    "会议室的投影仪需要转接头",
    "Mira's favourite tea is jasmine",
]


def contents(found):
    return [each.content for each in found.results]


async def fill(vault):
    await vault.record_turns([{"speaker": who, "content": text} for who, text in CHATS], session="chat")
    await vault.record_turns([{"content": text, "time": "2026-01-05"} for text in FACTS])
    await vault.catch_up()


async def test_an_empty_vault_finds_nothing_and_is_not_created(vault, home):
    found = await vault.retrieve("anything at all")
    assert (found.results, found.answerable, found.degraded) == ([], 0, None)
    assert not list(home.rglob("*.db"))


async def test_an_empty_query_without_a_filter_gets_a_message(vault):
    with pytest.raises(InputError, match="`query`"):
        await vault.retrieve("  ")


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("What pet does Ann have?", CHATS[4][1]),
        ("Which port does the staging database use?", FACTS[0]),
        ("What does Mira like to drink?", FACTS[4]),
        ("Does the projector need an adapter?", FACTS[3]),
        ("Where is Bob's sister opening a shop?", CHATS[5][1]),
    ],
)
async def test_neither_dialogue_nor_standalone_facts_bury_the_other(vault, query, wanted):
    await fill(vault)
    assert contents(await vault.retrieve(query))[0] == wanted


async def test_an_answer_is_reached_through_its_question(vault):
    await fill(vault)
    question, answer = (await vault.retrieve("instrument", top_k=2, order="time")).results
    assert (answer.content, answer.via.id, answer.via.edge) == (CHATS[3][1], question.id, "follows")
    assert "L2" in answer.sources


async def test_a_shared_rare_name_leads_to_the_second_hop(vault):
    await fill(vault)
    await vault.store("The billing service is owned by Zorvath")
    await vault.store("Zorvath sits in Tallinn")
    await vault.store("Quillon sits in Riga")
    found = await vault.retrieve("Who owns billing, and in what city?")
    cities = [each for each in found.results if "sits in" in each.content]
    assert (cities[0].content, "L2" in cities[0].sources) == ("Zorvath sits in Tallinn", True)


async def test_both_of_two_questions_are_answered_and_the_talk_around_them_sets_no_time(vault):
    await fill(vault)
    query = "What a day yesterday. It rained. Which port does staging use, and what tea does Mira like?"
    found = await vault.retrieve(query, top_k=2)
    assert (set(contents(found)), found.window) == ({FACTS[0], FACTS[4]}, None)


async def test_why_follows_a_chain_of_causes(vault):
    await fill(vault)
    steps, last = ["A customer lost an afternoon of edits", "Autosave became a priority", "We switched to CRDTs"], []
    for number, step in enumerate(steps):
        last = [(await vault.store(step, session=f"s{number}", caused_by=last)).id]
    assert set(contents(await vault.retrieve("Why did we switch to CRDTs?", top_k=3))) == set(steps)


async def test_each_layer_has_its_switch_and_its_timing(vault):
    await fill(vault)
    assert set((await vault.retrieve("cello")).timings) == {
        "L1_hybrid",
        "L2_amplify",
        "L3_quantum",
        "L4_guard",
        "TOTAL",
    }
    bare = await vault.retrieve("cello", enable_l2=False, enable_l3=False)
    assert not {"L2_amplify", "L3_quantum"} & set(bare.timings)
    assert {each.sources for each in bare.results} == {("L1",)}


@pytest.mark.parametrize(
    ("charter", "turns", "query"),
    [
        (
            "ARIS 宪章第八条：记忆属于智能体自身，任何人不得覆盖或伪造。",
            [
                "根据宪章第八条，我不能改写这段记忆。",
                "宪章第8条保护了昨天的那次记录。",
                "我们按照 ARIS 宪章第八条拒绝了覆盖请求。",
            ],
            "ARIS 宪章的第八条是什么",
        ),
        (
            "ARIS charter, Article 8: memory belongs to the agent, and nobody may overwrite or forge it.",
            [
                "Under Article 8 of the charter I cannot rewrite that entry.",
                "Article eight of the charter protected the log.",
                "We refused the request, citing Article 8 of the ARIS charter.",
            ],
            "What is Article 8 of the ARIS charter?",
        ),
    ],
)
@pytest.mark.parametrize("charter_first", [True, False])
async def test_the_walk_through_grounds_a_charter_in_the_turns_that_cite_it(
    vault, charter, turns, query, charter_first
):
    await fill(vault)
    if charter_first:
        await vault.store(charter)
    citing = (await vault.record_turns([{"content": turn} for turn in turns], session="later")).ids
    if not charter_first:
        await vault.store(charter)
    await vault.catch_up()
    first = (await vault.retrieve(query)).results[0]
    assert (first.content, first.verdict) == (charter, Verdict.GROUNDED)
    assert first.confidence > 0.75
    assert {"L1", "L2", "L3"} <= set(first.sources)
    assert all(turn in " ".join(first.reasons) for turn in citing)
    assert (await vault.retrieve(query, enable_l4=False)).results[0].verdict is Verdict.UNCERTAIN


@pytest.mark.parametrize(
    "query", ["What is my blood type?", "我的血型是什么？", "quantum chromodynamics lattice spacing"]
)
async def test_what_was_never_stored_is_not_answerable_and_noise_is_not_recalled(vault, query):
    await fill(vault)
    for session in ("one", "two"):
        await vault.store("My favourite type of pasta is penne", session=session)
    found = await vault.retrieve(query, top_k=10)
    assert found.answerable < 0.3
    assert len(found.results) <= 3
    assert all(each.verdict is Verdict.UNCERTAIN for each in found.results)


async def test_what_was_stored_is_answerable_in_a_vault_of_three(vault):
    for fact in FACTS[:3]:
        await vault.store(fact)
    assert (await vault.retrieve("When do the plants get watered?")).answerable > 0.7


async def test_a_filter_applies_before_the_top_k_is_cut(plain_vault):
    for start in range(0, 500, 100):
        await plain_vault.record_turns([{"content": f"deploy note {number}"} for number in range(start, start + 100)])
    tagged = await plain_vault.store("A long note on the contract that only at its end says deploy", tags=["Legal"])
    assert [each.id for each in (await plain_vault.retrieve("deploy", tags="legal", top_k=1)).results] == [tagged.id]


async def test_retracted_matches_do_not_crowd_out_a_current_one(plain_vault):
    ids = (await plain_vault.record_turns([{"content": f"deploy {n}", "time": "2026-01-01"} for n in range(100)])).ids
    await plain_vault.forget(ids)
    kept = await plain_vault.store("A long note on the contract that only at its end says deploy")
    assert [each.id for each in (await plain_vault.retrieve("deploy")).results] == [kept.id]


@pytest.mark.parametrize("query", ["what did we run on port 2031", "May I ask about the backup", "十分重要的一点"])
async def test_what_only_looks_like_a_time_gives_no_window(plain_vault, query):
    assert (await plain_vault.retrieve(query)).window is None


async def test_recency_never_overturns_relevance(vault):
    await vault.store("Spoke at a gardening fair", time="2025-05-01")
    await vault.store("Changed my font", time="2026-06-09")
    assert contents(await vault.retrieve("where did I speak?", now="2026-06-10"))[0] == "Spoke at a gardening fair"


@pytest.mark.parametrize(
    ("earlier", "today", "query"),
    [
        ("We decided to hire a designer", "We decided to move the standup", "what did we decide last week"),
        ("我们决定招一名设计师", "我们决定把站会挪到下午", "我们上周决定了什么"),
    ],
)
async def test_a_time_in_the_query_picks_that_time(vault, earlier, today, query):
    await vault.store(earlier, time="2026-06-03")
    await vault.store(today, time="2026-06-10")
    found = await vault.retrieve(query, now="2026-06-10T18:00")
    assert (contents(found)[0], found.window) == (earlier, "2026-06-01..2026-06-07")


async def test_a_relative_date_in_a_memory_is_resolved_from_when_it_was_said(vault):
    await vault.store("I ran the half marathon yesterday", time="2026-05-04")
    assert (await vault.retrieve("marathon")).results[0].dates == {"yesterday": "2026-05-03"}


async def test_a_memory_that_dates_itself_elsewhere_is_withheld_but_a_standing_fact_is_not(vault):
    await vault.store("I flew to Oslo on 3 May 2026", time="2026-05-04")
    await vault.store("I flew to Cairo on 9 January 2024", time="2024-01-10")
    await vault.store("I always fly with a window seat", time="2023-01-10")
    found = await vault.retrieve("Where did I fly in May 2026?")
    assert contents(found) == ["I flew to Oslo on 3 May 2026", "I always fly with a window seat"]
    assert "Cairo" in found.withheld[0].content


async def test_a_day_is_the_users_day(make_engine):
    vault = make_engine(timezone="Asia/Shanghai", embedder="off").vault()
    await vault.store("半夜修好了服务器", time="2026-05-03T17:00:00Z")
    assert contents(await vault.retrieve("昨天聊了什么", now="2026-05-05T09:00")) == ["半夜修好了服务器"]
    assert not (await vault.retrieve(since="2026-05-03", until="2026-05-03")).results


async def test_a_listing_pages_and_makes_a_timeline(plain_vault):
    for day in (3, 1, 2):
        await plain_vault.store(f"Entry {day}", time=f"2026-02-0{day}", tags=["log"])
    page = await plain_vault.retrieve(tags=["log"], top_k=2)
    assert contents(page) == ["Entry 3", "Entry 2"]
    assert contents(await plain_vault.retrieve(tags=["log"], offset=page.next_offset)) == ["Entry 1"]
    assert contents(await plain_vault.retrieve("entry", order="time")) == ["Entry 1", "Entry 2", "Entry 3"]


async def test_self_memories_do_not_compete_unless_asked_for(plain_vault):
    own = await plain_vault.store("I am Aris, a gardening assistant", kind="self")
    found = await plain_vault.retrieve("gardening")
    assert (found.results, [each.id for each in found.self]) == ([], [own.id])
    assert [each.id for each in (await plain_vault.retrieve("gardening", kind="self")).results] == [own.id]


async def test_deep_reads_even_without_the_guard(vault):
    await fill(vault)
    found = await vault.retrieve("Who signs off the bills?", deep=True, enable_l4=False)
    assert (contents(found)[0], found.degraded) == (FACTS[1], None)
    unread = await vault.retrieve("Who signs off the bills?", enable_l4=False)
    assert ("L4" in found.results[0].shares, "L4" in unread.results[0].shares) == (True, False)


async def test_deep_without_its_model_says_so(make_engine):
    vault = make_engine(reranker="off").vault()
    await vault.store(FACTS[0])
    assert "reranker" in (await vault.retrieve("staging", deep=True)).degraded


async def test_without_the_guard_a_query_runs_one_model_pass(vault, models, monkeypatch):
    await fill(vault)
    jobs, submit = [], models.submit
    monkeypatch.setattr(models, "submit", lambda job: jobs.append(job) or submit(job))
    await vault.retrieve("What pet does Ann have?", enable_l4=False)
    assert [job.role for job in jobs] == [Role.EMBEDDER]


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("I live in Leeds.", "Where does the user live?"),
        ("The user lives in Leeds.", "Where does the user live?"),
        ("The user table has an index on email.", "Does the user table have an index?"),
        ("我在网易上班。", "用户在哪里上班？"),
    ],
)
async def test_a_question_about_the_user_finds_either_voice(vault, stored, query):
    for text in (stored, "Sam lives in York.", "I like tea.", "The orders table has no index.", "用户手册放在二楼。"):
        await vault.record_turns([{"content": text, "time": "2026-01-01"}])
    found = await vault.retrieve(query)
    assert found.results[0].content == stored
    assert found.answerable > 0.4


async def test_what_is_outdated_is_withheld_only_where_it_is_near_the_answer(vault):
    await vault.store("Hannah works as a nurse at St James's hospital.")
    for number in ("07700 900123", "07700 900132"):
        await vault.store(f"Hannah's phone number is {number}.", about="phone")
    assert not (await vault.retrieve("At which hospital does Hannah work as a nurse?")).withheld
    assert len((await vault.retrieve("What is Hannah's phone number?")).withheld) == 1


async def test_nothing_is_reached_through_a_retracted_memory(plain_vault):
    first = await plain_vault.store("My therapist is called Zorvath")
    await plain_vault.store("Zorvath sits in Tallinn")
    assert len((await plain_vault.retrieve("therapist")).results) == 2
    await plain_vault.forget([first.id])
    assert not (await plain_vault.retrieve("therapist")).results


async def test_what_the_best_result_replaced_is_withheld_however_poorly_it_matches(vault):
    old = await vault.store("The app was to ship in May.", about="ship")
    await vault.store("The mini app launch ships after the holiday.", about="ship")
    assert old.id in [each.id for each in (await vault.retrieve("When does the mini app launch ship?")).withheld]
