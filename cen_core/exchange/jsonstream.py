"""The objects of a JSON or JSON Lines file of any size, one at a time.

The standard decoder does the parsing. Incremental parsers give up on the whole file at half an emoji or a NaN, which
chat exports contain.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from cen_core.domain.errors import InputError
from cen_core.exchange.found import Skip
from cen_core.exchange.sources import MAX_PIECE, Source

_CHUNK = 1 << 18
_LOOKAHEAD = 64
"""A value or an error this near to the end of the buffer may only be cut off."""
_LISTS = frozenset({"conversations", "entities", "memories", "relations", "results", "messages", "list"})
_ENVELOPES = frozenset({"chats", "left_chats"})
"""Telegram's, around a list."""


class JsonObject(NamedTuple):
    fields: dict[str, Any]
    where: str


def objects(source: Source, encoding: str) -> Iterator[JsonObject | Skip]:
    """Yield each line, each element of an array, or each element of an envelope's lists and then the envelope.

    In the envelope, the length of such a list stands in its place. Raise InputError where a document is broken; a
    broken line is skipped.
    """
    with source.text(encoding) as text:
        reader = _Reader(text)
        if source.suffix not in (".jsonl", ".ndjson") or reader.peek() == "[":
            while reader.peek():
                yield from reader.document()
            return
    for number, line in enumerate(source.lines(encoding), 1):
        if line.strip():
            try:
                yield _as_object(json.loads(line), f"line {number}")
            except (ValueError, RecursionError):
                yield Skip("a line that is not JSON", f"line {number}", faulty=True)


def _as_object(value: object, where: str) -> JsonObject | Skip:
    return JsonObject(value, where) if isinstance(value, dict) else Skip("not a JSON object", where, faulty=True)


class _Reader:
    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._decode = json.JSONDecoder().raw_decode
        self._visible = re.compile(r"\S").search
        self._buffer = ""
        self._at = 0
        self._lines_before = 0
        self._count = 0

    def peek(self) -> str:
        """Move to the next character that is not blank and return it, or "" at the end."""
        while not (found := self._visible(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._fill():
                return ""
        self._at = found.start()
        return found[0]

    def document(self, *, is_inner: bool = False) -> Iterator[JsonObject | Skip]:
        if self.peek() == "[":
            yield from self._array()
            return
        fields: dict[str, Any] = {}
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                raise self._broken("Expecting a name in double quotes")
            name = self._value()
            self._expect(":")
            if name.lower() in _LISTS and self.peek() == "[":
                before = self._count
                yield from self._array()
                fields[name] = self._count - before
            elif name.lower() in _ENVELOPES and self.peek() == "{" and not is_inner:
                yield from self.document(is_inner=True)
            else:
                fields[name] = self._value()
        yield self._numbered(fields)

    def _array(self) -> Iterator[JsonObject | Skip]:
        for _ in self._members("[", "]"):
            yield self._numbered(self._value())

    def _numbered(self, value: object) -> JsonObject | Skip:
        self._count += 1
        return _as_object(value, f"item {self._count}")

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._at += 1

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._broken(f"Expecting '{mark}'" if self.peek() else "The file ends early")
        self._at += 1

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if not error.msg.startswith("Unterminated") and error.pos + _LOOKAHEAD < len(self._buffer):
                    self._at = error.pos
                    raise self._broken(error.msg) from None
                if not self._fill():
                    self._at = error.pos
                    raise self._broken(f"{error.msg.removesuffix(' starting at')}; the file may be cut off") from None
            except (ValueError, RecursionError):
                raise self._broken("A value is nested too deeply, or a number is too long") from None
            else:
                if end + _LOOKAHEAD < len(self._buffer) or not self._fill():
                    self._at = end
                    return value

    def _fill(self) -> bool:
        """Read on, doubling what is held so that a long value is parsed only a few times. False at the end."""
        held = len(self._buffer) - self._at
        if held > MAX_PIECE:
            raise InputError(f"Item {self._count + 1} is longer than the limit of {MAX_PIECE:,} characters.")
        if more := self._text.read(max(_CHUNK, min(held, MAX_PIECE - held))):
            self._lines_before += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _broken(self, cause: str) -> InputError:
        line = self._lines_before + self._buffer.count("\n", 0, self._at) + 1
        return InputError(f"It is not valid JSON at line {line}, in item {self._count + 1}: {cause}.")
