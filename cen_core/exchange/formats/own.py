"""Our own export: a first line that names the format, then each record of the log with the time it was learned."""

import dataclasses
import json
import re
from collections.abc import Iterator
from typing import Any

from cen_core.domain.atom import Mention, digest
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_CONTENT, MAX_LIST, MAX_NAME
from cen_core.domain.options import Options
from cen_core.domain.records import Record, Undo, encode
from cen_core.exchange.formats.shapes import Objects
from cen_core.exchange.found import Found, Skip
from cen_core.exchange.vetting import vetted

HEADER = {"format": "cen-memory", "version": 2}


def to_line(record: Record) -> str:
    """Return a record as a line. Its batch is left out: where it is imported, it is part of that import."""
    fields = json.loads(encode(dataclasses.replace(record, batch=None)))
    if isinstance(record, Mention):
        atom = record.atom
        named = {"atom": atom.id, "kind": atom.kind, "speaker": atom.speaker, "content": atom.content}
        fields = {"type": fields["type"], "id": record.id} | named | fields | {"atom": atom.id}
    fields = {name: value for name, value in fields.items() if value is not None} | {"clock": record.clock}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"


def fingerprint(record: Record) -> str:
    """Return what tells a record from all others, in any vault that it is imported to."""
    return digest(to_line(dataclasses.replace(record, clock=0, written=record.learned)))


def read(objects: Objects, options: Options) -> Iterator[Found]:
    for found in objects:
        if isinstance(found, Skip):
            yield found
        elif "format" in found.fields:
            if str(found.fields.get("version")) not in ("1", "2"):
                raise InputError("Its first line names another version than 1 or 2: upgrade cen-memory.")
        else:
            try:
                yield _record(found.fields)
            except ValueError as error:
                yield Skip("a record that cannot be read", f"{found.where}: {error}", faulty=True)


def _record(fields: dict[str, Any]) -> Record:
    """Return the record, if it is one that a caller could have brought about."""
    if fields.get("type") == "mention":
        fields["atom"] = [fields.pop(name, None) for name in ("kind", "speaker", "content")]
        if not isinstance(fields.get("tags", []), list):
            raise ValueError("`tags` has the wrong type")
    record = vetted(json.dumps(fields).encode(), 0)
    if not record.clock:
        raise ValueError("`clock` is missing")
    if isinstance(record, Undo):
        raise ValueError("an export holds no undo")
    for name, least in (("confidence", 0), ("probability", 0), ("value", -1)):
        if not least <= getattr(record, name, 0) <= 1:
            raise ValueError(f"`{name}` is out of range")
    if isinstance(record, Mention):
        _check_mention(record)
    return record


def _check_mention(mention: Mention) -> None:
    if not re.fullmatch("[a-z2-7]{24}", mention.id):
        raise ValueError("`id` is not the id of a mention")
    if not mention.atom.content.strip():
        raise ValueError("`content` is empty")
    names = (
        mention.atom.speaker,
        mention.session,
        mention.source,
        mention.about,
        mention.zone,
        mention.mends,
        *mention.tags,
    )
    # Masks can make a text somewhat longer than it was given.
    too_long = len(mention.atom.content) > 2 * MAX_CONTENT or any(len(name or "") > 2 * MAX_NAME for name in names)
    if too_long or len(mention.tags) > MAX_LIST:
        raise ValueError("it is past the limits on a memory")
