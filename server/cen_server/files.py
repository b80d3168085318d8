"""Writes a user's file in one step."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cen_core.domain.errors import StorageError


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path`, or of what it links to, once it is whole.

    After a failure, an earlier file is as it was. Raise StorageError if it cannot be written.
    """
    try:
        target = path.resolve()
        with draft_in(target.parent) as draft:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.chmod(mode)
            draft.replace(target)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """Yield a new, empty file that is removed afterwards. Raise OSError if the folder cannot be written."""
    # Not `tempfile`, which on Windows takes a refusal for a clash of names, and tries two billion more.
    draft = folder / f".cen-{secrets.token_hex(8)}"
    draft.touch(0o600, exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
