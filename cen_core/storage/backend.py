"""The one place that chooses where vaults live and whether they are encrypted."""

from cen_core.settings import Settings
from cen_core.storage.seam import Seam
from cen_core.storage.sqlite import open_log, stored_names


class Backend:
    """The vaults of one data folder or database."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    async def open(self, name: str, *, create: bool) -> Seam | None:
        """Return the vault's seam, or None if there is no such vault and `create` is false."""
        log = await open_log(self._settings, name, create=create)
        return None if log is None else Seam(log)

    async def names(self) -> list[str]:
        """Return the names of all vaults, sorted."""
        return sorted(name.decode() for name in await stored_names(self._settings.home))

    async def close(self) -> None:
        """Let go of what the vaults share. Each seam's log is closed by whoever opened it."""
