"""The `cen-memory` command. A group's module imports what is heavy inside its commands, so that the rest start fast."""

import logging
import os
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from cen_core.domain.errors import CenError

GROUPS = ("serving", "hosts", "memories", "mind", "exchange", "vaults", "security", "tokens", "syncing")
"""The modules of this package that each have an `app` with some commands."""


def build() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_about)
    for group in GROUPS:
        app.add_typer(import_module(f"{__name__}.{group}").app)
    return app


def main() -> None:
    """Run the command. An error that the user can act on is one line on standard error, and status 1."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # Our products are small, and the threads that BLAS starts at import would only spin against those of the models.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="cen-memory: %(message)s")
    try:
        # On Windows the parser would expand *, ~ and %NAME% in every argument, a memory's text included.
        build()(prog_name="cen-memory", windows_expand_args=False)
    except CenError as error:
        sys.exit(f"cen-memory: {error}")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(version("cen-memory"))
        raise typer.Exit


def _about(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Long-term memory that an LLM agent can trust."""
