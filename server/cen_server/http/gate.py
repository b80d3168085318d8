"""The Host, Origin, token and rate checks, in front of every route but `/health`."""

import asyncio
import hmac
import ipaddress
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import urlsplit

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cen_core.domain.errors import CenError
from cen_core.domain.settings import Settings
from cen_server.http.replies import explained, refusal
from cen_server.http.tokens import EVERYTHING, Grant, Tokens, digest_of
from cen_server.protocol import PERMIT, internal_error


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or ((address := _address(host)) is not None and address.is_loopback)


def grant_of(request: Request) -> Grant:
    grant: Grant = request.scope[PERMIT]
    return grant


class Gate:
    """Lets a request through with its `Grant` in the scope, and turns what a route raises into a reply.

    `keys` are secrets that need no look-up, besides the setting `token`. Paths that are `public` hold no data, and
    need no token. With `anonymous`, none is needed on loopback, as long as there is no key and none was ever made.
    """

    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        tokens: Tokens,
        keys: Mapping[str, Grant] | None = None,
        public: Collection[str] = (),
        *,
        anonymous: bool = False,
    ) -> None:
        self._anonymous = anonymous and is_loopback(settings.host)
        self._app, self._settings, self._tokens, self._public = app, settings, tokens, public
        master = {settings.token.get_secret_value(): EVERYTHING} if settings.token else {}
        self._keys = {digest_of(secret): grant for secret, grant in {**(keys or {}), **master}.items()}
        self._inner: ASGIApp = self._authorised
        if settings.allowed_origins:  # A browser asks first, and sends no token with that question.
            self._inner = CORSMiddleware(self._inner, settings.allowed_origins, ["*"], ["*"], expose_headers=["*"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == "/health":
            await self._app(scope, receive, send)
        elif refused := self._foreign(Headers(scope=scope)):
            await refusal(*refused)(scope, receive, send)
        else:
            await self._inner(scope, receive, send)

    def _foreign(self, headers: Headers) -> tuple[int, str] | None:
        """A page in the user's browser must not reach the server, whether by its address or by rebinding a name."""
        settings, host, origin = self._settings, headers.get("host", ""), headers.get("origin")
        name = _hostname(f"//{host}")
        # Rebinding needs a name, so an address is safe as a Host.
        if not (is_loopback(name) or _address(name) or _lower([name, host]) & _lower(settings.allowed_hosts)):
            return 421, "This Host is not allowed. Add it to the setting `allowed_hosts`."
        if origin is not None and origin not in (f"http://{host}", f"https://{host}", *settings.allowed_origins):
            return 403, "This Origin is not allowed. Add it to the setting `allowed_origins`."
        return None

    async def _authorised(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def sending(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            if scope["path"] not in self._public:
                digest, scope[PERMIT] = await self._identify(Headers(scope=scope))
                # With this, the SDK keeps an SSE session to the token that opened it.
                scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=digest.hex(), scopes=[]))
            await self._app(scope, receive, sending)
            return
        except ClientDisconnect:
            return
        except asyncio.CancelledError:  # Only a stop that has run out of time does this, and the task ends here.
            failure = refusal(503, "The server is stopping.", {"Retry-After": "2"})
        except (CenError, HTTPException) as error:
            failure = explained(error)
        except Exception as error:  # noqa: BLE001 - the caller gets an answer, and the log gets the place
            failure = refusal(500, internal_error(error))
        if not started:
            await failure(scope, receive, send)

    async def _identify(self, headers: Headers) -> tuple[bytes, Grant]:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        given = given if scheme.lower() in ("bearer", "token") else headers.get("x-api-key", "")
        secret = given.strip().encode("latin-1").decode(errors="replace")
        for digest, grant in self._keys.items():
            if hmac.compare_digest(digest, digest_of(secret)):
                return digest, grant
        if secret and (token := await self._tokens.find(secret)):
            if wait := await self._tokens.spend(token):
                reason = f"This token may make {token.grant.rate} requests a minute."
                raise HTTPException(429, reason, {"Retry-After": str(wait)})
            return token.digest, token.grant
        if self._keys or not self._anonymous or await self._tokens.exist():
            raise HTTPException(401, "Send a valid token: `Authorization: Bearer ...`.", {"WWW-Authenticate": "Bearer"})
        return b"", EVERYTHING


def _lower(names: Sequence[str]) -> set[str]:
    return {name.lower() for name in names}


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
