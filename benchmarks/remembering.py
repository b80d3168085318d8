"""A runner that keeps the models' answers in a file, so that a set is embedded once however often it is measured."""

import json
import sqlite3
import zlib
from concurrent.futures import Future
from functools import cache
from pathlib import Path

import numpy as np

from cen_core.domain.settings import Role, Settings
from cen_core.models.blueprint import SHIPPED
from cen_core.models.host import ModelHost
from cen_core.models.jobs import Answer, Job


class RememberingRunner:
    """A `Runner` that answers before it returns. It keeps the texts in the clear: use it for public data alone."""

    def __init__(self, settings: Settings, path: Path | str) -> None:
        self._settings = settings
        self._host = ModelHost(settings)
        self._identities: dict[Role, str] = {}
        self._db = sqlite3.connect(path, timeout=60)
        self._db.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, row BLOB)")

    def submit(self, job: Job) -> Future[Answer]:
        if job.role not in self._identities:
            self._identities[job.role] = self._host.submit(Job(job.role)).result().identity
        keys = [json.dumps([self._settings.model(job.role), _adapter(job.role, pair[0]), *pair]) for pair in job.pairs]
        missing = {key: pair for key, pair in zip(keys, job.pairs, strict=True) if self._find(key) is None}
        if missing:
            rows = self._host.submit(Job(job.role, list(missing.values()))).result().rows
            with self._db:
                self._db.executemany("REPLACE INTO answers VALUES (?, ?)", zip(missing, map(bytes, rows), strict=True))
        answer: Future[Answer] = Future()
        answer.set_result(Answer(self._identities[job.role], np.array([self._find(key) for key in keys], np.float32)))
        return answer

    def close(self) -> None:
        self._host.close()
        self._db.close()

    def _find(self, key: str) -> np.ndarray | None:
        found = self._db.execute("SELECT row FROM answers WHERE key = ?", (key,)).fetchone()
        return found and np.frombuffer(found[0], np.float32)


def _adapter(role: Role, use: str) -> int | None:
    return None if role is Role.EMBEDDER and use != "request" else _checksum(role)


@cache
def _checksum(role: Role) -> int | None:
    path = SHIPPED / f"{role}.safetensors"
    return zlib.crc32(path.read_bytes()) if path.exists() else None
