"""A vault's background work: vectors first, then the judge's backlog, the LLM, and snapshots."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from cen_core.cognition.sleep import night
from cen_core.domain.atom import Origin
from cen_core.domain.errors import CenError
from cen_core.models.jobs import Role
from cen_core.models.models import RETRY_SECONDS
from cen_core.state import embedding, snapshot
from cen_core.state.replica import Replica
from cen_core.writing import llm, review

Chore = Callable[[Replica], Awaitable[float | None]]
"""Does one small step. It returns the seconds until there may be another, or None if only a call can bring one."""

_HELD_ELSEWHERE = 0.25
_AFTER_CALL = 0.05
_LONGEST_RETRY = 300
_SNAPSHOT_IDLE = 2

logger = logging.getLogger(__name__)


async def embed(replica: Replica) -> float | None:
    if not replica.models.is_on(Role.EMBEDDER) or not len(replica.state.index.unembedded()):
        return None
    await replica.current()
    return 0 if await embedding.embed_some(replica) else _HELD_ELSEWHERE


async def judge_stores(replica: Replica) -> float | None:
    return await _judge(replica, lambda: review.backlog(replica.state.index.ledger, Origin.STORE)[:4].tolist())


async def judge_turns(replica: Replica) -> float | None:
    if not len(review.backlog(replica.state.index.ledger)):
        return None
    if (wait := replica.models.last_call + replica.settings.idle_after - time.monotonic()) > 0:
        return wait
    return await _judge(replica, lambda: review.most_urgent(replica, 1, imported=False))


async def ask_llm(replica: Replica) -> float | None:
    if llm.next_case(replica) is None:
        return None
    async with replica.lease() as granted:
        await replica.current()
        if granted and (case := llm.next_case(replica)):
            await llm.settle(replica, case)
        return 0 if granted else _HELD_ELSEWHERE


async def save_snapshot(replica: Replica) -> float | None:
    if not _wants_snapshot(replica):
        return None
    if wait := until_idle(replica, _SNAPSHOT_IDLE):
        return wait
    await _save(replica)
    return None


async def sleep(replica: Replica) -> float | None:
    return (until_idle(replica) or await night.when_due(replica)) if replica.settings.sleep_every_hours else None


CHORES: dict[str, Chore] = {
    "vectors": embed,
    "judge": judge_stores,
    "llm": ask_llm,
    "snapshot": save_snapshot,
    "turns": judge_turns,
    "sleep": sleep,
}
"""In order of priority: one runs only while those before it have nothing to do."""


def until_idle(replica: Replica, seconds: float | None = None) -> float:
    """Return how long it is until the vault has had no call for `seconds`, or else for `idle_after`."""
    return max(0, replica.activity.last_call + (seconds or replica.settings.idle_after) - time.monotonic())


def pending(replica: Replica) -> tuple[int, int]:
    """Return how many memories lack their vector, and how many stores await a judge, of the models that are on."""
    index = replica.state.index
    vectors = len(index.unembedded()) if replica.models.is_on(Role.EMBEDDER) else 0
    return vectors, len(review.backlog(index.ledger, Origin.STORE)) if can_judge(replica) else 0


def can_judge(replica: Replica) -> bool:
    return replica.models.is_on(Role.JUDGE) and replica.models.is_on(Role.EMBEDDER)


async def catch_up(replica: Replica) -> None:
    """Do the work that `pending` counts, or wait for the process that is doing it. May raise ModelError."""
    await replica.current()
    while any(pending(replica)):
        for chore in (embed, judge_stores):
            await asyncio.sleep(await chore(replica) or 0)


class Keeper:
    """Runs the chores of one vault until it is closed. A chore that fails is tried again, and shows in the stats."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._called = asyncio.Event()
        self._retry: dict[str, tuple[float, float]] = {}
        self._task: asyncio.Task[None] | None = None

    def wake(self) -> None:
        self._called.set()
        self._task = self._task or asyncio.create_task(self._run())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
            try:
                if _wants_snapshot(self._replica):
                    await _save(self._replica)
            except CenError as error:
                logger.warning("The snapshot was not saved, so the next start reads the log: %s", error)

    async def _run(self) -> None:
        while True:
            # The reply goes first, and a burst of calls makes for one round.
            await asyncio.sleep(_AFTER_CALL if self._called.is_set() else 0)
            self._called.clear()
            delays = []
            for name, chore in CHORES.items():
                if (delay := await self._try(name, chore)) is not None:
                    delays.append(delay)
                    if delay == 0:
                        break
            # Not `wait_for`: in Python 3.11 it loses a cancellation that comes just after a call.
            with suppress(TimeoutError):
                async with asyncio.timeout(min(delays, default=None)):
                    await self._called.wait()

    async def _try(self, name: str, chore: Chore) -> float | None:
        due, pause = self._retry.get(name, (0, RETRY_SECONDS / 1.5))
        if time.monotonic() < due:
            return due - time.monotonic()
        failures = self._replica.activity.failures
        try:
            delay = await chore(self._replica)
        except Exception as error:
            failures[name] = str(error) if isinstance(error, CenError) else f"internal error: {type(error).__name__}"
            logger.warning(
                "Background work (%s) failed: %s", name, failures[name], exc_info=not isinstance(error, CenError)
            )
            pause = min(1.5 * pause, _LONGEST_RETRY)
            self._retry[name] = time.monotonic() + pause, pause
            return pause
        failures.pop(name, None)
        self._retry.pop(name, None)
        return delay


async def _judge(replica: Replica, choose: Callable[[], list[int]]) -> float | None:
    if not can_judge(replica) or not choose():
        return None
    if pending(replica)[0]:  # Without its vector, a neighbour would be missed.
        return _HELD_ELSEWHERE
    async with replica.lease() as granted:
        await replica.current()
        if granted:
            await review.review(replica, choose())
        return 0 if granted else _HELD_ELSEWHERE


def _wants_snapshot(replica: Replica) -> bool:
    state = replica.state
    return state.position > 0 and state.unsaved >= min(max(200, len(state.index) // 10), 10_000)


async def _save(replica: Replica) -> None:
    if replica.seam:
        await snapshot.save(replica.seam, replica.state)
        replica.activity.snapshot = "saved"
