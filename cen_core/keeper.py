"""A vault's background work: vectors first, then claims, the judge's backlog, the LLM, snapshots and sleep."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context
from typing import NamedTuple

from cen_core.cognition.sleep import night
from cen_core.domain.atom import Mention
from cen_core.domain.errors import CenError, ModelError
from cen_core.domain.settings import Role, Settings
from cen_core.models.models import RETRY_SECONDS
from cen_core.opened import OpenVault
from cen_core.state.view import View
from cen_core.writing import llm, review
from cen_core.writing.writer import Writer

Chore = Callable[[OpenVault], Awaitable[float | None]]
"""Does one small step. It returns the seconds until there may be another, or None if only a write can bring one."""

WATCH_SECONDS = 3.0
"""How often an idle process looks for what others have written, such as hooks."""

_HELD_ELSEWHERE = 0.25
_AFTER_CALL = 0.05
_LONGEST_RETRY = 300
_SNAPSHOT_IDLE = 2
_ERASERS_TIME = 10
"""The seconds that the process which erased is given to clear the files itself."""

logger = logging.getLogger(__name__)


async def embed(vault: OpenVault) -> float | None:
    if not pending(await vault.writer.view(), vault.writer.settings).vectors:
        return None
    return 0 if await vault.writer.embed_some() else _HELD_ELSEWHERE


async def tag(vault: OpenVault) -> float | None:
    if not pending(await vault.writer.view(), vault.writer.settings).claims:
        return None
    return 0 if await vault.writer.tag_some() else _HELD_ELSEWHERE


async def judge_stores(vault: OpenVault) -> float | None:
    return await _judge(
        vault.writer, lambda view: list(map(view.history.mention, review.new_stores(view)[:4].tolist()))
    )


async def judge_turns(vault: OpenVault) -> float | None:
    writer = vault.writer
    if not can_judge(writer.settings) or not len(review.backlog(await writer.view())):
        return None
    if (wait := writer.models.shared.last_call + writer.settings.idle_after - time.monotonic()) > 0:
        return wait
    return await _judge(writer, lambda view: review.most_urgent(view, writer.activity.retrieved, 1, imported=False))


async def ask_llm(vault: OpenVault) -> float | None:
    writer = vault.writer
    if not writer.settings.llm_url or llm.next_case(await writer.view()) is None:
        return None
    async with writer.lease() as granted:
        if granted and (case := llm.next_case(view := await writer.view())):
            await llm.settle(writer, view, case)
        return 0 if granted else _HELD_ELSEWHERE


async def save_snapshot(vault: OpenVault) -> float | None:
    if not vault.replica.wants_snapshot:
        return None
    if wait := _until_idle(vault, _SNAPSHOT_IDLE):
        return wait
    await vault.replica.save_snapshot()
    return None


async def clear_traces(vault: OpenVault) -> float | None:
    """Finish an erasure that was cut off and, once the vault is idle, rewrite a large file after one."""
    if (wait := vault.replica.erasure_seen + _ERASERS_TIME - time.monotonic()) > 0:
        return wait
    if not (wait := _until_idle(vault)):  # A rewrite holds up the writes of every process, so theirs count too.
        await vault.replica.view()
        wait = max(0, vault.replica.record_seen + vault.writer.settings.idle_after - time.monotonic())
    await vault.replica.scrub(thorough=not wait)
    return wait or None


async def sleep(vault: OpenVault) -> float | None:
    return (
        (_until_idle(vault) or await night.when_due(vault.writer)) if vault.writer.settings.sleep_every_hours else None
    )


CHORES: dict[str, Chore] = {
    "erasure": clear_traces,
    "vectors": embed,
    "judge": judge_stores,
    "claims": tag,
    "llm": ask_llm,
    "snapshot": save_snapshot,
    "turns": judge_turns,
    "sleep": sleep,
}
"""In order of priority: one runs only while those before it have nothing to do."""


class Pending(NamedTuple):
    """How many memories lack their vector or their claims, and how many stores await a judge."""

    vectors: int
    claims: int
    stores: int


def pending(view: View, settings: Settings) -> Pending:
    """Return the work of the models that are on."""
    vectors = len(view.passages.unembedded()) if settings.is_on(Role.EMBEDDER) else 0
    claims = len(view.passages.untagged()) if settings.is_on(Role.TAGGER) else 0
    return Pending(vectors, claims, len(review.new_stores(view)) if can_judge(settings) else 0)


def can_judge(settings: Settings) -> bool:
    return settings.is_on(Role.JUDGE) and settings.is_on(Role.EMBEDDER)


async def catch_up(vault: OpenVault, *, claims: bool, judge: bool, progress: Callable[[int], None] | None) -> None:
    """Do the work that `pending` counts, or wait for the process that is doing it. May raise ModelError."""
    chores = (embed, tag, judge_stores)[: 3 if judge else 1 + claims]
    while left := sum(pending(await vault.writer.view(), vault.writer.settings)[: len(chores)]):
        if progress:
            progress(left)
        for chore in chores:
            await asyncio.sleep(await chore(vault) or 0)


async def leave(vault: OpenVault, *, thorough: bool) -> None:
    """Do what should not wait for the vault's next opening, and close it."""
    try:
        await vault.replica.scrub(thorough=thorough)
        if vault.replica.wants_snapshot:
            await vault.replica.save_snapshot()
    except CenError as error:
        logger.warning("Some work is left for the next start: %s", error)
    finally:
        await vault.replica.close()


