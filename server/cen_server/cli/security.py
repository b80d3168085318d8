"""The commands for secrets, encryption and integrity."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from cen_core.domain.errors import InputError
from cen_server.cli.jobs import run
from cen_server.cli.options import DryRunOption, JsonOption, VaultOption, YesOption
from cen_server.cli.output import print_json, printable

if TYPE_CHECKING:
    from cen_core.engine import Engine

app = typer.Typer()
key = typer.Typer(no_args_is_help=True, help="Make or change the master key.")
app.add_typer(key, name="key")

_SHOWN = 50


@app.command()
def encrypt(vault: VaultOption = None) -> None:
    """Encrypt a vault that was made before there was a master key."""

    if run(lambda engine: engine.vault(vault).encrypt()):
        print("Encrypted. Backups and exports that were made before are not.")
    else:
        print("It is already encrypted.")


@app.command()
def mask(dry_run: DryRunOption = False, vault: VaultOption = None) -> None:
    """Erase the secrets that an earlier version let in, and keep the rest of their texts."""
    masked = run(lambda engine: engine.vault(vault).mask_secrets(dry_run=dry_run))
    for each in masked:
        print(f"{each.id} {printable(each.content[max(0, each.content.find('[masked ') - 60) :][:160])}")
    print(f"Memories {'to mask' if dry_run else 'masked'}: {len(masked)}.")
    if masked and not dry_run:
        print("Backups and exports still hold those secrets, so change them.")


@key.command()
def new() -> None:
    """Put a new master key first in master_key_file or the keyring, and apply it. With neither set, print one."""

    async def job(engine: "Engine") -> None:
        keys = engine.estate.keys
        if not keys.writable:
            print(engine.estate.spell_new_key())
            how = "Put it first in CEN_MASTER_KEY, before a comma, and run `cen-memory key apply`."
            typer.echo(how if keys.configured else "Set it as CEN_MASTER_KEY, and keep a copy.", err=True)
            return
        plain = await engine.estate.add_master_key()
        print(f"The new key is in {keys.source}. Keep a copy: without it, no encrypted vault can be read.")
        print(f"Vaults that use it now: {await engine.estate.rewrap()}. New vaults will.")
        if plain:
            print(f"Vaults that are not encrypted: {plain}. `cen-memory encrypt` encrypts one.")

    run(job)


@key.command()
def apply(
    drop_old: Annotated[bool, typer.Option("--drop-old", help="Then remove the older keys.")] = False,
    yes: YesOption = False,
) -> None:
    """Make every encrypted vault open with the first master key alone."""

    if drop_old and not yes:
        typer.confirm("Backups, and vaults elsewhere, that need an older key will be lost. Go on?", abort=True)

    async def job(engine: "Engine") -> None:
        keys = engine.estate.keys
        if drop_old and not keys.writable:
            raise InputError("--drop-old needs master_key_file or keyring. Take old keys out of master_key yourself.")
        print(f"Vaults that use the first key now: {await engine.estate.rewrap()}.")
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

    report = run(lambda engine: engine.vault(vault).audit(*trust or ()))
    if as_json:
        findings = [finding._asdict() | {"fault": finding.fault.name.lower()} for finding in report.findings]
        print_json(asdict(report) | {"findings": findings})
    else:
        for finding in report.findings[:_SHOWN]:
            print(finding)
        verdict = f"Faults: {len(report.findings)}." if report.findings else "No fault."
        print(f"{verdict} Records: {report.records}, of them erased: {report.erased}. Writers: {len(report.writers)}.")
    raise typer.Exit(bool(report.findings))
