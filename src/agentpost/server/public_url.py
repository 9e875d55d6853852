"""The address by which others reach the server, as through a proxy or a tunnel."""

from __future__ import annotations

import contextlib
import re
from urllib.parse import urlsplit

from starlette.requests import Request

from agentpost.errors import Invalid


def checked(url: str) -> str:
    """Check a public URL, and return it without its last slash, so that a path can follow."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if (
            parts.scheme in ("http", "https")
            and (parts.hostname or "").encode("idna")
            and parts.port != 0
            and url.isprintable()
            and not re.search(r"[\s@?#<>\"\\]", url)
        ):
            return parts.geturl().rstrip("/")
    raise Invalid(
        "The public URL must be http:// or https://, a host, and at most a port and a path.",
        "For example: --public-url https://post.example.org",
        code="invalid_url",
    )


def as_asked_for(request: Request) -> str:
    """Return the address that this request was made to, before any proxy passed it on.

    Anyone can send these headers, so the result may be shown only to whoever sent the request.
    """
    nearest_to_client = request.headers.get("forwarded", "").partition(",")[0]
    pairs = (pair.strip().partition("=") for pair in nearest_to_client.split(";"))
    said = {name.lower(): value.strip('"') for name, _, value in pairs}
    scheme, host = (
        said.get(name) or request.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip()
        for name in ("proto", "host")
    )
    url = request.base_url
    try:
        return checked(f"{scheme.lower() or url.scheme}://{host or url.netloc}")
    except Invalid:
        return str(url).rstrip("/")
