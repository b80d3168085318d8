"""CSV as spreadsheets save it: any usual separator, and perhaps a title above the header."""

import csv
from collections.abc import Iterator
from itertools import islice

from cen_core.domain.errors import InputError
from cen_core.domain.options import Options
from cen_core.exchange.formats.rows import Row, describe, find_columns, read_rows, require_columns
from cen_core.exchange.found import Found, Skip
from cen_core.exchange.sources import MAX_PIECE, Source

_SEPARATORS = ",;\t|，"
_HEADER_WITHIN = 30


def read(source: Source, options: Options) -> Iterator[Found]:
    csv.field_size_limit(MAX_PIECE)
    above, separator, names = _find_header(source, options)
    columns = require_columns(names, options)

    def rows() -> Iterator[Row | Skip]:
        below = islice(source.lines(options.encoding), above + 1, None)
        # Spaces after a closing quote would be an error to a strict reader, and only that finds a quote left open.
        lines = (line.rstrip(" \n") + "\n" for line in below)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        where = f"line {above + 2}"
        try:
            for cells in reader:
                if any(map(str.strip, cells)) and [cell.strip() for cell in cells] != names:
                    yield _row(where, [separator.join(cells)] if len(names) == 1 else cells, len(names), columns)
                where = f"line {above + 2 + reader.line_num}"
        except csv.Error as error:
            raise InputError(f"The quotes of the row at {where} do not pair up ({error}).") from None

    yield from describe(names, columns)
    yield from read_rows(rows, str(source.name), options)


def _find_header(source: Source, options: Options) -> tuple[int, str, list[str]]:
    """Return the count of lines above the header, the separator and the names: those that name the most roles."""
    candidates = [
        (
            number,
            separator,
            [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))],
        )
        for number, line in enumerate(islice(source.lines(options.encoding), _HEADER_WITHIN))
        for separator in _SEPARATORS
        if line.strip()
    ]
    if not candidates:
        raise InputError("It is empty.")

    def merit(candidate: tuple[int, str, list[str]]) -> tuple[int, int]:
        roles = find_columns(candidate[2], options)
        return len(roles), sum(map(bool, candidate[2])) if roles or candidate[0] == candidates[0][0] else 0

    return max(candidates, key=merit)


def _row(where: str, cells: list[str], width: int, columns: dict[str, int]) -> Row | Skip:
    if any(map(str.strip, cells[width:])):
        return Skip("a row with more cells than the header; put quotes around its text", where, faulty=True)
    if len(cells) == 1 < width:
        return Skip("a line without separators", where, faulty=not cells[0].startswith("#"))
    return where, {role: cells[place] if place < len(cells) else "" for role, place in columns.items()}
