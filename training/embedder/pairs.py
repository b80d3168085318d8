"""Requests and the memories that bear on them: the lines in `data`, and the questions of the reader's threads."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from training.reader import examples, stories

FOLDER = Path(__file__).with_name("data")
HELD_OUT_PERCENT = 4
_EVERY_THREAD = 3


class Pair(NamedTuple):
    """`beside` are memories on the same subject that do not answer."""

    request: str
    memory: str
    source: str
    beside: tuple[str, ...] = ()

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.memory.encode()) % 100 < HELD_OUT_PERCENT


def in_other_words() -> Iterator[Pair]:
    """A line is `MEMORY | REQUEST | REQUEST`."""
    for path in sorted(FOLDER.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            memory, *requests = line.split(" | ")
            yield from (Pair(request, memory, path.stem.rpartition("-")[0]) for request in requests)


def plain() -> Iterator[Pair]:
    """Yield ordinary questions, so that the embedder goes on heeding names and values."""
    threads = [each for each in stories.everything() if each.source.startswith("threads")]
    for story in threads[::_EVERY_THREAD]:
        texts = list(map(examples.spoken, story.texts))
        for question in story.questions:
            beside = tuple(text for number, text in enumerate(texts) if number not in question.answers)
            yield from (Pair(question.words, texts[number], "threads", beside) for number in sorted(question.answers))


def everything() -> list[Pair]:
    return [*in_other_words(), *plain()]
