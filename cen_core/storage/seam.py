"""The one way between a vault and its backend. Every stored byte that comes from a user's text passes here."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from cen_core.domain.errors import StorageError
from cen_core.domain.pacing import paced
from cen_core.domain.records import Record, decode, encode
from cen_core.storage.chain import SALT_SIZE, Body, payload_body
from cen_core.storage.cipher import Cipher, derive
from cen_core.storage.database import RolledBackError, VaultGoneError
from cen_core.storage.log import Entry, Log

_PAGE = 2000
SUBJECT_SIZE = 12

Key = tuple[str, str]
"""What a derived value comes from (an atom's id, `SNAPSHOT` or `NOTES`), and which of its values it is."""

SNAPSHOT = ""
NOTES = "notes"
"""How far some work has come. A note holds no text, so it outlasts an erasure."""

Opened = tuple[Log, Cipher]

logger = logging.getLogger(__name__)


class Epoch(NamedTuple):
    """Which vault is in the slot, and how many erasures it has been through. Within one, the log only grows."""

    vault: int = 0
    erasures: int = 0


class Read(NamedTuple):
    position: int
    digest: bytes
    record: Record


class Seam:
    """Records and derived values as the engine sees them, over a `Log` that sees only sealed bytes and opaque keys.

    Another process may delete, restore or encrypt the vault. The seam then goes on with what is there now, which its
    reader tells by the `Epoch`.
    """

    def __init__(self, opened: Opened, reopen: Callable[[bool], Awaitable[Opened | None]]) -> None:
        self.log, self.cipher = opened
        self._reopen = reopen
        self._reopening = asyncio.Lock()

    async def append(self, records: Sequence[Record], epoch: Epoch | None = None, seen: int | None = None) -> bool:
        """Add the records, all or none, durably. Return False if `epoch` is over, or the log has grown past `seen`."""
        while True:
            log = self.log
            try:
                if epoch and epoch.vault != log.vault.id:
                    await log.row()  # Raises if it is gone, so that it is made anew.
                    return False
                return await log.append(await self._bodies(records), epoch.erasures if epoch else None, seen)
            except VaultGoneError:
                await self._follow(log, create=True)

    async def read(self, after: int, digest: bytes | None = None) -> tuple[list[Read], Epoch, bool]:
        """Return some records past position `after`, the epoch that they are of, and whether more follow.

        Raise RolledBackError if the record at that position no longer has the `digest` that the reader saw.
        """
        while True:
            log, cipher = self.log, self.cipher
            try:
                page = await log.read(after, _PAGE)
            except VaultGoneError:
                if not await self._follow(log, create=False):
                    return [], Epoch(), False
            else:
                if digest and page.before != digest:
                    raise RolledBackError
                found = [
                    Read(each.position, each.digest, _decode(each, log, cipher)) async for each in paced(page.entries)
                ]
                return found, Epoch(log.vault.id, page.erasures), len(found) == _PAGE

    async def scan(self, after: int = 0) -> AsyncIterator[Read]:
        """Yield every record past position `after`. Raise VaultGoneError if the vault is replaced after the first."""
        found, first, more = await self.read(after)
        while True:
            async for each in paced(found):
                yield each
            if not more:
                return
            found, epoch, more = await self.read(found[-1].position)
            if epoch.vault != first.vault:
                raise VaultGoneError

    async def erase(
        self, positions: Sequence[int], atoms: Collection[str], add: Sequence[Record], epoch: Epoch
    ) -> bool:
        """Drop the records and all that any model made of the atoms; False if the vault is not that of `epoch`."""
        log = self.log
        try:
            if epoch.vault == log.vault.id:
                await log.erase(positions, await self._bodies(add), sorted(map(self.prefix, atoms)))
                return True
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

    async def holder(self, subject: str) -> Callable[[str], bool]:
        """Return a test of whether the subject has, as of now, a value of some name."""
        held = await self.log.keys(self.prefix(subject))
        return lambda name: self._opaque((subject, name)) in held

    async def put(self, values: Mapping[Key, bytes], epoch: Epoch | None) -> bool:
        """Keep derived values. Return False, having kept none, if `epoch` is over."""
        with suppress(VaultGoneError):
            if epoch is None or epoch.vault == self.log.vault.id:
                return await self.log.put(self._sealed(values), epoch.erasures if epoch else None)
        return False

    async def put_only(self, subject: str, values: Mapping[str, bytes], kept: Collection[str], epoch: Epoch) -> bool:
        """Leave the subject no values but these and those `kept`. False if one is missing, or `epoch` is over."""
        sealed = self._sealed({(subject, name): value for name, value in values.items()})
        with suppress(VaultGoneError):
            if epoch.vault == self.log.vault.id:
                opaque = {self._opaque((subject, name)) for name in kept}
                return await self.log.put_only(self.prefix(subject), sealed, opaque, epoch.erasures)
        return False

    def prefix(self, subject: str) -> bytes:
        """Return what the stored keys of a subject's values start with."""
        return self.cipher.hide(derive(self.log.vault.secret, subject.encode())[:SUBJECT_SIZE])

    async def _follow(self, gone: Log, *, create: bool) -> bool:
        async with self._reopening:
            if self.log is gone and (opened := await self._reopen(create)):
                self.log, self.cipher = opened
        return self.log is not gone

    def _sealed(self, values: Mapping[Key, bytes]) -> dict[bytes, bytes]:
        opaque = ((self._opaque(key), value) for key, value in values.items())
        return {key: self.cipher.seal(value, key) for key, value in opaque}

    async def _bodies(self, records: Sequence[Record]) -> list[Body]:
        # A record from an export has a clock already, and keeps it: what is current depends on it.
        cipher = self.cipher  # That of the log which the caller has chosen, whatever comes during a pause.
        return [payload_body(encode(record, dated=record.clock > 0), cipher) async for record in paced(records)]

    def _opaque(self, key: Key) -> bytes:
        # The subject leads, so that an erasure finds an atom's values without knowing which models made them.
        return self.prefix(key[0]) + self.prefix("\n".join(key))


def _decode(entry: Entry, log: Log, cipher: Cipher) -> Record:
    with suppress(ValueError, KeyError, TypeError):  # Their messages can quote the payload.
        salted = cipher.open(entry.payload, entry.digest)
        if hashlib.sha256(salted).digest() == entry.digest:
            return decode(salted[SALT_SIZE:], entry.clock)
    raise StorageError(
        f"Record {entry.position} of the vault in {log.database.place} is damaged, and was left as it is."
        " `cen-memory audit` lists all damage."
    )
