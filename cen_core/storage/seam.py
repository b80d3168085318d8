"""The one way between a vault and its backend. Every stored byte that comes from a user's text passes here."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress

from cen_core.domain.errors import StorageError
from cen_core.domain.records import Record, decode, encode
from cen_core.storage.chain import SALT_SIZE, Body, payload_body
from cen_core.storage.cipher import Cipher, derive
from cen_core.storage.database import VaultGoneError
from cen_core.storage.log import Entry, Log

_PAGE = 2000
SUBJECT_SIZE = 12
_LIFE = 1 << 32

Key = tuple[str, str]
"""What a derived value comes from (an atom's id, or `WHOLE_VAULT`), and which of its values it is."""

WHOLE_VAULT = ""

Opened = tuple[Log, Cipher]

logger = logging.getLogger(__name__)


class Seam:
    """Records and derived values as the engine sees them, over a `Log` that sees only sealed bytes and opaque keys.

    Another process may delete, restore or encrypt the vault. The seam then goes on with what is there now, and its
    reader sees that as one more erasure, so it starts over.
    """

    def __init__(self, opened: Opened, reopen: Callable[[bool], Awaitable[Opened | None]]) -> None:
        self.log, self.cipher = opened
        self._reopen = reopen
        self._reopening = asyncio.Lock()
        self._earlier = 0
        """Added to the log's count of erasures, so that no count of an earlier vault comes up again."""

    async def append(self, records: Sequence[Record], seen: int | None = None) -> bool:
        """Add the records, all or none, and return once they are durable; False if the log grew past `seen`."""
        while True:
            log = self.log
            try:
                return await log.append(self._bodies(records), seen)
            except VaultGoneError:
                await self._follow(log, create=True)
                if seen is not None:
                    return False

    async def read(self, after: int) -> tuple[list[tuple[int, Record]], int, bool]:
        """Return some records past position `after` with their positions, the count of erasures, and if more follow."""
        found, erasures = await self._page(after)
        return [(position, record) for position, _, record in found], erasures, len(found) == _PAGE

    async def scan(self, after: int = 0) -> AsyncIterator[tuple[int, bytes, Record]]:
        """Yield every record past position `after`, with its position and its digest.

        Raise VaultGoneError if the vault is replaced after the first of them.
        """
        found, _ = await self._page(after)
        log = self.log
        while found:
            for each in found:
                yield each
            found = (await self._page(found[-1][0]))[0] if len(found) == _PAGE else []
            if self.log is not log:
                raise VaultGoneError

    async def erase(self, positions: Sequence[int], atoms: Collection[str], add: Sequence[Record], seen: int) -> bool:
        """Drop the records and all that was derived from the atoms, by any model; False if the log grew past `seen`."""
        log, doomed = self.log, {self._subject(subject) for subject in (WHOLE_VAULT, *atoms)}
        try:
            return await log.erase(positions, self._bodies(add), sorted(doomed), seen)
        except VaultGoneError:
            await self._follow(log, create=True)
            return False

    async def get(self, keys: Sequence[Key]) -> list[bytes | None]:
        """Return the derived value of each key, or None."""
        log, cipher, opaque = self.log, self.cipher, [self._opaque(key) for key in keys]
        values = {}
        for key, sealed in (await log.get(opaque)).items():
            try:
                values[key] = cipher.open(sealed, key)
            except ValueError:
                logger.warning("A derived value in %s is damaged, and is made again.", log.database.place)
        return [values.get(key) for key in opaque]

    async def put(self, values: Mapping[Key, bytes], erasures: int) -> None:
        """Keep derived values, unless there has been an erasure since the count was `erasures`."""
        opaque = ((self._opaque(key), value) for key, value in values.items())
        with suppress(VaultGoneError):
            await self.log.put({key: self.cipher.seal(value, key) for key, value in opaque}, erasures - self._earlier)

    async def _page(self, after: int) -> tuple[list[tuple[int, bytes, Record]], int]:
        while True:
            log, cipher, earlier = self.log, self.cipher, self._earlier
            try:
                page = await log.read(after, _PAGE)
            except VaultGoneError:
                if not await self._follow(log, create=False):
                    return [], earlier + _LIFE - 1
            else:
                found = [(entry.position, entry.digest, _decode(entry, log, cipher)) for entry in page.entries]
                return found, earlier + page.erasures

    async def _follow(self, gone: Log, *, create: bool) -> bool:
        async with self._reopening:
            if self.log is gone and (opened := await self._reopen(create)):
                self.log, self.cipher = opened
                self._earlier += _LIFE
        return self.log is not gone

    def _bodies(self, records: Sequence[Record]) -> list[Body]:
        # A record from an export has a clock already, and keeps it: what is current depends on it.
        return [payload_body(encode(record, dated=record.clock > 0), self.cipher) for record in records]

    def _subject(self, subject: str) -> bytes:
        return self.cipher.hide(derive(self.log.vault.secret, subject.encode())[:SUBJECT_SIZE])

    def _opaque(self, key: Key) -> bytes:
        # The subject leads, so that an erasure finds an atom's values without knowing which models made them.
        return self._subject(key[0]) + self._subject("\n".join(key))


def _decode(entry: Entry, log: Log, cipher: Cipher) -> Record:
    with suppress(ValueError, KeyError, TypeError):  # Their messages can quote the payload.
        salted = cipher.open(entry.payload, entry.digest)
        if hashlib.sha256(salted).digest() == entry.digest:
            return decode(salted[SALT_SIZE:], entry.clock)
    raise StorageError(
        f"Record {entry.position} of the vault in {log.database.place} is damaged, and was left as it is."
        " `cen-memory audit` lists all damage."
    )
