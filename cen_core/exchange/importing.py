"""Imports a file, a folder or a zip into a vault, and takes an import back."""

import os
import secrets
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

from cen_core.domain.atom import Origin, digest, person
from cen_core.domain.errors import InputError
from cen_core.domain.options import Format, Options
from cen_core.domain.pacing import paced
from cen_core.domain.records import Undo
from cen_core.domain.reports import Imported
from cen_core.domain.text import plain
from cen_core.exchange import reading
from cen_core.exchange.found import Found, Skip
from cen_core.exchange.recorder import Recorder, count_skip
from cen_core.exchange.sources import Source, open_sources
from cen_core.state.view import View
from cen_core.writing.writer import Writer

_PREFIX = "import-"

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
    recorder = Recorder(writer, report, Origin.IMPORT, _prefix(path) + secrets.token_hex(6), options.speakers)
    with open_sources(path) as sources:
        total, done = sum(source.size for source in sources if not source.left_out), 0

        def tell(source: Source, before: int) -> None:
            if progress:
                progress(before + source.position, total, report)

        for source in sources:
            if source.left_out:
                count_skip(report, Skip(source.left_out, str(source.name)))
                continue
            found = _read(source, options, report, is_alone=len(sources) == 1)
            await recorder.record(found, str(source.name), partial(tell, source, done))
            done += source.size
            tell(source, done)
    for name, new in options.speakers.items():
        if person(name) not in recorder.speakers_seen:
            seen = ", ".join(sorted(recorder.speakers_seen)[:20]) or "none"
            report.notices.append(f"No speaker is named {name!r}. The speakers are: {seen}.")
        elif person(name) == "assistant" != person(new):
            report.notices.append(
                f"As {new!r}, the assistant counts as a person, whose turns can make a fact outdated."
            )
    if not (report.added or report.known or report.relations or report.errors or Format.OWN in report.formats):
        report.notices.append("Nothing in it could be imported.")
    return report


async def undo_import(writer: Writer, path: Path | None = None, *, dry_run: bool = False) -> int:
    """Take back every import of a path, or with None the last import, and return how many memories that is.

    What sleep has quoted from it goes too. Raise InputError if there is none. The text stays in the log, where it no
    longer counts.
    """
    async with writer.transaction(dry_run=dry_run) as writes:
        if not (batches := writes.view.history.batches(_prefix(path) if path else _PREFIX)):
            raise InputError(f"The vault {writer.name!r} holds no import{f' of {path}' if path else ''} to take back.")
        undone = batches if path else batches[-1:]
        writes.add(*(Undo(of=name) for name in [*undone, *await _quotes_from(writes.view, undone)]))
        return writes.view.history.sizes(undone)[0]


async def _quotes_from(view: View, batches: Collection[str]) -> list[str]:
    """Return the mentions outside these batches that quote one within them."""
    found = []
    async for _, quote in paced(view.catalogue.derived()):
        if quote.derived and quote.batch not in batches and (row := view.atom_of(quote.id)) is not None:
            source = view.mention(quote.derived.mention or "")
            if not quote.derived.mention and (quoted := view.source_of(row)) is not None:  # Format 1 names the atom.
                source = view.latest(quoted)
            found += [quote.id] if source and source.batch in batches else []
    return found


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


def _prefix(path: Path) -> str:
    return f"{_PREFIX}{digest(os.path.normcase(path.resolve()), size=5)}-"
