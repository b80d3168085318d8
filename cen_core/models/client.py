"""The way to the shared worker: it connects, starts the worker if there is none, and starts it again after a crash."""

import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection

import numpy as np

from cen_core.domain.errors import ModelError
from cen_core.domain.settings import Settings
from cen_core.models.jobs import Answer, Job, pack, unpack
from cen_core.models.rendezvous import Rendezvous

_START_SECONDS = 60
_ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Its threads would spin against those of the models.
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


class _Line:
    """One connection, with the jobs that are under way on it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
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
                head, body = unpack(self._connection.recv_bytes())
                with self._lock:
                    answer = self._waiting.pop(head["number"], Future())
                if "error" in head:
                    answer.set_exception(ModelError(head["error"]))
                else:
                    answer.set_result(Answer(head["identity"], np.frombuffer(body, np.float32).reshape(head["shape"])))
        except (EOFError, OSError) as error:
            self._fail(error)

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
                    line = _Line(self._connect())
                line.send(job, answer)
            except (ModelError, OSError) as error:
                answer.set_exception(ModelError(f"the models cannot be reached: {error}"))
        if line:
            line.hang_up()

    def _connect(self) -> Connection:
        deadline = time.monotonic() + _START_SECONDS
        worker = None
        cause = "none is running"
        while not self._closed and time.monotonic() < deadline:
            if address := self._rendezvous.read():
                try:
                    return Client(address.path, authkey=address.key.encode())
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
