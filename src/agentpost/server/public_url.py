"""The address by which others reach the server, as through a proxy or a tunnel."""

from __future__ import annotations

import contextlib
import re
from urllib.parse import urlsplit

from agentpost.errors import Invalid


def checked(url: str) -> str:
    """The URL without its last slash, so that a path can follow it."""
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
