import json
import sys
import tomllib
from pathlib import Path

import pytest

from cen_core import InputError, ModelError, StorageError
from cen_server.hosts import jsonedit
from cen_server.hosts.configfile import ConfigFile
from cen_server.hosts.install import is_ours
from cen_server.hosts.instructions import Language, instructions
from cen_server.hosts.places import Host, hooks_file, servers_file

ROOT = Path(__file__).parents[3]


def filled(host):
    path = servers_file(host)
    path.parent.mkdir(parents=True, exist_ok=True)
    if host is Host.CODEX:
        text = '# Mine.\r\nmodel = "大"\r\n\r\n[mcp_servers.memory]\r\ncommand = "npx"  # Pinned.\r\n'
    else:
        text = "\ufeff" + json.dumps(
            {"名": 1.5, host.key: {"memory": {"command": "npx"}}}, indent=4, ensure_ascii=False
        )
    path.write_bytes((text + "\n// Mine.\n" * (host is Host.VSCODE)).encode())
    return path


def servers(host, path=None):
    text = (path or servers_file(host)).read_text(encoding="utf-8-sig")
    return (tomllib.loads(text) if host is Host.CODEX else jsonedit.parse(text, comments=host is Host.VSCODE))[host.key]


@pytest.mark.parametrize("host", Host)
def test_install_adds_one_entry_keeps_a_backup_and_uninstall_gives_the_file_back(cen, host):
    before = (path := filled(host)).read_bytes()
    assert "+ " in cen("install", host, "--dry-run").output
    assert path.read_bytes() == before
    assert str(path) in cen("install", host, "--name", "aris", "--vault", "工作").output
    entry = servers(host)["aris"]
    assert (entry["command"], entry["args"][-3:]) == (sys.executable, ["serve", "--vault", "工作"])
    assert servers(host)["memory"] == {"command": "npx"}
    assert "Nothing to change" in cen("install", host, "--name", "aris", "--vault", "工作").output
    assert [backup.read_bytes() for backup in path.parent.glob("*.bak")] == [before]
    cen("uninstall", host, "--name", "aris")
    assert path.read_bytes().rstrip() == before.rstrip()


@pytest.mark.parametrize("host", Host)
def test_two_agents_get_an_entry_each_in_a_file_that_was_not_there(cen, host):
    for name in ("one", "two"):
        cen("install", host, "--name", name, "--vault", name)
    assert {name: entry["args"][-1] for name, entry in servers(host).items()} == {"one": "one", "two": "two"}


@pytest.mark.parametrize(
    ("host", "text"),
    [
        *((Host.CURSOR, text) for text in ('{"mcpServers": {},}', "[]", '{"mcpServers": []}', "\xff\xfe")),
        (Host.CODEX, "model = "),
        (Host.VSCODE, '{"servers": {} /* open'),
    ],
)
def test_a_file_that_cannot_be_parsed_is_refused_and_left_alone(cen, host, text):
    (path := filled(host)).write_bytes(text.encode("latin-1"))
    for command in ("install", "uninstall"):
        with pytest.raises(InputError, match="left as it is"):
            cen(command, host)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [text.encode("latin-1")]


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_another_server_of_the_same_name_is_never_touched(cen, command):
    before = (path := filled(Host.CURSOR)).read_bytes()
    with pytest.raises(InputError, match="'memory'"):
        cen(command, "cursor", "--name", "memory")
    assert path.read_bytes() == before


def test_settings_reach_the_entry_but_secrets_do_not_and_the_users_additions_stay(cen, monkeypatch):
    cen("install", "cursor")
    file = ConfigFile(servers_file(Host.CURSOR))
    entry = servers(Host.CURSOR)["cen-memory"]
    file.put("mcpServers", "cen-memory", entry | {"disabled": False, "env": {"MINE": "1"}})
    file.save()
    monkeypatch.setenv("CEN_STRICT", "true")
    monkeypatch.setenv("CEN_LLM_KEY", "hunter2")
    assert "Not copied, being secret: CEN_LLM_KEY" in cen("install", "cursor").output
    entry = servers(Host.CURSOR)["cen-memory"]
    assert (entry["disabled"], entry["env"]["MINE"], entry["env"]["CEN_STRICT"]) == (False, "1", "true")
    assert "hunter2" not in json.dumps(entry)


