import json
import sys

import pytest

from cen_core import Settings
from cen_core.storage.sqlite import vault_path
from cen_server.hosts.doctor import State, check_home
from cen_server.hosts.places import Host, servers_file


def test_it_shakes_hands_with_a_sound_entry_and_says_how_to_mend_each_fault(cen, monkeypatch, tmp_path):
    for vault in ("sound", "broken"):
        cen("store", "The spare key is with the neighbour.", "--vault", vault)
    vault_path(Settings().home, "broken").write_bytes(b"not a database" * 100)
    cen("install", "codex")
    entries = {
        "moved": {"command": str(tmp_path / "gone/cen-memory"), "args": ["serve"]},
        "stale": {"command": sys.executable, "args": ["-m", "cen_server", "serve", "--no-such-flag"]},
        "foreign": {"command": "never-started"},
    }
    for host, text in {Host.CURSOR: json.dumps({"mcpServers": entries}), Host.CLAUDE_CODE: "{"}.items():
        servers_file(host).parent.mkdir(exist_ok=True)
        servers_file(host).write_text(text)
    monkeypatch.setenv("CEN_EMBEDDER", str(tmp_path / "no such folder"))
    result = cen("doctor", "--json")
    checks = {check["subject"]: check for check in json.loads(result.stdout)}
    failed = {subject for subject, check in checks.items() if check["state"] == "failed"}
    assert (result.exit_code, failed) == (1, {"embedder", "vault", "claude-code", "cursor 'moved'", "cursor 'stale'"})
    assert checks["vault 'sound'"]["state"] == "ok"
    assert "it answers with" in checks["codex 'cen-memory'"]["finding"]
    assert "--no-such-flag" in checks["cursor 'stale'"]["finding"]
    assert "cen-memory install cursor --name moved" in checks["cursor 'moved'"]["mend"]


def test_it_finds_a_host_that_would_start_without_us(cen):
    entry = {"command": sys.executable, "args": ["-m", "cen_server", "serve"], "env": {"CEN_EMBEDDER": "off"}}
    entry["env"]["CEN_HOME"] = str(Settings().home)
    servers_file(Host.CLAUDE_CODE).write_text(json.dumps({"mcpServers": {"old": entry}}))
    (failed,) = [check for check in json.loads(cen("doctor", "--json").stdout) if check["state"] == "failed"]
    assert (failed["subject"], "would start without" in failed["finding"]) == ("claude-code 'old'", True)


@pytest.mark.parametrize("system", ["virtiofs", "9p", "fuse.grpcfuse"])
def test_a_folder_shared_with_a_virtual_machine_is_warned_of_until_the_journal_is_rollback(
    cen, monkeypatch, user, system
):
    point = user.resolve().as_posix().replace(" ", r"\040")
    mounts = f"overlay / overlay rw 0 0\nhost {point} {system} rw 0 0\n"
    check = check_home(Settings(), mounts)
    assert (check.state, "CEN_JOURNAL=rollback" in check.mend) == (State.WARNING, True)
    assert check_home(Settings(), mounts + f"/dev/vda {point}/my\\040vaults ext4 rw 0 0\n").state is State.OK
    monkeypatch.setenv("CEN_JOURNAL", "rollback")
    assert check_home(Settings(), mounts).state is State.OK
    cen("store", "The spare key is with the neighbour.")
    assert vault_path(Settings().home, "default").read_bytes()[18:20] == b"\1\1"  # In WAL, these bytes are 2.
