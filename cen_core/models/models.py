"""The models as the engine uses them: async, with a bounded wait, and with a cause whenever one is not there."""

import asyncio
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar

from cen_core.domain.errors import ModelError
from cen_core.domain.settings import Role, Settings
from cen_core.models.jobs import Answer, Job, Matrix, Pair, Runner
from cen_core.models.judging import Odds
from cen_core.models.space import PROBES, Space

RETRY_SECONDS = 3.0
_LEAST_SECONDS, _ANSWER_SECONDS = 2, 120
_HURRY = ContextVar("hurry", default=math.inf)


class Models:
    """Every method that runs a model raises ModelError if that model is off, not loaded in time, or fails."""

    def __init__(self, settings: Settings, runner: Runner) -> None:
        self._settings = settings
        self._runner = runner
        self._loading: dict[Role, asyncio.Task[None]] = {}
        self._retry_at: dict[Role, float] = {}
        self._overdue: Future[Answer] | None = None
        self.loaded: dict[Role, str] = {}
        """The identity of each model that is up."""
        self.loading_since: dict[Role, float] = {}
        """By the monotonic clock. The first loading of a model downloads it."""
        self.failures: dict[Role, str] = {}
        self.last_call = time.monotonic()
        """When the engine last answered a call on any vault. Work that can wait leaves the models alone meanwhile."""
        self.space: Space | None = None
        """What the embedder's vectors have in common. None until it has been loaded."""

    @property
    def patience(self) -> float:
        """The seconds that a reply may spend on reading: the wait for a model to load, and as long again."""
        return 2 * max(self._wait, 1)

    @contextmanager
    def hurried(self, seconds: float) -> Iterator[None]:
        """Within the block, this task waits no longer than this for a model, whatever `model_wait` allows."""
        token = _HURRY.set(seconds)
        try:
            yield
        finally:
            _HURRY.reset(token)

    @property
    def _wait(self) -> float:
        return min(self._settings.model_wait, _HURRY.get())

    @property
    def reads(self) -> bool:
        return self._settings.reads

    def is_on(self, role: Role) -> bool:
        return self._settings.is_on(role)

    def start(self, role: Role) -> None:
        """Begin to load a model, unless it is off, up, on its way, or has only just failed."""
        idle = role not in self.loaded and role not in self._loading
        if idle and self.is_on(role) and time.monotonic() >= self._retry_at.get(role, 0):
            self._loading[role], self.loading_since[role] = asyncio.create_task(self._load(role)), time.monotonic()

    async def require(self, role: Role, *, patient: bool = False) -> str:
        """Return the model's identity, after waiting `model_wait` seconds for it or, if `patient`, until it is up."""
        if not self.is_on(role):
            raise ModelError(f"the {role} is switched off")
        if not patient and self._overdue and not self._overdue.done():
            raise ModelError("the model worker is not answering")
        self.start(role)
        if loading := self._loading.get(role):
            # One that has failed before is tried again without holding anyone up.
            wait = None if patient else 0 if role in self.failures else self._wait
            await asyncio.wait([loading], timeout=wait)
        if role not in self.loaded:
            raise ModelError(self.failures.get(role, f"the {role} is still loading (its first use downloads it)"))
        return self.loaded[role]

    async def embed(self, pairs: Sequence[Pair], *, background: bool = False) -> Matrix:
        """Return a unit vector for each (use, text)."""
        return await self.run(Role.EMBEDDER, pairs, background=background)

    async def judge(self, pairs: Sequence[Pair], *, background: bool = False) -> list[Odds]:
        """Return the odds for each (newer, older) pair of statements."""
        return [Odds(*row) for row in (await self.run(Role.JUDGE, pairs, background=background)).tolist()]

    async def arbitrate(self, pairs: Sequence[Pair], *, background: bool = False) -> list[Odds]:
        """Return the odds for each (newer, older) pair of statements, or each pair that `judging` has worded."""
        return [Odds(*row) for row in (await self.run(Role.ARBITER, pairs, background=background)).tolist()]

    async def read(self, pairs: Sequence[Pair]) -> list[float]:
        """Return, for each (question or claim, text), a logit for the text's answering it or speaking to it."""
        logits: list[float] = (await self.run(Role.RERANKER, pairs))[:, 0].tolist()
        return logits

    async def run(self, role: Role, pairs: Sequence[Pair], *, background: bool = False) -> Matrix:
        """Return a row for each pair; `Job` says what the pairs of each role are."""
        identity = await self.require(role, patient=background)
        job = self._runner.submit(Job(role, pairs, background))
        try:
            answer = await (asyncio.wrap_future(job) if background else self._in_time(role, job))
            if answer.identity != identity:
                raise ModelError(f"the files of the {role} have changed; it is being loaded again")
        except TimeoutError:
            raise ModelError(f"the {role} took too long") from None
        except ModelError as error:
            self.loaded.pop(role, None)
            self.failures[role] = str(error)
            raise
        self.failures.pop(role, None)
        return answer.rows

    def close(self) -> None:
        for loading in self._loading.values():
            loading.cancel()

    async def _in_time(self, role: Role, job: Future[Answer]) -> Answer:
        """Once a query's own small job is late, no caller waits for a model until that is answered or has failed."""
        is_small = role in (Role.EMBEDDER, Role.TAGGER)
        waited = asyncio.wrap_future(job)
        waited.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            async with asyncio.timeout(max(self._wait, _LEAST_SECONDS) if is_small else _ANSWER_SECONDS):
                return await (asyncio.shield(waited) if is_small else waited)
        except TimeoutError:
            self._overdue = job if is_small else self._overdue
            raise

    async def _load(self, role: Role) -> None:
        try:
            probes = [("document", probe) for probe in PROBES] if role is Role.EMBEDDER else []
            answer = await asyncio.wrap_future(self._runner.submit(Job(role, probes)))
            if probes:
                self.space = Space.of(*answer)
            self.loaded[role] = answer.identity
            self.failures.pop(role, None)
        except ModelError as error:
            self.failures[role] = str(error)
            self._retry_at[role] = time.monotonic() + RETRY_SECONDS
        finally:
            del self._loading[role], self.loading_since[role]
