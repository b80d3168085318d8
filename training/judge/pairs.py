"""The labelled pairs, and their split into a part to train on and a part to calibrate on."""

import json
import re
import zlib
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).with_name("data")
LABELS = RESTATES, COEXISTS, REPLACES = "restates", "coexists", "replaces"
HELD_OUT_PERCENT = 14


class Pair(NamedTuple):
    """What `new` does to `old`; `kind` says how."""

    old: str
    new: str
    label: str
    kind: str


def read_pairs(name: str) -> list[Pair]:
    """Return the pairs of one file in `data`."""
    rows = map(json.loads, (DATA / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    return [Pair(row["old"], row["new"], row["label"], row["kind"]) for row in rows]


def is_held_out(old: str) -> bool:
    """Return whether the pairs about this old statement are kept from training; they go together, being alike."""
    return zlib.crc32(old.encode()) % 100 < HELD_OUT_PERCENT


def is_chinese(text: str) -> bool:
    """Return whether the text has a Chinese character."""
    return re.search(r"[一-鿿]", text) is not None
