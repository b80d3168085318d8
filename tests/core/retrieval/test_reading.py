"""What comes of the reader's and the arbiter's word. Both are scripted, so a failure here is not a model's."""

from concurrent.futures import Future

import pytest

from cen_core import ModelError
from cen_core.domain.claims import Intent
from cen_core.domain.settings import Role
from tests.core.scripted import Scripted

OLD, NEW, QUESTION = "With my budget of $600, which pair?", "With my budget of $650, where do I start?", "My budget?"


@pytest.fixture
def scripted():
    return Scripted().says(f"|| {NEW}", OLD, replaces=0.9)


@pytest.fixture
def vault(make_engine, scripted):
    return make_engine(scripted).vault()


async def say(vault, text, time, speaker="user"):
    return (await vault.record_turns([{"content": text, "time": time, "speaker": speaker}])).ids[0]


def marks(found):
    return [(each.id, each.superseded_by, each.conflicts) for each in found.results]


async def test_a_later_answer_goes_first_and_is_quoted_and_nothing_is_written(vault, scripted):
    old, new = await say(vault, OLD, "2026-01-01"), await say(vault, NEW, "2026-02-01")
    found = await vault.retrieve(QUESTION)
    assert marks(found) == [(new, None, ()), (old, new, ())]
    assert f'later: "{NEW}" (2026-02-01)' in found.results[1].reasons
    assert [each.superseded_by for each in (await vault.retrieve(since="2025-01-01")).results] == [None, None]
    asked = len(scripted.asked)
    assert marks(await vault.retrieve(QUESTION)) == marks(found)
    assert len(scripted.asked) == asked


async def test_the_context_leaves_out_what_is_overridden(vault):
    _, new = await say(vault, OLD, "2026-01-01"), await say(vault, NEW, "2026-02-01")
    assert [each.id for each in (await vault.context(QUESTION)).memories] == [new]


async def test_nothing_is_outdated_for_a_question_on_the_past(vault, scripted):
    scripted.sorts["at first"] = Intent.PAST
    await say(vault, OLD, "2026-01-01"), await say(vault, NEW, "2026-02-01")
    assert [each.superseded_by for each in (await vault.retrieve("My budget at first?")).results] == [None, None]


async def test_what_was_said_after_the_time_asked_about_overrides_nothing(vault):
    old, _ = await say(vault, OLD, "2026-01-01"), await say(vault, NEW, "2026-02-01")
    assert marks(await vault.retrieve(QUESTION, as_of="2026-01-15")) == [(old, None, ())]


async def test_a_filter_hides_the_later_text_but_not_the_mark(vault):
    old, new = await say(vault, OLD, "2026-01-01"), await say(vault, NEW, "2026-02-01")
    assert marks(await vault.retrieve(QUESTION, until="2026-01-15")) == [(old, new, ())]


async def test_a_text_that_does_not_answer_overrides_nothing_and_lowers_answerable(vault, scripted):
    scripted.beside_the_point = ("$650", "shoes")
    old, _ = await say(vault, OLD, "2026-01-01"), await say(vault, NEW, "2026-02-01")
    found = await vault.retrieve(QUESTION)
    assert (marks(found)[0], found.answerable > 0.5) == ((old, None, ()), True)
    scripted.beside_the_point = ("budget",)
    assert (await vault.retrieve("Ann's budget?")).answerable < 0.2


@pytest.mark.parametrize("weaker", ["assistant", "pin"])
async def test_the_assistant_or_a_text_against_a_pin_only_conflicts(vault, weaker):
    old = await say(vault, OLD, "2026-01-01")
    new = await say(vault, NEW, "2026-02-01", "assistant" if weaker == "assistant" else "user")
    if weaker == "pin":
        await vault.pin(old)
    assert (old, None, (new,)) in marks(await vault.retrieve(QUESTION))


async def test_a_retracted_text_overrides_nothing(vault):
    old, new = await say(vault, OLD, "2026-01-01"), await say(vault, NEW, "2026-02-01")
    await vault.forget([new])
    assert marks(await vault.retrieve(QUESTION)) == [(old, None, ())]


async def test_a_logged_mark_holds_only_for_the_part_that_changed(make_engine):
    both, later = "Ledgerly uses Poetry. Priya leads the team.", "Ledgerly uses uv."
    runner = Scripted().says("leads", both).says(later, "Poetry", replaces=0.99)
    vault = make_engine(runner).vault()
    old, new = [(await vault.store(text, time="2026-01-01")).id for text in (both, later)]
    assert (old, new, ()) in marks(await vault.retrieve("What does Ledgerly use?"))
    runner.beside_the_point = ("uv",)
    first, *_ = (await vault.retrieve("Who leads Ledgerly?")).results
    assert (first.id, first.superseded_by) == (old, None)
    assert f'another part of it has changed: "{later}" (2026-01-01)' in first.reasons


