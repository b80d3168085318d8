"""One round of sync: take what the folder has, carry out its erasures, and leave there what it lacks."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from pathlib import Path

from cen_core.domain.errors import InputError, StorageError
from cen_core.domain.records import decode
from cen_core.domain.reports import Synced
from cen_core.exchange.sync import plan
from cen_core.exchange.sync.bundles import Bundle, Shelf
from cen_core.exchange.sync.erasures import UseWriter, carry_out
from cen_core.exchange.sync.pairing import pairing_key
from cen_core.exchange.vetting import vetted
from cen_core.storage.audit import checked_runs
from cen_core.storage.backend import Backend
from cen_core.storage.chain import SALT_SIZE, Run, is_intact
from cen_core.storage.holdings import Held, Holdings
from cen_core.storage.seam import Seam

_BUNDLE_BYTES = 4 << 20
_ROW_BYTES = 200
_SPAN = 5000
_LARGEST = 2**57
"""Of a header's numbers. As a clock it is in the year 6536, and leaves room for the clocks that must follow it."""


class CloneError(StorageError):
    """Two copies of a data folder write under one identity."""


class Syncer:
    """Syncs one vault through one folder. It needs no state; what it remembers only makes the next round cheaper."""

    def __init__(self, backend: Backend, name: str, folder: Path, use: UseWriter) -> None:
        self._backend, self._name, self._folder, self._use = backend, name, folder, use
        self._holdings = Holdings()
        self._shelf: Shelf | None = None

    async def run(self, *, new_identity: bool = False) -> Synced:
        """Do one round. If a twin shows, raise CloneError or, with `new_identity`, become a writer of its own."""
        if not await asyncio.to_thread(self._folder.is_dir):
            raise InputError(f"{self._folder} is not a folder. Create it, or plug its drive in.")
        # A seam of its own, so that no call waits for a round and a round does not count as a call.
        async with self._backend.using(self._name) as seam:
            if (key := pairing_key(seam, seam.log.vault)) is None:
                raise InputError(f"The vault {self._name!r} is not paired: run `cen-memory pair`.")
            if self._shelf is None or self._shelf.key != key:
                self._shelf = Shelf(self._folder, key)
            try:
                return await self._round(seam, self._shelf, new_identity)
            except OSError as error:
                raise StorageError(f"Cannot sync through {self._folder}: {error}") from error

    async def _round(self, seam: Seam, shelf: Shelf, new_identity: bool) -> Synced:
        holdings, outcome = self._holdings, Synced()
        bundles, outcome.waiting = await asyncio.to_thread(shelf.scan)
        # The vault is read after the folder, or else what another process has just sent would look like a twin's.
        writer = seam.log.signer(await holdings.refresh(seam)).id
        if plan.has_twin(plan.offers(bundles, holdings.runs), writer):
            if not new_identity:
                raise CloneError(
                    "Another copy of this data folder writes under this device's identity, or this one was rolled back."
                    " Nothing was synced. Run `cen-memory sync FOLDER --new-identity` here: this copy becomes a device"
                    " of its own, and what either has written is kept."
                )
            await seam.log.change_writer()
            writer = seam.log.signer(await holdings.refresh(seam)).id
        bundles = await self._receive(seam, shelf, bundles, outcome)
        emptied = holdings.emptied()
        await carry_out(seam, holdings.erased, self._use)
        await holdings.refresh(seam)
        outcome.erased = holdings.emptied() - emptied
        await self._send(seam, shelf, bundles, outcome)
        outcome.waiting += sum(any(run not in holdings.runs for run in bundle.runs) for bundle in bundles)
        outcome.others = len({outline.writer for bundle in bundles for outline in bundle.runs.values()} - {writer})
        return outcome

    async def _receive(self, seam: Seam, shelf: Shelf, bundles: list[Bundle], outcome: Synced) -> list[Bundle]:
        """Take all that is admissible, a bundle at a time, and return the bundles that are still good."""
        held = self._holdings
        while chosen := plan.admissible(plan.offers(bundles, held.runs), held):
            by_bundle: defaultdict[Path, list[plan.Offer]] = defaultdict(list)
            for offer in chosen:
                by_bundle[offer[2].path].append(offer)
            for path, offered in by_bundle.items():
                ready: dict[bytes, None] = {}
                for run, outline, _ in offered:
                    if not outline.parent or outline.parent in ready or outline.parent in held.runs:
                        ready[run] = None
                if not ready:
                    continue
                content = {run.id: run for run in await asyncio.to_thread(shelf.read, path) or ()}
                runs = [content[run] for run in ready if run in content]
                if len(runs) < len(ready):
                    outcome.waiting += 1
                elif not await asyncio.to_thread(all, map(_is_sound, runs)):
                    outcome.refused.append(str(path))
                else:
                    outcome.received += await held.receive(seam, runs)
                    continue
                bundles = [bundle for bundle in bundles if bundle.path != path]
                break
        return bundles

    async def _send(self, seam: Seam, shelf: Shelf, bundles: Sequence[Bundle], outcome: Synced) -> None:
        """Write what the folder lacks, and only then remove what it no longer needs."""
        holdings, clean = self._holdings, []
        for bundle in bundles:
            if not plan.is_stale(bundle, holdings):
                clean.append(bundle)
            elif runs := await asyncio.to_thread(shelf.read, bundle.path):
                clean.append(await asyncio.to_thread(shelf.write, [run.without(holdings.erased) for run in runs]))
                bundle.path.unlink(missing_ok=True)
        kept = plan.worth_keeping(clean, holdings.runs)
        covered, offered = ({run for bundle in some for run in bundle.runs} for some in (kept, clean))
        batch, size = [], 0
        async with aclosing(_sound_runs(seam, [at for run, at in holdings.runs.items() if run not in covered])) as ours:
            async for run in ours:
                batch.append(run)
                size += sum(_ROW_BYTES + len(row.payload or row.receipt or b"") for row in run.rows)
                outcome.sent += 0 if run.id in offered else len(run.rows)
                if size >= _BUNDLE_BYTES:
                    await asyncio.to_thread(shelf.write, batch)
                    batch, size = [], 0
        if batch:
            await asyncio.to_thread(shelf.write, batch)
        for path in {bundle.path for bundle in clean} - {bundle.path for bundle in kept}:
            path.unlink(missing_ok=True)


