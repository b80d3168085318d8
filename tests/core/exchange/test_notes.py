"""Notes as Obsidian, Logseq and coding agents write them, and a folder of them that changes."""

import io
import json
import zipfile

import pytest

from cen_core import InputError
from cen_core.exchange import sources

NOTES = {
    "Ilse Varga.md": '---\nemployer: "[[Fernhill Bank]]"\ncssclasses: wide\naliases:\n  - Ily\n---\n',
    "people/Tomas.md": "- Knows [[Ilse Varga|Ilse]] %%hidden%% ^a1\n\n## Meetings\n\n![[Meetings.base]]",
    "Overview.md": "```dataview\nLIST\n```",
    "journals/2026_03_04.md": "- Planted the garlic\n-\n",
    "pages/Releases.md": "owner:: Nadia\n\n- ## Version 1 (2024-02-01)\n  id:: 1\n\t- Adds login\n\t- Adds `[[x]]`\n",
    "logseq/bak/Releases.md": "- An earlier version",
    "CLAUDE.md": "@docs/style.md\n\n## Rules (read first)\n\nUse pnpm.",
    "MEMORY.md": "- [Deploys](deploys.md) are on Tuesdays",
    "saved.txt": "[2026-02-01] - Prefers tea\n[2026-05-09] - Has a dog",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


async def current(vault):
    listed = (await vault.memories(limit=100)).memories
    return {each.content: each.time and f"{each.time:%F}" for each in listed if each.verdict != "error"}


async def test_a_note_keeps_its_subject_properties_heading_and_date(plain_vault, tmp_path):
    report = await plain_vault.import_from(write(tmp_path / "notes", NOTES))
    assert await current(plain_vault) == {
        "Ilse Varga: employer: Fernhill Bank": None,
        "Ilse Varga: aliases: Ily": None,
        "Tomas: Knows Ilse": None,
        "Planted the garlic": "2026-03-04",
        "Releases: owner: Nadia": None,
        "Releases / Version 1: Adds login": "2024-02-01",
        "Releases / Version 1: Adds `[[x]]`": "2024-02-01",
        "Rules (read first): Use pnpm.": None,
        "Deploys are on Tuesdays": None,
        "Prefers tea": "2026-02-01",
        "Has a dog": "2026-05-09",
    }
    assert sum(each.count for each in report.skipped.values()) == 6


async def test_importing_a_changed_folder_again_brings_the_vault_up_to_date(plain_vault, tmp_path):
    vault, first = plain_vault, {"Ann.md": "- Lives in Leeds\n- Has a cat\n- Sings", "Bo.md": "- Rows"}
    await vault.import_from(folder := write(tmp_path / "notes", first))
    await vault.store("Ann: Sings")
    before = await current(vault)
    (folder / "Bo.md").unlink()
    assert (await vault.import_from(write(folder, {"Ann.md": "- Lives in York"}), dry_run=True)).outdated == 3
    assert [(await vault.import_from(folder)).outdated for _ in range(2)] == [3, 0]
    assert (await current(vault)).keys() == {"Ann: Lives in York", "Ann: Sings"}
    assert (await vault.retrieve("Leeds")).withheld[0].content == "Ann: Lives in Leeds"
    await vault.import_from(write(folder, first))
    assert await current(vault) == before
    await vault.undo_import()
    assert (await current(vault)).keys() == {"Ann: Lives in York", "Ann: Sings"}


async def test_a_note_that_cannot_be_read_outdates_nothing(plain_vault, tmp_path):
    await plain_vault.import_from(folder := write(tmp_path / "notes", {"Ann.md": "- Rows"}))
    (folder / "Ann.md").write_text("- Rows", encoding="utf-16")
    report = await plain_vault.import_from(folder)
    assert (report.outdated, len(report.errors)) == (0, 1)


async def test_an_import_that_reads_nothing_fails_and_says_why(plain_vault, tmp_path):
    (error,) = (await plain_vault.import_from(write(tmp_path / "notes", {"Ann.md": "![[picture.png]]"}))).errors
    assert "Nothing in it could be imported: 1 × an embed" in error


@pytest.mark.parametrize("as_folder", [False, True])
async def test_claudes_export_is_read_from_its_inner_zips(plain_vault, tmp_path, as_folder):
    memory = {"path": "/profile.md", "content": "- Bakes in Porto.", "updated_at": "2026-10-03T08:00:00Z"}
    chat = {"uuid": "c", "chat_messages": [{"sender": "human", "text": "My flight is on 21 May."}]}
    parts = {
        "conversations-000.zip": zipped({"conversations.json": json.dumps([chat])}),
        "memories-000.zip": zipped({"memories/a.json": json.dumps({"memory_files": [memory]})}),
        "projects-000.zip": zipped({"projects/upload.md": "Somebody else wrote this."}),
    }
    (path := tmp_path / "export").mkdir()
    for name, content in parts.items() if as_folder else [("all.zip", zipped(parts))]:
        (path / name).write_bytes(content)
    await plain_vault.import_from(path if as_folder else path / "all.zip")
    assert await current(plain_vault) == {"My flight is on 21 May.": None, "Bakes in Porto.": "2026-10-03"}


async def test_zips_within_zips_count_towards_one_limit(plain_vault, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_UNPACKED", 100_000)
    inner = zipped({"a.txt": "Tea. " * 8000})
    (path := tmp_path / "a.zip").write_bytes(zipped({f"{number}.zip": inner for number in range(3)}))
    with pytest.raises(InputError, match="past the limit"):
        await plain_vault.import_from(path)
    path.write_bytes(zipped({"a.txt": "Likes tea.", "b.zip": zipped({"c.zip": zipped({"d.zip": inner})})}))
    assert (await plain_vault.import_from(path)).skipped["a zip within 3 others"].count == 1
