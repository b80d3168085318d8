import random

import pytest

from cen_core import InputError
from cen_core.cognition.psilang.syntax import parse

RUN, STATS, TRACE = "psilang_run", "cen_memory_pipeline_stats", "cen_memory_trace"
PROGRAM = """
# An incident, and what came of it.
disk = learn("The disk filled up with logs", tags=["ops"], kind=episode)
修复 = learn(“日志现在每天轮转”,
    caused_by=disk, confidence=0.9)
near = observe('a full disk', top_k=1); entangle(near, learn("Alerts fire at \\"80%\\" of C:\\data"), prevents)
amplify(修复)
"""


@pytest.mark.parametrize("program", [PROGRAM, "\ufeff" + PROGRAM.replace("\n", "\r\n")])
async def test_later_statements_use_the_results_of_earlier_ones(connect, embedding, store, program):
    async with connect(embedding) as host:
        await store(host, "The canteen serves soup")
        disk, fix, near, alert, edge, raised = (await host.call(RUN, program=program))["steps"]
        traced = await host.call(TRACE, id=disk["ids"][0])
    assert (near["name"], near["line"], near["ids"]) == ("near", 6, disk["ids"])
    assert (traced["kind"], traced["tags"], traced["effects"][0]["content"]) == ("episode", ["ops"], "日志现在每天轮转")
    assert (traced["links"][0]["relation"], traced["links"][0]["content"]) == (
        "prevents",
        'Alerts fire at "80%" of C:\\data',
    )
    assert edge["edges"][0]["effect"] == alert["stored"]["id"]
    assert raised["strengths"] == {fix["ids"][0]: 0.5, disk["ids"][0]: 0.25}
    assert traced["strength"] == 0.25


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ('learn("open', 7, "not closed"),
        ('learn("a" "b")', 11, "expected ) or a comma"),
        ('learn("a"', 10, "expected ) or a comma"),
        ("learn(@)", 7, "cannot stand outside quotes"),
        ("forget(a)", 1, "The verbs are learn"),
        ("amplify(nobody)", 9, "no earlier statement"),
        ("amplify(at_aaaaaaaaaaaaaaaa)", 1, "no memory at_aaaa"),
        ("amplify(a, by=7)", 1, "`by`"),
        ('learn("Snow", colour="red")', 15, "unknown"),
        ('learn("Snow", "fact")', 1, "too many"),
        ("entangle(a)", 1, "`effect` is missing"),
        ("entangle(a, a)", 1, "different memories"),
        ('learn("Snow is likely", confidence=0.1)', 1, "below the threshold"),
        ('learn("The boiler is not in the cellar, it is in the attic")', 1, "contradicts a rule"),
        ('observe("boiler")', 1, "the embedder is switched off"),
        ("amplify(" * 9 + "a" + ")" * 9, 72, "nested 8 deep"),
        ("amplify(a);" * 100, 1097, "100 calls"),
    ],
)
async def test_a_fault_gives_its_place_and_nothing_is_written(connect, plain, line, column, message):
    async with connect(plain) as host:
        error = await host.error(RUN, program=f'a = learn("The boiler is in the cellar", kind=rule)\n{line}')
    assert f"line 2, column {column}:" in error
    assert message in error
    assert await plain.backend.open("default", create=False) is None


async def test_statements_meet_the_vault_and_each_other_at_the_gates(connect, plain, store):
    async with connect(plain) as host:
        (old,) = await store(host, "The standup is at 9")
        program = """
            learn("The standup is not at 9, it is at 10")
            port = learn("The port is 80")
            learn("The port is not 80, it is 8080")
            desk = learn("My desk is by the door")
            learn("I sit at the window", replaces=desk)
            learn("The wifi password is hunter2xyz")
        """
        steps = [each["stored"] for each in (await host.call(RUN, program=program))["steps"]]
        assert "hunter2xyz" not in (await host.call(TRACE, id=steps[5]["id"]))["content"]
    assert [each["replaced"] for each in steps] == [[old], [], [steps[1]["id"]], [], [steps[3]["id"]], []]


async def test_the_judge_compares_the_statements_of_one_program(connect, engine):
    program = 'learn("Mira lives in Berlin", time="2026-01-01"); learn("Mira has moved to Lisbon"); observe("Mira")'
    async with connect(engine) as host:
        old, new, seen = (await host.call(RUN, program=program))["steps"]
    replaced = new["stored"]["replaced"]
    assert [*replaced, *(each["id"] for each in new["stored"]["conflicts"])] == old["ids"]
    assert set(seen["ids"]) == {*old["ids"], *new["ids"]} - set(replaced)


async def test_an_empty_or_overlong_program_is_refused(connect, plain):
    async with connect(plain) as host:
        assert "no statement" in await host.error(RUN, program="# nothing\n;")
        assert "`program`" in await host.error(RUN, program="#" * 100_001)
        assert "nested" in await host.error(RUN, program="learn(" + "[" * 90_000)


def test_any_text_is_parsed_or_refused_with_a_place():
    chance, pieces = random.Random(0), [*"()[]=,;\n\"'“”#\\ -.", "learn", "a", "1", '"text"', "a(", "\0"]
    errors = []
    for _ in range(2000):
        try:
            parse("".join(chance.choices(pieces, k=chance.randrange(12))))
        except InputError as error:
            errors.append(str(error))
    assert 1000 < len(errors) < 2000
    assert all(
        each.startswith("`program`: line ") and "None" not in each and "expected ." not in each for each in errors
    )
