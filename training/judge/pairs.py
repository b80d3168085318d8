"""The labelled pairs, and their split into a part to train on and a part to calibrate on."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).with_name("data")
LABELS = RESTATES, COEXISTS, REPLACES = "restates", "coexists", "replaces"
HELD_OUT_PERCENT = 14
MARKS = {
    "=": (RESTATES, "paraphrase"),
    "<": (RESTATES, "part"),
    "~": (COEXISTS, "neighbour"),
    "?": (COEXISTS, "no-change"),
    "!": (REPLACES, "plain-value"),
    ">": (REPLACES, "change"),
}


class Pair(NamedTuple):
    """What `new` does to `old`; `kind` says how."""

    old: str
    new: str
    label: str
    kind: str


def read_updates() -> list[Pair]:
    """Return the pairs of `updates-train.jsonl`."""
    rows = map(json.loads, (DATA / "updates-train.jsonl").read_text(encoding="utf-8").splitlines())
    return [Pair(row["old"], row["new"], row["label"], row["kind"]) for row in rows]


def read_groups(paths: Iterable[Path] = ()) -> list[Pair]:
    """Return the pairs in `groups`, or in these files. A line is an old statement, then each new one after its mark."""
    return [
        Pair(old, new[1:].strip(), *MARKS[new[0]])
        for path in paths or sorted(DATA.glob("groups/*.txt"))
        for old, *news in read_lines(path)
        for new in news
    ]


def read_lines(path: Path) -> Iterator[list[str]]:
    """Yield the parts of each line."""
    return (line.split(" |") for line in path.read_text(encoding="utf-8").splitlines() if line)


def is_held_out(old: str) -> bool:
    """Return whether the pairs about this old statement are kept from training; they go together, being alike."""
    return zlib.crc32(old.encode()) % 100 < HELD_OUT_PERCENT


def is_chinese(text: str) -> bool:
    """Return whether the text has a Chinese character."""
    return re.search(r"[一-鿿]", text) is not None
