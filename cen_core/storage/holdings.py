"""A vault seen as a set of signed runs, which is what devices compare and exchange."""

from collections.abc import Sequence
from typing import NamedTuple

from cen_core.storage.chain import Row, Run
from cen_core.storage.database import Session
from cen_core.storage.log import VaultRow
from cen_core.storage.seam import Seam

_PAGE = 2000


class Held(NamedTuple):
    """A run that the vault has: the positions past `after` up to `last`, and the digests that have no payload."""

    after: int
    last: int
    emptied: frozenset[bytes]


class Holdings:
    """The runs by id, in the log's order, and the digests that receipts name. It follows the log as it grows."""

    def __init__(self) -> None:
        self.runs: dict[bytes, Held] = {}
        self.erased: set[bytes] = set()
        self.position = 0
        self._life = 0, 0

    def emptied(self) -> int:
        """Return how many records have lost their payload."""
        return sum(len(run.emptied) for run in self.runs.values())

    async def refresh(self, seam: Seam) -> VaultRow:
        async with seam.log.database.reading(snapshot=True) as session:
            vault = await seam.log.current(session)
            await self._catch_up(session, vault)
        return vault

    async def receive(self, seam: Seam, runs: Sequence[Run]) -> int:
        """Add verified runs, parents first, without the payloads known to be erased; return the number of records."""
        async with seam.log.locked() as (session, vault):
            await self._catch_up(session, vault)  # Another process may have received them meanwhile.
            runs = [run.without(self.erased) for run in runs if run.id not in self.runs]
            for key in {run.public_key for run in runs}:
                await seam.log.vouch(session, key)
            rows = [
                row._replace(payload=row.payload and seam.cipher.seal(row.payload, row.digest))
                for run in runs
                for row in run.rows
            ]
            await seam.log.extend(session, vault, rows)
        await self.refresh(seam)
        return len(rows)

    async def _catch_up(self, session: Session, vault: VaultRow) -> None:
        if self._life != (vault.id, vault.erasures):
            self.runs, self.erased, self.position, self._life = {}, set(), 0, (vault.id, vault.erasures)
        sql = f"""SELECT position, payload IS NULL, writer, sequence, previous, clock, digest, signature, receipt
                  FROM cen_records WHERE vault = ? AND position > ? AND (signature IS NOT NULL OR payload IS NULL)
                  ORDER BY position LIMIT {_PAGE}"""
        after, emptied = self.position, []
        while after < vault.position and (page := await session.run(sql, vault.id, after)):
            for after, is_bare, *fields in page:
                row = Row(*fields)
                self.erased.update(row.erases)
                if is_bare and row.receipt is None:
                    emptied.append(row.digest)
                if row.signature is not None:
                    self.runs[row.hash()] = Held(self.position, after, frozenset(emptied))
                    self.position, emptied = after, []
