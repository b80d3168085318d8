"""What a backend provides: plain SQL with `?` for parameters, in three kinds of transaction."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from cen_core.domain.errors import InputError, StorageError

BUSY_SECONDS = 30


class NoVaultError(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is no vault named {name!r}. `cen-memory vaults` lists them.")


class VaultGoneError(StorageError):
    """The vault was deleted, moved, restored or encrypted since it was opened. Nothing was written."""

    def __init__(self) -> None:
        super().__init__("The vault was deleted or replaced meanwhile. Nothing was written; try again.")


class RolledBackError(StorageError):
    """The log no longer holds a record that was read from it: the database was put back to an earlier state."""


class Session(Protocol):
    async def run(self, sql: str, *values: object) -> list[Any]:
        """Run one statement and return its rows."""

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...


class Database(Protocol):
    """One SQLite file or one PostgreSQL database. Whatever fails in a session is raised as StorageError."""

    place: str
    """How a message names it."""
    for_update: str
    """What a SELECT needs at its end to keep other writers off its rows until the commit."""

    async def connect(self, *, create: bool) -> bool:
        """Make it ready for use, in the current format. Return False if it does not exist and `create` is false."""

    async def stored_format(self, session: Session) -> int:
        """Return its format. Raise StorageError if that is newer than this program, which it may become at any time."""

    def version(self) -> int | None:
        """Return, at once, a number that any commit changes, or None if that cannot be had."""

    def reading(self, *, snapshot: bool = False) -> AbstractAsyncContextManager[Session]:
        """Return a session for queries. With `snapshot`, they all see the same moment."""

    def writing(self, *, scrub: bool = False) -> AbstractAsyncContextManager[Session]:
        """Return a transaction that is durable once it is left. With `scrub`, what it removes leaves the files too."""

    async def clear_traces(self, *, thorough: bool) -> bool:
        """Clear the files of the payloads that were erased and, if `thorough` or that is cheap, of derived values too.

        Return whether it was thorough.
        """

    async def release(self) -> None:
        """Let go of what was held for one vault."""
