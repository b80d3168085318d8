"""Long loops give the event loop a turn, so that a server answers its other callers meanwhile."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

_T = TypeVar("_T")

# A request needs about ten turns of the loop, and each may wait for one slice.
_SLICE_SECONDS = 0.01
# Ten turns behind steps of this length would be felt, so such a step is followed by a rest that has room for them all.
_LONG_STEP_SECONDS = 0.03
_REST_SHARE = 0.1


class Pace:
    """For work in steps that are no loop. Call `pause` between them."""

    def __init__(self) -> None:
        self._began = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._began > _SLICE_SECONDS

    async def pause(self) -> None:
        """Give way, if the work since the last pause has taken a slice of time."""
        if self.is_due:
            is_long = (spent := time.monotonic() - self._began) > _LONG_STEP_SECONDS
            await asyncio.sleep(min(_REST_SHARE * spent, _LONG_STEP_SECONDS) if is_long else 0)
            self._began = time.monotonic()


async def paced(items: Iterable[_T]) -> AsyncIterator[_T]:
    """Yield the items, with a pause whenever the work on them has taken a slice of time."""
    pace = Pace()
    for item in items:
        yield item
        if pace.is_due:
            await pace.pause()
