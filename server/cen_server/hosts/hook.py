"""The program that Claude Code runs for each hook. Whatever happens, it ends soon and with status 0.

Status 2 would erase the user's prompt, so this is not part of the command, whose parser ends with 2 at a wrong flag.
"""

import argparse
import gc
import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

_DEADLINE = 10


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _leave(message)


def main() -> NoReturn:
    """Answer the event on standard input. A failure is named on standard error, which Claude Code logs."""
    parser = _Parser(description="Claude Code runs this; `cen-memory install claude-code --hooks` sets it up.")
    parser.add_argument("--name", help="the server's entry that this hook belongs to")
    parser.add_argument("--vault")
    parser.add_argument("--vault-per-project", action="store_true")
    parser.add_argument("--env", action="append", default=[], metavar="NAME=VALUE")
    flags = parser.parse_args()
    gc.disable()  # The process is too short to need it, and it would take a tenth of the time.
    try:
        with within(_DEADLINE, "it took too long"):
            os.environ.update(variable.split("=", 1) for variable in flags.env)
            event = json.loads(sys.stdin.buffer.read())
            # Imported here, so that even a broken installation ends with status 0.
            from cen_server.hosts.events import answer

            if context := answer(event, flags.vault, per_project=flags.vault_per_project, within=within):
                output = {"hookEventName": event["hook_event_name"], "additionalContext": context}
                print(json.dumps({"hookSpecificOutput": output}), flush=True)
    except Exception as error:  # noqa: BLE001 - no failure of memory may stand in the user's way
        from cen_core.domain.errors import CenError

        _leave(str(error) if isinstance(error, CenError) else f"it failed ({type(error).__name__})")
    _leave()


@contextmanager
def within(seconds: float, cause: str) -> Iterator[None]:
    """End the process if the block takes longer. Nothing less interrupts a thread that waits for a database's lock."""
    timer = threading.Timer(seconds, _leave, [cause])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _leave(cause: str | None = None) -> NoReturn:
    if cause:
        print(f"cen-memory's hook did nothing: {cause}", file=sys.stderr, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
