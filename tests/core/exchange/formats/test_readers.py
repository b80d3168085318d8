import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from cen_core.domain.atom import Kind
from cen_core.domain.errors import InputError
from cen_core.domain.options import DateOrder, Format, Options
from cen_core.exchange import reading
from cen_core.exchange.found import Notice, Saying, Skip, Tie
from cen_core.exchange.sources import Source

SAMPLES = Path(__file__).parents[1] / "samples"
NINE = datetime(2026, 3, 1, 9, tzinfo=UTC).timestamp()
MIDNIGHT, DAY = NINE - 9 * 3600, 86_400
TURNS = [
    ("Ann", NINE, "I moved to Oslo, near the harbour."),
    ("Bo", NINE + 300, "我下个月也要搬到奥斯陆。"),
    ("Ann", NINE + 13 * DAY + 9.5 * 3600, "The café downstairs opens at seven."),
]
EXPECTED = {
    "chatgpt.json": (
        Format.CHATGPT,
        ("user", NINE + 10.5, "I moved to Oslo last week."),
        ("assistant", NINE + 14, "Oslo has six tram lines."),
        ("user", NINE + 14, "我的猫叫年糕，今年三岁。"),
    ),
    "claude.json": (
        Format.CLAUDE,
        ("user", NINE, "I planted garlic in the north bed."),
        ("assistant", NINE + 9, "Harvest the garlic in July."),
    ),
    "claude-code.jsonl": (
        Format.CLAUDE_CODE,
        ("user", NINE + 1, "The billing service uses Postgres 16."),
        ("assistant", NINE + 2, "I will pin Postgres 16 in the compose file.\n\nThe tests need it too."),
        ("user", NINE + 8, "Deploy the billing service on Tuesdays."),
    ),
    "server-memory.jsonl": (
        Format.SERVER_MEMORY,
        *((None, None, text) for text in ("Ann_Lee (person)", "Ann_Lee: Lives in Oslo", "Ann_Lee: Drinks green tea")),
        *((None, None, text) for text in ("Acme", "Ann_Lee works at Acme")),
    ),
    "mem0.json": (Format.MEM0, ("ann", NINE, "Lives in Oslo"), ("bo", NINE + 13 * DAY, "每周三晚上练习大提琴")),
    "mem0-export.md": (
        Format.NOTES,
        (None, NINE, "Billing moves to Postgres 16.\n\nThe old cluster stays until May."),
        (None, NINE + 13 * DAY, "Branches are named after their ticket."),
    ),
    "memory-service.json": (
        Format.MEMORY_SERVICE,
        (None, NINE, "We use Postgres 16 for billing."),
        (None, None, "The office is on the third floor."),
    ),
    "notes.md": (
        Format.NOTES,
        (None, MIDNIGHT, "Garden: The garlic is in the north bed,\nnext to the old pear tree."),
        (None, MIDNIGHT, "Garden: Water the tomatoes every second day\n  - but not in the rain"),
        (None, MIDNIGHT, "Garden: 周五要给月季施肥"),
        (None, MIDNIGHT + 13 * DAY, "Garden: To start the pump, run:\n\n```sh\n# as root\npump --on\n```"),
    ),
    "notes.txt": (
        Format.NOTES,
        (None, None, "The spare key is with the neighbour."),
        (None, None, "备份放在D盘。"),
        (None, None, "The boiler was serviced by a firm\nfrom the next town."),
    ),
    "turns.csv": (Format.CSV, *TURNS),
}


def read(path, text=None, **options):
    if text is not None:
        path.write_bytes((text if isinstance(text, str) else json.dumps(text)).encode())
    return list(reading.read(Source.of_file(path), Options(**options)))


def only(kind, found):
    return [each for each in found if isinstance(each, kind)]


