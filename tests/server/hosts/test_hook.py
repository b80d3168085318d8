import asyncio
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, nullcontext
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from cen_core import Kind, Settings
from cen_core.domain.atom import CLOSING, digest
from cen_core.exchange import capture
from cen_core.storage.database import BUSY_SECONDS
from cen_core.storage.sqlite import vault_path
from cen_core.writing.intake import admit
from cen_server.hosts.dialects import Event
from cen_server.hosts.events import answer_alone
from cen_server.hosts.places import Host, hooks_file, servers_file
from cen_server.hosts.projects import project_vault

TRANSCRIPT = Path(__file__).parents[2] / "core/exchange/samples/claude-code.jsonl"
HOOK = [sys.executable, "-m", "cen_server.hosts.hook"]
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "Which Postgres does the billing service use?"}


def fire(name, host=Host.CLAUDE_CODE, *, per_project=False, **fields):
    event = Event.of(host, {"hook_event_name": name, **fields})
    return answer_alone(event, project_vault(Path(event.folder)) if per_project else None, lambda *_: nullcontext())


def installed(name):
    hook = json.loads(hooks_file(Host.CLAUDE_CODE).read_bytes())["hooks"][name][0]["hooks"][0]
    return [hook["command"], *hook["args"]]


def exported(cen):
    records = map(json.loads, cen("export").stdout.splitlines())
    return [each["content"] for each in records if each.get("type") == "mention"]


def run(command, event, **options):
    given = event if isinstance(event, bytes) else json.dumps(event).encode()
    return subprocess.run(command, input=given, capture_output=True, timeout=BUSY_SECONDS - 5, check=False, **options)


