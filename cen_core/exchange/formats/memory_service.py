"""The exports of mcp-memory-service, from its command and from its dashboard."""

from collections.abc import Iterator

from cen_core.domain.options import Options
from cen_core.exchange.formats.shapes import Labels, Objects, Shape, Time, each
from cen_core.exchange.found import Found, Notice, Saying, Skip


class _Item(Shape):
    """A memory, or the envelope around them."""

    content: str | None = None
    created_at: Time = None
    created_at_iso: Time = None
    tags: Labels = ()
    memory_type: str = ""
    memories: int | None = None
    total_memories: int = 0


def read(objects: Objects, options: Options) -> Iterator[Found]:
    return each(objects, _Item, _found_in, options)


def _found_in(item: _Item) -> Iterator[Found]:
    if item.content is not None:
        yield Saying(
            key=("mcp-memory-service",),
            content=item.content,
            time=item.created_at or item.created_at_iso,
            source="mcp-memory-service",
            tags=(*item.tags, item.memory_type),
        )
    elif item.memories is None:
        yield Skip("an item without `content`", faulty=True)
    elif item.memories < item.total_memories:
        yield Notice(f"It holds {item.memories} of the service's {item.total_memories} memories.")
