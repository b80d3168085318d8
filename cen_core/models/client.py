"""The way to the shared worker: it connects, and starts a worker if there is none, or if that one dies or hangs."""

import itertools
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, answer_challenge, deliver_challenge

import numpy as np

from cen_core.domain.errors import ModelError
from cen_core.domain.settings import Settings
from cen_core.models.jobs import Answer, Job, pack, unpack
from cen_core.models.rendezvous import Address, Rendezvous

_START_SECONDS = 60
SILENT_SECONDS = 15
"""A worker that gives no sign of life for so long is ended, and another is started."""
_ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Its threads would spin against those of the models.
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


class _Line:
    """One connection, with the jobs that are under way on it."""

    def __init__(self, connection: Connection, on_silence: Callable[[], None]) -> None:
        self._connection, self._on_silence = connection, on_silence
        self._waiting: dict[int, Future[Answer]] = {}
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self.alive = True
        threading.Thread(target=self._receive, daemon=True).start()

    def send(self, job: Job, answer: Future[Answer]) -> None:
        number = next(self._numbers)
        with self._lock:
            if not self.alive:
                raise ModelError("the model worker has ended")
            self._waiting[number] = answer
        self._send(pack({"number": number, **job._asdict()}))

    def hang_up(self) -> None:
        self._send(b"")

    def _send(self, message: bytes) -> None:
        try:
            self._connection.send_bytes(message)
        except OSError as error:
            self._fail(error)

    def _receive(self) -> None:
        try:
            while True:
                if not (message := self._next_message()):
                    continue
                head, body = unpack(message)
                with self._lock:
                    answer = self._waiting.pop(head["number"], Future())
                if "error" in head:
                    answer.set_exception(ModelError(head["error"]))
                else:
                    answer.set_result(Answer(head["identity"], np.frombuffer(body, np.float32).reshape(head["shape"])))
        except (EOFError, OSError) as error:
            self._fail(error)

    def _next_message(self) -> bytes:
        """A worker that has a job sends an empty message twice a second. Turns are counted, since a laptop sleeps."""
        silent = 0
        while not self._connection.poll(1):
            silent = silent + 1 if self._waiting else 0
            if silent >= SILENT_SECONDS:
                self._on_silence()
                raise TimeoutError
        return self._connection.recv_bytes()

    def _fail(self, cause: Exception) -> None:
        with self._lock:
            self.alive = False
            waiting, self._waiting = self._waiting, {}
        for answer in waiting.values():
            answer.set_exception(
                ModelError(f"the model worker has ended ({type(cause).__name__}); it is being restarted")
            )


class WorkerClient:
    """A `Runner`. With `start` false it uses a worker that is up, and never starts one."""

    def __init__(self, settings: Settings, *, start: bool = True) -> None:
        self._home = settings.home
        self._rendezvous = Rendezvous(settings)
        self._start = start
        self._closed = False
        self._jobs: queue.SimpleQueue[tuple[Job, Future[Answer]] | None] = queue.SimpleQueue()
        threading.Thread(target=self._dispatch, name="cen-worker-client", daemon=True).start()

    def submit(self, job: Job) -> Future[Answer]:
        answer: Future[Answer] = Future()
        self._jobs.put((job, answer))
        return answer

    def close(self) -> None:
        self._closed = True
        self._jobs.put(None)

    def _dispatch(self) -> None:
        line = None
        while item := self._jobs.get():
            job, answer = item
            if not answer.set_running_or_notify_cancel():
                continue
            try:
                if not (line and line.alive):
                    line = self._connect()
                line.send(job, answer)
            except (ModelError, OSError) as error:
                answer.set_exception(ModelError(f"the models cannot be reached: {error}"))
        if line:
            line.hang_up()

    def _connect(self) -> _Line:
        deadline = time.monotonic() + _START_SECONDS
        worker = None
        cause = "none is running"
        while not self._closed and time.monotonic() < deadline:
            if address := self._rendezvous.read():
                try:
                    return self._greet(address)
                except (OSError, EOFError, AuthenticationError) as error:
                    cause = f"it does not answer ({type(error).__name__})"
            if not self._start:
                break
            # A worker that finds the lock taken ends with 0; the holder may be about to end too, so try again.
            if worker is None or worker.poll() == 0:
                worker = self._spawn()
            elif worker.returncode:
                raise ModelError(f"the worker ended with status {worker.returncode}; see {self._rendezvous.log}")
            time.sleep(0.05)
        raise ModelError(f"no worker: {cause}")

    def _greet(self, address: Address) -> _Line:
        """As `Client` with a key, which would wait for a stopped worker for ever."""
        connection, end = Client(address.path), partial(self._end, address)
        if not connection.poll(SILENT_SECONDS):
            end()
            connection.close()
            raise TimeoutError
        answer_challenge(connection, address.key.encode())
        deliver_challenge(connection, address.key.encode())
        return _Line(connection, end)

    def _end(self, address: Address) -> None:
        """Its socket is still open, so that process id is still the worker's."""
        with suppress(ProcessLookupError):  # Another client has ended it.
            if self._start:
                os.kill(address.pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    def _spawn(self) -> subprocess.Popen[bytes]:
        self._rendezvous.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        argument = json.dumps({"home": str(self._home), **self._rendezvous.models})
        # It must outlive this process while others use it, so it leaves this one's process group.
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        with self._rendezvous.log.open("ab") as log:
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", "cen_core.models.worker", argument],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=_ENVIRONMENT | os.environ,
                cwd=self._home.anchor,  # Windows lets nobody remove a folder that a process stands in.
                start_new_session=True,
                creationflags=flags,
            )
        threading.Thread(target=worker.wait, daemon=True).start()  # Or it would stay as a zombie once it ends.
        return worker
