"""A postgresql:// URL as people are shown it."""

from __future__ import annotations

import re
from urllib.parse import unquote

from agentpost.errors import Invalid

# Split as libpq does: the user's part ends at the first "@", unless a "/" comes before it.
_PARTS = re.compile(r"(\w+://)(?:([^@/:]*)(:[^@/]*)?@)?([^?]*)\??(.*)", re.DOTALL)
_SHOWN = ("host", "hostaddr", "port", "dbname", "user", "service")


def shown(url: str) -> str:
    """Return the URL with no password. One whose password would be taken for a host is refused."""
    parts = _PARTS.fullmatch(url)
    if parts is None or not url.isprintable():
        raise malformed()
    scheme, user, _, place, query = parts.groups()
    pairs = [(unquote(pair.partition("=")[0]), pair) for pair in query.split("&")]
    stray = any("@" in name for name, _ in pairs)
    if stray or "@" in place or "?" in (user or "") or re.search(r"[?&]password=", parts[3] or ""):
        raise malformed()
    kept = "&".join(pair for name, pair in pairs if name in _SHOWN)
    return f"{scheme}{user + '@' if user else ''}{place}{'?' + kept if kept else ''}"


def malformed() -> Invalid:
    """Return the error for a URL that cannot be read.

    It quotes none of it, for any part may be secret.
    """
    return Invalid(
        "The PostgreSQL URL cannot be read.",
        "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with libpq's options. "
        'In a password, write "@" as %40, "/" as %2F, "%" as %25 and a space as %20.',
        code="invalid_url",
    )
