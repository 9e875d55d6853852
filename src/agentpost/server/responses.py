"""Results, errors and files as HTTP responses."""

from __future__ import annotations

from urllib.parse import quote

from starlette.responses import Response

from agentpost import errors
from agentpost.remote import wire

_BY_CODE = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_allowed": 403,
    "not_yours": 403,
    "foreign_origin": 403,
    "wrong_method": 405,
    "too_slow": 408,
    "newer_server": 409,
    "too_large": 413,
    "response_too_large": 413,
    "unknown_host": 421,
    "too_many_requests": 429,
}
_BY_CLASS = {
    errors.Invalid: 400,
    errors.NotFound: 404,
    errors.Refused: 409,
    errors.StaleClaim: 409,
    errors.Unavailable: 503,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}
PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def status_of(error: errors.Error) -> int:
    """Return the HTTP status for an error."""
    by_class = (status for kind, status in _BY_CLASS.items() if isinstance(error, kind))
    return _BY_CODE.get(error.code) or next(by_class, 500)


def result(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """Return a value as JSON, in the form that the commands print with --json."""
    body = wire.encode(value) + b"\n"
    headers = {**PRIVATE, wire.VERSION: str(wire.PROTOCOL), **(headers or {})}
    return Response(body, status, headers, "application/json")


def failure(error: errors.Error, headers: dict[str, str] | None = None) -> Response:
    """Return an error as JSON. A header names its class, for the remote client."""
    status = status_of(error)
    headers = {wire.ERROR: wire.class_name(error), **_HEADERS.get(status, {}), **(headers or {})}
    return result({"error": error.to_json()}, status, headers)


def download(name: str, media_type: str, content: bytes) -> Response:
    """Return an attachment that a browser saves and never runs, whatever its stated type."""
    headers = {
        "Content-Type": media_type.strip() or "application/octet-stream",
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "Cross-Origin-Resource-Policy": "same-origin",
    }
    return Response(content, headers=PRIVATE | headers)
