"""Runs the models in this process: loads each when it is first needed, and lets queries go before background work."""

import ctypes
import platform
import queue
import threading
import time
from concurrent.futures import Future
from typing import TYPE_CHECKING, NamedTuple

from cen_core.domain.errors import ModelError
from cen_core.domain.settings import Role, Settings
from cen_core.models.jobs import Answer, Job

if TYPE_CHECKING:
    from cen_core.models.loaded import Loaded

IDLE_SECONDS = 1800.0
"""A model that nothing has used for so long is unloaded. The embedder stays, since every call needs it."""


class _Task(NamedTuple):
    job: Job
    model: "Future[Loaded]"
    answer: Future[Answer]


class ModelHost:
    """A `Runner`. Pass one to `Engine` to keep the models in your own process and not in the shared worker."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._models: dict[Role, Future[Loaded]] = {}
        self._used: dict[Role, float] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._urgent: queue.Queue[_Task | None] = queue.Queue()
        self._background: queue.Queue[_Task | None] = queue.Queue()
        self._threads = [
            threading.Thread(target=self._work, args=(self._urgent,), name="cen-models", daemon=True),
            threading.Thread(target=self._work, args=(self._background,), name="cen-models-background", daemon=True),
            threading.Thread(target=self._unload_idle, name="cen-models-unloading", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, job: Job) -> Future[Answer]:
        answer: Future[Answer] = Future()
        with self._lock:
            self._used[job.role] = time.monotonic()
            model = self._models.get(job.role)
            if model is None or (model.done() and model.exception()):
                # On a thread of its own, so that a download holds up no other model.
                model = self._models[job.role] = Future()
                threading.Thread(target=self._load, args=(job.role, model), daemon=True).start()
        tasks = self._background if job.background else self._urgent
        model.add_done_callback(lambda loaded: tasks.put(_Task(job, loaded, answer)))
        return answer

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        self._urgent.put(None)
        self._background.put(None)
        for thread in self._threads:
            thread.join()

    def _work(self, tasks: queue.Queue[_Task | None]) -> None:
        while task := tasks.get():
            self._answer(task)
            del task  # It would keep its model from being unloaded.
            tasks.task_done()
        tasks.task_done()

    def _answer(self, task: _Task) -> None:
        job, loaded, answer = task
        if not answer.set_running_or_notify_cancel():
            return
        try:
            self._give_way(job)
            model = loaded.result()
            answer.set_result(Answer(model.identity, model.run(job.pairs, lambda: self._give_way(job))))
        except ModelError as error:
            answer.set_exception(error)
        except Exception as error:  # noqa: BLE001 - it goes to the caller, and this thread must outlive it
            answer.set_exception(ModelError(f"the {job.role} failed: {type(error).__name__}: {error}"))

    def _give_way(self, job: Job) -> None:
        """Hold a background job while there is one that a caller waits for."""
        if self._closed.is_set():
            raise ModelError("the models have been closed")
        if job.background:
            self._urgent.join()

    def _load(self, role: Role, model: "Future[Loaded]") -> None:
        try:
            # It imports ONNX Runtime, which only the process that runs the models may pay for.
            from cen_core.models.loaded import Loaded

            model.set_result(Loaded(role, self._settings))
        except Exception as error:  # noqa: BLE001 - whatever a library raises goes to everyone who waits for the model
            model.set_exception(ModelError(f"the {role} could not be loaded: {error}"))
        _return_freed_memory()

    def _unload_idle(self) -> None:
        while not self._closed.wait(IDLE_SECONDS / 30):
            with self._lock:
                self._models = {
                    role: model
                    for role, model in self._models.items()
                    if role is Role.EMBEDDER or not model.done() or time.monotonic() - self._used[role] < IDLE_SECONDS
                }
            _return_freed_memory()


def _return_freed_memory() -> None:
    """Of the usual allocators, only that of glibc has to be asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
