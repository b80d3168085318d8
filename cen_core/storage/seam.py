"""The one way between a vault and its backend. Every stored byte that comes from a user's text passes here."""

import hmac
from collections.abc import Collection, Mapping, Sequence

from cen_core.errors import StorageError
from cen_core.records import Record, decode, encode
from cen_core.storage.log import Entry, Log

_PAGE = 2000
_SUBJECT_SIZE = 12

Key = tuple[str, str]
"""What a derived value comes from (an atom's id, or `WHOLE_VAULT`), and which of its values it is."""

WHOLE_VAULT = ""


class Seam:
    """Records and derived values as the engine sees them, over a `Log` that sees only bytes and opaque keys."""

    def __init__(self, log: Log) -> None:
        self.log = log

    async def append(self, records: Sequence[Record]) -> None:
        """Add the records, all or none, and return once they are durable."""
        await self.log.append([encode(record) for record in records])

    async def read(self, after: int) -> tuple[list[tuple[int, Record]], int, bool]:
        """Return some records past position `after` with their positions, the count of erasures, and if more follow."""
        page = await self.log.read(after, _PAGE)
        return [(entry.position, _decode(entry)) for entry in page.entries], page.erasures, len(page.entries) == _PAGE

    async def erase(self, positions: Sequence[int], atoms: Collection[str], add: Sequence[Record], seen: int) -> bool:
        """Drop the records and all that was derived from the atoms, by any model; False if the log grew past `seen`."""
        doomed = {self._subject(subject) for subject in (WHOLE_VAULT, *atoms)}
        return await self.log.erase(positions, [encode(record) for record in add], sorted(doomed), seen)

    async def get(self, keys: Sequence[Key]) -> list[bytes | None]:
        """Return the derived value of each key, or None."""
        opaque = [self._opaque(key) for key in keys]
        values = await self.log.get(opaque)
        return [values.get(key) for key in opaque]

    async def put(self, values: Mapping[Key, bytes], erasures: int) -> None:
        """Keep derived values, unless there has been an erasure since the count was `erasures`."""
        await self.log.put({self._opaque(key): value for key, value in values.items()}, erasures)

    def _subject(self, subject: str) -> bytes:
        return hmac.digest(self.log.secret, subject.encode(), "sha256")[:_SUBJECT_SIZE]

    def _opaque(self, key: Key) -> bytes:
        # The subject leads, so that an erasure finds an atom's values without knowing which models made them.
        return self._subject(key[0]) + self._subject("\n".join(key))


def _decode(entry: Entry) -> Record:
    try:
        return decode(entry.payload, entry.clock)
    except (ValueError, KeyError, TypeError) as error:
        raise StorageError(f"Record {entry.position} of the vault is damaged ({type(error).__name__}).") from None
