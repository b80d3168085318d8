"""Lets a running server answer a hook, which then has neither the engine to import nor the vault to open.

Each server leaves its address in the data folder. The two ends prove to each other that they can read that file. A hook
imports this before anything heavy, so it needs the standard library alone.
"""

import json
import os
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any

_GREETING_SECONDS = 1.0

Message = dict[str, Any]


def ask(request: Message) -> Message | None:
    """Return the answer of a server with these very settings, or None if none gives one."""
    folder, stem = _place()
    for path in sorted(folder.glob(f"{stem}-*.address")):
        # A server that was killed has left its file, and one that is ending may hang up.
        with suppress(OSError, EOFError, ValueError, AuthenticationError):
            address, key = json.loads(path.read_bytes())
            try:
                connection = Client(address)
            except (FileNotFoundError, ConnectionRefusedError):
                path.unlink()
                continue
            with connection:
                if connection.poll(_GREETING_SECONDS):
                    answer_challenge(connection, key.encode())
                    deliver_challenge(connection, key.encode())
                    connection.send_bytes(json.dumps(request).encode())
                    if (answer := json.loads(connection.recv_bytes())) is not None:
                        return dict(answer)
    return None


@contextmanager
def listening(answer: Callable[[Message], Message | None]) -> Iterator[None]:
    """Answer hooks meanwhile, each on a thread of its own. Raise OSError if the data folder cannot be written."""
    import secrets
    import tempfile

    (folder, stem), key = _place(), secrets.token_hex(32)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{stem}-{os.getpid()}.address"
    # A socket's path may have about 100 characters, so it cannot be in the data folder.
    with tempfile.TemporaryDirectory(prefix="cen-", ignore_cleanup_errors=True) as own:
        address = rf"\\.\pipe\cen-{secrets.token_hex(16)}" if sys.platform == "win32" else str(Path(own) / "hooks")
        with Listener(address, backlog=16) as listener:
            threading.Thread(target=_accept, args=(listener, key.encode(), answer), daemon=True).start()
            with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                json.dump([address, key], file)
            try:
                yield
            finally:
                path.unlink(missing_ok=True)


def _accept(listener: Listener, key: bytes, answer: Callable[[Message], Message | None]) -> None:
    with suppress(OSError):  # The listener has been closed.
        while True:
            threading.Thread(target=_attend, args=(listener.accept(), key, answer), daemon=True).start()


def _attend(connection: Connection, key: bytes, answer: Callable[[Message], Message | None]) -> None:
    with connection, suppress(OSError, EOFError, AuthenticationError):  # The hook has given up, and says so itself.
        deliver_challenge(connection, key)
        answer_challenge(connection, key)
        connection.send_bytes(json.dumps(answer(json.loads(connection.recv_bytes()))).encode())


def _place() -> tuple[Path, str]:
    """Return the folder of the addresses, and how their names begin for this installation and these settings."""
    if given := os.environ.get("CEN_HOME"):
        home = Path(given).expanduser()
    else:
        import platformdirs

        home = platformdirs.user_data_path("cen-memory", appauthor=False)
    variables = sorted(each for each in os.environ.items() if each[0].upper().startswith("CEN_") and each[1])
    versions = [
        (str(each), each.stat().st_mtime_ns) for each in (Path(__file__), home / "config.toml") if each.exists()
    ]
    return home / "run", f"hooks-{zlib.crc32(json.dumps([variables, versions]).encode()):08x}"
