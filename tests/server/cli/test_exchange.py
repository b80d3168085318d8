import json
import os
from pathlib import Path

import networkx as nx
import pytest

from cen_core import InputError

SAMPLES = Path(__file__).parents[2] / "core/exchange/samples"


def test_an_import_reports_what_it_skipped_is_found_at_once_and_is_undone(cen):
    path = SAMPLES / "chatgpt.json"
    assert "Would import 3 memories" in cen("import", path, "--dry-run").stdout
    report = cen("import", path, "--speaker", "user=Lorry", "--vault", "chats").stdout
    assert "Imported 3 memories (chatgpt)" in report
    assert "Skipped 1: a conversation marked as not to be remembered" in report
    assert "Lorry: 我的猫叫年糕" in cen("search", "年糕", "--vault", "chats").stdout
    assert "Would take back 3" in cen("import", "--undo", "--dry-run", "--vault", "chats").stdout
    assert json.loads(cen("import", path, "--undo", "--json", "--vault", "chats").stdout)["undone"] == 3
    assert "Nothing found" in cen("search", "年糕", "--vault", "chats").stdout


def test_a_file_that_cannot_be_read_gives_status_1_and_the_flag_that_mends_it(cen, tmp_path, monkeypatch):
    monkeypatch.setenv("CEN_TIMEZONE", "Asia/Shanghai")
    (path := tmp_path / "表.csv").write_text("事项;日期\n周五提交报销单据;01/03/2026\n", encoding="gb18030")
    flags = []
    for flag, value in {"--encoding": "gb18030", "--column": "content=事项", "--date-order": "dmy"}.items():
        result = cen("import", path, *flags)
        assert (result.exit_code, flag in result.stderr) == (1, True)
        flags += flag, value
    assert cen("import", path, *flags).exit_code == 0
    assert "2026-03-01T00:00:00+08:00" in cen("export", "--format", "markdown").stdout


def test_an_export_takes_its_format_from_the_name_and_a_failed_one_overwrites_nothing(cen, tmp_path):
    cen("import", SAMPLES)
    for name in ("a.jsonl", "a.graphml", "a.MD"):
        cen("export", tmp_path / name)
    assert len(nx.read_graphml(tmp_path / "a.graphml")) == 29
    assert (tmp_path / "a.MD").read_text(encoding="utf-8").startswith("# default")
    with pytest.raises(InputError, match="no vault"):
        cen("export", tmp_path / "a.jsonl", "--vault", "typo")
    cen("import", tmp_path / "a.jsonl", "--vault", "copy")
    assert cen("export", "--vault", "copy", "--json").stdout_bytes == (tmp_path / "a.jsonl").read_bytes()


def test_a_tilde_that_the_shell_left_means_the_users_folder(cen, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    cen("store", "The tea is marigold")
    cen("export", "~/a.jsonl")
    cen("backup", "~/a.backup")
    cen("import", "~/a.jsonl", "--vault", "imported")
    cen("restore", "~/a.backup", "--vault", "restored")
    assert all("marigold" in cen("search", "tea", "--vault", name).stdout for name in ("imported", "restored"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.backup", "a.jsonl", "home"]


def test_an_import_needs_no_model_and_says_that_vectors_follow(cen, monkeypatch):
    monkeypatch.delenv("CEN_EMBEDDER")
    assert "Vectors follow" in cen("import", SAMPLES / "notes.txt").stdout


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_pipe_is_neither_half_read_nor_replaced(cen, tmp_path):
    os.mkfifo(path := tmp_path / "pipe.csv")
    for command in ("import", "export"):
        with pytest.raises(InputError, match=r"pipe\.csv is"):
            cen(command, path)
    assert path.is_fifo()
