"""The commands that keep a vault the same on several devices."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cen_core.domain.errors import CenError, InputError
from cen_server.cli.jobs import run
from cen_server.cli.options import JsonOption, VaultOption
from cen_server.cli.output import print_json, printable, warn

if TYPE_CHECKING:
    from cen_core.engine import Engine

app = typer.Typer()


@app.command()
def pair(
    join: Annotated[bool, typer.Option("--join", help="Ask for the code that another device shows.")] = False,
    new: Annotated[bool, typer.Option("--new", help="Change the code, which shuts the other devices out.")] = False,
    leave: Annotated[bool, typer.Option("--leave", help="Stop syncing this vault.")] = False,
    vault: VaultOption = None,
) -> None:
    """Show the code with which other devices join this vault's sync."""

    if join + new + leave > 1:
        raise InputError("Give only one of --join, --new and --leave.")
    # It is asked for, since an argument would stay in the shell's history.
    given = typer.prompt("Pairing code") if join else None

    async def job(engine: "Engine") -> str:
        if leave:
            await engine.vault(vault).unpair()
            return "This vault is no longer synced."
        code = await engine.vault(vault).pair(given, new=new)
        if join:
            return "Paired. Now run `cen-memory sync FOLDER`."
        print(code)
        return "Enter it after `cen-memory pair --join` on each other device. Whoever has it can read the vault."

    typer.echo(run(job), err=True)


@app.command()
def sync(
    folder: Annotated[
        Path | None, typer.Argument(help="A folder that the devices share. Default: sync_folder.")
    ] = None,
    new_identity: Annotated[
        bool, typer.Option("--new-identity", help="If this data folder is a copy, become a device of its own.")
    ] = False,
    vault: Annotated[str | None, typer.Option(help="The vault. Default: all that are paired.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Exchange changes with the paired devices."""

    outcomes: dict[str, dict[str, Any]] = {}

    async def job(engine: "Engine") -> list[str]:
        if not (folder or engine.settings.sync_folder):
            raise InputError("Name the shared folder, or set sync_folder.")
        summaries, unreadable = await engine.estate.survey() if vault is None else ([], [])
        names = [each.name for each in summaries if each.paired] if vault is None else [engine.vault(vault).name]
        if not names and not unreadable:
            raise InputError("No vault is paired: run `cen-memory pair`.")
        failures = list(map(str, unreadable))
        for name in names:
            try:
                outcome = await engine.vault(name).sync(folder, new_identity=new_identity)
            except CenError as error:
                failures.append(f"{name}: {error}")
            else:
                outcomes[name] = asdict(outcome)
                failures += outcome.refusals()
        return failures

    failures = run(job)
    if as_json:
        print_json(outcomes)
    else:
        for name, counts in outcomes.items():
            told = "received {received} records, sent {sent}, erased {erased}."
            told += " Bundles that wait for a copy to finish: {waiting}." if counts["waiting"] else ""
            told += "" if counts["others"] else " No other device has written to this folder yet."
            print(f"{printable(name)}: {told.format(**counts)}")
    for failure in failures:
        warn(failure)
    raise typer.Exit(bool(failures))
