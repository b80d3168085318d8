"""Long loops give the event loop a turn, so that a server answers its other callers meanwhile."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

_T = TypeVar("_T")

# A request needs about ten turns of the loop, and each may wait for one slice.
_SLICE_SECONDS = 0.01


async def paced(items: Iterable[_T]) -> AsyncIterator[_T]:
    """Yield the items, with a pause whenever the work on them has taken a slice of time."""
    due = time.monotonic() + _SLICE_SECONDS
    for item in items:
        yield item
        if time.monotonic() > due:
            await asyncio.sleep(0)
            due = time.monotonic() + _SLICE_SECONDS
