"""Real texts, questions and vectors, and vaults of any size made from them."""

import statistics
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import sets
from benchmarks.remembering import RememberingRunner
from cen_core import Engine, Kind, Settings
from cen_core.domain.atom import Atom, Mention, Origin, mention_id
from cen_core.domain.settings import Role
from cen_core.language.passages import passage_spans, sentences

CHARACTERS = 150
_SESSION = 20
_BATCH = 5000


@dataclass
class Corpus:
    texts: list[str]
    vectors: np.ndarray
    questions: list[str]
    asked: np.ndarray

    @classmethod
    def read(cls, paths: list[Path], answers: Path) -> "Corpus":
        rows = [row for path in paths for row in sets.read(path)]
        turns = (turn["text"] for row in rows for turn in row["turns"])
        texts = list(dict.fromkeys(text[start:end].strip() for text in turns for start, end in passage_spans(text)))
        questions = list(dict.fromkeys(each["question"] for row in rows for each in row["questions"]))
        np.random.default_rng(0).shuffle(questions)
        runner = RememberingRunner(Settings(), answers)
        corpus = cls(texts, sets.embed(runner, "document", texts), questions, sets.embed(runner, "query", questions))
        runner.close()
        return corpus

    def real_vectors(self, count: int, answers: Path) -> np.ndarray:
        """Return up to `count` vectors of distinct texts: the passages, and then their sentences."""
        texts = list(dict.fromkeys([*self.texts, *(each for text in self.texts for each in sentences(text))]))[:count]
        with closing(RememberingRunner(Settings(), answers)) as runner:
            return sets.embed(runner, "document", texts)

    def text(self, number: int) -> str:
        """Return a distinct text of at most 150 characters. Past the real ones, they repeat with a serial number."""
        repeat, row = divmod(number, len(self.texts))
        return f"{self.texts[row][: CHARACTERS - 10]} ({number if repeat else row})"

    def noisy(self, start: int, end: int) -> np.ndarray:
        """Return the vectors of those texts: the real ones and, past them, the same again with noise."""
        numbers = np.arange(start, end)
        noise = np.random.default_rng(start).standard_normal((len(numbers), self.vectors.shape[1]), np.float32)
        vectors = self.vectors[numbers % len(self.texts)] + noise * 0.02 * (numbers >= len(self.texts))[:, None]
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    async def write(self, engine: Engine, vault: str, size: int) -> None:
        await write_vault(engine, vault, size, self.text, self.noisy)


async def write_vault(
    engine: Engine, vault: str, size: int, text: Callable[[int], str], vectors: Callable[[int, int], np.ndarray]
) -> None:
    """Fill a vault with a log and cached vectors, but no index: dialogue in sessions of twenty turns.

    `text` is given a memory's number, and `vectors` the start and the end of a range of them.
    """
    identity = await engine.models.require(Role.EMBEDDER, patient=True)
    async with engine.backend.using(vault, create=True) as seam:
        for start in range(0, size, _BATCH):
            mentions = [_mention(number, text(number)) for number in range(start, min(size, start + _BATCH))]
            await seam.append(mentions)
            halves = vectors(start, start + len(mentions)).astype(np.float16)
            await seam.put(
                {(each.atom.id, identity): row.tobytes() for each, row in zip(mentions, halves, strict=True)}, None
            )


def _mention(number: int, text: str) -> Mention:
    atom, said, session = Atom(Kind.EPISODE, "user", text), 1.6e9 + 60 * number, str(number // _SESSION)
    return Mention(
        id=mention_id(atom, said, session, None), atom=atom, origin=Origin.IMPORT, time=said, session=session
    )


def median_ms(job: Callable[[object], object], inputs: Iterable) -> float:
    times = []
    for each in inputs:
        began = time.perf_counter()
        job(each)
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


async def timed_ms(job: Awaitable) -> float:
    began = time.perf_counter()
    await job
    return 1000 * (time.perf_counter() - began)


def resident_mb(pid: int | str = "self") -> float:
    """Return a process's resident memory, mapped files included. Linux only."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
