"""The commands for encryption and integrity."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from cen_core.domain.errors import InputError
from cen_server.cli.jobs import run, vault_name
from cen_server.cli.options import JsonOption, VaultOption, YesOption
from cen_server.cli.output import print_json

if TYPE_CHECKING:
    from cen_core.engine import Engine
    from cen_core.storage.audit import Report

app = typer.Typer()
key = typer.Typer(no_args_is_help=True, help="Make or change the master key.")
app.add_typer(key, name="key")

_SHOWN = 50


@app.command()
def encrypt(vault: VaultOption = None) -> None:
    """Encrypt a vault that was made before there was a master key."""
    from cen_core.storage import transfer

    if run(lambda engine: transfer.encrypt(engine.backend, vault_name(engine, vault))):
        print("Encrypted. Backups and exports that were made before are not.")
    else:
        print("It is already encrypted.")


@key.command()
def new() -> None:
    """Put a new master key first in master_key_file or the keyring, and apply it. With neither set, print one."""
    from cen_core.storage import transfer
    from cen_core.storage.cipher import new_key, spell_key

    async def job(engine: "Engine") -> None:
        keys = engine.backend.keys
        if not keys.writable:
            print(spell_key(new_key()))
            how = "Put it first in CEN_MASTER_KEY, before a comma, and run `cen-memory key apply`."
            typer.echo(how if keys.configured else "Set it as CEN_MASTER_KEY, and keep a copy.", err=True)
            return
        plain = sum(not summary.encrypted for summary in await engine.backend.readable())
        keys.write([new_key(), *keys.read()])
        print(f"The new key is in {keys.source}. Keep a copy: without it, no encrypted vault can be read.")
        print(f"Vaults that use it now: {await transfer.rewrap(engine.backend)}. New vaults will.")
        if plain:
            print(f"Vaults that are not encrypted: {plain}. `cen-memory encrypt` encrypts one.")

    run(job)


@key.command()
def apply(
    drop_old: Annotated[bool, typer.Option("--drop-old", help="Then remove the older keys.")] = False,
    yes: YesOption = False,
) -> None:
    """Make every encrypted vault open with the first master key alone."""
    from cen_core.storage import transfer

    if drop_old and not yes:
        typer.confirm("Backups, and vaults elsewhere, that need an older key will be lost. Go on?", abort=True)

    async def job(engine: "Engine") -> None:
        keys = engine.backend.keys
        if drop_old and not keys.writable:
            raise InputError("--drop-old needs master_key_file or keyring. Take old keys out of master_key yourself.")
        print(f"Vaults that use the first key now: {await transfer.rewrap(engine.backend)}.")
        if drop_old and (older := keys.read()[1:]):
            keys.write(keys.read()[:1])
            print(f"Older keys removed: {len(older)}.")

    run(job)


@app.command()
def audit(
    trust: Annotated[list[str] | None, typer.Option(help="Accept this writer, whom you know to be yours.")] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find records that were altered, forged or cut out. The status is 1 if there are any."""
    from cen_core.storage import audit as auditing

    async def job(engine: "Engine") -> "Report":
        async with engine.backend.using(vault_name(engine, vault)) as seam:
            for writer in trust or ():
                await auditing.trust(seam, writer)
            return await auditing.audit(seam)

    report = run(job)
    if as_json:
        findings = [finding._asdict() | {"fault": finding.fault.name.lower()} for finding in report.findings]
        print_json(asdict(report) | {"findings": findings})
    else:
        for finding in report.findings[:_SHOWN]:
            print(finding)
        verdict = f"Faults: {len(report.findings)}." if report.findings else "No fault."
        print(f"{verdict} Records: {report.records}, of them erased: {report.erased}. Writers: {len(report.writers)}.")
    raise typer.Exit(bool(report.findings))
