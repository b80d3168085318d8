"""Long-term memory that an agent can trust. These names are the public interface; the modules are not."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cen_core.domain.atom import Kind
    from cen_core.domain.errors import CenError, InputError, ModelError, StorageError
    from cen_core.domain.inputs import Message
    from cen_core.domain.replies import Verdict
    from cen_core.domain.settings import Settings
    from cen_core.engine import Engine
    from cen_core.models.host import ModelHost
    from cen_core.vault import Vault

__all__ = [
    "CenError",
    "Engine",
    "InputError",
    "Kind",
    "Message",
    "ModelError",
    "ModelHost",
    "Settings",
    "StorageError",
    "Vault",
    "Verdict",
]

_MODULES = {
    "Kind": "domain.atom",
    "Engine": "engine",
    "Message": "domain.inputs",
    "ModelHost": "models.host",
    "Verdict": "domain.replies",
    "Settings": "domain.settings",
    "Vault": "vault",
}


def __getattr__(name: str) -> object:
    # On demand, so that the model worker and `cen-memory --help` do not pay for the whole engine.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"cen_core.{_MODULES.get(name, 'domain.errors')}"), name)
