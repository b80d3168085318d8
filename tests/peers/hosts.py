"""Installs into the real Claude Code, Codex and Gemini CLI, and looks at what they send to a stand-in for the model.

`hosts.sh` fetches them and runs this with no network but loopback. The status is 1 if a check fails.
"""

import argparse
import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import stand_in

ROOT = Path(__file__).parents[2]
SESSIONS = {
    "claude-code": ["claude", "-p"],
    "codex": ["codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"],
    # With nobody to ask, it leaves out every tool that has not been allowed.
    "gemini": ["gemini", "--model", "stand-in", "--allowed-mcp-server-names", "cen-memory", "-p"],
}
SAID = {
    "claude-code": "Staging listens on port 6543.",
    "codex": "Invoices are rounded half to even.",
    "gemini": "The ledger moves to DuckDB in March.",
}
_SET_FLAGS, _UP = 0x8914, 0x41


class User:
    """A new user, in a project of their own."""

    def __init__(self, scratch, api):
        self._api, self.project = api, scratch / "my app"
        for name in (".codex", ".gemini", "my app/.git"):
            (scratch / name).mkdir(parents=True)
        provider = f'[model_providers.local]\nname = "local"\nbase_url = "{api.url}/v1"\nwire_api = "responses"\n'
        (scratch / ".codex/config.toml").write_text(f'model = "stand-in"\nmodel_provider = "local"\n{provider}')
        gemini = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        (scratch / ".gemini/settings.json").write_text(json.dumps(gemini))
        self._variables = {
            "HOME": str(scratch),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HF_HOME": os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface"),
            "ANTHROPIC_BASE_URL": api.url,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "GOOGLE_GEMINI_BASE_URL": api.url,
            "GEMINI_API_KEY": "none",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def run(self, *words):
        given = {"env": self._variables, "cwd": self.project, "stdin": subprocess.DEVNULL, "timeout": 180}
        ended = subprocess.run(words, capture_output=True, text=True, check=False, **given)
        if ended.returncode:
            sys.exit(f"{words[0]} failed:\n{ended.stdout}{ended.stderr}")
        return ended.stdout

    def says(self, host, prompt):
        """Return the first request of a new session."""
        self._api.requests.clear()
        self.run(*SESSIONS[host], prompt)
        return self._api.requests[0]


def has_our_tools(request):
    return "cen_memory_retrieve_v2" in json.dumps(request.get("tools"))


def checks(scratch, hosts, runs):
    api = stand_in.start()
    user, earlier = User(scratch / "one", api), None
    for host in hosts:
        user.run("cen-memory", "install", host, "--hooks", "--vault-per-project", "--skip-models")
        first = user.says(host, SAID[host])
        if earlier:
            yield f"{host} knows what was said in {earlier}", SAID[earlier] in json.dumps(first)
        later = [user.says(host, "Go on with the work, please.") for _ in range(runs - 1)]
        yield f"{host}'s second session knows of the first", SAID[host] in json.dumps(later[0])
        count = sum(map(has_our_tools, [first, *later]))
        yield f"{host} had our tools in {count} of {runs} first requests", count == runs
        earlier = host
    kept = user.run("cen-memory", "export", "--vault", (user.project / ".git/cen-memory-vault").read_text().strip())
    yield "each sentence is kept once", [kept.count(SAID[host]) for host in hosts] == [1] * len(hosts)
    if "claude-code" in hosts:
        user = User(scratch / "two", api)
        user.run("claude", "plugin", "marketplace", "add", str(ROOT))
        user.run("claude", "plugin", "install", "cen-memory@cen-memory")
        user.says("claude-code", SAID["claude-code"])
        second = user.says("claude-code", "Go on with the work, please.")
        yield (
            "the plugin gives the tools and the memory",
            has_our_tools(second) and SAID["claude-code"] in json.dumps(second),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", nargs="+", choices=SESSIONS, default=list(SESSIONS))
    parser.add_argument("--runs", type=int, default=10, help="sessions for each host, at least 2")
    given = parser.parse_args()
    with socket.socket() as any_socket:  # A new namespace has its loopback down.
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    failures = 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for finding, holds in checks(Path(folder), given.hosts, given.runs):
            print("ok    " if holds else "FAILED", finding, flush=True)
            failures += not holds
    sys.exit(bool(failures))
