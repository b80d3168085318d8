import json
import subprocess
import sys


def test_store_search_forget_and_stats(cen):
    stored = json.loads(
        cen("store", "Never \x1b[2J deploy on Fridays", "--kind", "RULE", "--vault", "w", "--json").stdout
    )
    shown = cen("search", "deploy", "--vault", "w").stdout
    assert stored["id"] in shown
    assert "\x1b" not in shown
    assert "Nothing found" in cen("search", "deploy").stdout
    assert f"erased: {stored['id']}" in cen("forget", stored["id"], "--erase", "--vault", "w").stdout
    assert "atoms: 0" in cen("stats", "--vault", "w").stdout


def test_a_refusal_has_a_failing_status(cen):
    assert cen("store", "ok thanks").exit_code == 1


def test_a_wrong_setting_is_one_line_that_names_it(home):
    home.mkdir()
    (home / "config.toml").write_text("min_confidence = 7")
    done = subprocess.run([sys.executable, "-m", "cen_server", "stats"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "`min_confidence`" in done.stderr) == (1, 1, True)


def test_a_text_reaches_the_vault_as_it_was_typed_and_is_printed_under_any_code_page(cen, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    text = "~ 备份 is in %CEN_HOME% or $CEN_HOME"
    subprocess.run([sys.executable, "-m", "cen_server", "store", text], capture_output=True, check=True)
    assert text.encode() in subprocess.check_output([sys.executable, "-m", "cen_server", "search", "备份"])


def test_the_demo_shows_a_correction_in_both_languages():
    done = subprocess.run(
        [sys.executable, "-m", "cen_server", "demo"], capture_output=True, encoding="utf-8", check=True
    )
    assert "withheld Lorry's phone number is 13812345678" in done.stdout
    assert "withheld 小雨的工位在三楼东侧" in done.stdout
    assert "L3_quantum" in done.stdout
    assert "degraded" not in done.stdout