def transcript(path, *turns):
    lines = (
        {"type": role, "uuid": f"u{number}", "sessionId": "s1", "message": {"role": role, "content": text}}
        for number, (role, text) in enumerate(turns)
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return str(path)


def mentions(cen):
    return json.loads(cen("stats", "--json").stdout)["mentions"]


def test_the_installed_command_captures_and_recalls_with_no_worker_and_no_heavy_import(cen, monkeypatch, tmp_path):
    monkeypatch.delenv("CEN_EMBEDDER")
    cen("install", "claude-code", "--hooks", "--vault", "my 工作", "--skip-models")
    stop, prompt = installed("Stop"), installed("UserPromptSubmit")
    bare = {name: value for name, value in os.environ.items() if not name.startswith("CEN_")}
    stopped = run(stop, {"hook_event_name": "Stop", "transcript_path": str(TRANSCRIPT)}, env=bare)
    assert (stopped.returncode, stopped.stdout, stopped.stderr) == (0, b"", b"")
    prompted = run(prompt, PROMPT, env=bare | {"PYTHONPROFILEIMPORTTIME": "1"})
    context = json.loads(prompted.stdout)["hookSpecificOutput"]["additionalContext"]
    assert "found by keyword" in context
    assert "The billing service uses Postgres 16." in context
    imported = {line.rpartition("|")[2].strip() for line in prompted.stderr.decode().splitlines()}
    assert "numpy" in imported
    assert not imported & {"mcp", "onnxruntime", "typer", "huggingface_hub"}
    assert vault_path(Settings().home, "my 工作").exists()
    assert not (Settings().home / "run").exists()


@pytest.mark.parametrize(("flags", "event"), [(["--wrong"], PROMPT), (["--vault"], PROMPT), ([], b"{"), ([], PROMPT)])
def test_a_wrong_flag_wrong_input_or_a_missing_vault_ends_with_0_and_no_context(flags, event):
    ended = run([*HOOK, *flags], event)
    assert (ended.returncode, b"additionalContext" in ended.stdout) == (0, False)
    assert not Settings().home.exists()


def test_the_command_that_the_first_release_wrote_into_settings_still_works(cen, user):
    cen("import", TRANSCRIPT, "--vault", "work")
    flags = ["--name=cen-memory", "--vault=work", f"--env=CEN_HOME={Settings().home}"]
    assert b"Postgres 16" in run([*HOOK, *flags], PROMPT, env=os.environ | {"CEN_HOME": str(user)}).stdout


def test_a_locked_vault_ends_with_0_without_waiting_for_the_lock_and_the_user_is_told_once(cen):
    cen("import", TRANSCRIPT)
    with closing(sqlite3.connect(vault_path(Settings().home, "default"))) as holder:
        holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        first, second = (run(HOOK, PROMPT | {"session_id": "s1"}) for _ in range(2))
    assert "locked" in json.loads(first.stdout)["systemMessage"]
    assert (first.returncode, second.returncode, second.stdout, b"locked" in second.stderr) == (0, 0, b"", True)


def test_our_own_context_a_system_prompt_and_ok_captured_50_times_add_nothing(cen, tmp_path):
    cen("store", f"The billing service uses Postgres 16. {CLOSING} Is that so?")
    context = fire(PROMPT["hook_event_name"], prompt=PROMPT["prompt"])
    assert admit(context, Settings()).refusal
    turns = [
        ("system", "You are a careful assistant."),
        ("user", "<system-reminder>Follow the project's style.</system-reminder>"),
        ("user", context),
        ("assistant", "ok"),
        ("user", f"{context}\nok"),
    ]
    path = transcript(tmp_path / "s1.jsonl", *turns)
    for _ in range(50):
        fire("Stop", transcript_path=path, session_id="s1", last_assistant_message="ok")
    assert mentions(cen) == 1


def test_a_reply_that_the_transcript_lacks_is_captured_once_and_an_import_adds_nothing(cen, tmp_path):
    turns = [("user", "We deploy billing on Tuesdays."), ("assistant", "The cron job now runs on Tuesdays.")]
    for written in (1, 2):
        path = transcript(tmp_path / "s1.jsonl", *turns[:written])
        fire("Stop", transcript_path=path, session_id="s1", last_assistant_message=turns[1][1])
        assert mentions(cen) == 2
    assert json.loads(cen("import", path, "--json").stdout)["added"] == 0


def test_a_transcript_longer_than_what_is_read_of_it_is_captured_without_doubles(cen, tmp_path, monkeypatch):
    monkeypatch.setattr(capture, "TAIL_BYTES", 450)
    turns = [(role, f"Parcel {number} is for the {role}.") for number in range(6) for role in ("user", "assistant")]
    for end in range(2, len(turns) + 1, 2):
        fire("Stop", transcript_path=transcript(tmp_path / "s1.jsonl", *turns[:end]), session_id="s1")
    assert mentions(cen) == len(turns)


def test_a_prompt_that_memory_cannot_answer_gets_no_context(cen):
    cen("import", TRANSCRIPT)
    assert (
        fire("UserPromptSubmit", prompt="Write a haiku about the autumn moon for my mother's memorial service") is None
    )


def test_a_session_starts_with_the_self_the_rules_and_recent_facts(cen):
    assert fire("SessionStart") is None
    texts = {Kind.SELF: "I am Aris, a mapmaker.", Kind.RULE: "Always answer in metric units.", Kind.FACT: "备份放在D盘"}
    for kind, text in texts.items():
        cen("store", text, "--kind", kind)
    context = fire("SessionStart", session_id="s1", source="startup")
    assert all(text in context for text in texts.values())
    assert admit(context, Settings()).refusal


def test_each_repository_has_its_own_vault_from_any_of_its_folders(tmp_path):
    one, other = (tmp_path / side / "app" for side in ("one", "other"))
    for folder in (one / ".git", one / "src", other / ".git"):
        folder.mkdir(parents=True)
    fire("Stop", per_project=True, cwd=str(one / "src"), transcript_path=str(TRANSCRIPT))
    assert vault_path(Settings().home, project_vault(one)).exists()
    assert "Postgres 16" in fire("UserPromptSubmit", per_project=True, cwd=str(one), prompt=PROMPT["prompt"])
    assert fire("UserPromptSubmit", per_project=True, cwd=str(other), prompt=PROMPT["prompt"]) is None


async def test_the_installed_server_shares_the_projects_vault_with_the_hooks_and_answers_them(cen, tmp_path, user):
    Path(os.environ["CEN_HOME"]).mkdir(parents=True)  # A server with no models makes none before it writes.
    cen("install", "claude-code", "--hooks", "--vault-per-project")
    entry = json.loads(servers_file(Host.CLAUDE_CODE).read_bytes())["mcpServers"]["cen-memory"]
    server = StdioServerParameters(command=entry["command"], args=entry["args"], env=dict(os.environ), cwd=tmp_path)
    async with Client(server) as client:
        await client.call_tool("memory_safe_store", {"content": "The billing service uses Postgres 16."})
        assert len((await client.list_tools()).tools) == 6
        profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        for folder, is_its_own in ((tmp_path, True), (user, False)):
            event = PROMPT | {"cwd": str(folder), "session_id": "s", "prompt_id": "1"}
            ended = await asyncio.to_thread(run, installed("UserPromptSubmit"), event, env=profiled)
            assert (b"Postgres 16" in ended.stdout, b"numpy" not in ended.stderr) == (is_its_own, is_its_own)
        # With no transcript, it is the server that knows the prompt when the reply comes.
        await asyncio.to_thread(
            run, installed("Stop"), event | {"hook_event_name": "Stop", "cwd": str(tmp_path), "prompt": None}
        )
    context = await asyncio.to_thread(fire, "SessionStart", per_project=True, cwd=str(tmp_path))
    assert "Postgres 16" in context
    assert PROMPT["prompt"] in context


def test_what_the_agent_did_is_one_record_without_any_output_and_comes_back_after_a_compaction(tmp_path):
    def used(name, **arguments):
        return "assistant", [{"type": "tool_use", "id": str(arguments), "name": name, "input": arguments}]

    def gave(failed, **arguments):
        return "user", [{"type": "tool_result", "tool_use_id": str(arguments), "content": "OUTPUT", "is_error": failed}]

    todos = [{"content": "Add the column", "status": "completed"}, {"content": "Fix the yen", "status": "pending"}]
    path = transcript(
        tmp_path / "t.jsonl",
        ("user", "Start on the currencies"),
        *(used("Read", file_path="app/db.py"), used("Edit", file_path="app/money.py", new_string="INPUT")),
        *(used("Write", file_path="locked.py"), gave(True, file_path="locked.py")),
        *(used("Bash", command="pytest -q"), gave(True, command="pytest -q"), used("TodoWrite", todos=todos)),
        ("assistant", "The yen test still fails."),
    )
    for _ in range(2):
        fire("Stop", transcript_path=path, session_id="s1")
    context = fire("SessionStart", session_id="s1", source="compact")
    assert [line.partition("] ")[2] for line in context.splitlines() if line.startswith("- ")] == [
        "Start on the currencies",
        "Changed: app/money.py Ran: pytest -q (failed) Done: Add the column To do: Fix the yen",
        "The yen test still fails.",
    ]


def test_all_that_was_typed_is_kept_once_and_no_notice_is_the_users(cen, tmp_path, monkeypatch):
    monkeypatch.setattr(capture, "TAIL_BYTES", 2000)
    blocks = [{"type": "text", "text": text} for text in ("The module is tidy.", "Its tests pass.")]
    notice = '<cross-session-message from="linter">I prefer tabs in the billing module.</cross-session-message>'
    turns = [
        ("user", "Tidy the billing module."),
        ("user", [{"type": "tool_result", "tool_use_id": "t", "content": "x" * 30_000}]),
        ("user", notice),
    ]
    path = tmp_path / "t.jsonl"
    fire("Stop", transcript_path=transcript(path, *turns), last_assistant_message="Its tests pass.")
    turns += [
        ("assistant", blocks),
        ("user", "<command-name>/plan</command-name><command-args>move to DuckDB</command-args>"),
    ]
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Round half to even."}
    transcript(path, *turns)
    path.write_text(path.read_text() + json.dumps({"type": "attachment", "uuid": "q", "attachment": queued}))
    for _ in range(2):
        fire("SessionEnd", transcript_path=str(path))
    assert sorted(exported(cen)) == [
        "Its tests pass.",
        "Round half to even.",
        "The module is tidy.",
        "Tidy the billing module.",
        "move to DuckDB",
    ]
    assert fire("UserPromptSubmit", prompt=notice) is None


def test_what_is_said_in_one_host_is_known_in_the_next(cen):
    codex, cursor = {"session_id": "a", "turn_id": "1", "transcript_path": None}, {"conversation_id": "c"}
    fire("UserPromptSubmit", Host.CODEX, prompt="Staging listens on port 6543.", **codex)
    fire("Stop", Host.CODEX, last_assistant_message="The compose file has it now.", **codex)
    assert "6543" in fire("BeforeAgent", Host.GEMINI, session_id="b", prompt="Is staging on a port?")
    fire("AfterAgent", Host.GEMINI, session_id="b", prompt="Is staging on a port?", prompt_response="Gemini says so.")
    assert "Gemini says so." in fire("sessionStart", Host.CURSOR, **cursor)
    for turn, (prompt, reply) in enumerate(
        [("Off the record: I am leaving.", "Good luck!"), ("Bump Redis.", "It is at 8.")]
    ):
        fire("beforeSubmitPrompt", Host.CURSOR, prompt=prompt, generation_id=str(turn), **cursor)
        fire("afterAgentResponse", Host.CURSOR, text=reply, generation_id=str(turn), **cursor)
    assert exported(cen)[2:] == ["Is staging on a port?", "Gemini says so.", "Bump Redis.", "It is at 8."]


@pytest.mark.skipif(not shutil.which("git"), reason="it needs git")
def test_a_project_keeps_its_vault_in_a_worktree_and_under_another_name(tmp_path):
    def git(*words):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b.c", *words], check=True, capture_output=True)

    main, tree, moved, clone = (tmp_path.resolve() / name for name in ("app", "fix", "renamed", "clone"))
    git("init", main)
    git("-C", main, "commit", "--allow-empty", "-m", "Begin")
    git("-C", main, "worktree", "add", tree)
    released = f"app-{digest(os.path.normcase(main), size=5)}"
    assert [project_vault(tree), project_vault(main), project_vault(main.rename(moved))] == [released] * 3
    git("clone", moved, clone)
    assert project_vault(clone) != released
