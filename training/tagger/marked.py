"""Read the marked texts in `data`. Given files, check them and print their counts."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("data")
SORTS = ("fact", "vital", "rule", "task", "plan", "done", "dropped", "event")
INTENTS = ("last_session", "open_tasks", "rules", "list", "past")


class Marked(NamedTuple):
    speaker: str
    text: str
    #: The start, the end and the sort of each claim.
    spans: list[tuple[int, int, str]]


def parse(line: str) -> Marked:
    speaker, _, marked = line.replace("\\n", "\n").partition(": ")
    first, *rest = re.split(r"\{\{(\w+)\|(.+?)\}\}(?!\})", marked, flags=re.DOTALL)
    text, spans = first, []
    for sort, words, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        spans.append((len(text), len(text) + len(words), sort))
        text += words + after
    marks = INTENTS if speaker == "query" else SORTS
    if not text or len(speaker) > 30 or re.search(r"\{\{\w+\|", text) or any(span[2] not in marks for span in spans):
        raise ValueError(f"not a speaker and a text with well-formed marks: {line}")
    return Marked(speaker, text, spans)


def read(path: Path) -> Iterator[Marked]:
    return map(parse, filter(str.strip, path.read_text(encoding="utf-8").splitlines()))


def everything() -> list[Marked]:
    return [each for path in sorted(FOLDER.glob("*.txt")) for each in read(path)]


if __name__ == "__main__":
    texts = [each for name in sys.argv[1:] for each in read(Path(name))] or everything()
    print(f"{len(texts)} texts, {sum(not each.spans for each in texts)} of them with no claim")
    print(dict(Counter(sort for each in texts for *_, sort in each.spans)))
