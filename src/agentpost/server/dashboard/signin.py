"""Signing in: the links, and the cookie in which a browser keeps its token.

A browser sends a cookie to every port of a host. So the token in it is sealed, for the dashboard
alone and with a key that the browser keeps for this port alone, and sends in a header.
"""

from __future__ import annotations

import hashlib
import secrets
import threading
import time
import weakref
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from agentpost.client import sign_in_links
from agentpost.errors import Refused
from agentpost.office.agents import sealed_tokens, tokens
from agentpost.server.middleware.auth import Auth

ROOT = "/dashboard"
"""Every page lies under it, so that the cookie goes to no other interface."""

KEY_WORKER = (Path(__file__).parent / "static/key-worker.js").read_bytes()

_REMEMBERED = 30 * 86400
_KEYLESS = "cookie "


class _Link:
    """A secret that dies with the server. At its first use it gets a token, which does not.

    The server also remembers which links of `agentpost dashboard` have been `used`.
    """

    def __init__(self) -> None:
        self.secret = secrets.token_urlsafe(18)
        self.token = ""
        self.used: set[sign_in_links.Ticket] = set()
        self.lock = threading.Lock()


_links: weakref.WeakKeyDictionary[Auth, _Link] = weakref.WeakKeyDictionary()


def sign_in_link(auth: Auth, base_url: str) -> str:
    """The link that signs a browser in as an operator. A fragment reaches no server's log."""
    return f"{base_url}{ROOT}/#token={_links.setdefault(auth, _Link()).secret}"


def token_for(auth: Auth, given: str) -> str:
    """The valid token behind a link's secret, a whole link, or a token. It blocks."""
    given, link = given.strip().rpartition("#token=")[2], _links.setdefault(auth, _Link())
    with link.lock:
        if sign_in_links.stands_for(given, link.secret):
            if not link.token:
                note = "browsers signed in to the dashboard by its link"
                link.token = auth.desk.call(tokens.create_operator_token, note=note).secret
            given = link.token
        elif ticket := sign_in_links.ticket(given):
            given, now = auth.unseal(ticket.sealed, ticket.purpose), time.time()
            link.used = {each for each in link.used if each.expires > now}
            if ticket.expires <= now or ticket in link.used:
                raise tokens.unauthorized("This link was used already, or is too old.")
            link.used.add(ticket)
    auth.authenticate(given)
    return given


def remembered(auth: Auth, request: Request) -> str:
    """The browser's token. Raises `Refused` if it has none. It blocks."""
    return auth.unseal(request.cookies.get(_cookie(request), ""), _purpose(request), _KEYLESS)


def owner(request: Request) -> str:
    """A mark for the browser's drafts, which changes with its token and gives none of it away."""
    id = request.cookies.get(_cookie(request), "").partition(".")[0]
    return hashlib.sha256(id.encode(errors="replace")).hexdigest()[:16]


def remember(request: Request, response: Response, token: str | None) -> None:
    """Have the browser keep the token where no script can read it; or, with None, forget it."""
    response.set_cookie(
        _cookie(request),
        sealed_tokens.seal(token, _purpose(request)) if token else "",
        max_age=_REMEMBERED if token else 0,
        path=ROOT,
        secure=request.headers.get("origin", f"{request.url.scheme}:").startswith("https:"),
        httponly=True,
        samesite="lax",
    )


def require_own_page(request: Request) -> None:
    """Refuse a change that another site has set off. No page can add a header to such a request."""
    site = request.headers.get("sec-fetch-site", "same-origin")
    if request.headers.get("x-requested-with") != "agentpost" or site != "same-origin":
        raise Refused(
            "Only the dashboard's own pages can do this.",
            "Reload the page. A program uses the HTTP API.",
            code="foreign_origin",
        )


def _purpose(request: Request) -> str:
    return _KEYLESS + request.headers.get("agentpost-browser-key", "")


def _cookie(request: Request) -> str:
    # A browser shares cookies between ports, and two servers must not sign each other out.
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"agentpost_token_{port}" if port.isascii() and port.isdecimal() else "agentpost_token"