def test_nothing_is_changed_if_the_models_cannot_be_had(cen, monkeypatch, tmp_path):
    monkeypatch.setenv("CEN_EMBEDDER", str(tmp_path / "no such folder"))
    with pytest.raises(ModelError, match="HF_ENDPOINT"):
        cen("install", "cursor")
    assert not servers_file(Host.CURSOR).exists()
    cen("install", "cursor", "--skip-models")
    assert "cen-memory" in servers(Host.CURSOR)


def test_hooks_come_on_request_follow_the_entrys_vault_and_leave_others_alone(cen, tmp_path):
    theirs = {"theme": "dark", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    (path := hooks_file(tmp_path)).parent.mkdir()
    path.write_text(json.dumps(theirs))
    command = "claude-code", "--project", tmp_path
    cen("install", *command)
    assert json.loads(path.read_text()) == theirs
    cen("install", *command, "--hooks", "--vault", "old")
    cen("install", *command, "--vault", "new")
    assert (path.read_text().count("--vault=new"), path.read_text().count("--vault=old")) == (3, 0)
    cen("uninstall", *command)
    assert (json.loads(path.read_text()), servers(Host.CLAUDE_CODE, tmp_path / ".mcp.json")) == (theirs, {})


def test_a_file_that_the_host_wrote_meanwhile_is_not_overwritten():
    file = ConfigFile(path := filled(Host.CLAUDE_CODE))
    file.put("mcpServers", "ours", {})
    path.write_text('{"newer": true}')
    with pytest.raises(StorageError, match="just changed"):
        file.save()
    assert path.read_text() == '{"newer": true}'


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_a_linked_file_stays_a_link_and_keeps_its_mode(cen, tmp_path):
    target = (path := filled(Host.CURSOR)).rename(tmp_path / "dotfile.json")
    target.chmod(0o640)
    path.symlink_to(target)
    cen("install", "cursor")
    assert (path.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert "cen-memory" in servers(Host.CURSOR, target)


def test_claude_desktops_file_is_found_on_each_platform(user):
    def folder(platform):
        return servers_file(Host.CLAUDE_DESKTOP, platform=platform).parent.relative_to(user).as_posix()

    assert list(map(folder, ("darwin", "win32", "linux"))) == [
        "Library/Application Support/Claude",
        "AppData/Roaming/Claude",
        ".config/Claude",
    ]
    (user / "AppData/Local/Packages/Claude_x1").mkdir(parents=True)
    assert folder("win32") == "AppData/Local/Packages/Claude_x1/LocalCache/Roaming/Claude"


@pytest.mark.parametrize("language", Language)
def test_claude_desktop_gets_lines_to_paste(cen, language):
    assert (
        instructions("aris", language)
        in cen("install", "claude-desktop", "--name", "aris", "--language", language).output
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(("--hooks",), "claude-code only"), (("--name", "a b"), "--name"), (("--project", "."), "one project")],
)
def test_an_option_that_the_host_cannot_take_is_refused(cen, flags, cause):
    with pytest.raises(InputError, match=cause):
        cen("install", "codex", *flags)


@pytest.mark.parametrize(
    ("host", "name"),
    [(Host.CURSOR, "claude-and-cursor.json"), (Host.VSCODE, "vscode.json"), (Host.CODEX, "codex.toml")],
)
def test_an_entry_copied_from_a_snippet_is_known_as_ours(host, name):
    assert is_ours(servers(host, ROOT / "config/hosts" / name)["cen-memory"])
