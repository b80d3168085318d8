"""What mem0's `get_all()` returns, open-source or hosted. Its plugin's Markdown export is read as notes."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from cen_core.domain.options import Options
from cen_core.exchange.formats.shapes import Deadline, Labels, Objects, Shape, Time, each
from cen_core.exchange.found import Found, Notice, Saying, Skip

_DEFAULT_PAGE = 20
_UNIQUE_ID = 32
"""The length of a UUID. An update keeps it, and so replaces the text that an earlier export had."""


class _Item(Shape):
    """A memory, or the envelope around them."""

    id: str | None = None
    memory: str | None = None
    created_at: Time = None
    updated_at: Time = None
    expiration_date: Deadline = None
    user_id: str | None = None
    agent_id: str | None = None
    actor_id: str | None = None
    run_id: str | None = None
    attributed_to: str | None = None
    role: str | None = None
    categories: Labels = ()
    metadata: dict[str, Any] = Field(default_factory=dict)
    results: int | None = None
    next: str | None = None


def read(objects: Objects, options: Options) -> Iterator[Found]:
    count = 0

    def found_in(item: _Item) -> Iterator[Found]:
        nonlocal count
        if item.memory is not None:
            count += 1
            yield _fact(item, item.memory)
        elif item.results is None:
            yield Skip("an item without `memory`", faulty=True)
        elif item.next:
            yield Notice("This is one page of several: export the others too, from its `next`.")

    yield from each(objects, _Item, found_in, options)
    if count == _DEFAULT_PAGE:
        yield Notice(f"It has exactly {count} memories, which is mem0's default: export with a higher `top_k` for all.")


def _fact(item: _Item, text: str) -> Saying:
    is_assistant = "assistant" in (item.attributed_to, item.role)
    labels = (f"{name}:{value}" for name, value in item.metadata.items() if isinstance(value, str | int | float))
    return Saying(
        key=("mem0", item.id or (item.user_id, item.created_at)),
        content=text,
        speaker=item.actor_id or ("assistant" if is_assistant else item.user_id or item.agent_id),
        time=item.updated_at or item.created_at,
        session=item.run_id,
        source="mem0",
        tags=(*item.categories, *sorted(labels)),
        expires=item.expiration_date,
        about=f"mem0/{item.id}" if item.id and len(item.id) >= _UNIQUE_ID else None,
    )
