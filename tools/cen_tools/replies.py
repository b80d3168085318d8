"""The engine's replies as JSON that fits a host: no empty fields, and within a budget of bytes."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from enum import Enum
from typing import Any

from cen_core.domain.atom import Kind
from cen_core.domain.replies import Memory
from cen_core.vault import Vault

Json = dict[str, Any]

_NEVER_DROPPED = 10
_READABLE_BYTES = 240
_FEWEST_BYTES = 24
_MOST_SCANNED = 8000
_DETAILS = ("tags", "dates", "source", "via", "speaker", "reasons")


def dumps(reply: object) -> str:
    return json.dumps(reply, ensure_ascii=False, separators=(",", ":"))


def render(reply: object, budget: int | None = None, query: str = "") -> Json:
    """Return the reply as JSON data of under `budget` bytes, with long contents cut to what best matches `query`.

    Where that is not enough, lists lose their ends, counted in `omitted`, but the first ten results stay.
    """
    memories: list[tuple[Json, Memory]] = []
    data: Json = _plain(reply, memories)

    def fits() -> bool:
        return budget is None or len(dumps(data).encode()) < budget

    def cut(size: int) -> bool:
        for shown, memory in memories:
            is_long = len(memory.content) > size or len(memory.content.encode()) > size
            passage = getattr(memory, "passage", None) or memory.content[:_MOST_SCANNED]
            shown["content"] = Vault.excerpt(passage, query, size) if is_long else memory.content
            shown.pop("truncated", None)
            shown |= {"truncated": True} if is_long or memory.truncated else {}
        return fits()

    if budget is None or fits():
        return data
    size = budget
    while size > _READABLE_BYTES and not cut(size := max(_READABLE_BYTES, size * 2 // 3)):
        pass
    for _ in _shorten(data, _NEVER_DROPPED):
        if fits():
            return data
    while not fits() and size > _FEWEST_BYTES:
        cut(size := max(_FEWEST_BYTES, size * 2 // 3))
    for detail in _DETAILS:
        for shown, _ in memories if not fits() else ():
            shown.pop(detail, None)
    return data


def _shorten(data: Json, kept: int) -> Iterator[None]:
    """Drop one entry at a time from the longest list of objects, and yield before each."""
    while True:
        yield
        lists = {
            name: each for name, each in data.items() if isinstance(each, list) and each and isinstance(each[0], dict)
        }
        spare = {name: len(each) - (kept if name == "results" else 1) for name, each in lists.items()}
        name = max(spare, key=spare.__getitem__, default=None)
        if name is None or spare[name] <= 0:
            return
        lists[name].pop()
        data["omitted"] = data.get("omitted", 0) + 1
        if name == "results" and "next_offset" in data:
            data["next_offset"] -= 1


def _plain(value: Any, memories: list[tuple[Json, Memory]]) -> Any:
    if type(value) in (str, float, int):
        return value
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date):
        return value.isoformat(timespec="seconds") if isinstance(value, datetime) else value.isoformat()
    if isinstance(value, list | tuple):
        return [_plain(each, memories) for each in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(each, memories) for key, each in value.items()}
    if not dataclasses.is_dataclass(value):
        return value
    data = {}
    for field in dataclasses.fields(value):
        each = getattr(value, field.name)
        is_empty = each is None or each is False or each is Kind.FACT or (hasattr(each, "__len__") and not len(each))
        if field.metadata.get("always") or not (is_empty or field.metadata.get("library")):
            data[field.name] = _plain(each, memories)
    if isinstance(value, Memory):
        memories.append((data, value))
    return data
