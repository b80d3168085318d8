"""The commands that do what the main tools do."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from cen_core.domain.atom import Kind
from cen_core.domain.errors import ModelError
from cen_server.cli.jobs import run
from cen_server.cli.options import JsonOption, VaultOption
from cen_server.cli.output import printable, show

if TYPE_CHECKING:
    from cen_core.domain.replies import Stored
    from cen_core.engine import Engine

app = typer.Typer()

Tags = Annotated[list[str] | None, typer.Option("--tag", help="A tag. Repeat it for more.")]


@app.command()
def store(
    text: str,
    kind: Annotated[Kind, typer.Option(case_sensitive=False, help="What kind of memory it is.")] = Kind.FACT,
    time: Annotated[str | None, typer.Option(help="When it was said or became true, ISO 8601.")] = None,
    about: Annotated[str | None, typer.Option(help="A key for a thing with one value at a time.")] = None,
    replaces: Annotated[list[str] | None, typer.Option(help="The id of a memory that it makes outdated.")] = None,
    tags: Tags = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remember a statement. The status is 1 if it is refused."""
    from cen_core.domain.settings import Role

    async def job(engine: "Engine") -> "Stored":
        memory = engine.vault(vault)
        stored = await memory.store(text, kind=kind, time=time, about=about, replaces=replaces or (), tags=tags or ())
        try:
            await memory.catch_up()
        except ModelError as error:
            return replace(stored, degraded=f"stored, and found by keyword until the models work: {error}")
        return stored

    stored = run(job, Role.EMBEDDER, Role.JUDGE, Role.TAGGER)
    if reply := show(stored, as_json):
        print(f"{reply['status']} {reply['id']} ({'; '.join(reply['reasons'])})")
        for conflict in reply["conflicts"]:
            print(f"conflicts with {conflict['id']}: {printable(conflict['content'])}")
    raise typer.Exit(stored.status == "refused")


@app.command()
def search(
    query: Annotated[str, typer.Argument()] = "",
    top_k: Annotated[int | None, typer.Option("--top-k", "-k", help="Default: 5, or up to 25 for a list.")] = None,
    since: Annotated[str | None, typer.Option(help="Only what was said from this time on.")] = None,
    as_of: Annotated[str | None, typer.Option(help="Answer with what held at this time.")] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Read further down the results.")] = False,
    tags: Tags = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find memories or, with --since or --tag and no query, list them."""
    from cen_core.domain.settings import PUBLISHED

    found = run(
        lambda engine: engine.vault(vault).retrieve(
            query, top_k=top_k, since=since, as_of=as_of, deep=deep, tags=tags or ()
        ),
        *PUBLISHED,
    )
    if show(found, as_json):
        for result in (*found.results, *found.withheld):
            label = "withheld" if result in found.withheld else result.verdict
            said = result.time.date() if result.time else "undated"
            speaker = f"{result.speaker}: " if result.speaker else ""
            print(
                f"{printable(speaker + result.passage)}\n    {result.id}  {said}  {label}: {'; '.join(result.reasons)}"
            )
        print(f"answerable: {found.answerable:.2f}" if found.results else "Nothing found.")


@app.command()
def forget(
    ids: Annotated[list[str] | None, typer.Argument()] = None,
    subject: Annotated[str | None, typer.Option(help="List all that names it or, with --erase, erase that.")] = None,
    erase: Annotated[bool, typer.Option("--erase", help="Remove their text from the disk for good.")] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Make them current again.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Retract, restore or erase memories. Unlike the tool, it can erase self memories and rules."""
    done = run(
        lambda engine: engine.vault(vault).forget(
            ids or (), subject=subject, erase=erase, restore=restore, protect=False
        )
    )
    for name, values in show(done, as_json).items():
        for value in values:
            shown = value if isinstance(value, str) else f"{value['id']} {printable(value['content'])}"
            where = (
                f" ({', '.join(filter(None, (*value['fields'], value.get('standing'))))})" if name == "found" else ""
            )
            print(f"{name.replace('_', ' ')}: {shown}{where}")


@app.command()
def stats(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Show what a vault holds, and what is still to be done."""
    for name, value in show(run(lambda engine: engine.vault(vault).stats()), as_json).items():
        print(
            f"{name}: {', '.join(f'{key} {each}' for key, each in value.items()) if isinstance(value, dict) else value}"
        )
