"""Recognises the format of a file, and hands it to its reader."""

from collections.abc import Callable, Iterator
from itertools import islice

from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_NAME
from cen_core.domain.options import Format, Options
from cen_core.exchange.formats import (
    chatgpt,
    claude,
    claude_code,
    codex,
    csv_table,
    json_rows,
    mem0,
    memory_service,
    notes,
    own,
    server_memory,
    slack,
    sqlite_table,
    telegram,
    whatsapp,
)
from cen_core.exchange.formats.rows import ROLES
from cen_core.exchange.formats.shapes import Objects, bare
from cen_core.exchange.found import Found, Skip
from cen_core.exchange.jsonstream import objects
from cen_core.exchange.sources import CSV_SUFFIXES, JSON_SUFFIXES, NOTE_SUFFIXES, ZIP_FAULTS, Source

_RECOGNISED_WITHIN = 1000

# An object that has all the fields of one of these sets is of that format.
_SIGNS = {
    Format.OWN: ("format version", "type atom clock"),
    Format.CHATGPT: ("mapping",),
    Format.CLAUDE: ("chatmessages", "conversationsmemory", "projectmemories", "memoryfiles"),
    Format.CLAUDE_CODE: ("type sessionid uuid", "type parentuuid"),
    Format.CODEX: ("type payload timestamp",),
    Format.TELEGRAM: ("id type date fromid", "id type date actorid", "id type messages"),
    Format.SLACK: ("type ts user text", "type ts subtype"),
    Format.SERVER_MEMORY: ("name observations", "name entitytype", "from to relationtype"),
    Format.MEM0: ("memory id", "memory hash", "memory userid"),
    Format.MEMORY_SERVICE: ("content contenthash", "exportmetadata", "exportedmemories"),
}
_OF_OBJECTS: dict[Format, Callable[[Objects, Options], Iterator[Found]]] = {
    Format.OWN: own.read,
    Format.CHATGPT: chatgpt.read,
    Format.CLAUDE: claude.read,
    Format.CLAUDE_CODE: claude_code.read,
    Format.CODEX: codex.read,
    Format.SERVER_MEMORY: server_memory.read,
    Format.MEM0: mem0.read,
    Format.MEMORY_SERVICE: memory_service.read,
}
_OF_FILES: dict[Format, Callable[[Source, Options], Iterator[Found]]] = {
    Format.NOTES: notes.read,
    Format.WHATSAPP: whatsapp.read,
    Format.TELEGRAM: telegram.read,
    Format.SLACK: slack.read,
    Format.CSV: csv_table.read,
    Format.JSON_ROWS: json_rows.read,
    Format.SQLITE: sqlite_table.read,
}


class UnknownFormatError(InputError):
    """A file is in none of the formats."""


def check(options: Options) -> None:
    """Raise InputError if an option is wrong."""
    try:
        "a".encode(options.encoding)
    except LookupError:
        raise InputError(f"There is no encoding {options.encoding!r}. Usual ones: gb18030, cp1252, utf-16.") from None
    if unknown := options.columns.keys() - ROLES.keys():
        raise InputError(f"{min(unknown)!r} is not the role of a column. The roles are: {', '.join(ROLES)}.")
    if not all(0 < len(name) <= MAX_NAME for name in options.speakers.values()):
        raise InputError(f"--speaker needs a new name, of up to {MAX_NAME} characters.")
    if options.table and options.query:
        raise InputError("Give either --table or --query.")


def read(source: Source, options: Options) -> Iterator[Format | Found]:
    """Yield the file's format, then what is in it. Raise InputError at the place from which it cannot be read."""
    try:
        form = options.format or _recognise(source, options)
        if (options.table or options.query) and form is not Format.SQLITE:
            raise InputError("--table and --query are for a SQLite database, and this is none.")
        yield form
        if form in _OF_FILES:
            yield from _OF_FILES[form](source, options)
        else:
            yield from _OF_OBJECTS[form](objects(source, options.encoding), options)
    except UnicodeError:
        raise InputError(
            f"It is not text in {options.encoding.removesuffix('-sig')}. Name its encoding, such as --encoding gb18030"
            " (Chinese Windows), cp1252 (Western Windows) or utf-16."
        ) from None
    except ZIP_FAULTS as error:
        raise InputError(f"The zip is damaged; download it again ({error}).") from error
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}.") from error


def _recognise(source: Source, options: Options) -> Format:
    with source.opener() as file:
        if file.read(len(sqlite_table.MAGIC)) == sqlite_table.MAGIC:
            return Format.SQLITE
    if source.suffix in CSV_SUFFIXES:
        return Format.CSV
    if source.suffix in NOTE_SUFFIXES:
        return Format.WHATSAPP if source.suffix == ".txt" and whatsapp.is_chat(source, options) else Format.NOTES
    if source.suffix not in JSON_SUFFIXES:
        raise UnknownFormatError(
            f"Its name does not tell its format. Save a spreadsheet as CSV, or give --format: {', '.join(Format)}."
        )
    names: set[str] = set()
    for found in islice(objects(source, options.encoding), _RECOGNISED_WITHIN):
        if not isinstance(found, Skip):
            fields = set(map(bare, found.fields))
            for form, signs in () if options.columns else _SIGNS.items():
                is_signed = any(fields.issuperset(sign.split()) for sign in signs)
                if is_signed and found.fields.get("format", own.HEADER["format"]) == own.HEADER["format"]:
                    return form
            names.update(found.fields)
    if not json_rows.has_text(sorted(names), options):
        raise UnknownFormatError(
            "It is no export that is known here. If it is a list of objects, give --column content=NAME."
            if names
            else "It holds no JSON objects."
        )
    return Format.JSON_ROWS
