"""Markdown and plain text. Each paragraph or item of a list is a fact, led by its subject and headings."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile

from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_CONTENT
from cen_core.domain.options import Options
from cen_core.domain.text import legible
from cen_core.exchange.dates import read_time
from cen_core.exchange.formats import properties, wiki
from cen_core.exchange.formats.properties import DAY
from cen_core.exchange.found import Found, Saying, Skip
from cen_core.exchange.sources import Source
from cen_core.language.secrets import mask_secrets

_HEADER_LINES = 200
_HEADING = r"(?:\s*- )?(#{1,6})\s++(.*)"
_BOLD_HEADING = r"\*\*([^*]{1,80}?)[:：]?\*\*"
_BULLET = r"(?:[-*+•]|\d{1,3}[.)])\s+|\d{1,3}、"
_FENCE = r"\s*(?:- )?(`{3,}(?!.*`)|~{3,})"
_RULE = r"(?:[-*_=] ?){3,}"
_DATED_LINE = rf"\[({DAY})\] ?[-–:]? ?(?=\S)"
_QUERIES = ("dataview", "dataviewjs", "tasks", "query", "base")
_SECRET_MARKS = r"(?i)</?private>|-----(?:BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY"
_LABEL_CHARACTERS = 80


def read(source: Source, options: Options) -> Iterator[Found]:
    is_plain = source.suffix not in (".md", ".markdown")
    return read_lines(source.lines(options.encoding), str(source.name), options, is_plain=is_plain)


def read_lines(
    lines: Iterable[str], name: str, options: Options, *, is_plain: bool = False, saved: float | None = None
) -> Iterator[Found]:
    """Yield the facts of a note, dated by the nearest heading with a date, its properties, its name, or as `saved`."""
    note = _Note(name, options, is_plain, saved)
    rest: Iterator[str] = (legible(line).rstrip() for line in lines)
    ahead: list[str] = []
    while (line := ahead.pop(0) if ahead else next(rest, None)) is not None:
        if line == "---" and not note.fence:
            ahead += islice(rest, _HEADER_LINES - len(ahead))
            header = properties.front_matter(ahead)
            # After the first line, only mem0's export has headers: one for each memory.
            if header is not None and (note.is_empty or _is_memory(header)):
                yield from note.begin(header)
                del ahead[: ahead.index("---") + 1]
                continue
        elif note.is_empty and re.fullmatch(wiki.PROPERTY, line):
            ahead = [line, *ahead, *islice(rest, _HEADER_LINES - len(ahead))]
            fields = list(takewhile(bool, (re.fullmatch(wiki.PROPERTY, each) for each in ahead)))
            yield from note.begin({each[1].lower(): each[2] for each in fields if each})
            del ahead[: len(fields)]
            continue
        yield from note.add(line)
    yield from note.flush()


def _is_memory(header: dict[str, str]) -> bool:
    return {"id", "created_at", "type"} <= header.keys() or {"id", "created_at", "categories"} <= header.keys()


@dataclass(slots=True)
class _Note:
    name: str
    options: Options
    is_plain: bool
    saved: float | None
    is_empty: bool = True
    fence: str = ""
    _header: dict[str, str] = field(default_factory=dict)
    _time: float | None = None
    _headings: list[tuple[int, str]] = field(default_factory=list)
    _lines: list[str] = field(default_factory=list)
    _size: int = 0
    _margin: str = ""
    """What indents the items under a heading that is an item itself."""
    _after_blank: bool = False
    _is_in_a_secret: bool = False
    """A private key or a private span is left out only if the gate sees it whole."""

    def begin(self, header: dict[str, str]) -> Iterator[Found]:
        yield from self.flush()
        self._header, self._time, self.is_empty = header, None, False
        written = next(filter(None, map(header.get, properties.DATES)), "")
        try:
            self._time = read_time(written.strip("\"'[]"), self.options.zone, self.options.date_order)
        except InputError:
            raise
        except ValueError as error:
            yield Skip("a note's date that cannot be read; its text is kept", str(error), faulty=True)
        for fact in () if _is_memory(header) else properties.facts(header):
            self._lines = [wiki.shown(fact) or ""]
            yield from self.flush()

    def add(self, line: str) -> Iterator[Found]:
        self.is_empty &= not line
        self._margin = "" if line.startswith("- ") else self._margin
        line = line.removeprefix(self._margin)
        fence = re.match(_FENCE, line)
        if self.fence:
            self.fence = "" if line.strip().startswith(self.fence) else self.fence
        elif fence:
            if line.startswith("- ") or line[fence.end() :].strip() in _QUERIES:
                yield from self.flush()
            self.fence = fence[1]  # Code stays with the words that lead to it.
        elif not (_is_memory(self._header) or self._is_in_a_secret):
            if (shown := line if self.is_plain or re.fullmatch(_RULE, line) else wiki.shown(line)) is None:
                yield Skip("an embed, an empty item or a line of the app's own")
                return
            if heading := self._heading(shown):
                yield from self.flush()
                self._headings = [*(each for each in self._headings if each[0] < heading[0]), heading]
                self._margin = self._margin + "\t" if shown.startswith("- ") else self._margin
                return
            line = shown
            if not line or re.fullmatch(_RULE, line):
                self._after_blank = True
                return
            if self._starts_block(line) and not self._gives_its_value(line):
                yield from self.flush()
        if self._size + len(line) > MAX_CONTENT:
            yield from self.flush()
        self._lines += ["", line] if self._after_blank and self._lines else [line]
        self._size += len(line) + 1
        self._after_blank = False
        for mark in re.findall(_SECRET_MARKS, line):
            self._is_in_a_secret = not mark.startswith(("</", "-----END"))

    def flush(self) -> Iterator[Found]:
        text = "\n".join(self._lines).strip()
        self._lines, self._size = [], 0
        if (fence := re.match(_FENCE, text)) and text[fence.end() :].partition("\n")[0].strip() in _QUERIES:
            yield Skip("an embed, an empty item or a line of the app's own")
            return
        if not (text := re.sub(rf"\A(?:{_BULLET})", "", text)):
            return
        dated = re.match(_DATED_LINE, text)
        titles = [title for _, title in self._headings]
        days = map(self._day, [dated[1] if dated else "", *reversed(titles)])
        time = next(filter(None, days), None) or self._time or self._day(self.name) or self.saved
        text = text[dated.end() :] if dated else text
        labels = [properties.undated(title).strip("\"'") for title in titles]
        subject = "" if _is_memory(self._header) else properties.subject(self._header, self.name)
        if not any(subject.casefold() in each.casefold() for each in labels):
            labels.insert(0, subject)
        lead = " / ".join(dict.fromkeys(label[:_LABEL_CHARACTERS] for label in labels if label))
        tags = chain.from_iterable(self._header.get(name, "").split(",") for name in properties.TAGS)
        yield Saying(
            key=("note", None if time is self.saved else time),
            content=f"{lead}: {text}" if lead else text,
            time=time,
            source=self.name,
            tags=tuple(tag.strip(" []\"'#") for tag in tags),
        )

    def _heading(self, line: str) -> tuple[int, str] | None:
        if found := re.fullmatch(_HEADING, line):
            return len(found[1]), found[2].removesuffix(" " + found[1])
        if found := re.fullmatch(_BOLD_HEADING, line):
            is_sentence = found[1].endswith(tuple(".!?。！？"))
            return None if is_sentence else (7, found[1])
        if re.fullmatch(DAY, line):
            return 7, line
        is_underlined = len(self._lines) == 1 and not self._after_blank and re.fullmatch("={3,}|-{3,}", line)
        if is_underlined and not self.is_plain and not re.match(_BULLET, self._lines[0]):
            return 1 if line[0] == "=" else 2, self._lines.pop()
        return None

    def _starts_block(self, line: str) -> bool:
        if not self._lines or re.match(_DATED_LINE, line):
            return bool(self._lines)
        is_item = re.match(_BULLET, self._lines[0])
        if line[0].isspace() and is_item:
            return False
        if not is_item and self._lines[-1].endswith((":", "：")):  # A list stays with the words that lead to it.
            return False
        if re.match(_BULLET, line):
            return bool(is_item or self._after_blank or not re.match(_BULLET, self._lines[-1].lstrip()))
        return self._after_blank or (self.is_plain and self._lines[-1].endswith(tuple(".!?。！？")))

    def _gives_its_value(self, line: str) -> bool:
        """Return whether a line is a secret that only the line before gives away."""
        last = self._lines[-1][-_LABEL_CHARACTERS:]
        return " " not in line and not mask_secrets(f"{last}\n{line}")[0].endswith(line)

    def _day(self, text: str) -> float | None:
        found = re.search(DAY, text)
        try:
            return read_time(found[0].replace("_", "-"), self.options.zone) if found else None
        except ValueError:  # A version such as 2026.14.1 is no date.
            return None
