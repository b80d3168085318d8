import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from cen_server.cli import build


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setenv("CEN_EMBEDDER", "off")
    monkeypatch.setenv("CEN_JUDGE", "off")
    return lambda *arguments: CliRunner().invoke(build(), arguments, catch_exceptions=False)


def test_store_search_forget_and_stats(command):
    stored = json.loads(
        command("store", "Never \x1b[2J deploy on Fridays", "--kind", "RULE", "--vault", "w", "--json").stdout
    )
    shown = command("search", "deploy", "--vault", "w").stdout
    assert stored["id"] in shown
    assert "\x1b" not in shown
    assert "Nothing found" in command("search", "deploy").stdout
    assert f"erased: {stored['id']}" in command("forget", stored["id"], "--erase", "--vault", "w").stdout
    assert "atoms: 0" in command("stats", "--vault", "w").stdout


def test_a_refusal_has_a_failing_status(command):
    assert command("store", "ok thanks").exit_code == 1


def test_a_wrong_setting_is_one_line_that_names_it(home):
    home.mkdir()
    (home / "config.toml").write_text("min_confidence = 7")
    done = subprocess.run([sys.executable, "-m", "cen_server", "stats"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "`min_confidence`" in done.stderr) == (1, 1, True)


def test_the_demo_shows_a_correction_in_both_languages():
    done = subprocess.run(
        [sys.executable, "-m", "cen_server", "demo"], capture_output=True, encoding="utf-8", check=True
    )
    assert "withheld Lorry's phone number is 13812345678" in done.stdout
    assert "withheld 小雨的工位在三楼东侧" in done.stdout
    assert "L3_quantum" in done.stdout
    assert "degraded" not in done.stdout
