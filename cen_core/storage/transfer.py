"""What is done to a vault as a whole: delete, encrypt, back up, restore, move, and change its master key."""

import asyncio
from bisect import bisect
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from cen_core.domain.errors import InputError, StorageError
from cen_core.domain.records import encode
from cen_core.storage.audit import Fault, audit
from cen_core.storage.backend import Backend, name_of, vaults_in
from cen_core.storage.chain import payload_body, receipt_bodies
from cen_core.storage.cipher import Cipher, Plain, new_key
from cen_core.storage.database import NoVaultError, Session, VaultGoneError
from cen_core.storage.files import flush_folder
from cen_core.storage.hindsight import Hindsight, hindsight
from cen_core.storage.log import NAME, PAIRING, Log, VaultRow, add_rows, add_vault, find_vault, new_id, slot_of
from cen_core.storage.seam import SNAPSHOT, SUBJECT_SIZE, Seam
from cen_core.storage.sqlite import SqliteFile

_PAGE = 200
_PAGE_BYTES = 8 << 20


class Restored(NamedTuple):
    name: str
    records: int
    accepted: list[str]
    """The backup's writers that this device did not know."""
    erased: int = 0
    """How many of its records were erased after it was made, and stay so."""
    dropped: str = ""
    """The later writes that went with the vault that it replaced, in words."""
    notes: tuple[str, ...] = ()


async def delete(backend: Backend, name: str) -> None:
    """Remove a vault and all its bytes. It needs no key, so a vault whose key is lost can go too."""
    database = backend.database(name)
    try:
        if await database.connect(create=False):
            async with database.writing(scrub=True) as session:
                if vault := await find_vault(session, slot_of(name), database.for_update):
                    return await _drop(session, vault)
    finally:
        await database.release()
    raise NoVaultError(name)


async def encrypt(backend: Backend, name: str) -> bool:
    """Encrypt a vault in one transaction, vectors included. Return False if it already was."""
    async with backend.using(name) as seam:
        if seam.log.vault.wrapped_key is not None:
            return False
        wrapped, cipher = await backend.new_cipher()
        async with seam.log.locked(scrub=True) as (session, vault):
            sealed = vault._replace(
                id=new_id(),
                wrapped_key=wrapped,
                name=cipher.seal(vault.name, NAME),
                pairing=vault.pairing and cipher.seal(vault.pairing, PAIRING),
            )
            await session.run("DELETE FROM cen_vaults WHERE id = ?", vault.id)
            await _copy(seam, session, session, sealed, cipher)
            await _drop(session, vault)
    return True


async def rewrap(backend: Backend) -> int:
    """Wrap the key of every encrypted vault with the first master key, and return how many there are."""
    names = [summary.name for summary in await backend.readable() if summary.encrypted]
    for name in names:
        async with backend.using(name) as seam, seam.log.locked(scrub=True) as (session, vault):
            key = await asyncio.to_thread(backend.keys.unwrap, vault.wrapped_key or b"", seam.log.database.place)
            wrapped = await asyncio.to_thread(backend.keys.wrap, key)
            await session.run("UPDATE cen_vaults SET wrapped_key = ? WHERE id = ?", wrapped, vault.id)
    return len(names)


async def backup(backend: Backend, name: str, path: Path) -> int:
    """Write one moment of a live vault to a new SQLite file, and return the number of records.

    An encrypted vault stays encrypted. The pairing is left out: a stray backup must not open the sync folder.
    """
    async with backend.using(name) as seam, _new_file(path) as file:
        async with seam.log.database.reading(snapshot=True) as source, file.writing() as target:
            vault = await seam.log.current(source)
            await _copy(seam, source, target, vault._replace(seed=new_key(), pairing=None))
        return vault.position


