"""One vault's append-only records and its disposable derived values, in SQL that both backends speak."""

import hashlib
import hmac
import secrets
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence, Set
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from cen_core.domain.errors import StorageError
from cen_core.domain.pacing import paced
from cen_core.storage.chain import Body, Head, Row, Signer, digests_in, receipt_bodies, receipt_body
from cen_core.storage.cipher import derive, new_key
from cen_core.storage.database import Database, Session, VaultGoneError
from cen_core.storage.keys import Device

NAME, PAIRING = b"name", b"pairing"
"""The labels under which those columns of a vault are sealed."""

_T = TypeVar("_T")
_PER_QUERY = 500
_PUT = "INSERT INTO cen_derived VALUES (?, ?, ?) ON CONFLICT (vault, key) DO UPDATE SET value = excluded.value"
_NEWER = "SELECT 1 FROM cen_records WHERE vault = ? AND position > ? AND payload IS NOT NULL LIMIT 1"
_BARE = "SELECT count(*) FROM cen_records WHERE vault = ? AND position > ? AND position <= ? AND payload IS NULL"


class VaultRow(NamedTuple):
    """What a database knows of a vault. `name` and `pairing` are sealed if the vault has a key."""

    id: int
    """Random, and new whenever the vault is made anew, which is how a process that has it open finds out."""
    slot: bytes
    wrapped_key: bytes | None
    name: bytes
    secret: bytes
    """Makes the keys of derived values opaque."""
    seed: bytes
    """Makes, with a device's secret, the identity under which that device writes here."""
    pairing: bytes | None = None
    position: int = 0
    clock: int = 0
    erasures: int = 0
    zone: str = ""
    """The time zone of the mentions of format 1, which name none: that of the first process to open the vault."""
    scrubbed: int = 0
    """The erasures whose texts have left the snapshot and the files."""
    rewritten: int = 0
    """The erasures that the file was last rewritten after, or -1 if format 1 may have left copies of texts in it."""


VAULT_COLUMNS = ", ".join(VaultRow._fields)
ROW_COLUMNS = ", ".join(Row._fields)


class Entry(NamedTuple):
    """A stored payload. `position` rises in the order in which this database received the records."""

    position: int
    clock: int
    digest: bytes
    payload: bytes


@dataclass(frozen=True, slots=True)
class Page:
    """Some entries, and how many erasures the log had been through when they were read."""

    entries: Sequence[Entry]
    erasures: int
    before: bytes
    """The digest of the record that they follow. It differs, or is empty, if the database has been rolled back."""


def slot_of(name: str) -> bytes:
    """Return the digest under which a vault is filed."""
    return hashlib.sha256(name.encode()).digest()[:16]


def new_id() -> int:
    return secrets.randbits(47)


async def find_vault(session: Session, slot: bytes, suffix: str = "") -> VaultRow | None:
    rows = await session.run(f"SELECT {VAULT_COLUMNS} FROM cen_vaults WHERE slot = ?{suffix}", slot)
    return VaultRow(*rows[0]) if rows else None


async def add_vault(session: Session, vault: VaultRow) -> VaultRow:
    """Add the vault unless its slot is taken, and return the one that is there."""
    await session.run(f"INSERT INTO cen_vaults ({VAULT_COLUMNS}) VALUES {_marks(vault)} ON CONFLICT DO NOTHING", *vault)
    if (found := await find_vault(session, vault.slot)) is None:
        raise VaultGoneError
    return found


async def add_rows(session: Session, vault: int, rows: Sequence[tuple[int, Row]]) -> None:
    sql = f"INSERT INTO cen_records (vault, position, {ROW_COLUMNS}) VALUES (?, ?{', ?' * len(Row._fields)})"
    await session.run_many(sql, [(vault, position, *row) async for position, row in paced(rows)])


