"""Signing in: the link that `serve` prints, and the cookie in which a browser keeps its token."""

from __future__ import annotations

import hashlib
import secrets
import threading
import weakref

from starlette.requests import Request
from starlette.responses import Response

from agentpost.errors import Refused
from agentpost.office.agents import tokens
from agentpost.server.middleware.auth import Auth

ROOT = "/dashboard"
"""Every page lies under it, so that the cookie goes to no other door."""

_REMEMBERED = 30 * 86400


class _Link:
    """A secret that dies with the server. At its first use it gets a token, which does not."""

    def __init__(self) -> None:
        self.secret = secrets.token_urlsafe(18)
        self.token = ""
        self.lock = threading.Lock()


_links: weakref.WeakKeyDictionary[Auth, _Link] = weakref.WeakKeyDictionary()


def sign_in_link(auth: Auth, base_url: str) -> str:
    """The link that signs a browser in as an operator. A fragment reaches no server's log."""
    return f"{base_url}{ROOT}/#token={_links.setdefault(auth, _Link()).secret}"


def token_for(auth: Auth, given: str) -> str:
    """The valid token behind a link's secret, a whole link, or a token. It blocks."""
    given, link = given.strip().rpartition("#token=")[2], _links.get(auth)
    if link and secrets.compare_digest(given.encode(errors="replace"), link.secret.encode()):
        with link.lock:
            if not link.token:
                note = "browsers signed in to the dashboard by its link"
                link.token = auth.desk.call(tokens.create_operator_token, note=note).secret
        given = link.token
    auth.authenticate(given)
    return given


def remembered(request: Request) -> str | None:
    """The browser's token."""
    return request.cookies.get(_cookie(request))


def owner(request: Request) -> str:
    """A mark for the browser's drafts, which changes with its token and gives none of it away."""
    return hashlib.sha256((remembered(request) or "").encode(errors="replace")).hexdigest()[:16]


def remember(request: Request, response: Response, token: str | None) -> None:
    """Have the browser keep the token where no script can read it; or, with None, forget it."""
    response.set_cookie(
        _cookie(request),
        token or "",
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


def _cookie(request: Request) -> str:
    # A browser shares cookies between ports, and two servers must not sign each other out.
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"agentpost_token_{port}" if port.isascii() and port.isdecimal() else "agentpost_token"
