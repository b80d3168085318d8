"""The knowledge graph of the MCP reference server: entities with observations, and relations between them."""

from collections.abc import Iterator

from pydantic import Field

from cen_core.domain.options import Options
from cen_core.domain.text import plain
from cen_core.exchange.formats.shapes import Objects, Shape, each
from cen_core.exchange.found import Found, Saying, Skip, Tie

DESCRIBES = "describes"


class _Item(Shape):
    """An entity, a relation, or the envelope around them."""

    name: str = ""
    entity_type: str = ""
    observations: tuple[str, ...] = ()
    source: str = Field("", alias="from")
    to: str = ""
    relation_type: str = ""
    entities: int | None = None


def read(objects: Objects, options: Options) -> Iterator[Found]:
    """Yield a fact for each entity, observation and relation, and the edges between them."""
    entities: dict[str, Saying] = {}
    relations: list[_Item] = []

    def found_in(item: _Item) -> Iterator[Found]:
        if name := plain(item.name):
            entity = entities[name] = _fact(f"{name} ({item.entity_type})" if item.entity_type else name)
            yield entity
            for observation in filter(str.strip, item.observations):
                yield (fact := _fact(f"{name}: {observation.strip()}"))
                yield Tie(fact, entity, DESCRIBES)
        elif item.source and item.to and item.relation_type:
            relations.append(item)  # Its entities may come later.
        elif item.entities is None:
            yield Skip("an entity without a name, or a relation that lacks a part", faulty=True)

    yield from each(objects, _Item, found_in, options)
    for relation in relations:
        names = plain(relation.source), plain(relation.to)
        for name in names:
            if name not in entities:
                yield entities.setdefault(name, _fact(name))
        source, target = (entities[name] for name in names)
        yield (fact := _fact(f"{names[0]} {relation.relation_type.replace('_', ' ')} {names[1]}"))
        yield from (
            Tie(source, target, relation.relation_type),
            Tie(fact, source, DESCRIBES),
            Tie(fact, target, DESCRIBES),
        )


def _fact(content: str) -> Saying:
    return Saying(key=("server-memory",), content=content, source="server-memory")
