import json

import pytest

from cen_core import InputError

PROGRAM = 'key = learn("备用钥匙在阁楼", time="2020-01-01")\r\nlearn("The attic is locked")\r\n'


def test_a_program_runs_from_a_file_or_standard_input(cen, tmp_path):
    (path := tmp_path / "keys.psi").write_bytes(PROGRAM.encode("utf-8-sig"))
    assert cen("run", str(path)).stdout.startswith("line 1: key = learn at_")
    steps = json.loads(cen("run", "-", "--json", input=PROGRAM).stdout)["steps"]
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
def test_a_file_that_is_no_program_gets_its_cause(cen, tmp_path, data, message):
    if data:
        (tmp_path / "bad.psi").write_bytes(data)
    with pytest.raises(InputError, match=message):
        cen("run", str(tmp_path / "bad.psi"))


def test_sleep_has_a_dry_run_and_an_undo(cen):
    cen("run", "-", input=PROGRAM)
    assert "faded 1" in cen("sleep", "--dry-run").stdout
    assert json.loads(cen("sleep", "--json").stdout)["faded"] == 1
    assert "changes 0" in cen("sleep").stdout
    assert "records taken back: 1" in cen("sleep", "--undo").stdout


def test_the_brief_is_a_page_whose_lines_have_a_date_and_an_id_and_are_no_markup(cen):
    assert "Nothing yet" in cen("brief").stdout
    ids = [
        json.loads(cen("store", text, "--kind", kind, "--time", "2026-03-01", "--json").stdout)["id"]
        for kind, text in (("rule", "No <b>tabs</b>"), ("task", "Oil the gate\n# now"))
    ]
    lines = [line for line in cen("brief").stdout.splitlines() if line]
    assert [line.split()[1] for line in lines if line.startswith("#")] == ["What", "Rules", "Open"]
    assert lines[2::2] == [
        rf"- No \<b\>tabs\</b\> (2026-03-01, `{ids[0]}`)",
        f"- Oil the gate # now (2026-03-01, `{ids[1]}`)",
    ]
