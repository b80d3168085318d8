"""Any file is imported, skipped in part or refused with a cause, and the vault can be used afterwards."""

import json
import random
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from cen_core import InputError
from cen_core.domain.options import ExportFormat

SAMPLES = Path(__file__).parent / "samples"
ROUNDS = 20


def made(name: str, folder: Path) -> bytes:
    """Return a sample that is not text."""
    path = folder / f"whole-{name}"
    if name == "export.zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(zipfile.ZipInfo("会议.txt"), "周五开会。")
            archive.writestr(zipfile.ZipInfo("b.md"), "Planted the garlic. " * 9, zipfile.ZIP_DEFLATED)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.executescript("""PRAGMA page_size = 512; CREATE TABLE turns (who, ts, text);
                                      INSERT INTO turns VALUES ('Ann', 1772355600, 'I moved to Oslo')""")
    return path.read_bytes()


async def exported(engine, vault, form=ExportFormat.JSONL) -> str:
    return "".join([piece async for piece in engine.vault(vault).export(form)])


@pytest.mark.parametrize(
    "name", [*sorted(path.name for path in SAMPLES.iterdir()), "export.zip", "turns.db", "own.jsonl"]
)
async def test_a_mangled_file_is_read_or_refused_and_does_no_harm(make_engine, mangled, eventful, tmp_path, name):
    chance, engine, path = random.Random(name), make_engine(embedder="off", judge="off"), tmp_path / name
    if name == "own.jsonl":
        await eventful(engine.vault("origin"))
        whole = (await exported(engine, "origin")).encode()
    else:
        whole = (SAMPLES / name).read_bytes() if (SAMPLES / name).exists() else made(name, tmp_path)
    read = 0
    for _ in range(ROUNDS):
        path.write_bytes(mangled(whole, chance))
        try:
            report = await engine.vault().import_from(path)
        except InputError:
            continue
        read += report.added + report.known
        json.dumps([report.errors, report.notices, str(report.skipped)], ensure_ascii=False).encode()
    assert read
    await engine.vault().retrieve(since="1000-01-01", top_k=100)
    for form in ExportFormat:
        (await exported(engine, "default", form)).encode()
