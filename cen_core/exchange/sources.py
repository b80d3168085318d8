"""The files behind a path: one file, a folder's, or a zip's. Nothing is unpacked to disk."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from cen_core.domain.errors import InputError

MAX_UNPACKED = 2 * 1024**3
MAX_PIECE = 32_000_000
"""The characters of one conversation or line, which is what a reader holds in memory."""

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
CSV_SUFFIXES = (".csv", ".tsv", ".tab")
NOTE_SUFFIXES = (".md", ".markdown", ".txt", ".text")

ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
"""What `zipfile` raises for a damaged archive."""

# The last two are Claude Code's, beside its transcripts.
_IGNORED_FOLDERS = frozenset({"__MACOSX", "node_modules", "subagents", "tool-results"})
_CONVERSATIONS = r"conversations(-\d+)?\.json"


@dataclass(slots=True)
class Source:
    """One file, which can be read any number of times."""

    name: PurePosixPath
    size: int
    opener: Callable[[], IO[bytes]]
    path: Path | None = None
    """None inside a zip."""
    left_out: str | None = None
    """Why it is not read."""
    _stream: IO[bytes] | None = field(default=None, init=False)

    @classmethod
    def of_file(cls, path: Path, name: str | None = None) -> "Source":
        return cls(PurePosixPath(name or path.name), path.stat().st_size, lambda: path.open("rb"), path)

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    @property
    def position(self) -> int:
        """How many bytes the reading that is under way has taken."""
        return 0 if self._stream is None or self._stream.closed else self._stream.tell()

    def text(self, encoding: str, errors: str = "strict") -> IO[str]:
        self._stream = self.opener()
        return io.TextIOWrapper(self._stream, encoding, errors)

    def lines(self, encoding: str) -> Iterator[str]:
        """Yield the lines, with "\\n" for any line end. Raise InputError at one longer than `MAX_PIECE`."""
        with self.text(encoding) as text:
            while line := text.readline(MAX_PIECE + 1):
                if len(line) > MAX_PIECE:
                    raise InputError(f"A line is longer than the limit of {MAX_PIECE:,} characters.")
                yield line


@contextmanager
def open_sources(path: Path) -> Iterator[list[Source]]:
    """Give the files of a path, by name. Raise InputError if there is none, or a zip is broken or too large."""
    with ExitStack() as stack:
        try:
            if path.is_dir():
                sources = _sifted([Source.of_file(file, file.relative_to(path).as_posix()) for file in _walk(path)])
            elif path.exists() and not path.is_file():
                raise InputError(f"{path} is a pipe or a device, which can be read only once. Save it to a file first.")
            elif path.suffix.lower() == ".zip":
                sources = _members(stack.enter_context(zipfile.ZipFile(path)), path)
            else:
                sources = [Source.of_file(path)]
        except ZIP_FAULTS as error:
            raise InputError(f"{path} is not a whole zip file; download it again ({error}).") from error
        except OSError as error:
            raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
        if all(source.left_out for source in sources):
            suffixes = " ".join((*JSON_SUFFIXES, *CSV_SUFFIXES, *NOTE_SUFFIXES))
            raise InputError(f"{path} holds no file to import ({suffixes}). Name a zip or a database directly.")
        yield sources


def _walk(root: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(root, onerror=fail):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        files = (Path(folder, name) for name in sorted(names) if not _is_hidden(name))
        yield from filter(Path.is_file, files)


def _members(archive: zipfile.ZipFile, path: Path) -> list[Source]:
    sources = _sifted(
        [
            Source(PurePosixPath(member.filename), member.file_size, partial(_open_member, archive, member))
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
            if not member.is_dir() and not any(map(_is_hidden, PurePosixPath(member.filename).parts))
        ]
    )
    # `zipfile` never gives more of a member than its declared size, so the declared sizes are a true bound.
    if (size := sum(source.size for source in sources if not source.left_out)) > MAX_UNPACKED:
        raise InputError(
            f"{path} unpacks to {size / 1024**3:.1f} GiB of text, past the limit of {MAX_UNPACKED // 1024**3} GiB."
            " If you trust it, unpack it and import the folder."
        )
    return sources


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # With the other methods, `zipfile` inflates a block whole, however large it turns out to be.
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("It has a password or an unusual compression: unpack the zip and import the folder.")
    return archive.open(member)


def _sifted(sources: list[Source]) -> list[Source]:
    """Mark what is not to be read. Beside a chat export lie account data and uploads, which are no memories."""
    exports = {source.name.parent for source in sources if re.fullmatch(_CONVERSATIONS, source.name.name.lower())}
    for source in sources:
        if exports.intersection(source.name.parents):
            if not re.fullmatch(rf"{_CONVERSATIONS}|memories\.json", source.name.name.lower()):
                source.left_out = "a file of a chat export that holds no conversations"
        elif source.suffix not in (*JSON_SUFFIXES, *CSV_SUFFIXES, *NOTE_SUFFIXES):
            source.left_out = "a file that is not JSON, CSV, Markdown or text"
    return sources


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _IGNORED_FOLDERS
