"""The commands that bring memories in from files, and write them out."""

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cen_core.domain.errors import InputError, ModelError
from cen_core.domain.options import DateOrder, ExportFormat, Format
from cen_server.cli.jobs import download, run
from cen_server.cli.options import DryRunOption, JsonOption, VaultOption
from cen_server.cli.output import print_json, printable, warn
from cen_server.files import replacing

if TYPE_CHECKING:
    from rich.progress import Progress

    from cen_core.domain.reports import Imported
    from cen_core.engine import Engine
    from cen_core.vault import Vault

app = typer.Typer()

_BY_SUFFIX = {".md": ExportFormat.MARKDOWN, ".markdown": ExportFormat.MARKDOWN, ".graphml": ExportFormat.GRAPHML}


@app.command("import")
def import_(
    path: Annotated[Path | None, typer.Argument(help="A file, a folder or a zip.", show_default=False)] = None,
    form: Annotated[
        Format | None, typer.Option("--format", case_sensitive=False, help="If it is not recognised.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="If it is not UTF-8: gb18030, cp1252, utf-16, ...")] = None,
    speakers: Annotated[
        list[str] | None, typer.Option("--speaker", metavar="OLD=NEW", help="A speaker's name, as user=Lorry.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column", metavar="ROLE=NAME", help="The column for content, speaker, time, date, session or tags."
        ),
    ] = None,
    table: Annotated[str | None, typer.Option(help="The table of a SQLite database.")] = None,
    query: Annotated[str | None, typer.Option(help="A SELECT that gives the rows of a SQLite database.")] = None,
    date_order: Annotated[DateOrder | None, typer.Option(case_sensitive=False, help="How to read 03/04/2026.")] = None,
    dry_run: DryRunOption = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back all imports of PATH, or else the last one.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Compute the vectors now, and not when a server runs.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import chat exports, other servers' memories, notes or tables. The status is 1 if a file cannot be read."""
    path = path and path.expanduser()
    if undo:
        return _undo(path, vault, dry_run=dry_run, as_json=as_json)
    if path is None:
        raise InputError("Name the file, folder or zip to import.")
    names = {"speakers": _pairs("--speaker", speakers), "columns": _pairs("--column", columns)}

    async def job(engine: "Engine") -> "Imported":
        memory = engine.vault(vault)
        with _progress() as bars:
            bar = bars.add_task("Reading", total=None)

            def tell(done: int, total: int, report: "Imported") -> None:
                bars.update(bar, completed=done, total=total, description=f"{report.added:,} new")

            report = await memory.import_from(
                path,
                format=form,
                encoding=encoding or "utf-8",
                speakers=names["speakers"],
                columns=names["columns"],
                table=table,
                query=query,
                date_order=date_order,
                dry_run=dry_run,
                progress=tell,
            )
        if not dry_run and (notice := await _vectors(engine, memory, wait=wait)):
            report.notices.append(notice)
        return report

    try:
        report = run(job)
    except KeyboardInterrupt:
        typer.echo("Interrupted. What was read is kept; the same command goes on from there.", err=True)
        raise typer.Exit(130) from None
    if as_json:
        print_json(dataclasses.asdict(report))
    else:
        _show(report)
    for error in report.errors:
        warn(error)
    raise typer.Exit(bool(report.errors))


@app.command()
def export(
    path: Annotated[Path | None, typer.Argument(help="The file to write. Default: standard output.")] = None,
    form: Annotated[
        ExportFormat | None,
        typer.Option("--format", case_sensitive=False, help="Default: by the file's name, else jsonl."),
    ] = None,
    vault: VaultOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
) -> None:
    """Write a vault as JSON Lines that import again without loss, as Markdown, or as GraphML."""
    if as_json and form not in (None, ExportFormat.JSONL):
        raise InputError(f"Give either --json or --format {form}.")
    target = path and path.expanduser()
    if target and target.exists() and not target.is_file():
        raise InputError(f"{path} is not a plain file. Name one, or none to write to standard output.")
    chosen = form or (path and not as_json and _BY_SUFFIX.get(path.suffix.lower())) or ExportFormat.JSONL

    async def job(engine: "Engine") -> None:
        pieces = engine.vault(vault).export(chosen)
        if target:
            with replacing(target) as file:
                async for piece in pieces:
                    file.write(piece.encode())
            typer.echo(f"Wrote {path}.", err=True)
        else:
            async for piece in pieces:
                sys.stdout.buffer.write(piece.encode())

    run(job)


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in given or ()]
    if not all(left.strip() and equals for left, equals, _ in pairs):
        raise InputError(f"{flag} takes a pair with an equals sign, as --speaker user=Lorry or --column content=body.")
    return {left.strip(): right.strip() for left, _, right in pairs}


def _undo(path: Path | None, vault: str | None, *, dry_run: bool, as_json: bool) -> None:
    count = run(lambda engine: engine.vault(vault).undo_import(path, dry_run=dry_run))
    if as_json:
        print_json({"dry_run": dry_run, "undone": count})
    else:
        print(f"{'Would take' if dry_run else 'Took'} back {_memories(count)}.")


async def _vectors(engine: "Engine", vault: "Vault", *, wait: bool) -> str | None:
    """Compute the missing vectors if asked to, and return what there is to say of those that are left."""
    from cen_core.domain.settings import Role

    then = "Vectors follow while a server runs, or now with --wait."
    if wait and (total := engine.load().pending):
        try:
            download(engine.settings, Role.EMBEDDER)
            with _progress() as bars:
                bar = bars.add_task("Vectors", total=total)
                await vault.catch_up(judge=False, progress=lambda left: bars.update(bar, completed=total - left))
            return None
        except ModelError as error:
            then = f"Vectors follow once the embedder works: {error}"
    return f"Keyword search works now. {then}" if engine.load().pending else None


def _progress() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def _show(report: "Imported") -> None:
    if report.formats:
        relations = f" and {report.relations:,} relations" if report.relations else ""
        known = f" The vault already had {report.known:,}." if report.known else ""
        verb = "Would import" if report.dry_run else "Imported"
        print(f"{verb} {_memories(report.added)}{relations} ({', '.join(report.formats)}).{known}")
    if report.outdated:
        print(f"No longer in the notes, and so outdated: {_memories(report.outdated)}.")
    if report.masked:
        print(f"Secrets are masked in {_memories(report.masked)}.")
    for reason, skipped in sorted(report.skipped.items(), key=lambda each: (each[1].faulty, -each[1].count)):
        print(f"{'COULD NOT READ' if skipped.faulty else 'Skipped'} {skipped.count:,}: {reason}")
        for place in skipped.places:
            print(f"    {printable(place)}")
    for notice in report.notices:
        print(printable(notice))


def _memories(count: int) -> str:
    return "1 memory" if count == 1 else f"{count:,} memories"
