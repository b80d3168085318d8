"""The commands that say what holds now, consolidate a vault and run a PsiLang program."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cen_core.domain.errors import InputError
from cen_server.cli.jobs import run
from cen_server.cli.options import DryRunOption, JsonOption, VaultOption
from cen_server.cli.output import printable, show, warn

if TYPE_CHECKING:
    from cen_core.domain.replies import Context, Slept
    from cen_core.engine import Engine

app = typer.Typer()

_COUNTS = ("changes", "judged", "conflicts", "linked", "strengthened", "faded")


@app.command()
def brief(
    query: Annotated[str, typer.Argument(help="A task, to get what bears on it.")] = "",
    speaker: Annotated[str | None, typer.Option(help="Whose brief it is, in a vault that people share.")] = None,
    max_bytes: Annotated[int, typer.Option(help="Its size, as the tool's reply.")] = 20_000,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the rules, the profile, the open tasks and the last session as one Markdown page."""
    from cen_core.domain.settings import Role
    from cen_server.brief import markdown

    async def job(engine: "Engine") -> "tuple[Context, str]":
        own = engine.vault(vault)
        return await own.context(query, speaker=speaker, max_bytes=max_bytes), own.name

    context, name = run(job, Role.EMBEDDER, Role.TAGGER)
    if show(context, as_json):
        print(*markdown(context, name), sep="\n")


@app.command()
def sleep(
    dry_run: DryRunOption = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last sleep.")] = False,
    minutes: Annotated[float, typer.Option(min=0.001, help="Stop after this long. The next run goes on.")] = 10,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Judge the backlog, settle what recurs into facts, and raise or lower ranks. It deletes nothing."""
    from cen_core.domain.settings import Role

    async def job(engine: "Engine") -> "Slept":
        return await engine.vault(vault).sleep(dry_run=dry_run, undo=undo, seconds=60 * minutes)

    report = run(job, *(() if undo else (Role.EMBEDDER, Role.JUDGE, Role.TAGGER)))
    if not show(report, as_json):
        return
    lines = [f"settled {each.id}: {each.content}" for each in report.settled]
    lines += (f"outdated {each}" for each in report.outdated)
    counts = ", ".join(f"{name} {getattr(report, name)}" for name in _COUNTS)
    lines.append(f"records taken back: {report.changes}" if report.undone else counts)
    lines += [f"concepts: {', '.join(report.concepts)}"] if report.concepts else []
    lines += report.notes
    lines += ["This was a dry run: nothing was written."] if dry_run else []
    lines += [] if report.finished else ["It is not finished."]
    print(*map(printable, lines), sep="\n")


@app.command("run")
def run_program(
    file: Annotated[Path, typer.Argument(help="A PsiLang program in UTF-8, or - for standard input.")],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a PsiLang program as one transaction."""
    from cen_core.domain.inputs import MAX_CONTENT
    from cen_core.domain.settings import Role

    try:
        with sys.stdin.buffer if file == Path("-") else file.expanduser().open("rb") as stream:
            data = stream.read(4 * MAX_CONTENT + 1)
        if len(data) > 4 * MAX_CONTENT:
            raise InputError(f"{file} is too long: a program may have {MAX_CONTENT} characters.")
        program = data.decode("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{file} cannot be read as text in UTF-8: {error}") from error
    ran = run(lambda engine: engine.vault(vault).run(program), Role.EMBEDDER, Role.JUDGE)
    for step in ran.steps if show(ran, as_json) else ():
        print(f"line {step.line}: {f'{step.name} = ' if step.name else ''}{step.verb} {' '.join(step.ids)}")
        for each in step.observed.results if step.observed else ():
            print(f"    {each.probability:.3f} {printable(each.passage)}")
        for replaced in step.stored.replaced if step.stored else ():
            print(f"    replaces {replaced}")
        for conflict in step.stored.conflicts if step.stored else ():
            print(f"    conflicts with {conflict.id}: {printable(conflict.content)}")
        if degraded := (step.stored and step.stored.degraded) or (step.observed and step.observed.degraded):
            warn(f"line {step.line}: {degraded}")
