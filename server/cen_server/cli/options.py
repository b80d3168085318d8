"""What the commands share: two options, and an engine for the length of one command."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from cen_core.engine import Engine
    from cen_core.models.jobs import Role
    from cen_core.settings import Settings

VaultOption = Annotated[str | None, typer.Option("--vault", help="The vault. Default: the configured one.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_PATIENCE = 600

_R = TypeVar("_R")


def run(job: "Callable[[Engine], Awaitable[_R]]", *roles: "Role") -> _R:
    """Return what `job` makes of an engine that waits for its models. Those of `roles` are downloaded first."""
    from cen_core.engine import Engine
    from cen_core.errors import ModelError
    from cen_core.settings import Settings

    settings = Settings.load(model_wait=_PATIENCE)
    try:
        download(settings, *roles)
    except ModelError as error:
        print(f"cen-memory: {error}", file=sys.stderr)

    async def with_engine() -> _R:
        async with Engine(settings) as engine:
            return await job(engine)

    return asyncio.run(with_engine())


def download(settings: "Settings", *roles: "Role") -> None:
    """Fetch those of these models that are on and missing, with progress on standard error. May raise ModelError."""
    from cen_core.models.files import fetch, locate
    from cen_core.models.models import OFF

    for role in roles:
        name = getattr(settings, role)
        if name.lower() != OFF and not locate(name):
            print(f"Downloading the {role}, {name}, once.", file=sys.stderr)
            fetch(name)


def printable(text: str) -> str:
    """Return a memory's text with nothing in it that a terminal would obey."""
    return "".join(each if each.isprintable() else " " if each.isspace() else ascii(each)[1:-1] for each in text)