class Keeper:
    """Runs the chores of one vault until it is closed. A chore that fails is tried again, and shows in the stats."""

    def __init__(self, vault: OpenVault) -> None:
        self._vault = vault
        self._called = asyncio.Event()
        self._retry: dict[str, tuple[float, float]] = {}
        self._task: asyncio.Task[None] | None = None

    def wake(self) -> None:
        self._called.set()
        # In a context of its own, since the call that wakes it may be a hurried one.
        self._task = self._task or asyncio.create_task(self._run(), context=Context())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        while True:
            # The reply goes first, and a burst of calls makes for one round.
            await asyncio.sleep(_AFTER_CALL if self._called.is_set() else 0)
            self._called.clear()
            delays, seen = [math.inf], self._vault.replica.state.position
            for name, chore in CHORES.items():
                if (delay := await self._try(name, chore)) is not None:
                    delays.append(delay)
                    if delay == 0:
                        break
            await self._wait(time.monotonic() + min(delays), seen)

    async def _wait(self, until: float, seen: int) -> None:
        """Return at that time, or at a call, or once the log has gone past a position."""
        while self._vault.replica.state.position == seen and (left := until - time.monotonic()) > 0:
            # Not `wait_for`: in Python 3.11 it loses a cancellation that comes just after a call.
            with suppress(TimeoutError):
                async with asyncio.timeout(min(left, WATCH_SECONDS)):
                    await self._called.wait()
                    return
            await self._try("reading", _watch)

    async def _try(self, name: str, chore: Chore) -> float | None:
        due, pause = self._retry.get(name, (0, RETRY_SECONDS / 1.5))
        if time.monotonic() < due:
            return due - time.monotonic()
        failures = self._vault.writer.activity.failures
        try:
            delay = await chore(self._vault)
        except Exception as error:
            failures[name] = str(error) if isinstance(error, CenError) else f"internal error: {type(error).__name__}"
            logger.warning(
                "Background work (%s) failed: %s", name, failures[name], exc_info=not isinstance(error, CenError)
            )
            pause = min(1.5 * pause, _LONGEST_RETRY)
            wait = max(pause, error.retry_after if isinstance(error, ModelError) else 0)
            self._retry[name] = time.monotonic() + wait, pause
            return wait
        failures.pop(name, None)
        self._retry.pop(name, None)
        return delay


async def _watch(vault: OpenVault) -> None:
    await vault.replica.view()


def _until_idle(vault: OpenVault, seconds: float | None = None) -> float:
    """Return how long it is until the vault has had no call for `seconds`, or else for `idle_after`."""
    return max(0, vault.writer.activity.last_call + (seconds or vault.writer.settings.idle_after) - time.monotonic())


async def _judge(writer: Writer, choose: Callable[[View], list[Mention]]) -> float | None:
    if not can_judge(writer.settings) or not choose(view := await writer.view()):
        return None
    if pending(view, writer.settings).vectors:  # Without its vector, a neighbour would be missed.
        return _HELD_ELSEWHERE
    async with writer.lease() as granted:
        if granted:
            await review.review(writer, choose(await writer.view()))
        return 0 if granted else _HELD_ELSEWHERE
