"""The files behind a path: one file, a folder's, or a zip's. Nothing is unpacked to disk, be it a zip in a zip."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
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

_DEEPEST = 3
_MOST_FILES = 1_000_000
_SUFFIXES = (*JSON_SUFFIXES, *CSV_SUFFIXES, *NOTE_SUFFIXES)
# Beside notes lie Logseq's earlier versions and Obsidian's templates, and beside Claude Code's transcripts much else.
_IGNORED = (
    r"(?i)(?:.*/)?(?:\.[^/]*|__MACOSX|node_modules|subagents|tool-results|_?templates|logseq/(?:bak|version-files)"
    r"|[^/]*\.excalidraw\.md)"
)
_HIDDEN = "a hidden file or folder, a template or an earlier version"
_CONVERSATIONS = r"(?i)conversations(?:[-_][^/]*)?\.(?:json|zip)"
_OF_A_CHAT_EXPORT = r"(?i)conversations(?:-\d+)?\.json|memories\.json"
_SLACK_DAY = r"(?i)\d{4}-\d\d-\d\d\.json"


@dataclass(slots=True, eq=False)
class Source:
    """One file, which can be read any number of times."""

    name: PurePosixPath
    size: int
    opener: Callable[[], IO[bytes]]
    path: Path | None = None
    """None inside a zip."""
    left_out: str | None = None
    """Why it is not read."""
    people: "Source | None" = None
    """In a Slack export, the file with the names."""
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
            if path.exists() and not (path.is_file() or path.is_dir()):
                raise InputError(f"{path} is a pipe or a device, which can be read only once. Save it to a file first.")
            zips = _Zips(stack, path)
            if path.is_dir():
                sources = _sifted([each for source in _walk(path) for each in zips.opened(source, 0)])
            elif path.suffix.lower() == ".zip":
                sources = _sifted(zips.members(Source.of_file(path), PurePosixPath(), 0))
            else:
                sources = [Source.of_file(path)]
            zips.count(sum(source.size for source in sources if not (source.left_out or source.path)))
        except ZIP_FAULTS as error:
            raise InputError(f"{path} is not a whole zip file; download it again ({error}).") from error
        except OSError as error:
            raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
        if all(source.left_out for source in sources):
            raise InputError(f"{path} holds no file to import ({' '.join(_SUFFIXES)}). Name a database directly.")
        yield sources


def _walk(root: Path) -> Iterator[Source]:
    def fail(error: OSError) -> None:
        raise error

    for folder, folders, files in os.walk(root, onerror=fail):
        for name in sorted([*files, *folders]):
            path = Path(folder, name)
            within = PurePosixPath(path.relative_to(root).as_posix())
            if re.fullmatch(_IGNORED, str(within)):
                folders[:] = (each for each in folders if each != name)
                yield Source(within, 0, io.BytesIO, left_out=_HIDDEN)
            elif path.is_file():
                yield Source.of_file(path, str(within))
        folders.sort()


class _Zips:
    """Opens the zips of one import. `zipfile` never gives more than a declared size, so those are a true bound."""

    def __init__(self, stack: ExitStack, path: Path) -> None:
        self._stack, self._path, self._bytes, self._files = stack, path, 0, 0

    def count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_UNPACKED or self._files > _MOST_FILES:
            raise InputError(
                f"{self._path} unpacks to {self._bytes / 1024**3:.1f} GiB in {self._files:,} files, past the limit of"
                f" {MAX_UNPACKED // 1024**3} GiB or {_MOST_FILES:,}. If you trust it, unpack it and import the folder."
            )

    def opened(self, source: Source, depth: int) -> list[Source]:
        """Return the file or, in a zip's place, its members."""
        if source.suffix != ".zip" or source.left_out:
            return [source]
        if depth >= _DEEPEST:
            return [replace(source, left_out=f"a zip within {_DEEPEST} others")]
        self.count(0 if source.path else source.size)
        return self.members(source, source.name, depth)

    def members(self, source: Source, folder: PurePosixPath, depth: int) -> list[Source]:
        archive = self._stack.enter_context(zipfile.ZipFile(self._stack.enter_context(source.opener())))
        self._files += len(archive.infolist())
        found = []
        # An inner zip can only be read forward, so its members are taken in their order there.
        for member in sorted(
            archive.infolist(), key=lambda each: (not source.path and each.header_offset, each.filename)
        ):
            name = folder / member.filename.replace("\\", "/").lstrip("/")
            is_hidden = any(re.fullmatch(_IGNORED, str(each)) for each in (name, *name.parents[:-1]))
            inner = Source(
                name, member.file_size, partial(_open_member, archive, member), None, _HIDDEN if is_hidden else None
            )
            found += [] if member.is_dir() else self.opened(inner, depth + 1)
        return found


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # With the other methods, `zipfile` inflates a block whole, however large it turns out to be.
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("It has a password or an unusual compression: unpack the zip and import the folder.")
    return archive.open(member)


def _sifted(sources: list[Source]) -> list[Source]:
    """Mark what is not to be read. Beside an export's conversations lie account data and uploads."""
    exports = {
        part.parent
        for source in sources
        for part in (source.name, *source.name.parents)
        if re.fullmatch(_CONVERSATIONS, part.name) and re.fullmatch(_OF_A_CHAT_EXPORT, source.name.name)
    }
    days = {source.name.parent.parent for source in sources if re.fullmatch(_SLACK_DAY, source.name.name)}
    people = {each.name.parent: each for each in sources if each.name.name.lower() == "users.json"}
    for source in (each for each in sources if not each.left_out):
        name = source.name
        workspace = next((each for each in name.parents if each in days and each in people), None)
        if workspace is not None and re.fullmatch(_SLACK_DAY, name.name):
            source.people = people[workspace]
        elif workspace is not None or exports.intersection(name.parents):
            is_memory = source.suffix == ".json" and name.parent.name.lower().startswith("memories")
            if not (is_memory or re.fullmatch(_OF_A_CHAT_EXPORT, name.name)):
                source.left_out = "a file of a chat export that holds no conversations"
        elif source.suffix not in _SUFFIXES:
            source.left_out = "a file that is not JSON, CSV, Markdown or text"
    return sources
