import json

import pytest
from typer.testing import CliRunner

from cen_core import InputError
from cen_server.cli import build

PROGRAM = 'key = learn("备用钥匙在阁楼", time="2020-01-01")\r\nlearn("The attic is locked")\r\n'


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setenv("CEN_EMBEDDER", "off")
    monkeypatch.setenv("CEN_JUDGE", "off")
    return lambda *arguments, **more: CliRunner().invoke(build(), arguments, catch_exceptions=False, **more).stdout


def test_a_program_runs_from_a_file_or_standard_input(command, tmp_path):
    (path := tmp_path / "keys.psi").write_bytes(PROGRAM.encode("utf-8-sig"))
    assert command("run", str(path)).startswith("line 1: key = learn at_")
    steps = json.loads(command("run", "-", "--json", input=PROGRAM))["steps"]
    assert [step["stored"]["status"] for step in steps] == ["known", "known"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "cannot be read"),
        (PROGRAM.encode("utf-16"), "UTF-8"),
        (b"#" * 500_000, "too long"),
        (b"\nlearn(", "line 2"),
    ],
    ids=["missing", "utf-16", "long", "unfinished"],
)
def test_a_file_that_is_no_program_gets_its_cause(command, tmp_path, data, message):
    if data:
        (tmp_path / "bad.psi").write_bytes(data)
    with pytest.raises(InputError, match=message):
        command("run", str(tmp_path / "bad.psi"))


def test_sleep_has_a_dry_run_and_an_undo(command):
    command("run", "-", input=PROGRAM)
    assert "faded 1" in command("sleep", "--dry-run")
    assert json.loads(command("sleep", "--json"))["faded"] == 1
    assert "changes 0" in command("sleep")
    assert "records taken back: 1" in command("sleep", "--undo")
