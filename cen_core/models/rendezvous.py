"""How clients find the worker for their version and models: a lock that it holds, and a file with its address."""

import json
import os
from importlib.metadata import version
from typing import NamedTuple

from filelock import FileLock

from cen_core.domain.atom import digest
from cen_core.domain.settings import MODEL_SETTINGS, Settings


class Address(NamedTuple):
    """A socket or named pipe, the key that both ends must prove that they hold, and the worker's process id."""

    path: str
    key: str
    pid: int


class Rendezvous:
    """The files of one worker, in a folder that only the owner can read."""

    def __init__(self, settings: Settings) -> None:
        self.models = settings.model_dump(include=set(MODEL_SETTINGS))
        self.folder = settings.home / "run"
        stem = "worker-" + digest(version("cen-memory"), self.models)
        self.lock = FileLock(self.folder / f"{stem}.lock")
        self.log = self.folder / f"{stem}.log"
        self._address = self.folder / f"{stem}.json"

    def read(self) -> Address | None:
        """Return the address that was last published, whose worker may have died since."""
        try:
            return Address(*json.loads(self._address.read_bytes()))
        except (FileNotFoundError, json.JSONDecodeError):  # There is none yet, or it is half written.
            return None

    def publish(self, address: Address) -> None:
        with open(self._address, "w", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            json.dump(address, file)

    def withdraw(self) -> None:
        # Emptied and not removed: Windows refuses to remove a file that a client is reading.
        if self._address.exists():
            self._address.write_bytes(b"")
