"""The Host, Origin and token checks, in front of every route but `/health`."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from cen_core.settings import Settings


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or ((address := _address(host)) is not None and address.is_loopback)


class Gate:
    """A page in the user's browser must not reach the server, whether by its address or by rebinding a name to it."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_open = scope["type"] == "lifespan" or scope["path"] == "/health"
        refusal = None if is_open else self._refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        settings, host, origin = self._settings, headers.get("host", ""), headers.get("origin")
        name = _hostname(f"//{host}")
        # Rebinding needs a name, so an address is safe as a Host.
        if not (
            is_loopback(name) or _address(name) or {name, host.lower()} & set(map(str.lower, settings.allowed_hosts))
        ):
            return JSONResponse({"error": "This Host is not allowed. Add it to the setting `allowed_hosts`."}, 421)
        if origin is not None and origin not in (f"http://{host}", f"https://{host}", *settings.allowed_origins):
            return JSONResponse({"error": "This Origin is not allowed. Add it to the setting `allowed_origins`."}, 403)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        wanted = settings.token and settings.token.get_secret_value().encode()
        if wanted and not (scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode("latin-1"), wanted)):
            return JSONResponse(
                {"error": "Send a valid token: `Authorization: Bearer ...`."}, 401, {"WWW-Authenticate": "Bearer"}
            )
        return None


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
