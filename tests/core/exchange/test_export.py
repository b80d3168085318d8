import json
from pathlib import Path

import networkx as nx
import pytest
from markdown_it import MarkdownIt

from cen_core import Engine, InputError, Kind, Settings
from cen_core.domain.options import ExportFormat

SAMPLES = Path(__file__).parent / "samples"
MARKUP = "<script>alert(1)</script> &amp; **bold** [a](b) ![c](d) `e` _f_ \\\n# Title\n1. one\n- two\n===\n    code"


@pytest.fixture
async def engine(tmp_path):
    async with Engine(Settings(home=tmp_path / "home", embedder="off", judge="off", timezone="UTC")) as engine:
        vault = engine.vault()
        old = await vault.store("Ann lives in Berlin.", time="2025-01-01", tags=["home"], confidence=0.9)
        await vault.store("Ann lives in Lisbon.", time="2026-01-01", replaces=[old.id], caused_by=[old.id])
        await vault.store(MARKUP, kind=Kind.SELF, speaker="<b>Bo</b>", source="a\u2028b\x0b")
        await vault.store("My password is Tr0ub4dor&3 and the bell\x07 rang", about="login", expires="2030-01-01")
        await vault.record_turns([{"content": "Is the 会议 on Wednesday?"}, {"content": "Yes", "speaker": "Bo"}])
        await vault.forget([(await vault.store("The gate code is changing.", speaker="Bo")).id])
        await vault.forget([(await vault.store("The locker word is quillfern.")).id], erase=True)
        for name in ("server-memory.jsonl", "notes.txt"):
            await vault.import_from(SAMPLES / name)
        await vault.undo_import()
        yield engine


async def text_of(engine, form=ExportFormat.JSONL, vault=None):
    return "".join([piece async for piece in engine.vault(vault).export(form)])


async def load(engine, text, vault, **options):
    (path := engine.settings.home / "export.jsonl").write_text(text, encoding="utf-8")
    return await engine.vault(vault).import_from(path, **options)


async def test_export_import_export_gives_the_same(engine):
    first = await text_of(engine)
    kinds = {json.loads(line).get("type") for line in first.split("\n")[:-1]}
    assert kinds >= {"mention", "judgement", "link", "retraction", "tombstone"}
    assert not (await load(engine, first, "copy")).skipped
    assert await text_of(engine, vault="copy") == first
    assert await text_of(engine, ExportFormat.GRAPHML, "copy") == await text_of(engine, ExportFormat.GRAPHML)
    for vault in ("copy", None):
        again = await load(engine, first, vault)
        assert (again.added, again.relations) == (0, 0)


async def test_an_import_of_our_own_export_is_undone_whole(engine):
    await load(engine, await text_of(engine), "copy")
    await engine.vault("copy").undo_import()
    assert (await text_of(engine, vault="copy")).count("\n") == 1


async def test_a_retraction_follows_a_speaker_to_the_new_name(engine):
    await load(engine, await text_of(engine), "copy", speakers={"Bo": "Bob"})
    assert "**Bob:** The gate code" in await text_of(engine, ExportFormat.MARKDOWN, "copy")
    assert (await engine.vault("copy").stats()).retracted == 1


@pytest.mark.parametrize("form", ExportFormat)
async def test_no_export_holds_what_was_erased_or_undone(engine, form):
    text = await text_of(engine, form)
    assert "Lisbon" in text
    assert not any(word in text for word in ("quillfern", "boiler", "Tr0ub4dor"))


@pytest.mark.parametrize(
    "damage",
    [
        *({"time": "soon"}, {"time": 1e30}, {"id": "短"}, {"content": None}, {"content": "\ud800"}, {"kind": "poem"}),
        *({"confidence": 7}, {"tags": "home"}, {"clock": 2**62}, {"Time": 1}, {"type": "undo"}, {"speaker": 5}),
    ],
)
async def test_a_record_that_was_edited_wrongly_never_reaches_the_log(engine, damage):
    header, first, second = (await text_of(engine)).split("\n")[:3]
    report = await load(engine, "\n".join([header, json.dumps(json.loads(first) | damage), second]), "copy")
    assert (report.added, report.skipped["a record that cannot be read"].count) == (1, 1)


async def test_a_record_that_could_not_be_read_back_never_reaches_the_log(engine):
    lines = [*(await text_of(engine)).split("\n")[:2], '{"type":"tombstone","mentions":[],"clock":1}']
    report = await load(engine, "\n".join(lines), "copy")
    assert (report.added, report.skipped["a record that cannot be read"].count) == (1, 1)


async def test_markdown_shows_a_memory_as_the_text_that_it_is(engine):
    text = await text_of(engine, ExportFormat.MARKDOWN)
    inlines = [token.children for token in MarkdownIt().parse(text) if token.type == "inline"]
    (parts,) = [parts for parts in inlines if any("alert" in part.content for part in parts)]
    lines = "".join("\n" if part.type == "hardbreak" else part.content * (part.type == "text") for part in parts)
    assert lines.startswith("<b>Bo</b>: " + MARKUP.replace("    code", "code"))
    assert "Ann lives in Berlin.  \n  (2025-01-01T00:00:00+00:00 · home · replaced by at_" in text


async def test_graphml_opens_in_networkx_with_every_kind_of_edge(engine):
    graph = nx.parse_graphml(await text_of(engine, ExportFormat.GRAPHML))
    content = nx.get_node_attributes(graph, "content")
    edges = {(content[one], edge["relation"], content[other]) for one, other, edge in graph.edges(data=True)}
    assert MARKUP in content.values()
    assert edges >= {
        ("Ann lives in Lisbon.", "replaces", "Ann lives in Berlin."),
        ("Ann lives in Berlin.", "causes", "Ann lives in Lisbon."),
        ("Ann_Lee (person)", "works_at", "Acme"),
        ("Yes", "follows", "Is the 会议 on Wednesday?"),
    }


async def test_a_vault_that_does_not_exist_is_not_exported_as_empty(engine):
    with pytest.raises(InputError, match="no vault named 'typo'"):
        await text_of(engine, vault="typo")
