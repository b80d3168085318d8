"""Runs the models in this process: loads each when it is first needed, and lets queries go before background work."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cen_core.domain.errors import ModelError
from cen_core.domain.settings import Role, Settings
from cen_core.models.files import fetch, identify
from cen_core.models.jobs import Answer, Job, Matrix, Pair

_Run = Callable[[Sequence[Pair]], Matrix]


class _Model(NamedTuple):
    identity: str
    run: _Run


class ModelHost:
    """A `Runner`. Pass one to `Engine` to keep the models in your own process and not in the shared worker."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._models: dict[Role, Future[_Model]] = {}
        self._lock = threading.Lock()
        self._importing = threading.Lock()
        self._computing = threading.Lock()
        self._closed = self._is_giving_way = False
        self._urgent: deque[Callable[[], None]] = deque()
        """Jobs that a caller waits for. Each also puts a call to `_give_way` in the queue."""
        self._queue: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="cen-models", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> Future[Answer]:
        answer: Future[Answer] = Future()
        with self._lock:
            model = self._models.get(job.role)
            if model is None or (model.done() and model.exception()):
                # On a thread of its own, so that a download holds up no other model.
                model = self._models[job.role] = Future()
                threading.Thread(target=self._load, args=(job.role, model), daemon=True).start()

        def enqueue(loaded: Future[_Model]) -> None:
            task = partial(_answer, job, loaded, answer)
            if not job.background:
                self._urgent.append(task)
            self._queue.put(task if job.background else self._give_way)

        model.add_done_callback(enqueue)
        return answer

    def close(self) -> None:
        self._closed = True
        self._queue.put(None)
        self._thread.join()

    def _work(self) -> None:
        while (task := self._queue.get()) and not self._closed:
            with self._computing:
                task()

    def _give_way(self) -> None:
        """Run the jobs that a caller waits for. The models call it between their steps."""
        if not self._is_giving_way:
            self._is_giving_way = True
            while self._urgent:
                self._urgent.popleft()()
            self._is_giving_way = False

    def _load(self, role: Role, model: Future[_Model]) -> None:
        try:
            folder = fetch(getattr(self._settings, role))
            with self._importing:
                run = self._build(role, folder)
            model.set_result(_Model(identify(folder) if role is Role.EMBEDDER else role, run))
        except Exception as error:  # noqa: BLE001 - whatever a library raises goes to everyone who waits for the model
            model.set_exception(ModelError(f"the {role} could not be loaded: {error}"))

    def _build(self, role: Role, folder: Path) -> _Run:
        # These import torch, which only the process that runs the models may pay for.
        from cen_core.models.embedder import Embedder
        from cen_core.models.hardware import Hardware
        from cen_core.models.judge import Judge
        from cen_core.models.reranker import Reranker

        hardware = Hardware.detect(self._settings.model_device, self._give_way)
        # Apple's GPU takes work from one thread at a time.
        with self._computing if hardware.device == "mps" else nullcontext():
            match role:
                case Role.EMBEDDER:
                    return Embedder(folder, hardware).embed
                case Role.JUDGE:
                    return Judge(folder, hardware).compare
                case Role.RERANKER:
                    return Reranker(folder, hardware).rerank


def _answer(job: Job, loaded: Future[_Model], answer: Future[Answer]) -> None:
    if not answer.set_running_or_notify_cancel():
        return
    try:
        model = loaded.result()
        answer.set_result(Answer(model.identity, model.run(job.pairs) if job.pairs else np.empty((0, 0), np.float32)))
    except ModelError as error:
        answer.set_exception(error)
    except Exception as error:  # noqa: BLE001 - it goes to the caller, and this thread must outlive it
        answer.set_exception(ModelError(f"the {job.role} failed: {type(error).__name__}: {error}"))
