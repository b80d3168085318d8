"""Serves the page's files, which hold no data, and `/api/`, its private calls, which need a token even on loopback."""

import asyncio
import secrets
import webbrowser
from importlib.resources import files
from pathlib import PurePath

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from cen_core.domain.errors import InputError
from cen_core.domain.settings import Settings
from cen_core.engine import Engine
from cen_server.http.gate import Gate, grant_of
from cen_server.http.listening import listen, serve_until_signal, url_of
from cen_server.http.replies import read_object, reply
from cen_server.http.tokens import EVERYTHING, Tokens
from cen_server.page.changes import Changes
from cen_server.page.views import Views, vaults
from cen_server.running import running

CALLS: dict[str, tuple[type[Views | Changes], set[str]]] = {
    "now": (Views, set()),
    "status": (Views, set()),
    "search": (Views, {"query", "top_k", "as_of", "deep"}),
    "timeline": (Views, {"kind", "until", "offset", "skip"}),
    "memory": (Views, {"memory"}),
    "erasure": (Views, {"memory"}),
    "subject": (Views, {"subject"}),
    "conflicts": (Views, {"offset"}),
    "add": (Changes, {"content", "kind"}),
    "close": (Changes, {"memory", "content", "dropped"}),
    "settle": (Changes, {"keep", "pairs", "through"}),
    "pin": (Changes, {"memory"}),
    "unpin": (Changes, {"memory"}),
    "correct": (Changes, {"memory", "content", "changed"}),
    "forget": (Changes, {"memory"}),
    "restore": (Changes, {"memory"}),
    "erase": (Changes, {"memory", "also"}),
    "erase_subject": (Changes, {"subject", "count"}),
    "undo": (Changes, {"act"}),
}
"""Each is a method, with its arguments. Those of `Changes` need a token that may write."""

# Not `mimetypes`, which reads the Windows registry, where .js is often plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none';"
        " form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create(engine: Engine, tokens: Tokens, key: str) -> ASGIApp:
    """Return the page. `key` opens all vaults; a token, those that it was made for."""
    folder = files(__package__) / "static"
    static = {
        "/" + file.name.removesuffix("index.html"): (file.read_bytes(), kind)
        for file in folder.iterdir()
        if (kind := _TYPES.get(PurePath(file.name).suffix))
    }

    async def file(request: Request) -> Response:
        content, kind = static[request.scope["path"]]
        return Response(content, headers=_HEADERS, media_type=kind)

    async def list_vaults(request: Request) -> Response:
        return reply(await vaults(engine, grant_of(request)), headers=_HEADERS)

    async def call(request: Request) -> Response:
        if (name := request.path_params["name"]) not in CALLS:
            raise HTTPException(404)
        (owner, arguments), body = CALLS[name], await read_object(request)
        vault = body.pop("vault", engine.settings.vault)
        if not isinstance(vault, str) or body.keys() - arguments:
            raise InputError(f"{name} takes {', '.join(['the name of a vault', *sorted(arguments)])}.")
        grant_of(request)(vault, owner is Changes)
        return reply(await getattr(owner(engine, vault), name)(**body), headers=_HEADERS)

    api = [Route("/api/vaults", list_vaults, methods=["POST"]), Route("/api/{name}", call, methods=["POST"])]
    return Gate(
        Router([*(Route(path, file) for path in static), *api]), engine.settings, tokens, {key: EVERYTHING}, static
    )


async def serve(settings: Settings, host: str, port: int, *, browser: bool) -> None:
    """Print the page's link, and serve until a signal. The link's token ends with the process."""
    key = secrets.token_urlsafe(32)
    with listen(host, port) as listener:
        async with running(settings, None) as toolbox, Tokens(toolbox.engine) as tokens:
            # A browser sends no fragment to a server, nor in a Referer; and a cookie would go to every local port.
            link = f"{url_of(listener)}/#token={key}"
            print(f"The page is at {link}\nPress Ctrl-C to stop.", flush=True)
            if browser:  # In a thread, since a text browser would keep the call until it is closed.
                asyncio.get_running_loop().run_in_executor(None, webbrowser.open, link)
            await serve_until_signal(create(toolbox.engine, tokens, key), listener)
