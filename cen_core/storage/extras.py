"""The modules that only an extra of the distribution installs."""

import importlib
from types import ModuleType

from cen_core.domain.errors import InputError


def import_extra(module: str, extra: str) -> ModuleType:
    """Return the module; raise InputError with the command that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is not installed: pip install 'cen-memory[{extra}]'") from error
