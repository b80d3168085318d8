import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from cen_core import InputError, ModelError, StorageError
from cen_server.hosts import jsonedit
from cen_server.hosts.configfile import ConfigFile
from cen_server.hosts.dialects import DIALECTS
from cen_server.hosts.hookfiles import spelt
from cen_server.hosts.install import is_ours, started_by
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
    return (tomllib.loads(text) if host is Host.CODEX else jsonedit.parse(text, comments=True))[host.key]


@pytest.mark.parametrize("host", Host)
def test_install_adds_one_entry_keeps_a_backup_and_uninstall_gives_the_file_back(cen, host):
    before = (path := filled(host)).read_bytes()
    assert "+ " in cen("install", host, "--dry-run").output
    assert path.read_bytes() == before
    assert str(path) in cen("install", host, "--name", "aris", "--vault", "工作").output
    entry = servers(host)["aris"]
    assert started_by(entry)[0] == [
        sys.executable,
        "-P",
        "-m",
        "cen_server",
        "serve",
        "--everyday-tools",
        "--vault",
        "工作",
    ]
    assert servers(host)["memory"] == {"command": "npx"}
    assert "Nothing to change" in cen("install", host, "--name", "aris", "--vault", "工作").output
    assert [backup.read_bytes() for backup in path.parent.glob("*.bak")] == [before]
    cen("uninstall", host, "--name", "aris")
    assert path.read_bytes().rstrip() == before.rstrip()


@pytest.mark.parametrize("host", Host)
def test_two_agents_get_an_entry_each_in_a_file_that_was_not_there(cen, host):
    for name in ("one", "two"):
        cen("install", host, "--name", name, "--vault", name)
    assert {name: started_by(entry)[0][-1] for name, entry in servers(host).items()} == {"one": "one", "two": "two"}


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
    file.put(("mcpServers", "cen-memory"), entry | {"disabled": False, "env": {"MINE": "1"}})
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
    (path := hooks_file(Host.CLAUDE_CODE, tmp_path)).parent.mkdir()
    path.write_text(json.dumps(theirs))
    command = "claude-code", "--project", tmp_path
    cen("install", *command)
    assert json.loads(path.read_text()) == theirs
    cen("install", *command, "--hooks", "--vault", "old")
    cen("install", *command, "--vault", "new")
    assert (path.read_text().count("--vault=new"), path.read_text().count("--vault=old")) == (4, 0)
    cen("uninstall", *command)
    assert (json.loads(path.read_text()), servers(Host.CLAUDE_CODE, tmp_path / ".mcp.json")) == (theirs, {})


def test_a_file_that_the_host_wrote_meanwhile_is_not_overwritten():
    file = ConfigFile(path := filled(Host.CLAUDE_CODE))
    file.put(("mcpServers", "ours"), {})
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
    [(("--hooks",), "is for claude-code"), (("--name", "a b"), "--name"), (("--project", "."), "one project")],
)
def test_an_option_that_the_host_cannot_take_is_refused(cen, flags, cause):
    with pytest.raises(InputError, match=cause):
        cen("install", "opencode", *flags)


@pytest.mark.parametrize(
    ("host", "name"),
    [(Host.CURSOR, "claude-and-cursor.json"), (Host.VSCODE, "vscode.json"), (Host.CODEX, "codex.toml")],
)
def test_an_entry_copied_from_a_snippet_is_known_as_ours(host, name):
    assert is_ours(servers(host, ROOT / "config/hosts" / name)["cen-memory"])


def test_claude_code_and_codex_are_told_to_wait_for_the_server(cen):
    for host, key in ((Host.CLAUDE_CODE, "alwaysLoad"), (Host.CODEX, "required")):
        cen("install", host, "--all-tools")
        assert (servers(host)["cen-memory"][key], servers(host)["cen-memory"]["args"][-1]) == (True, "serve")


@pytest.mark.parametrize("host", DIALECTS)
def test_uninstall_takes_the_hooks_out_again(cen, host):
    cen("install", host, "--hooks")
    assert hooks_file(host).read_text().count("--name=cen-memory") == len(DIALECTS[host].events)
    assert "Nothing to change" in cen("install", host, "--hooks").output
    cen("uninstall", host)
    assert "cen-memory" not in hooks_file(host).read_text()


@pytest.mark.parametrize("host", [Host.CLAUDE_CODE, Host.CURSOR])
def test_no_personal_path_goes_into_a_file_that_the_team_commits(cen, host, user, tmp_path):
    (project := tmp_path / "app/.claude").mkdir(parents=True)
    released = {"type": "command", "command": f"{sys.executable} -P -m cen_server.hosts.hook --name=cen-memory"}
    if host is Host.CLAUDE_CODE:
        (project / "settings.json").write_text(json.dumps({"hooks": {"Stop": [{"hooks": [released]}]}}))
    cen("install", host, "--project", project.parent, "--hooks")
    committed = [path for path in project.parent.rglob("*.json") if path.name != "settings.local.json"]
    text = "".join(path.read_text(encoding="utf-8") for path in committed)
    assert ('"cen-memory"' in text, sys.executable in text, user.name in text) == (True, False, False)


def test_opencode_2_keeps_its_servers_one_level_down(cen):
    (path := filled(Host.OPENCODE)).write_text('{"mcp": {"servers": {}}}')
    cen("install", "opencode")
    assert is_ours(json.loads(path.read_bytes())["mcp"]["servers"]["cen-memory"])


@pytest.mark.parametrize(
    ("platform", "shell"), [("win32", ["pwsh", "-NoProfile", "-Command"]), ("linux", ["sh", "-c"])]
)
def test_a_hooks_command_runs_whatever_its_path_holds(platform, shell, user):
    if not shutil.which(shell[0]) or sys.platform == "win32":
        pytest.skip(f"it needs {shell[0]}, and links")
    (program := user / "my python").symlink_to(sys.executable)
    words = [str(program), "-c", "import sys; print(sys.argv[1])", "--vault=Ann's $HOME; 家"]
    ran = subprocess.run([*shell, spelt(Host.GEMINI, words, platform)["command"]], capture_output=True, check=True)
    assert ran.stdout.decode().strip() == words[-1]


def test_the_plugin_the_bundle_and_the_registrys_entry_have_this_version_and_its_hooks():
    def read(path):
        return json.loads((ROOT / path).read_bytes())

    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    described = map(read, ("config/plugin/.claude-plugin/plugin.json", "config/bundle/manifest.json", "server.json"))
    assert {each["version"] for each in (*described, *read("server.json")["packages"])} == {version}
    assert read("config/plugin/hooks/hooks.json")["hooks"].keys() == DIALECTS[Host.CLAUDE_CODE].events.keys()
    assert is_ours(read("config/plugin/.mcp.json")["mcpServers"]["memory"])
