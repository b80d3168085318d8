"""Changes one member of a JSON text and leaves every other character as it is, comments included."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*+"'


class _Member(NamedTuple):
    name: str
    start: int
    value: int
    end: int


def parse(text: str, *, comments: bool) -> Any:
    """Return the value. With `comments`, those and trailing commas are allowed, as in VS Code. Raise ValueError."""
    return json.loads(_without_last_commas(_without_comments(text)) if comments else text)


def put(text: str, keys: Sequence[str], value: object) -> str:
    """Return the text with the value at this path of objects; None removes it. Missing objects are made."""
    plain = _without_comments(text)
    step = found[1] if (found := re.search(r'^([ \t]+)"', plain, re.MULTILINE)) else "  "
    newline = "\r\n" if "\r\n" in text else "\n"
    opening = _skip(plain, 0)
    for depth, key in enumerate(keys, 1):
        margin = newline + step * depth
        members = _members(plain, opening)
        member = next((each for each in reversed(members) if each.name == key), None)
        if member is None or depth == len(keys):
            break
        opening = member.value
    if value is None:
        return _remove(text, plain, member, members) if member else text
    for inner in reversed(keys[depth:]):
        value = {inner: value}
    written = json.dumps(value, indent=step, ensure_ascii=False).replace("\n", margin)
    if member:
        return text[: member.value] + written + text[member.end :]
    closing = "," if members else margin.removesuffix(step) if text[opening + 1] == "}" else ""
    return f"{text[: opening + 1]}{margin}{json.dumps(key)}: {written}{closing}{text[opening + 1 :]}"


def _remove(text: str, plain: str, member: _Member, members: list[_Member]) -> str:
    before, after = text[: member.start].rstrip(), text[member.end :]
    if len(before) > len(plain[: member.start].rstrip()):  # A comment ends here, and needs its line end.
        before = text[: member.start]
    if plain[comma := _skip(plain, member.end)] == ",":
        return before + text[member.end : comma] + text[comma + 1 :]
    if len(members) > 1:
        comma = _skip(plain, members[-2].end)
        return before[:comma] + before[comma + 1 :] + after
    return before + (after.lstrip() if after.lstrip().startswith("}") else after)


def _members(plain: str, opening: int) -> list[_Member]:
    decode, strict = json.JSONDecoder().raw_decode, _without_last_commas(plain)
    members = []
    at = _skip(strict, opening + 1)
    while strict[at] != "}":
        name, colon = decode(strict, at)
        value = _skip(strict, _skip(strict, colon) + 1)
        members.append(_Member(name, at, value, decode(strict, value)[1]))
        at = _skip(strict, members[-1].end)
        at = _skip(strict, at + 1) if strict[at] == "," else at
    return members


def _skip(text: str, at: int) -> int:
    found = re.compile(r"\S").search(text, at)
    return found.start() if found else len(text)


def _without_comments(text: str) -> str:
    return _blanked(r"//[^\r\n]*|/\*[\s\S]*?\*/", text)


def _without_last_commas(text: str) -> str:
    return _blanked(r",(?=\s*[\]}])", text)


def _blanked(pattern: str, text: str) -> str:
    """Put spaces in place of the matches outside strings, so that all offsets hold."""
    return re.sub(f"({_STRING})|{pattern}", lambda found: found[1] or re.sub(r"\S", " ", found[0]), text)
