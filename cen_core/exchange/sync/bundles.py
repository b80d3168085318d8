"""The sealed files in the shared folder. Each holds some signed runs; none is changed once it is written."""

import base64
import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cen_core.domain.clock import DAY
from cen_core.domain.errors import StorageError
from cen_core.storage.chain import Row, Run
from cen_core.storage.cipher import Keyed, derive
from cen_core.storage.files import flush_folder
from cen_core.storage.migrations import check_format, latest_format

MAX_BUNDLE = 64 << 20
_LABEL = b"cen-memory bundle"
_ABANDONED = 7 * DAY


class Outline(NamedTuple):
    """What planning needs to know of a run."""

    parent: bytes
    writer: bytes
    clock: int
    emptied: frozenset[bytes]
    erases: frozenset[bytes]


class Bundle(NamedTuple):
    path: Path
    size: int
    runs: dict[bytes, Outline]


class Shelf:
    """The bundles of one pairing. A name tells nothing, since sync tools rename the copies that they make.

    Whoever holds a run that no bundle has sends it again, so removing a bundle loses nothing. Methods block, and raise
    OSError.
    """

    def __init__(self, folder: Path, key: bytes) -> None:
        self.key = key
        self.path = folder / f"cen-memory-{derive(key, b'folder')[:8].hex()}"
        self._cipher = Keyed(key)
        self._known: dict[Path, tuple[tuple[int, int], Bundle]] = {}

    def scan(self) -> tuple[list[Bundle], int]:
        """Return the whole bundles, and the number of files that are still being copied or are damaged."""
        known, waiting = {}, 0
        for path in sorted(self.path.iterdir()) if self.path.exists() else ():
            try:
                # On a USB stick, macOS leaves a "._" file beside each.
                if path.suffix != ".bundle" or path.name.startswith("._") or not path.is_file():
                    continue
                status = path.stat()
            except FileNotFoundError:
                continue
            state = status.st_size, status.st_mtime_ns
            if path in self._known and self._known[path][0] == state:
                known[path] = self._known[path]
            elif (runs := self.read(path)) is not None:
                known[path] = state, _bundle(path, status.st_size, runs)
            elif time.time() - max(status.st_mtime, status.st_ctime) > _ABANDONED:
                path.unlink(missing_ok=True)  # Its readable part may hold what has been erased since.
            else:
                waiting += 1
        self._known = known
        return [bundle for _, bundle in known.values()], waiting

    def read(self, path: Path) -> list[Run] | None:
        """Return a bundle's runs, or None if it is not whole. Raise StorageError if a newer version wrote it."""
        try:
            with path.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                content = json.loads(self._cipher.open(file.read(size if size <= MAX_BUNDLE else 0), _LABEL))
            check_format(path, content["format"])
            return [Run(base64.b64decode(key), [_row(*row) for row in rows]) for key, *rows in content["runs"] if rows]
        except (FileNotFoundError, ValueError, KeyError, TypeError, OverflowError, RecursionError):
            return None

    def write(self, runs: Sequence[Run]) -> Bundle:
        content = {"format": latest_format(), "runs": [(run.public_key, *run.rows) for run in runs]}
        text = json.dumps(content, separators=(",", ":"), default=lambda value: base64.b64encode(value).decode())
        sealed = self._cipher.seal(text.encode(), _LABEL)
        if len(sealed) > MAX_BUNDLE:
            raise StorageError(f"A record is too large to sync: a bundle holds at most {MAX_BUNDLE >> 20} MB.")
        self.path.mkdir(exist_ok=True)
        path = self.path / f"{os.urandom(12).hex()}.bundle"
        try:
            with path.open("xb") as file:
                file.write(sealed)
                file.flush()
                os.fsync(file.fileno())
        except OSError:
            path.unlink(missing_ok=True)
            raise
        flush_folder(self.path)
        bundle = _bundle(path, len(sealed), runs)
        self._known[path] = (bundle.size, path.stat().st_mtime_ns), bundle
        return bundle


def _bundle(path: Path, size: int, runs: Sequence[Run]) -> Bundle:
    outlines = {
        run.id: Outline(
            run.parent,
            run.rows[0].writer,
            run.rows[0].clock,
            frozenset(row.digest for row in run.rows if row.is_emptied),
            frozenset(digest for row in run.rows for digest in row.erases),
        )
        for run in runs
    }
    return Bundle(path, size, outlines)


def _row(writer: str, sequence: int, previous: str, clock: int, digest: str, *optional: str | None) -> Row:
    read = base64.b64decode
    rest = (None if value is None else read(value) for value in optional)
    return Row(read(writer), int(sequence), read(previous), int(clock), read(digest), *rest)
