"""The process that holds one warm copy of the models for every server, hook and command of a `CEN_HOME`."""

import json
import os
import secrets
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from pathlib import Path

from filelock import Timeout

from cen_core.domain.settings import Role, Settings
from cen_core.models.host import ModelHost
from cen_core.models.jobs import Answer, Job, pack, unpack
from cen_core.models.rendezvous import Address, Rendezvous

# How long it stays without a client: time for the first to connect, and for a restarting host to come back.
LINGER_SECONDS = 2.0
BEAT_SECONDS = 0.5


class Worker:
    """Answers the jobs of any number of clients, and ends when the last has gone."""

    def __init__(self, settings: Settings) -> None:
        self._host = ModelHost(settings)
        self._clients: list[threading.Thread] = []

    def serve(self, listener: Listener) -> None:
        """Return also if the socket is deleted, as cleaners of /tmp do. A client then starts another worker."""
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < LINGER_SECONDS and (
            sys.platform == "win32" or Path(str(listener.address)).exists()
        ):
            time.sleep(0.1)
            if self._clients:
                last_seen = time.monotonic()

    def _accept(self, listener: Listener) -> None:
        while True:
            try:
                connection = listener.accept()
            except (AuthenticationError, EOFError, ConnectionError) as error:
                print(f"a client did not finish connecting: {error!r}", file=sys.stderr)
                continue
            client = threading.Thread(target=self._attend, args=(connection,), daemon=True)
            self._clients.append(client)
            client.start()

    def _attend(self, connection: Connection) -> None:
        waiting: set[Future[Answer]] = set()

        def reply(number: int, answer: Future[Answer]) -> None:
            waiting.discard(answer)
            if answer.cancelled():
                return
            if error := answer.exception():
                message = pack({"number": number, "error": str(error)})
            else:
                identity, rows = answer.result()
                message = pack({"number": number, "identity": identity, "shape": rows.shape}, rows.tobytes())
            try:
                with sending:
                    connection.send_bytes(message)
            except OSError as error:
                print(f"a client left before its answer: {error!r}", file=sys.stderr)

        def beat() -> None:
            if waiting:
                with sending:
                    connection.send_bytes(b"")

        sending = threading.Lock()
        try:
            # An empty message is a goodbye; a client that was killed ends the stream.
            while message := _next_message(connection, beat):
                head, _ = unpack(message)
                pairs = [(first, second) for first, second in head["pairs"]]
                answer = self._host.submit(Job(Role(head["role"]), pairs, head["background"]))
                waiting.add(answer)
                answer.add_done_callback(partial(reply, head["number"]))
        except (EOFError, OSError) as error:
            print(f"a client left without a goodbye: {error!r}", file=sys.stderr)
        finally:
            for answer in waiting.copy():
                answer.cancel()
            with sending:
                connection.close()
            self._clients.remove(threading.current_thread())


def _next_message(connection: Connection, beat: Callable[[], None]) -> bytes:
    """Wait for it, and meanwhile show a client who waits for an answer that the worker is alive."""
    while not connection.poll(BEAT_SECONDS):
        beat()
    return connection.recv_bytes()


def main() -> None:
    """Serve for the home and models in the first argument, unless another worker already does."""
    settings = Settings(**json.loads(sys.argv[1]))
    rendezvous = Rendezvous(settings)
    try:
        rendezvous.lock.acquire(blocking=False)
    except Timeout:
        return
    rendezvous.log.write_bytes(b"")
    key = secrets.token_hex(32)
    # A socket's path may have about 100 characters, so it cannot be in `home`. The folder is the owner's alone.
    with tempfile.TemporaryDirectory(prefix="cen-", ignore_cleanup_errors=True) as folder:
        path = rf"\\.\pipe\cen-{secrets.token_hex(16)}" if sys.platform == "win32" else str(Path(folder) / "models")
        listener = Listener(path, backlog=64, authkey=key.encode())
        rendezvous.publish(Address(path, key, os.getpid()))
        Worker(settings).serve(listener)
        rendezvous.withdraw()
    os._exit(0)  # A thread may be deep in a download or a model, and there is nothing left to save.


if __name__ == "__main__":
    main()
