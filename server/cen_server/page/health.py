"""How each model stands, in the few states that a user can act on."""

import re
import time

from cen_core.domain.settings import PUBLISHED, Role
from cen_core.engine import Engine

SLOW_SECONDS = 120
"""A download that has lasted so long may hang."""


def models(engine: Engine) -> list[dict[str, str | None]]:
    """The states are off, ready, loading, downloading, slow, absent (until it is needed), no folder, and failed."""
    return [
        {"role": role, "name": engine.settings.model(role), "state": _state(engine, role)}
        | {"cause": engine.models.failures.get(role)}
        for role in PUBLISHED
    ]


def _state(engine: Engine, role: Role) -> str:
    models, since = engine.models, engine.models.loading_since.get(role)
    if not models.is_on(role):
        return "off"
    is_here = role in models.loaded or engine.locate_model(engine.settings, role) is not None
    if not (is_here or re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", engine.settings.model(role))):
        return "no folder"
    if role in models.failures:
        return "failed"
    if since is None:
        return "ready" if is_here else "absent"
    return "loading" if is_here else "slow" if time.monotonic() - since > SLOW_SECONDS else "downloading"