async def restore(backend: Backend, path: Path, name: str | None = None, *, replace: bool = False) -> Restored:
    """Make a vault from a backup that passes an audit, under the name that it had or under `name`.

    It writes as a new writer, since the old one may have gone on after the backup was made. What the vault of
    either name has erased since stays erased.
    """
    async with _backup_at(backend, path) as seam:
        findings = (await audit(seam)).findings
        if damage := [finding for finding in findings if finding.fault is not Fault.STRANGER]:
            raise StorageError(f"{path} is damaged, so nothing was restored. {damage[0]}")
        original = name_of(seam.log.vault, seam.cipher, str(path))
        known, notes = await _hindsight(backend, seam, original, name := name or original)
        wrapped, cipher, sealer = seam.log.vault.wrapped_key, seam.cipher, None
        if wrapped is not None:
            key = await asyncio.to_thread(backend.keys.unwrap, wrapped, str(path))
            wrapped = await asyncio.to_thread(backend.keys.wrap, key)
        elif backend.keys.configured:
            wrapped, sealer = await backend.new_cipher()
        label = (sealer or cipher).seal(name.encode(), NAME)
        database = backend.database(name)
        try:
            await database.connect(create=True)
            async with seam.log.database.reading(snapshot=True) as source, database.writing(scrub=replace) as target:
                if old := await find_vault(target, slot_of(name), database.for_update):
                    if not replace:
                        loss = f" To replace it would drop {known.dropped}." * bool(known.later)
                        raise InputError(f"There is a vault named {name!r}. Replace it, or give another name.{loss}")
                    await _drop(target, old)
                vault = (await seam.log.current(source))._replace(
                    id=new_id(), slot=slot_of(name), name=label, wrapped_key=wrapped, seed=new_key(), pairing=None
                )
                await _copy(seam, source, target, vault, sealer, known)
                restored = Log(database, vault, backend.device)
                for key in await restored.writers(target):
                    await restored.vouch(target, key)
                payloads = (payload_body(encode(each, dated=True), sealer or cipher) for each in known.records)
                await restored.write(target, vault, [*receipt_bodies(sorted(known.erased)), *payloads])
        finally:
            await database.release()
    accepted = sorted({finding.writer for finding in findings})
    return Restored(name, vault.position, accepted, len(known.erased), known.dropped, notes)


async def _hindsight(backend: Backend, backup: Seam, original: str, name: str) -> tuple[Hindsight, tuple[str, ...]]:
    """A vault that cannot be read is often why a backup is restored, so that is a note and no refusal."""
    vaults: dict[str, Seam] = {}
    try:
        for each in {original, name}:
            if opened := await backend.open(each, create=False):
                vaults[each] = opened
        return await hindsight(backup, list(vaults.values()), vaults.get(name)), ()
    except StorageError as error:
        return Hindsight(), (f"What was erased after the backup was made is not known, and is back. {error}",)
    finally:
        for opened in vaults.values():
            await opened.log.close()


async def move(source: Backend, target: Backend, name: str) -> int:
    """Move a vault to another backend as it is, and return the number of records.

    Its writers wait meanwhile, and it leaves the source only once the target has committed it.
    """
    database = target.database(name)
    try:
        async with source.using(name) as seam, seam.log.locked(scrub=True) as (leaving, vault):
            await database.connect(create=True)
            async with database.writing() as arriving:
                there = await find_vault(arriving, vault.slot, database.for_update)
                if there is None:
                    await _copy(seam, leaving, arriving, vault)
                # A move that was cut off between the two commits has left a copy. It serves if it lacks nothing.
                elif there.id != vault.id or await _end(arriving, vault) != await _end(leaving, vault):
                    raise InputError(f"{database.place} has another vault named {name!r}. Neither was changed.")
            await _drop(leaving, vault)
    finally:
        await database.release()
    return vault.position


