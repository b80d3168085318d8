"""Messengers' exports and Codex's logs, as their apps write them."""

import json
from datetime import UTC, datetime

import pytest

from cen_core.domain.errors import InputError
from cen_core.domain.options import DateOrder, Options
from cen_core.exchange import reading
from cen_core.exchange.found import Saying
from cen_core.exchange.sources import open_sources

MORNING, EVENING = (datetime(2026, 3, day, hour, 12, tzinfo=UTC).timestamp() for day, hour in ((14, 9), (15, 18)))
TURNS = [("Ilse", MORNING, "the plumber comes\non friday"), ("小周", EVENING, "钥匙在 Noor 那里: R&D <3")]


def said(path, content=None, **options):
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    with open_sources(path) as sources:
        found = [each for source in sources if not source.left_out for each in reading.read(source, Options(**options))]
    return [(each.speaker, each.time, each.content) for each in found if isinstance(each, Saying)]


@pytest.mark.parametrize(
    ("morning", "evening"),
    [
        ("14/03/26, 09:12 - ", "15/03/26, 18:12 - "),
        ("3/14/26, 9:12\u202fAM - ", "3/15/26, 6:12\u202fPM - "),
        ("14.03.2026 klo 9.12 - ", "15.03.2026 klo 18.12 - "),
        ("14/3/26, 9:12 a.\xa0m. - ", "15/3/26, 6:12 p.\xa0m. - "),
        ("2026/3/14 上午9:12 - ", "2026/3/15 晚上6:12 - "),
        ("[14.03.26, 09:12:00] ", "\u200e[15.03.26, 18:12:00] "),
        ("[2026-03-14, 9:12:00 AM] ", "[2026-03-15, 6:12:00 PM] "),
        ("[09:12, 14/03/2026] ", "[18:12, 15/03/2026] "),
    ],
)
@pytest.mark.parametrize("on_windows", [False, True])
def test_whatsapp_reads_the_same_in_any_spelling(morning, evening, on_windows, tmp_path):
    text = (
        f"{morning}Messages and calls are end-to-end encrypted.\n"
        f"{morning}Ilse: {TURNS[0][2]} <This message was edited>\n"
        f"{morning}Ilse: <Media omitted>\n{morning}Ilse: \u200eMissed voice call\n\n{evening}小周: {TURNS[1][2]}\n"
    )
    assert said(tmp_path / "_chat.txt", "\ufeff" + text.replace("\n", "\r\n") if on_windows else text) == TURNS


def test_whatsapps_days_are_told_by_their_order_or_else_asked_about(tmp_path):
    def chat(*days):
        return "".join(f"{day}, 09:12 - Ilse: we met on {day}\n" for day in days)

    assert said(tmp_path / "a.txt", chat("12/02/26", "01/03/26"))[1][1] == MORNING - 13 * 86_400
    with pytest.raises(InputError, match="--date-order"):
        said(tmp_path / "a.txt", chat("01/03/26", "02/03/26"))
    assert said(tmp_path / "a.txt", date_order=DateOrder.DMY)[0][1] == MORNING - 13 * 86_400


@pytest.mark.parametrize("whole_account", [False, True])
def test_telegram(whole_account, tmp_path):
    messages = [
        {"id": 1, "type": "service", "date": "2026-03-14T10:00:00", "actor_id": "u1", "text": ""},
        {"id": 2, "type": "message", "date": "2026-03-14T09:12:00", "from": "Ilse", "text": TURNS[0][2]},
        {"id": 3, "type": "message", "date": "2026-03-14T09:13:00", "from": "Ilse", "photo": "a.jpg", "text": ""},
        {"id": 4, "type": "message", "date": "2026-03-16T02:12:00", "date_unixtime": str(int(EVENING)), "from": "小周"}
        | {"text": ["钥匙在 ", {"type": "bold", "text": "Noor"}, " 那里: R&D <3"]},
    ]
    chat = {"name": "Flat", "type": "private_group", "id": 1, "messages": messages}
    account = {"about": "Your data", "contacts": {"list": [{"first_name": "Noor"}]}, "chats": {"list": [chat]}}
    assert said(tmp_path / "result.json", account if whole_account else chat) == TURNS


def test_slack(tmp_path):
    (tmp_path / "general").mkdir()
    files = {
        "users.json": [{"id": "U1", "name": "i", "real_name": "Ilse"}, {"id": "U2", "profile": {"real_name": "小周"}}],
        "channels.json": [{"name": "general", "text": "This is no message"}],
        "general/2026-03-14.json": [
            {"type": "message", "subtype": "channel_join", "user": "U1", "text": "<@U1> joined", "ts": str(MORNING)},
            {"type": "message", "user": "U1", "text": TURNS[0][2], "ts": str(MORNING)},
            {"type": "message", "user": "U2", "text": "<@U1> R&amp;D, in <#C1|ops>", "ts": str(EVENING)},
        ],
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    assert said(tmp_path) == [TURNS[0], ("小周", EVENING, "@Ilse R&D, in #ops")]


def test_codex_keeps_what_was_typed_answered_and_done(tmp_path):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    items = [
        message("developer", "Be brief."),
        message("user", "<environment_context><cwd>/app</cwd></environment_context>"),
        message("user", "# AGENTS.md instructions for /app\n\nUse tabs."),
        message("user", "Move staging to port 6543."),
        {"type": "custom_tool_call", "call_id": "1", "name": "apply_patch", "input": "*** Update File: db.py\n+INPUT"},
        {"type": "function_call", "call_id": "2", "name": "exec_command", "arguments": '{"cmd": "pytest"}'},
        {"type": "function_call_output", "call_id": "2", "output": "Process exited with code 1\nOUTPUT"},
        message("assistant", "One test still fails."),
    ]
    lines = [("session_meta", {"id": "s"}), *(("response_item", item) for item in items)]
    log = "\n".join(json.dumps({"timestamp": MORNING, "type": kind, "payload": item}) for kind, item in lines)
    assert [(speaker, text) for speaker, _, text in said(tmp_path / "rollout.jsonl", log)] == [
        ("user", "Move staging to port 6543."),
        ("assistant", "Changed: db.py\nRan: pytest (failed)"),
        ("assistant", "One test still fails."),
    ]


def test_of_claudes_edits_the_newest_branch_is_kept(tmp_path):
    def message(name, parent, minute, text):
        when = f"2026-03-14T09:{minute}:00Z"
        return {"uuid": name, "parent_message_uuid": parent, "sender": "human", "created_at": when, "text": text}

    tree = [
        ("a", "0", 10, "On 12 May"),
        ("b", "a", 11, "At noon"),
        ("c", "0", 12, "On 21 May"),
        ("d", "c", 13, "At six"),
    ]
    found = said(tmp_path / "conversations.json", [{"uuid": "c", "chat_messages": [message(*each) for each in tree]}])
    assert [text for *_, text in found] == ["On 21 May", "At six"]


def test_mem0_is_dated_by_its_update_and_holds_through_its_last_day(tmp_path):
    item = {
        "id": 1,
        "memory": "Is away",
        "created_at": "2025-01-05",
        "updated_at": MORNING,
        "expiration_date": "2026-03-15",
    }
    assert said(tmp_path / "a.json", [item]) == [(None, MORNING, "Is away")]
    with open_sources(tmp_path / "a.json") as (source,):
        assert EVENING < list(reading.read(source, Options()))[1].expires < EVENING + 6 * 3600
