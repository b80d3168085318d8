"""Made-up texts and vectors, for measures that need no data set and no model."""

import itertools
import random
import zlib
from collections.abc import Iterable
from concurrent.futures import Future
from functools import cache

import numpy as np

from benchmarks.speed.corpus import CHARACTERS, write_vault
from cen_core import Engine, Settings
from cen_core.models.jobs import Answer, Job

WIDTH = 384
MARKED_EVERY = 100
"""One memory in so many has a word that no other has."""

_COMMON = "the I to and a of my we it was in for that with on is our at but she because have not they yesterday"
_RARER = 30_000


class RandomEmbedder:
    """A `Runner` that gives each text a random unit vector of the real width, always the same one."""

    def submit(self, job: Job) -> Future[Answer]:
        answer: Future[Answer] = Future()
        answer.set_result(Answer("random", vectors_of(text for _, text in job.pairs)))
        return answer

    def close(self) -> None:
        pass


def vectors_of(texts: Iterable[str]) -> np.ndarray:
    seeds = (zlib.crc32(text.encode()) for text in texts)
    rows = np.array([np.random.default_rng(seed).standard_normal(WIDTH, np.float32) for seed in seeds], np.float32)
    rows = rows.reshape(-1, WIDTH)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def words(seed: object, count: int) -> str:
    """Return words that follow Zipf's law, the commonest of them English."""
    vocabulary, weights = _vocabulary()
    return " ".join(random.Random(str(seed)).choices(vocabulary, cum_weights=weights, k=count))


def sentence(seed: object, length: int = CHARACTERS) -> str:
    text = words(seed, length // 3)[:length].rpartition(" ")[0]
    return f"{text[0].upper()}{text[1:]}."


def prose(seed: object, length: int) -> str:
    """Return exactly so many characters of sentences."""
    return " ".join(sentence((seed, number), 100) for number in range(length // 80 + 1))[:length]


def mark(number: int) -> str:
    return f"zq{number}xk"


def memory(number: int) -> str:
    if number % MARKED_EVERY:
        return sentence(number)
    return f"{sentence(number, CHARACTERS - 12).removesuffix('.')} {mark(number)}."


async def write_memories(settings: Settings, vault: str, size: int) -> None:
    """Fill a vault with a log and cached vectors, but no snapshot."""
    async with Engine(settings, RandomEmbedder()) as engine:
        await write_vault(engine, vault, size, memory, lambda *span: vectors_of(map(memory, range(*span))))


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    chance = random.Random(0)
    rarer = ["".join(chance.choices("etaoinshrdlucmfwypvbg", k=chance.randint(3, 9))) for _ in range(_RARER)]
    vocabulary = _COMMON.split() + rarer
    return vocabulary, list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