@pytest.mark.parametrize(("judged", "fate"), [(0.01, "good"), (0.6, "superseded"), (0.95, "withheld")])
async def test_the_judge_has_its_say_on_two_one_line_facts(make_engine, judged, fate):
    old, new = "My budget is $600", "My budget is $650"
    vault = make_engine(Scripted(judged).says(f"|| {new}", old, replaces=0.7)).vault()
    first, _ = [(await vault.store(text)).id for text in (old, new)]
    found = await vault.retrieve(QUESTION)
    fates = {each.id: "superseded" if each.superseded_by else "good" for each in found.results}
    assert (fates | {each.id: "withheld" for each in found.withheld})[first] == fate
    assert not any(each.conflicts for each in found.results)


async def test_a_claim_is_checked_without_the_reader(make_engine):
    vault = make_engine(Scripted().says("$650", "$600", replaces=0.99), reranker="off").vault()
    later = await say(vault, NEW, "2026-02-01")
    found = await vault.verify("My budget is $600")
    assert (found.verdict, [each.id for each in found.conflicts], found.degraded) == ("error", [later], None)


async def test_a_turn_its_echo_and_its_note_are_one_result_and_one_witness_with_one_fate(make_engine):
    vault = make_engine(Scripted().says("|| We deploy to Fly.io", "eroku", replaces=0.9)).vault()
    turn = await say(vault, "ok so we deploy to heroku", "2026-01-01T09:00Z")
    echo = await say(vault, "Okay, we deploy to Heroku.", "2026-01-01T09:01Z", "assistant")
    note = (await vault.store("We deploy to Heroku", time="2026-01-01T09:45Z")).id
    (only,) = (await vault.retrieve("Where do we deploy?")).results
    assert ({only.id, *only.copies}, only.verdict) == ({turn, echo, note}, "uncertain")
    assert only.id != echo
    new = await say(vault, "We deploy to Fly.io", "2026-03-01")
    assert [each.superseded_by for each in (await vault.retrieve("Where do we deploy?")).results] == [None, new]


@pytest.mark.parametrize(("role", "lack"), [(Role.RERANKER, "not read"), (Role.ARBITER, "not checked for later")])
@pytest.mark.parametrize("fault", ["broken", "took too long"])
async def test_without_a_model_the_results_come_and_say_what_they_lack(make_engine, scripted, role, lack, fault):
    def submit(job, working=scripted.submit):
        if job.role is not role or not job.pairs:
            return working(job)
        answer = Future()
        if fault == "broken":
            answer.set_exception(ModelError(fault))
        return answer

    scripted.submit = submit
    vault = make_engine(scripted, model_wait=0.5).vault()
    await say(vault, OLD, "2026-01-01"), await say(vault, NEW, "2026-02-01")
    found = await vault.retrieve(QUESTION)
    assert (len(found.results), lack in found.degraded, fault in found.degraded) == (2, True, True)


@pytest.mark.parametrize(("source", "outcome"), [(None, "stored"), ("a web page", "refused")])
async def test_a_later_rule_replaces_the_earlier_unless_it_comes_from_elsewhere(make_engine, source, outcome):
    vault, rules = (
        make_engine(Scripted(0.99)).vault(),
        ["Format with black, 88 columns", "Format with ruff, 100 columns"],
    )
    await vault.store(rules[0], kind="rule")
    assert (await vault.store(rules[1], kind="rule", source=source)).status == outcome
    assert [each.content for each in (await vault.context()).rules] == [rules[source is None]]


@pytest.mark.parametrize(("idle", "is_marked"), [((), True), (("gym",), False)])
async def test_a_mere_doubt_stands_only_if_its_text_speaks_to_the_question(make_engine, idle, is_marked):
    scripted = Scripted().says("gym", "rent", replaces=0.6)
    vault = make_engine(scripted).vault()
    rent = await vault.store("The monthly rent is 900", time="2026-01-01")
    await vault.store("The monthly gym fee is 40", time="2026-02-01")
    assert all(each.conflicts for each in (await vault.retrieve(since="2025-01-01")).results)
    scripted.beside_the_point = idle
    (found,) = (each for each in (await vault.retrieve("The monthly rent?")).results if each.id == rent.id)
    assert bool(found.conflicts or found.superseded_by) is is_marked
