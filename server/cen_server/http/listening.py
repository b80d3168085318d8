"""A port, and an app on it until a signal."""

import asyncio
import logging
import signal
import socket

import uvicorn
from starlette.types import ASGIApp
from uvicorn.server import HANDLED_SIGNALS

from cen_core.domain.errors import InputError
from cen_server.http.strain import Impatient, OnceAMinute

STOP_SECONDS = 7
"""How long the requests under way may take after a signal. Docker kills a container after ten."""

_BACKLOG = 2048
# Longer than the minute for which load balancers keep a connection, or they would send on one that we just closed.
_KEEP_ALIVE_SECONDS = 75


def listen(host: str, port: int) -> socket.socket:
    """Return a socket that listens; with port 0, on any that is free. Raise InputError if it cannot."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Else a reply's body waits 40 ms for its header.
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_of(app: ASGIApp) -> uvicorn.Server:
    """Return a server that logs no request: a path or a query can hold a user's text."""
    return uvicorn.Server(
        uvicorn.Config(
            app,
            http=Impatient,
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            backlog=_BACKLOG,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=STOP_SECONDS,
        )
    )


async def serve_until_signal(app: ASGIApp, listener: socket.socket) -> None:
    """Return after SIGTERM, Ctrl-C or Ctrl-Break, once the requests under way are answered."""
    # uvicorn catches these while it serves, and then raises them again for the handlers that it found.
    before = {number: signal.signal(number, lambda *_: None) for number in HANDLED_SIGNALS}
    for name in ("asyncio", "uvicorn.error"):
        logging.getLogger(name).addFilter(OnceAMinute())
    try:
        await (server := server_of(app)).serve([listener])
        if cancelled := server.server_state.tasks:  # They still use the engine while they roll back.
            await asyncio.wait(cancelled, timeout=1)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
