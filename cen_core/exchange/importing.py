"""Imports a file, a folder or a zip into a vault."""

import os
import secrets
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from cen_core.domain.atom import Origin, digest, person
from cen_core.domain.errors import InputError
from cen_core.domain.options import Format, Options
from cen_core.domain.reports import Imported
from cen_core.domain.text import plain
from cen_core.exchange import reading
from cen_core.exchange.found import Found, Skip
from cen_core.exchange.recorder import Recorder, count_skip
from cen_core.exchange.refreshing import is_note, refresh
from cen_core.exchange.sources import Source, open_sources
from cen_core.writing.writer import Writer

PREFIX = "import-"

Progress = Callable[[int, int, Imported], None]
"""It is told the bytes that are read, the bytes in all, and the counts so far."""


async def import_path(
    writer: Writer, path: Path, options: Options, *, dry_run: bool = False, progress: Progress | None = None
) -> Imported:
    """Add what the vault lacks, found by keyword at once; vectors follow as background work.

    Raise InputError, with nothing written, for a wrong option or path. A file that cannot be read is in `errors`.
    """
    reading.check(options)
    report = Imported(dry_run=dry_run)
    batch, unread = prefix_of(path) + secrets.token_hex(6), set[str]()
    recorder = Recorder(writer, report, Origin.IMPORT, batch, options.speakers)
    with open_sources(path) as sources:
        total, done = sum(source.size for source in sources if not source.left_out), 0

        def tell(source: Source, before: int) -> None:
            if progress:
                progress(before + source.position, total, report)

        for source in sources:
            if source.left_out:
                count_skip(report, Skip(source.left_out, str(source.name)))
                continue
            found, errors = _read(source, options, report, is_alone=len(sources) == 1), len(report.errors)
            await recorder.record(found, str(source.name), partial(tell, source, done))
            unread.update([str(source.name)] if len(report.errors) > errors else ())
            done += source.size
            tell(source, done)
    # What our own export holds came from other paths, and Claude's memory files have their own names.
    if Format.OWN not in report.formats and all(map(is_note, unread)):
        report.outdated = await refresh(writer, batch, recorder.facts_seen, unread, dry_run=dry_run)
    report.notices += _on_speakers(options, recorder.speakers_seen)
    is_empty = not (report.added or report.known or report.relations or report.outdated or Format.OWN in report.formats)
    if is_empty and not report.errors:
        reasons = "; ".join(f"{each.count} × {reason}" for reason, each in report.skipped.items())
        report.errors.append(f"Nothing in it could be imported: {reasons or 'it holds no text'}.")
    return report


def _on_speakers(options: Options, seen: set[str]) -> Iterator[str]:
    for name, new in options.speakers.items():
        if person(name) not in seen:
            yield f"No speaker is named {name!r}. The speakers are: {', '.join(sorted(seen)[:20]) or 'none'}."
        elif person(name) == "assistant" != person(new):
            yield f"As {new!r}, the assistant counts as a person, whose turns can make a fact outdated."


def _read(source: Source, options: Options, report: Imported, *, is_alone: bool) -> Iterator[Found]:
    try:
        for found in reading.read(source, options):
            if isinstance(found, Format):
                report.formats[found] = report.formats.get(found, 0) + 1
            else:
                yield found
    except InputError as error:
        if isinstance(error, reading.UnknownFormatError) and not is_alone:
            count_skip(report, Skip("a file in no known format", str(source.name)))
        else:
            report.errors.append(plain(f"{source.name}: {error}"))


def prefix_of(path: Path) -> str:
    """Return how the names of the batches that import a path begin."""
    return f"{PREFIX}{digest(os.path.normcase(path.resolve()), size=5)}-"
