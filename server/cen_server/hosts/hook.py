"""The program that a host runs for each hook. Whatever happens, it ends soon and with status 0.

Status 2 would erase the user's prompt, so this is not part of the command, whose parser ends with 2 at a wrong flag.
"""

import argparse
import gc
import json
import os
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from cen_server.hosts import relay
from cen_server.hosts.dialects import DIALECTS, Event, warning
from cen_server.hosts.places import Host

_DEADLINE = 10


class _Hook(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(description="A host runs this; `cen-memory install HOST --hooks` sets it up.")
        self.add_argument("--host", type=Host, choices=list(DIALECTS), default=Host.CLAUDE_CODE)
        self.add_argument("--name", help="the server's entry that this hook belongs to")
        self.add_argument("--vault")
        self.add_argument("--vault-per-project", action="store_true")
        self.add_argument("--env", action="append", default=[], metavar="NAME=VALUE")
        self._host, self._session = Host.CLAUDE_CODE, ""

    def answer(self) -> None:
        flags = self.parse_args()
        self._host, vault = flags.host, flags.vault
        os.environ.update(variable.split("=", 1) for variable in flags.env)
        event = Event.of(flags.host, json.loads(sys.stdin.buffer.read()))
        self._host, self._session = event.host, event.session
        if flags.vault_per_project:
            from cen_server.hosts.projects import project_vault

            vault = project_vault(Path(event.folder))
        if (relayed := relay.ask({"event": event, "vault": vault})) is None:
            from cen_server.hosts.events import answer_alone

            relayed = {"context": answer_alone(event, vault, self.within)}
        if "error" in relayed:
            self.error(relayed["error"])
        if relayed["context"]:
            print(json.dumps(event.with_context(relayed["context"])), flush=True)

    @contextmanager
    def within(self, seconds: float, cause: str) -> Iterator[None]:
        """End the process if the block takes longer. Nothing less interrupts a thread that waits for a lock."""
        timer = threading.Timer(seconds, self.error, [cause])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def error(self, message: str) -> NoReturn:
        """Name the failure in the host's log, and to the user if this session has not been told of it."""
        text = f"cen-memory's hook did nothing: {message.rstrip('.')}. `cen-memory doctor` checks the installation."
        if _is_news(self._session or time.strftime("%F %H"), message):
            print(json.dumps(warning(self._host, text)), flush=True)
        if self._host is not Host.GEMINI:  # It would show this line too, every time.
            print(text, file=sys.stderr, flush=True)
        os._exit(0)


def main() -> NoReturn:
    """Answer the event on standard input."""
    gc.disable()  # The process is too short to need it, and it would take a tenth of the time.
    hook = _Hook()
    try:
        with hook.within(_DEADLINE, "it took too long"):
            hook.answer()
    except Exception as error:  # noqa: BLE001 - no failure of memory may stand in the user's way
        from cen_core.domain.errors import CenError

        hook.error(str(error) if isinstance(error, CenError) else f"it failed ({type(error).__name__})")
    os._exit(0)


def _is_news(session: str, failure: str) -> bool:
    """Its mark lies among the temporary files, since the data folder may be what is wrong."""
    import tempfile

    mark = zlib.crc32(json.dumps([os.environ.get("CEN_HOME"), str(Path.home()), session, failure]).encode())
    with suppress(OSError):  # With nowhere to leave a mark, it is told every time.
        try:
            (Path(tempfile.gettempdir()) / f"cen-memory-told-{mark:08x}").touch(0o600, exist_ok=False)
        except FileExistsError:
            return False
    return True


if __name__ == "__main__":
    main()
