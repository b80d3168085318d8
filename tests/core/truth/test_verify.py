import pytest

from cen_core import Verdict

FACT = "The warehouse opens at 7 in the morning"


@pytest.mark.parametrize(
    ("stored", "claim"),
    [
        ("Nadia is allergic to peanuts", "Nadia has a peanut allergy"),
        ("我养了一只猫", "I have a cat"),
        ("It was a long week. I finally bought a red bicycle. The shop was packed, though.", "I bought a red bicycle"),
    ],
)
async def test_a_paraphrase_is_supported(vault, stored, claim):
    (turn,) = (await vault.record_turns([{"content": stored}])).ids
    verified = await vault.verify(claim)
    assert ([each.id for each in verified.support], verified.conflicts) == ([turn], [])


@pytest.mark.parametrize(
    ("stored", "claim"),
    [(FACT, "The warehouse opens at 9 in the morning"), ("公司的年会在十二月举行", "公司的年会在三月举行")],
)
async def test_a_changed_value_is_an_error_with_the_memory_that_says_otherwise(vault, stored, claim):
    memory = await vault.store(stored)
    verified = await vault.verify(claim)
    assert (verified.verdict, [each.id for each in verified.conflicts]) == (Verdict.ERROR, [memory.id])


async def test_what_the_vault_does_not_cover_is_uncertain_and_nothing_is_written(vault):
    await vault.store(FACT)
    verified = await vault.verify("The warehouse has a green roof")
    assert (verified.verdict, verified.support, verified.conflicts) == (Verdict.UNCERTAIN, [], [])
    assert (await vault.stats()).mentions == 1


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ({}, {}, Verdict.UNCERTAIN),
        ({"session": "a"}, {"session": "a"}, Verdict.UNCERTAIN),
        ({"source": "wiki", "time": "2026-01-01"}, {"source": "wiki"}, Verdict.UNCERTAIN),
        ({"session": "a"}, {"session": "b"}, Verdict.GROUNDED),
        ({"source": "wiki"}, {"source": "email"}, Verdict.GROUNDED),
        ({"time": "2026-01-01"}, {}, Verdict.GROUNDED),
    ],
)
async def test_only_an_independent_mention_grounds(plain_vault, first, second, verdict):
    await plain_vault.store(FACT, **first)
    assert (await plain_vault.store(FACT, **second)).verdict is verdict
    assert (await plain_vault.verify(FACT)).verdict is verdict


async def test_a_paraphrase_from_another_session_grounds_but_a_neighbour_does_not(vault):
    await vault.store("Nadia is allergic to peanuts", session="a")
    assert (await vault.store("Nadia's brother loves almonds", session="b")).verdict is Verdict.UNCERTAIN
    assert (await vault.store("Nadia has a peanut allergy", session="c")).verdict is Verdict.GROUNDED


async def test_echoes_of_our_own_context_ground_nothing(engine, vault):
    await vault.store(FACT, session="a")
    echoes = [{"content": f"<cen-memory>{FACT}</cen-memory>"}, {"content": FACT, "speaker": "assistant"}]
    assert (await vault.record_turns(echoes, session="b")).ids[0] is None
    assert (await vault.verify(FACT)).verdict is Verdict.UNCERTAIN


async def test_a_question_is_not_said_to_be_uncovered(plain_vault):
    await plain_vault.store("We use Redis")
    assert (await plain_vault.verify("Do we use Redis?")).reasons == [
        "it states nothing to check: to ask a question, search"
    ]
