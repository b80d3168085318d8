"""Devices that each have their own copy of the shared folder, so that a test decides what is delivered when."""

import shutil
from pathlib import Path

import pytest

from cen_core.domain.settings import Settings
from cen_core.engine import Engine
from cen_core.exchange.sync.bundles import Shelf
from cen_core.exchange.sync.pairing import KEY_SIZE, set_pairing
from cen_core.storage.audit import audit

KEY = bytes(range(KEY_SIZE))


class Device:
    def __init__(self, root: Path, folder: Path | None, runner, settings: dict):
        self.root, self.folder = root, folder or root / "shared"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.shelf = Shelf(self.folder, KEY)
        models = {"model_wait": 600} if runner else {"embedder": "off", "judge": "off"}
        self.engine = Engine(Settings(home=root / "home", **models | settings), runner)
        self.vault = self.engine.vault()
        self.sync = self.engine.vault().syncer(self.folder).run

    def using(self):
        return self.engine.backend.using("default", create=True)

    def bundles(self) -> list[Path]:
        return sorted(self.shelf.path.glob("*"))

    def take(self, *bundles: Path):
        self.shelf.path.mkdir(exist_ok=True)
        for bundle in bundles:
            shutil.copy(bundle, self.shelf.path)

    async def hear(self, *others: "Device"):
        self.take(*(bundle for other in others for bundle in other.bundles()))
        return await self.sync()

    async def listing(self):
        return await self.vault.retrieve(since="2000-01-01", top_k=100)

    async def current(self) -> set[str]:
        return {result.content for result in (await self.listing()).results}

    async def findings(self):
        async with self.using() as seam:
            return (await audit(seam)).findings

    def holds(self, word: str) -> bool:
        """Return whether the word is in any of its files, or in a bundle once that is unsealed."""
        files = [path for path in self.root.rglob("*") if path.is_file() and not path.name.endswith("-shm")]
        runs = [run for path in self.bundles() for run in self.shelf.read(path) or ()]
        payloads = [row.payload or b"" for run in runs for row in run.rows]
        return any(word.encode() in content for content in (*map(Path.read_bytes, files), *payloads))


@pytest.fixture
async def device(tmp_path):
    async def device(name: str, folder: Path | None = None, *, key: bytes = KEY, runner=None, **settings) -> Device:
        devices.append(made := Device(tmp_path / name, folder, runner, settings))
        async with made.using() as seam:
            await set_pairing(seam, key)
        return made

    devices = []
    yield device
    for each in devices:
        await each.engine.close()
