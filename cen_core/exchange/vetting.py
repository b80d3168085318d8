"""Checks a record from outside, in an export or a bundle. A log is only appended to, so a bad one would stay."""

import dataclasses
from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from cen_core.domain.atom import Atom, Mention
from cen_core.domain.clock import DAY
from cen_core.domain.records import Record, decode, encode

# The years 2 and 9998, between which a moment can be shown in any zone.
_EARLIEST, _LATEST = -62_104_060_800, 253_339_228_800


def vetted(payload: bytes, clock: int) -> Record:
    """Return the record with each field in its own type. Raise ValueError, which names the field, if it is none."""
    record = _decoded(payload, clock)
    if isinstance(record, Mention):
        _checked("speaker", str | None, record.atom.speaker)
        _checked("content", str, record.atom.content)
    checked = {
        field.name: _checked(field.name, field.type, getattr(record, field.name))
        for field in dataclasses.fields(record)
        if field.type is not Atom
    }
    record = dataclasses.replace(record, **checked)
    return _decoded(encode(record), record.clock)  # Not all can be stored and read again: half a character, say.


def _decoded(payload: bytes, clock: int) -> Record:
    try:
        return decode(payload, clock)
    except KeyError as error:
        raise ValueError(f"no or unknown {error}") from None
    except (TypeError, AttributeError, IndexError, RecursionError):
        raise ValueError("a field is missing, empty, unknown or of the wrong type") from None


def _checked(name: str, kind: Any, value: Any) -> Any:
    try:
        value = _adapter(kind).validate_python(value)
    except ValueError:
        raise ValueError(f"`{name}` has the wrong type") from None
    if name in ("time", "expires", "written") and value is not None and not _EARLIEST <= value <= _LATEST:
        raise ValueError(f"`{name}` is not a time in Unix seconds")
    if name == "offset" and value is not None and abs(value) >= DAY:
        raise ValueError("`offset` is not an offset from UTC in seconds")
    if name in ("clock", "horizon") and value is not None and not 0 <= value <= _LATEST * 10**6:
        raise ValueError(f"`{name}` is not a time in microseconds")
    return value


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False))
