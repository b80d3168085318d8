"""Small files that must outlast a loss of power."""

import errno
import os
import sys
from pathlib import Path


def write_private(path: Path, text: str) -> None:
    """Replace the file whole, readable by its owner alone, and return once that is durable. Raise OSError."""
    path = path.resolve()
    draft = path.with_name(f"{path.name}.new")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(draft, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    flush_folder(path.parent)


def flush_folder(folder: Path) -> None:
    """Make a file's new name durable, where that can be asked for: not on Windows, nor on some network drives."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)
