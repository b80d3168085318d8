"""JSON in and out of our own routes, and the one shape of their errors."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from cen_core.domain.errors import CenError, InputError
from cen_server.http.tokens import ForbiddenError

MAX_BODY_BYTES = 16 << 20


def reply(data: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    # A lone surrogate in an id that is echoed becomes its JSON escape again.
    body = json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
    return Response(body, status, headers, "application/json")


def refusal(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply({"detail": {"reason": reason}}, status, headers)


def explained(error: CenError | HTTPException) -> Response:
    """Return the reply for an error. What the storage or a model fails at may work on a retry."""
    match error:
        case HTTPException():
            return refusal(error.status_code, error.detail, error.headers)
        case InputError():
            return refusal(400, str(error))
        case ForbiddenError():
            return refusal(403, str(error))
    return refusal(503, str(error), {"Retry-After": "2"})


async def read_object(request: Request) -> dict[str, Any]:
    """Return the request's body. Raise InputError if it is no JSON object, and HTTPException if it is too large."""
    too_large = HTTPException(413, f"A request's body is at most {MAX_BODY_BYTES >> 20} MB.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    try:
        data = json.loads(body, strict=False)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise InputError("The body must be a JSON object.")
    return data