def said(found):
    return [(each.speaker, each.time, each.content) for each in only(Saying, found)]


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("on_windows", [False, True])
def test_each_format_is_recognised_and_only_what_was_said_is_kept(name, on_windows, tmp_path):
    text = "\ufeff" + sample(name).replace("\n", "\r\n") if on_windows else sample(name)
    found = read(tmp_path / (name.upper() if on_windows else name), text)
    assert (found[0], *said(found)) == EXPECTED[name]
    assert not any(skip.faulty for skip in only(Skip, found))


@pytest.mark.parametrize(("encoding", "name"), [("gb18030", "turns.csv"), ("utf-16", "chatgpt.json")])
def test_another_encoding_is_refused_until_it_is_named(encoding, name, tmp_path):
    (path := tmp_path / name).write_text(sample(name), encoding=encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert said(read(path, encoding=encoding)) == list(EXPECTED[name][1:])


def test_one_bad_conversation_does_not_end_an_export(tmp_path):
    good = json.loads(sample("chatgpt.json"))[0]
    good["mapping"]["n3"]["message"]["content"]["parts"] = ["I moved to Oslo last week.\ude00"]
    good["update_time"] = float("nan")
    loop = {"id": "loop", "current_node": "a", "mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}}
    found = read(tmp_path / "conversations.json", [{"id": "bad", "mapping": {"n": 7}}, None, loop, good])
    assert said(found) == list(EXPECTED["chatgpt.json"][1:])
    assert [skip.where[:6] for skip in only(Skip, found) if skip.faulty] == ["item 1", "item 2"]


def test_a_conversation_that_names_no_last_message_ends_at_its_newest(tmp_path):
    conversation = json.loads(sample("chatgpt.json"))[0] | {"current_node": None}
    conversation["mapping"]["n8"]["message"]["create_time"] = NINE + 14
    assert said(read(tmp_path / "a.json", conversation)) == list(EXPECTED["chatgpt.json"][1:])


def test_claudes_memories_are_read_as_notes(tmp_path):
    memories = [{"conversations_memory": "**Work**\n\nAnn edits maps.", "project_memories": {"p": "The atlas is due."}}]
    assert [each[2] for each in said(read(tmp_path / "memories.json", memories))] == [
        "Work: Ann edits maps.",
        "The atlas is due.",
    ]


def test_a_knowledge_graph_reads_the_same_in_its_three_forms(tmp_path):
    relation, entity = map(json.loads, sample("server-memory.jsonl").splitlines())
    lines = read(SAMPLES / "server-memory.jsonl")
    assert read(tmp_path / "memory.json", sample("server-memory.jsonl")) == lines
    assert read(tmp_path / "graph.json", {"entities": [entity], "relations": [relation]}) == lines
    ties = {(tie.source.content, tie.relation, tie.target.content) for tie in only(Tie, lines)}
    assert ("Ann_Lee (person)", "works_at", "Acme") in ties


@pytest.mark.parametrize(
    ("export", "notice"),
    [
        ([{"id": number, "memory": f"Fact {number}"} for number in range(20)], "top_k"),
        ({"count": 9, "next": "page=2", "results": [{"id": 1, "memory": "A fact"}]}, "one page of several"),
        ({"total_memories": 9, "memories": [{"content": "A fact", "content_hash": "a"}]}, "1 of the service's 9"),
    ],
)
def test_an_export_that_looks_incomplete_says_so(export, notice, tmp_path):
    (found,) = only(Notice, read(tmp_path / "a.json", export))
    assert notice in found.text


@pytest.mark.parametrize(
    "text",
    [
        "Notes;;;\nExported 2026;;;\n;;;\n Session ;TEXT;Speaker;Time\n{};{};{};01.03.2026 09:00\n;;;\n"
        "{};{};{};01.03.2026 09:05\n{};{};{};14.03.2026 18:30\n",
        "sep=\t\n会话\t内容\t说话人\t日期\t时间\n{}\t{}\t{}\t2026年3月1日\t9:00\n{}\t{}\t{}\t2026年3月1日\t9:05\n"
        "{}\t{}\t{}\t2026年3月14日\t下午6:30",
        'chat,body,from,created_at\r{}, "{}",{},3/1/2026 9:00 AM\r{},{},{},3/1/2026 9:05 AM\r'
        "{},{},{},3/14/2026 6:30 PM\r",
    ],
)
def test_a_table_reads_the_same_as_spreadsheets_save_it(text, tmp_path):
    cells = [cell for speaker, _, content in TURNS for cell in ("s1", content, speaker)]
    assert said(read(tmp_path / "a.csv", text.format(*cells))) == TURNS


def test_ambiguous_dates_stop_a_table_before_its_first_row(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,date\nFirst fact,2026-01-01\nSecond fact,01/03/2026\n")
    found = reading.read(Source.of_file(path), Options())
    assert next(found) is Format.CSV
    with pytest.raises(InputError, match=r"line 3, '01/03/2026'.*--date-order"):
        next(found)
    assert said(read(path, date_order=DateOrder.DMY))[1] == (None, MIDNIGHT, "Second fact")


def test_a_row_that_cannot_be_read_is_named_and_the_rest_are_kept(tmp_path):
    found = read(tmp_path / "a.csv", "date,text,mood\n,Tea, not coffee,calm\nsoon,A fact,\n,Undated fact,\n")
    assert said(found) == [(None, None, "Undated fact")]
    assert only(Saying, found)[0].kind is Kind.FACT
    assert [skip.where[:6] for skip in only(Skip, found)] == ["line 2", "line 3"]
    assert "Not read: mood" in only(Notice, found)[0].text


def test_a_quote_that_is_left_open_does_not_swallow_the_rows_below(tmp_path):
    with pytest.raises(InputError, match="line 2"):
        read(tmp_path / "a.csv", 'speaker,text\nAnn,"Open\nBo,Next\n')


def test_plain_json_objects_are_read_as_a_table(tmp_path):
    rows = [{"role": speaker, "ts": time, "content": content} for speaker, time, content in TURNS]
    assert said(read(tmp_path / "a.json", [{"role": "system", "content": "Be brief."}, *rows])) == TURNS


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("notes.txt", "neighbour.", "\x1b[32mneighbour.\x1b[0m\0"),
        ("server-memory.jsonl", '"name": "Ann_Lee', '"name": "Ann_Lee\\u0000'),
    ],
)
def test_colour_codes_and_padding_change_nothing(tmp_path, name, old, new):
    text = (SAMPLES / name).read_text(encoding="utf-8")
    assert old in text
    (tmp_path / name).write_text(text.replace(old, new), encoding="utf-8")
    assert said(read(tmp_path / name)) == said(read(SAMPLES / name))


async def test_a_vault_s_own_file_is_not_read_as_a_table(make_engine, home):
    engine = make_engine(embedder="off", judge="off")
    await engine.vault().store("The tea is marigold")
    await engine.close()
    with pytest.raises(InputError, match="It is a vault of cen-memory"):
        read(*home.glob("vaults/*.db"))


def test_a_database_is_read_by_its_columns_by_flags_or_by_a_query(tmp_path):
    path = tmp_path / "old #1.vault"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute('CREATE TABLE "my turns" (who, ts, text)')
        database.execute("CREATE TABLE other (a, b, c)")
        for table in ('"my turns"', "other"):
            database.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", TURNS)
    before = path.read_bytes()
    assert said(read(path)) == TURNS
    assert said(read(path, table="other", columns={"speaker": "a", "time": "b", "content": "c"})) == TURNS
    assert said(read(path, query="SELECT a AS speaker, b AS time, c AS content FROM other WHERE a = 'Bo'")) == [
        TURNS[1]
    ]
    with pytest.raises(InputError, match="Its columns are: a, b, c"):
        read(path, table="other")
    with pytest.raises(InputError, match="readonly"):
        read(path, query="DELETE FROM other")
    assert path.read_bytes() == before
