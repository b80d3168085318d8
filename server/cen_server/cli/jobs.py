"""An engine for the length of one command, and the models that it needs."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from cen_core.domain.errors import ModelError
from cen_server.cli.output import warn

if TYPE_CHECKING:
    from cen_core.domain.settings import Settings
    from cen_core.engine import Engine
    from cen_core.models.jobs import Role

_MODEL_SECONDS = 600

_R = TypeVar("_R")


def run(job: "Callable[[Engine], Awaitable[_R]]", *roles: "Role") -> _R:
    """Return what `job` makes of an engine that waits for its models. Those of `roles` are downloaded first."""
    from cen_core.domain.settings import Settings
    from cen_core.engine import Engine

    settings = Settings.load(model_wait=_MODEL_SECONDS)
    try:
        download(settings, *roles)
    except ModelError as error:
        warn(error)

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


def vault_name(engine: "Engine", given: str | None) -> str:
    """Return the name that was given, or the configured one. Raise InputError if no vault can have it."""
    engine.vault(given)
    return given or engine.settings.vault
