"""The commands that wire the server into a host, and check that it works there."""

import asyncio
import dataclasses
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cen_core.domain.errors import ModelError
from cen_server.cli.jobs import download
from cen_server.cli.options import DryRunOption, JsonOption
from cen_server.cli.output import print_json, printable
from cen_server.hosts.instructions import Language, instructions
from cen_server.hosts.places import DEFAULT_NAME, Host

if TYPE_CHECKING:
    from cen_server.hosts.configfile import ConfigFile
    from cen_server.hosts.doctor import Check

app = typer.Typer()

HostArgument = Annotated[Host, typer.Argument(case_sensitive=False, metavar="HOST", help=f"{', '.join(Host)}.")]
NameOption = Annotated[str, typer.Option("--name", help="The entry's name. Give each agent its own.")]
ProjectOption = Annotated[
    Path | None,
    typer.Option("--project", exists=True, file_okay=False, resolve_path=True, help="Use this project's settings."),
]


@app.command()
def install(
    host: HostArgument,
    name: NameOption = DEFAULT_NAME,
    vault: Annotated[str | None, typer.Option(help="Lock the entry to this vault.")] = None,
    project: ProjectOption = None,
    hooks: Annotated[bool, typer.Option("--hooks", help="Recall and record without being asked.")] = False,
    vault_per_project: Annotated[
        bool, typer.Option("--vault-per-project", help="A vault for each repository.")
    ] = False,
    all_tools: Annotated[bool, typer.Option("--all-tools", help="All 13, and not the six everyday ones.")] = False,
    language: Annotated[Language, typer.Option(help="Of the lines to paste into Claude Desktop.")] = Language.ENGLISH,
    skip_models: Annotated[bool, typer.Option("--skip-models", help="Leave the download to the first start.")] = False,
    dry_run: DryRunOption = False,
) -> None:
    """Add the server to a host's settings, after fetching the models. The rest of the file stays as it is."""
    from cen_core.domain.settings import PUBLISHED, Settings
    from cen_server.hosts.install import Wiring, plan_install, setting_variables

    settings = Settings.load(**({} if vault is None else {"vault": vault}))
    wiring = Wiring(host, name, vault, project, hooks, vault_per_project, all_tools)
    plan_install(wiring, settings)  # A refusal comes before the download, during which the host may change its file.
    if not (dry_run or skip_models):
        try:
            download(settings, *PUBLISHED)
        except ModelError as error:
            raise ModelError(
                f"{error} Set HF_ENDPOINT to a mirror, or give --skip-models. Nothing was changed."
            ) from None
    changed = _apply(plan_install(wiring, settings), dry_run=dry_run)
    if secrets := [variable for variable in setting_variables(secret=True) if os.environ.get(variable)]:
        print(f"Not copied, being secret: {', '.join(secrets)}. The server reads {settings.home / 'config.toml'}.")
    if any(part.startswith("archive-v") for part in Path(sys.prefix).parts):
        print("This copy lies in uv's cache, which is pruned. Use `uv tool install`, then run this again.")
    if changed and not dry_run:
        print(f"Restart {host}. `cen-memory doctor` checks the result.")
    if changed and hooks and host is Host.CODEX:
        print("Codex runs the hooks once you have trusted them: type /hooks in it.")
    if project:
        print("The project's entry runs `cen-memory` from the PATH, so that the team can commit it.")
    if host is Host.CLAUDE_DESKTOP:
        print(
            "\nClaude Desktop has no hooks. Paste this into a project's instructions:\n",
            instructions(name, language),
            sep="\n",
        )


@app.command()
def uninstall(
    host: HostArgument, name: NameOption = DEFAULT_NAME, project: ProjectOption = None, dry_run: DryRunOption = False
) -> None:
    """Take the server and its hooks out of a host's settings. The vaults stay."""
    from cen_server.hosts.install import Wiring, plan_uninstall

    _apply(plan_uninstall(Wiring(host, name, project=project)), dry_run=dry_run)


@app.command()
def doctor(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Check the models, the vaults and the hosts' entries, with a real handshake. The status is 1 if one fails."""
    from cen_core.domain.settings import Settings
    from cen_server.hosts.doctor import State, examine

    async def examined() -> "list[Check]":
        checks = []
        async for check in examine(Settings.load(), project):
            checks.append(check)
            if not as_json:
                print(printable(f"{check.state:8}{check.subject}: {check.finding}"), flush=True)
                if check.mend:
                    print(f"{'':8}{check.mend}")
        return checks

    checks = asyncio.run(examined())
    if as_json:
        print_json(list(map(dataclasses.asdict, checks)))
    raise typer.Exit(any(check.state is State.FAILED for check in checks))


def _apply(files: "list[ConfigFile]", *, dry_run: bool) -> bool:
    """Show the changes and make them. Return whether there are any."""
    changed = [file for file in files if file.changes]
    for file in changed:
        print(f"{'Would change' if dry_run else 'Changing'} {file.path}")
        print(file.difference())
        if not dry_run and (backup := file.save()):
            print(f"The file as it was: {backup}")
    if not changed:
        print(f"Nothing to change in {files[0].path}.")
    return bool(changed)
