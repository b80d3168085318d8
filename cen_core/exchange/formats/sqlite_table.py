"""A table of turns in any SQLite database, or the result of a query. The database is only read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from urllib.parse import quote

from cen_core.domain.errors import InputError
from cen_core.domain.options import Options
from cen_core.exchange.formats.rows import Row, describe, find_columns, read_rows, require_columns
from cen_core.exchange.found import Found
from cen_core.exchange.sources import Source

MAGIC = b"SQLite format 3\0"


def read(source: Source, options: Options) -> Iterator[Found]:
    if source.path is None:
        raise InputError("A database cannot be read inside a zip: unpack it first.")
    # Not `as_uri`, which gives a Windows network path a host that SQLite refuses.
    uri = f"file:{quote(bytes(source.path.resolve()))}?mode=ro"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as database:
            database.execute("PRAGMA query_only = ON")
            query = options.query or _select(options.table or _only_table(database, options))
            names = _names(database, query)
            columns = require_columns(names, options)

            def rows() -> Iterator[Row]:
                for number, cells in enumerate(database.execute(query), 1):
                    yield f"row {number}", {role: cells[place] for role, place in columns.items()}

            yield from describe(names, columns)
            yield from read_rows(rows, str(source.name), options)
    except sqlite3.Error as error:
        raise InputError(f"SQLite says: {str(error)[:100]}.") from None


def _only_table(database: sqlite3.Connection, options: Options) -> str:
    tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    if "cen_records" in tables:
        raise InputError("It is a vault of cen-memory: restore it, or export it and import that.")
    # A virtual table is an index of another, or needs an extension.
    virtual = tuple(
        name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'")
    )
    plain = [name for name in tables if not name.startswith(("sqlite_", *virtual))]
    fitting = [name for name in plain if "content" in find_columns(_names(database, _select(name)), options)] or plain
    if len(fitting) != 1:
        raise InputError(f"Name a table with --table, or give --query. Its tables are: {', '.join(tables) or 'none'}.")
    return str(fitting[0])


def _select(table: str) -> str:
    return 'SELECT * FROM "{}"'.format(table.replace('"', '""'))


def _names(database: sqlite3.Connection, query: str) -> list[str]:
    return [column[0] for column in database.execute(query).description or ()]