async def _copy(
    seam: Seam,
    source: Session,
    target: Session,
    vault: VaultRow,
    sealer: Cipher | None = None,
    known: Hindsight | None = None,
) -> None:
    """Copy the log's vault to a new one, page by page, less what is `known` to be erased.

    With `sealer`, the plain original is encrypted on the way.
    """
    known = known or Hindsight()
    log, cipher = seam.log, sealer or Plain()
    if await add_vault(target, vault) != vault:
        raise VaultGoneError
    sql = "SELECT public_key, voucher, sequence, hash FROM cen_writers WHERE vault = ?"
    writers = [(vault.id, *writer) for writer in await source.run(sql, log.vault.id)]
    await target.run_many("INSERT INTO cen_writers VALUES (?, ?, ?, ?, ?)", writers)
    removals = await source.run("SELECT erasure, position FROM cen_removals WHERE vault = ?", log.vault.id)
    await target.run_many("INSERT INTO cen_removals VALUES (?, ?, ?)", [(vault.id, *each) for each in removals])
    rows = []
    async for position, row in log.rows(source):
        payload = None if row.digest in known.erased else row.payload
        rows.append((position, row._replace(payload=payload and cipher.seal(payload, row.digest))))
        if len(rows) == _PAGE:
            await add_rows(target, vault.id, rows)
            rows = []
    await add_rows(target, vault.id, rows)
    # Until an erasure is through, the snapshot may hold its text.
    left_out = set(
        map(seam.prefix, [*known.atoms, *[SNAPSHOT] * bool(vault.scrubbed < vault.erasures or known.erased)])
    )
    async for page in _derived(source, log.vault.id):
        kept = ((key, value) for key, value in page if key[:SUBJECT_SIZE] not in left_out)
        hidden = ((cipher.hide(key[:SUBJECT_SIZE]) + cipher.hide(key[SUBJECT_SIZE:]), value) for key, value in kept)
        values = [(vault.id, key, cipher.seal(value, key)) for key, value in hidden]
        await target.run_many("INSERT INTO cen_derived VALUES (?, ?, ?)", values)


async def _derived(session: Session, vault: int) -> AsyncIterator[list[tuple[bytes, bytes]]]:
    """Yield the derived values in pages of bounded size: a snapshot's parts are thousands of times a vector."""
    rest, after = "FROM cen_derived WHERE vault = ? AND key > ? ORDER BY key LIMIT ?", b""
    while sizes := await session.run(f"SELECT length(value) {rest}", vault, after, _PAGE):
        count = max(1, bisect(list(accumulate(size for (size,) in sizes)), _PAGE_BYTES))
        yield (page := await session.run(f"SELECT key, value {rest}", vault, after, count))
        after = page[-1][0]


async def _drop(session: Session, vault: VaultRow) -> None:
    await session.run("DELETE FROM cen_vaults WHERE id = ?", vault.id)
    for table in ("cen_writers", "cen_records", "cen_derived", "cen_removals"):
        await session.run(f"DELETE FROM {table} WHERE vault = ?", vault.id)


async def _end(session: Session, vault: VaultRow) -> list[bytes]:
    sql = "SELECT digest FROM cen_records WHERE vault = ? AND position = ?"
    return [row[0] for row in await session.run(sql, vault.id, vault.position)]


@asynccontextmanager
async def _new_file(path: Path) -> AsyncIterator[SqliteFile]:
    """Return an empty database that appears at `path`, for its owner alone, only once it is whole."""
    try:
        if await asyncio.to_thread(path.exists):
            raise InputError(f"{path} exists. Name a new file.")
        # Not `tempfile`: on Windows it tries name after name, for hours, in a folder that may not be written.
        draft = path.with_name(f".cen-backup-{new_id():x}")
        await asyncio.to_thread(draft.touch, 0o600, exist_ok=False)
        try:
            file = SqliteFile(draft, wal=False)
            try:
                await file.connect(create=True)
                yield file
            finally:
                await file.release()
            await asyncio.to_thread(draft.rename, path)
        finally:
            draft.unlink(missing_ok=True)
        flush_folder(path.parent)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from error


@asynccontextmanager
async def _backup_at(backend: Backend, path: Path) -> AsyncIterator[Seam]:
    async def stay(_create: bool) -> None:
        raise VaultGoneError

    file = SqliteFile(path, wal=False, as_found=True)
    try:
        if not (vaults := await vaults_in(file)):
            raise InputError(f"There is no backup at {path}.")
        yield Seam((Log(file, vaults[0], backend.device), await backend.cipher(vaults[0], file.place)), stay)
    finally:
        await file.release()
