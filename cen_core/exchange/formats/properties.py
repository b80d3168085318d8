"""A note's properties, as front matter or as Logseq's `name:: value` lines, and the subject that its name gives it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote

DAY = r"(?<!\d)(?:19|20)\d\d(?:[-/._]\d\d?[-/._]\d\d?|年\d\d?月\d\d?日)(?!\d)"
DATES = ("date", "created", "created_at", "日期")
TAGS = ("tags", "categories")

_FIELD = r"""["']?([\w -]{1,40}?)["']?\s*:(?:\s++(.*))?"""
_OF_THE_APP = (
    r"(?:title|name|description|type|tag|u?id|slug|permalink|publish(?:ed)?|public|draft|layout|template|icon|banner"
    r"|cover|cssclass(?:es)?|collapsed|heading|background-color|filters|paths|globs|alwaysapply|metadata|updated(?:_at)?"
    r"|modified|(?:date )(?:created|modified)|(?:logseq|card|query|hl|ls)[.-].*)"
)
_NO_SUBJECT = (
    r"(?i)(?:my[ _-])?(?:notes?|readme|index|contents|untitled|export|memory|memories|profile|journal|diary|inbox"
    r"|(?:claude|agents|gemini)(?:\.local)?|笔记|未命名|日记)?[\W\d_]*"
)


def front_matter(lines: list[str]) -> dict[str, str] | None:
    """Return the fields that these lines begin with, up to a closing rule, a list's items joined by commas."""
    fields: dict[str, str] = {}
    for line in lines:
        if line == "---":
            return {name: value.strip(", ") for name, value in fields.items()} or None
        if found := re.fullmatch(_FIELD, line) if line[:1] not in " -" else None:
            fields[found[1].lower()] = found[2] or ""
        elif fields and line[:1] in " \t-#":
            last = next(reversed(fields))
            if line.lstrip().startswith("- "):
                fields[last] += ", " + line.lstrip()[2:]
            elif line.strip() and not line.startswith("#"):
                fields[last] = f"{fields[last].lstrip('|>-')} {line.strip()}"
        elif line:
            break
    return None


def is_a_fact(name: str) -> bool:
    """Return False for a property that only says how an app files or shows its note."""
    return name not in (*DATES, *TAGS) and not re.fullmatch(_OF_THE_APP, name)


def facts(fields: dict[str, str]) -> Iterator[str]:
    for name, value in fields.items():
        shown = re.sub(r"""^\[(?!\[)|(?<!\])\]$|(?:^|(?<=[ \[]))["']|["'](?=$|[,\]])""", "", value.strip())
        if is_a_fact(name) and shown.strip():
            yield f"{name}: {shown}"


def subject(fields: dict[str, str], file: str) -> str:
    """Return what a note is about: its title, or else the name of a Markdown file, unless that says nothing."""
    path = PurePosixPath(file)
    named = unquote(path.stem).replace("___", "/") if path.suffix.lower() in (".md", ".markdown") else ""
    title = (fields.get("title") or fields.get("name") or "").strip("\"'")
    found = undated(title or re.sub(r" [0-9a-f]{32}$", "", named))
    return "" if not fields.get("title") and re.fullmatch(_NO_SUBJECT, found) else found


def undated(title: str) -> str:
    return re.sub(rf"[(（\[]\s*{DAY}\s*[)）\]]|{DAY}", "", title).strip(" -–—:：,")
