"""Runs the models in this process: loads each when it is first needed, and lets queries go before background work."""

import itertools
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cen_core.errors import ModelError
from cen_core.models.files import fetch, identify
from cen_core.models.jobs import Answer, Job, Matrix, Pair, Role
from cen_core.settings import Settings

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
        self._queue: queue.PriorityQueue[tuple[int, int, Callable[[], None] | None]] = queue.PriorityQueue()
        self._tickets = itertools.count()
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
            self._queue.put((job.background, next(self._tickets), lambda: _answer(job, loaded, answer)))

        model.add_done_callback(enqueue)
        return answer

    def close(self) -> None:
        self._queue.put((-1, next(self._tickets), None))
        self._thread.join()

    def _work(self) -> None:
        while task := self._queue.get()[2]:
            task()

    def _load(self, role: Role, model: Future[_Model]) -> None:
        try:
            folder = fetch(getattr(self._settings, role))
            with self._importing:
                run = _build(role, folder, self._settings.device)
            model.set_result(_Model(identify(folder) if role is Role.EMBEDDER else role, run))
        except Exception as error:  # noqa: BLE001 - whatever a library raises goes to everyone who waits for the model
            model.set_exception(ModelError(f"the {role} could not be loaded: {error}"))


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


def _build(role: Role, folder: Path, device: str) -> _Run:
    # These import torch, which only the process that runs the models may pay for.
    from cen_core.models.embedder import Embedder
    from cen_core.models.hardware import Hardware
    from cen_core.models.judge import Judge
    from cen_core.models.reranker import Reranker

    hardware = Hardware.detect(device)
    match role:
        case Role.EMBEDDER:
            return Embedder(folder, hardware).embed
        case Role.JUDGE:
            return Judge(folder, hardware).compare
        case Role.RERANKER:
            return Reranker(folder, hardware).rerank
