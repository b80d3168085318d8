"""The commands for a vault as a whole."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cen_server.cli.jobs import run
from cen_server.cli.options import JsonOption, VaultOption, YesOption
from cen_server.cli.output import print_json, printable, warn

if TYPE_CHECKING:
    from cen_core.engine import Engine

app = typer.Typer()
vaults = typer.Typer()
app.add_typer(vaults, name="vaults")


class Place(StrEnum):
    POSTGRES = "postgres"
    SQLITE = "sqlite"


@vaults.callback(invoke_without_command=True)
def list_vaults(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the vaults, or delete or move them."""
    if context.invoked_subcommand:
        return
    summaries, failures = run(lambda engine: engine.estate.survey())
    if as_json:
        print_json([summary._asdict() for summary in summaries])
    else:
        for summary in summaries:
            flags = ", encrypted" * summary.encrypted + ", paired" * summary.paired
            print(f"{printable(summary.name)}\n    {summary.records} records{flags}, in {summary.place}")
        if not summaries and not failures:
            print("No vaults yet.")
    for failure in dict.fromkeys(map(str, failures)):
        warn(failure)
    raise typer.Exit(bool(failures))


@vaults.command()
def delete(name: str, yes: YesOption = False) -> None:
    """Delete a vault for good. Backups, and its copies on paired devices, stay."""

    if not yes:
        typer.confirm(f"Delete the vault {name!r} and all its memories?", abort=True)
    run(lambda engine: engine.estate.delete(engine.vault(name).name))
    print(f"Deleted {name!r}.")


@vaults.command()
def move(
    to: Annotated[Place, typer.Argument(case_sensitive=False)],
    vault: Annotated[str | None, typer.Option(help="The vault. Default: all.")] = None,
) -> None:
    """Move vaults between the data folder and the database of database_url. Stop the servers first."""

    async def job(engine: "Engine") -> None:
        names = []
        async for name, records in engine.estate.move(
            vault and engine.vault(vault).name, to_postgres=to is Place.POSTGRES
        ):
            print(f"Moved {name!r}, {records} records.")
            names.append(name)
        if not names:
            print("There is no vault to move.")

    run(job)


@app.command()
def backup(file: Path, vault: VaultOption = None) -> None:
    """Copy a vault to a new file, while it stays in use. An encrypted vault's backup needs the same master key."""

    records = run(lambda engine: engine.vault(vault).backup(file))
    print(f"Wrote {records} records to {file}.")


@app.command()
def restore(
    file: Path,
    vault: Annotated[str | None, typer.Option(help="The name to give it. Default: the one that it had.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Delete the vault that has this name now.")] = False,
) -> None:
    """Make a vault from a backup. What this device has erased since stays erased."""

    def name(engine: "Engine") -> str | None:
        return None if vault is None else engine.vault(vault).name

    restored = run(lambda engine: engine.estate.restore(file.expanduser(), name(engine), replace=replace))
    print(f"Restored {restored.records} records as {restored.name!r}. If it was paired, pair it again.")
    if restored.erased:
        print(f"Left out, since they were erased after it was made: {restored.erased} records.")
    if restored.dropped:
        print(f"Dropped {printable(restored.dropped)}.")
    for note in restored.notes:
        warn(note)
    if restored.accepted:
        print(f"Accepted the writers that were new to this device: {', '.join(restored.accepted)}.")
