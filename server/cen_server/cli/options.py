"""The options that several commands have."""

from typing import Annotated

import typer

VaultOption = Annotated[str | None, typer.Option("--vault", help="The vault. Default: the configured one.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