class Log:
    """The rows of one vault. Every method may raise StorageError, and VaultGoneError once the vault is no more."""

    def __init__(self, database: Database, vault: VaultRow, device: Device) -> None:
        self.database = database
        self.vault = vault
        """As it was when it was opened."""
        self._id = vault.id
        self._device = device
        self._signer: Signer | None = None

    async def append(self, bodies: Sequence[Body], erasures: int | None = None, seen: int | None = None) -> bool:
        """Add the bodies, all or none, and return once they are durable.

        Return False if `erasures` is no longer the count, or if a payload lies past position `seen`.
        """
        async with self.locked() as (session, vault):
            if erasures not in (None, vault.erasures) or (
                seen is not None and await session.run(_NEWER, self._id, seen)
            ):
                return False
            await self.write(session, vault, bodies)
        return True

    async def read(self, after: int, limit: int) -> Page:
        """Return up to `limit` entries past position `after`, leaving out the erased ones and no other."""
        # One statement, so that the count of erasures and the entries come from the same moment.
        sql = """SELECT page.*, erasures, cen_vaults.position,
                     (SELECT digest FROM cen_records WHERE vault = ? AND position = ?)
                 FROM cen_vaults LEFT JOIN (
                     SELECT position, clock, digest, payload FROM cen_records
                     WHERE vault = ? AND position > ? AND payload IS NOT NULL ORDER BY position LIMIT ?
                 ) AS page ON true WHERE id = ? ORDER BY page.position"""
        async with self.database.reading() as session:
            if rows := await session.run(sql, self._id, after, self._id, after, limit, self._id):
                entries, (erasures, end, before) = [Entry(*row[:4]) for row in rows if row[0] is not None], rows[0][4:]
                if entries:  # A newer version may have written them.
                    await self.database.stored_format(session)
                last = entries[-1].position if len(entries) == limit else end
                skipped = last - after - len(entries)
                if skipped <= 0 or skipped <= (await session.run(_BARE, self._id, after, last))[0][0]:
                    return Page(entries, erasures, before or b"")
            await self.current(session)  # Raises if the vault is gone, and not damaged.
        raise StorageError(
            f"The vault in {self.database.place} is damaged: records are missing. It was left as it is."
            " `cen-memory audit` lists all damage."
        )

    async def erase(self, positions: Sequence[int], bodies: Sequence[Body], prefixes: Sequence[bytes]) -> None:
        """Drop the payloads at `positions` and the values whose keys start with `prefixes`, and append `bodies`.

        The files hold them until `clear_traces`.
        """
        async with self.locked() as (session, vault):
            digests: set[bytes] = set()
            for some in _parts(positions):
                where = f"WHERE vault = ? AND position IN {_marks(some)} AND payload IS NOT NULL"
                digests.update(
                    row[0] for row in await session.run(f"SELECT digest FROM cen_records {where}", self._id, *some)
                )
                await session.run(f"UPDATE cen_records SET payload = NULL {where}", self._id, *some)
            removals = [(self._id, vault.erasures + 1, position) for position in set(positions)]
            await session.run_many("INSERT INTO cen_removals VALUES (?, ?, ?)", removals)
            ranges = [(self._id, *_key_range(prefix)) for prefix in prefixes]
            await session.run_many("DELETE FROM cen_derived WHERE vault = ? AND key BETWEEN ? AND ?", ranges)
            receipts = receipt_bodies(sorted(digests - await self.erased(session)))
            await self.write(session, vault, [*receipts, *bodies])
            await session.run("UPDATE cen_vaults SET erasures = erasures + 1 WHERE id = ?", self._id)

    async def removed(self, after: int, last: int) -> list[int]:
        """Return the positions that the erasures past number `after`, up to number `last`, have emptied."""
        sql = "SELECT position FROM cen_removals WHERE vault = ? AND erasure > ? AND erasure <= ?"
        async with self.database.reading() as session:
            return [position for (position,) in await session.run(sql, self._id, after, last)]

    async def clear_traces(self, erasures: int, *, thorough: bool = False) -> None:
        """Clear the files of what so many erasures took. The snapshot must already be without it."""
        thorough = await self.database.clear_traces(thorough=thorough or (await self.row()).rewritten < 0)
        async with self.locked() as (session, vault):
            scrubbed, rewritten = max(vault.scrubbed, erasures), max(vault.rewritten, erasures if thorough else 0)
            sql = "UPDATE cen_vaults SET scrubbed = ?, rewritten = ? WHERE id = ?"
            await session.run(sql, scrubbed, rewritten, self._id)

    async def row(self) -> VaultRow:
        async with self.database.reading() as session:
            return await self.current(session)

    async def digest_at(self, position: int) -> bytes | None:
        sql = "SELECT digest FROM cen_records WHERE vault = ? AND position = ?"
        async with self.database.reading() as session:
            return next((row[0] for row in await session.run(sql, self._id, position)), None)

    async def wrote(self, position: int) -> bool:
        """Return whether the record at a position is signed with this device's present identity."""
        sql = "SELECT 1 FROM cen_records WHERE vault = ? AND position = ? AND writer = ?"
        async with self.database.reading() as session:
            return bool(await session.run(sql, self._id, position, self.signer(await self.current(session)).id))

    def fingerprint(self, text: str) -> str:
        """Return a digest that confirms no guess at the text without this device's secret, which no vault holds."""
        return derive(self._device.secret, b"erased" + text.encode())[:12].hex()

    async def unerased(self) -> list[int]:
        """Return the positions that a receipt from another device names, and that still have their payload."""
        sql = f"""SELECT position, digest FROM cen_records WHERE vault = ? AND position > ? AND payload IS NOT NULL
                  ORDER BY position LIMIT {20 * _PER_QUERY}"""
        found, after = [], 0
        async with self.database.reading() as session:
            erased = await self.erased(session)
        while erased:
            async with self.database.reading() as session:
                if not (page := await session.run(sql, self._id, after)):
                    break
            found += [position for position, digest in page if digest in erased]
            after = page[-1][0]
        return found

    async def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return those derived values that exist."""
        values: dict[bytes, bytes] = {}
        for some in _parts(keys):
            sql = f"SELECT key, value FROM cen_derived WHERE vault = ? AND key IN {_marks(some)}"
            async with self.database.reading() as session:
                values.update((row[0], row[1]) for row in await session.run(sql, self._id, *some))
        return values

    async def keys(self, prefix: bytes) -> set[bytes]:
        async with self.database.reading() as session:
            return await self._keys(session, prefix)

    async def put(self, values: Mapping[bytes, bytes], erasures: int | None) -> bool:
        """Keep derived values. Return False, having kept none, if `erasures` is no longer the count."""
        async with self.locked() as (session, vault):
            if erasures not in (None, vault.erasures):
                return False
            await session.run_many(_PUT, [(self._id, *pair) for pair in values.items()])
        return True

    async def put_only(self, prefix: bytes, values: Mapping[bytes, bytes], kept: Set[bytes], erasures: int) -> bool:
        """Leave nothing under a prefix but `values` and what is `kept`.

        Return False, having done nothing, if some of that is not there, or `erasures` is no longer the count.
        """
        async with self.locked() as (session, vault):
            held = await self._keys(session, prefix)
            if vault.erasures != erasures or not kept <= held | values.keys():
                return False
            stale = [(self._id, key) for key in held - kept]
            await session.run_many("DELETE FROM cen_derived WHERE vault = ? AND key = ?", stale)
            await session.run_many(_PUT, [(self._id, *pair) for pair in values.items()])
        return True

    async def lease(self, holder: str, seconds: float) -> bool:
        """Take, renew or (with 0 seconds) give up the right to do background work; False if another holds it."""
        sql = """UPDATE cen_vaults SET lease_holder = ?, lease_until = ?
                 WHERE id = ? AND (lease_holder = ? OR lease_until <= ?)"""
        try:
            async with self.database.writing() as session:
                now = time.time()
                await session.run(sql, holder, now + seconds, self._id, holder, now)
                held = await session.run("SELECT 1 FROM cen_vaults WHERE id = ? AND lease_holder = ?", self._id, holder)
        except VaultGoneError:
            return False
        return bool(held)

    async def close(self) -> None:
        await self.database.release()

    @asynccontextmanager
    async def locked(self, *, scrub: bool = False) -> AsyncIterator[tuple[Session, VaultRow]]:
        """Return a transaction that no other writer of this vault overlaps, and the vault's row.

        Positions are given under this lock, so they commit in order and a reader that follows the log misses none.
        """
        async with self.database.writing(scrub=scrub) as session:
            vault = await self.current(session, self.database.for_update)
            await self.database.stored_format(session)
            yield session, vault

    async def current(self, session: Session, suffix: str = "") -> VaultRow:
        vault = await find_vault(session, self.vault.slot, suffix)
        if vault is None or vault.id != self._id:
            raise VaultGoneError
        return vault

    async def rows(self, session: Session, after: int = 0, last: int = 2**62) -> AsyncIterator[tuple[int, Row]]:
        """Yield every row past position `after` up to `last`, with its position."""
        sql = f"""SELECT position, {ROW_COLUMNS} FROM cen_records
                  WHERE vault = ? AND position > ? AND position <= ? ORDER BY position LIMIT {_PER_QUERY}"""
        while after < last and (page := await session.run(sql, self._id, after, last)):
            for after, *fields in page:
                yield after, Row(*fields)

    async def extend(self, session: Session, vault: VaultRow, rows: Sequence[Row]) -> None:
        """Put finished rows at the end of the log, within `locked`."""
        await add_rows(session, self._id, list(enumerate(rows, vault.position + 1)))
        clock = max([vault.clock, *(row.clock for row in rows)])
        sql = "UPDATE cen_vaults SET position = ?, clock = ? WHERE id = ?"
        await session.run(sql, vault.position + len(rows), clock, self._id)

    async def erased(self, session: Session) -> set[bytes]:
        """Return the digests that any receipt names."""
        rows = await session.run("SELECT receipt FROM cen_records WHERE vault = ? AND receipt IS NOT NULL", self._id)
        return {digest for (receipt,) in rows for digest in digests_in(receipt)}

    def signer(self, vault: VaultRow) -> Signer:
        """Return the identity under which this device writes to the vault."""
        if self._signer is None or self._signer.seed != vault.seed:
            self._signer = Signer(self._device.secret, vault.seed)
        return self._signer

    async def writers(self, session: Session) -> dict[bytes, bool]:
        """Return each writer's public key, and whether this device has vouched for it."""
        rows = await session.run("SELECT public_key, voucher FROM cen_writers WHERE vault = ?", self._id)
        return {key: hmac.compare_digest(voucher, self._voucher(key)) for key, voucher in rows}

    async def vouch(self, session: Session, public_key: bytes) -> None:
        """Accept a writer. Anyone can make a key and sign with it; only this device can write its voucher."""
        sql = """INSERT INTO cen_writers VALUES (?, ?, ?, 0, ?)
                 ON CONFLICT (vault, public_key) DO UPDATE SET voucher = excluded.voucher"""
        await session.run(sql, self._id, public_key, self._voucher(public_key), b"")

    async def change_writer(self) -> None:
        """Write under a new identity from now on. Its chain starts at the old one's end, which says who has left."""
        async with self.locked() as (session, vault):
            head = await self._head(session, self.signer(vault))
            vault = vault._replace(seed=new_key())
            await session.run("UPDATE cen_vaults SET seed = ? WHERE id = ?", vault.seed, self._id)
            await self.write(session, vault, [receipt_body(b"")], head.hash)

    async def _keys(self, session: Session, prefix: bytes) -> set[bytes]:
        sql = "SELECT key FROM cen_derived WHERE vault = ? AND key BETWEEN ? AND ?"
        return {key for (key,) in await session.run(sql, self._id, *_key_range(prefix))}

    async def write(self, session: Session, vault: VaultRow, bodies: Sequence[Body], origin: bytes = b"") -> None:
        """Sign the bodies and put them at the end of the log, within `locked`."""
        if bodies:
            writer = self.signer(vault)
            head = await self._head(session, writer)
            chain = writer.chain(Head(head.sequence, head.hash or origin), vault.clock, bodies)
            rows = [row async for row in paced(chain)]
            await self.extend(session, vault, rows)
            sql = "UPDATE cen_writers SET sequence = ?, hash = ? WHERE vault = ? AND public_key = ?"
            await session.run(sql, rows[-1].sequence, rows[-1].hash(), self._id, writer.public_key)

    async def _head(self, session: Session, writer: Signer) -> Head:
        sql = "SELECT sequence, hash FROM cen_writers WHERE vault = ? AND public_key = ?"
        if rows := await session.run(sql, self._id, writer.public_key):
            return Head(*rows[0])
        await self.vouch(session, writer.public_key)
        return Head(0, b"")

    def _voucher(self, public_key: bytes) -> bytes:
        return derive(self._device.secret, b"voucher" + self.vault.slot + public_key)


def _key_range(prefix: bytes) -> tuple[bytes, bytes]:
    return prefix, prefix + b"\xff" * 32


def _parts(values: Sequence[_T]) -> Iterator[Sequence[_T]]:
    return (values[start : start + _PER_QUERY] for start in range(0, len(values), _PER_QUERY))


def _marks(values: Sequence[object]) -> str:
    return f"({', '.join('?' * len(values))})"
