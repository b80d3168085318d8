"""Our own export: a first line that names the format, then each record of the log with the time it was learned."""

import dataclasses
import json
import re
import time
from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from cen_core.atom import Atom, Mention
from cen_core.clock import MINUTE
from cen_core.errors import InputError
from cen_core.exchange.dates import is_plausible
from cen_core.exchange.formats.shapes import Objects
from cen_core.exchange.found import Found, Skip
from cen_core.exchange.options import Options
from cen_core.inputs import MAX_CONTENT, MAX_LIST, MAX_NAME
from cen_core.records import Record, Undo, decode, encode

HEADER = {"format": "cen-memory", "version": 1}

_CLOCK_SKEW = 10 * MINUTE


def to_line(record: Record) -> str:
    """Return a record as a line. Its batch is left out: where it is imported, it is part of that import."""
    fields = json.loads(encode(dataclasses.replace(record, batch=None)))
    if isinstance(record, Mention):
        atom = record.atom
        named = {"atom": atom.id, "kind": atom.kind, "speaker": atom.speaker, "content": atom.content}
        fields = {"type": fields["type"], "id": record.id} | named | fields | {"atom": atom.id}
    fields = {name: value for name, value in fields.items() if value is not None} | {"clock": record.clock}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"


def read(objects: Objects, options: Options) -> Iterator[Found]:
    for found in objects:
        if isinstance(found, Skip):
            yield found
        elif "format" in found.fields:
            if str(found.fields.get("version")) != str(HEADER["version"]):
                raise InputError(f"Its first line names another version than {HEADER['version']}: upgrade cen-memory.")
        else:
            try:
                yield _record(found.fields)
            except (ValueError, KeyError, TypeError) as error:
                cause = f"no or unknown {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
                yield Skip("a record that cannot be read", f"{found.where}: {cause}", faulty=True)


def _record(fields: dict[str, Any]) -> Record:
    """Return the record, checked in full: a log is only appended to, so a bad one would stay for good."""
    clock = int(_checked("clock", int, fields.pop("clock")))
    if not 0 < clock < (time.time() + _CLOCK_SKEW) * 1e6:
        raise ValueError("`clock` is not in the past")
    if fields.get("type") == "mention":
        speaker, content = _checked("speaker", str | None, fields.pop("speaker", None)), fields.pop("content")
        fields["atom"] = fields.pop("kind"), speaker, _checked("content", str, content)
        _checked("tags", list[str], fields.get("tags", []))
    record = decode(json.dumps(fields).encode(), clock)
    if isinstance(record, Undo):
        raise ValueError("an export holds no undo")
    checked = {
        field.name: _checked(field.name, field.type, getattr(record, field.name))
        for field in dataclasses.fields(record)
        if field.type is not Atom
    }
    record = dataclasses.replace(record, **checked)
    if isinstance(record, Mention):
        _check_mention(record)
    encode(record)  # It raises at half a character.
    return record


def _checked(name: str, kind: Any, value: Any) -> Any:
    try:
        value = _adapter(kind).validate_python(value)
    except ValueError:
        raise ValueError(f"`{name}` has the wrong type") from None
    if name in ("time", "expires") and value is not None and not is_plausible(value):
        raise ValueError(f"`{name}` is not a time in Unix seconds")
    if name in ("confidence", "probability", "value") and not -(name == "value") <= value <= 1:
        raise ValueError(f"`{name}` is out of range")
    return value


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False))


def _check_mention(mention: Mention) -> None:
    if not re.fullmatch("[a-z2-7]{24}", mention.id):
        raise ValueError("`id` is not the id of a mention")
    if not mention.atom.content.strip():
        raise ValueError("`content` is empty")
    names = mention.atom.speaker, mention.session, mention.source, mention.about, *mention.tags
    # Masks can make a text somewhat longer than it was given.
    too_long = len(mention.atom.content) > 2 * MAX_CONTENT or any(len(name or "") > 2 * MAX_NAME for name in names)
    if too_long or len(mention.tags) > MAX_LIST:
        raise ValueError("it is past the limits on a memory")
