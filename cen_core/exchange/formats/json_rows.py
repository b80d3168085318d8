"""Any JSON array or JSON Lines file of flat objects, read as a table."""

from collections.abc import Iterator

from cen_core.domain.options import Options
from cen_core.exchange.formats.rows import Row, describe, find_columns, read_rows, require_columns
from cen_core.exchange.found import Found, Skip
from cen_core.exchange.jsonstream import objects
from cen_core.exchange.sources import Source

_MOST_NAMES = 200


def read(source: Source, options: Options) -> Iterator[Found]:
    seen: dict[str, None] = {}
    for found in objects(source, options.encoding):
        if not isinstance(found, Skip) and len(seen) < _MOST_NAMES:
            seen |= dict.fromkeys(name.lower() for name in found.fields)
    names = list(seen)
    columns = require_columns(names, options)

    def rows() -> Iterator[Row | Skip]:
        for found in objects(source, options.encoding):
            if isinstance(found, Skip):
                yield found
            else:
                fields = {name.lower(): value for name, value in found.fields.items()}
                yield found.where, {role: fields.get(names[place]) for role, place in columns.items()}

    yield from describe(names, columns)
    yield from read_rows(rows, str(source.name), options)


def has_text(names: list[str], options: Options) -> bool:
    return "content" in options.columns or "content" in find_columns(names, options)
