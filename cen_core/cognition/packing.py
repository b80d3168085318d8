"""Fits the context's entries into a budget of bytes."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from datetime import datetime

from cen_core.domain.atom import Kind
from cen_core.domain.replies import Context, Entry
from cen_core.language.passages import excerpt

SHARES = {
    "self": 0.5,
    "rules": 0.25,
    "tasks": 0.17,
    "last_session": 0.17,
    "working": 0.2,
    "predictions": 0.1,
    "profile": 0.4,
    "memories": 0.25,
}
"""In order of priority, each with the share of the budget that it may take before the later ones have had theirs."""

_SHORT_BYTES = 240
_LONGEST = {"profile": 500, "last_session": 600, "memories": 900}
_SCANNED = 8000


def pack(
    sections: Mapping[str, list[Entry]], first: Mapping[str, int], room: int, query: str
) -> dict[str, list[Entry]]:
    """Return what fits of each section. The `first` few of some go before all else, and the self's origin is whole.

    Each section's share is filled with short forms and then whole ones, and what is left is given out likewise.
    """
    placed: dict[str, dict[int, tuple[Entry, int]]] = {name: {} for name in sections}
    used = dict.fromkeys(sections, 0)
    for origin in sections["self"][:1]:
        placed["self"][0] = origin, size(origin)
        room -= size(origin)
    rounds: list[tuple[str, float, int | None]] = [(name, SHARES[name], count) for name, count in first.items()]
    rounds += ((name, share or SHARES[name], None) for share in (None, 1) for name in SHARES)
    for name, share, count in rounds:
        numbered = list(enumerate(sections[name]))[:count]
        for place, entry in _forms(numbered[:0:-1] if name == "self" else numbered, query, _LONGEST.get(name)):
            growth = size(entry) - placed[name].get(place, (entry, 0))[1]
            fits = used[name] + growth <= share * room and sum(used.values()) + growth <= room
            if fits and (growth > 0 or entry is sections[name][place]):  # A whole text never gives way to a cut one.
                placed[name][place] = entry, size(entry)
                used[name] += growth
    return {name: [entry for _, (entry, _) in sorted(each.items())] for name, each in placed.items()}


def size(part: Entry | Context) -> int:
    """Return no less than the bytes that it takes in a reply."""
    fields = {
        name: each for name, each in asdict(part).items() if (each and each is not Kind.FACT) or type(each) is float
    }
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"), default=_seconds)
    return len(text.encode()) + 1


def _seconds(time: datetime) -> str:
    return time.isoformat(timespec="seconds")


def _forms(entries: list[tuple[int, Entry]], query: str, longest: int | None) -> Iterator[tuple[int, Entry]]:
    for most in (_SHORT_BYTES, longest):
        for place, entry in entries:
            if most is None or len(entry.content.encode()) <= most:
                yield place, entry
            else:
                yield place, replace(entry, content=excerpt(entry.content[:_SCANNED], query, most), truncated=True)