async def _sound_runs(seam: Seam, wanted: Sequence[Held]) -> AsyncGenerator[Run]:
    """Yield runs from the log. Stop at damage: a sync must not lend it the paired devices' trust."""
    for span in _spans(wanted):
        async with seam.log.database.reading(snapshot=True) as session:
            writers, erased = await seam.log.writers(session), await seam.log.erased(session)
            async for checked in checked_runs(seam, session, writers, erased, *span):
                if checked.findings:
                    raise StorageError(f"The vault fails `cen-memory audit`, so it is not sent. {checked.findings[0]}")
                yield checked.run.without(erased)


def _spans(runs: Sequence[Held]) -> Iterator[tuple[int, int]]:
    after = last = 0
    for run in runs:
        if run.after != last or last - after >= _SPAN:
            if last:
                yield after, last
            after = run.after
        last = run.last
    if last:
        yield after, last


def _is_sound(run: Run) -> bool:
    """Return whether the run is signed, and can be read: one bad record would make the whole vault unreadable."""
    try:
        for row in run.rows:
            if row.payload is not None:
                payload = row.payload[SALT_SIZE:]
                if vetted(payload, row.clock) != decode(payload, row.clock):  # It is stored as it came.
                    return False
    except ValueError:
        return False
    in_range = all(0 < number < _LARGEST for row in run.rows for number in (row.sequence, row.clock))
    return in_range and run.is_signed() and all(map(is_intact, run.rows))
