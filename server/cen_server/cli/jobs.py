"""An engine for the length of one command, and the models that it needs."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from cen_core.domain.errors import ModelError
from cen_server.cli.output import warn

if TYPE_CHECKING:
    from cen_core.domain.settings import Role, Settings
    from cen_core.engine import Engine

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
    from cen_core.engine import Engine

    for role in roles:
        Engine.fetch_model(settings, role, partial(_announce, role))


def _announce(role: "Role", name: str) -> None:
    print(f"Downloading the {role}, {name}, once.", file=sys.stderr)
