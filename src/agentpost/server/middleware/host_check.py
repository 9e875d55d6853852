"""Refuses a request for another host's name, or from a page of another origin."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from agentpost.errors import Refused


class HostCheck:
    """Wraps the application. The server answers to `names`, `host` and the machine's own names."""

    def __init__(self, app: ASGIApp, names: Iterable[str], host: str) -> None:
        self._app = app
        self._given = {_name_in(name) for name in names} - {""}
        self._names = {"localhost", _name_in(socket.gethostname()), _name_in(host), *self._given}
        self._names.discard("")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve one request."""
        self._check(Headers(scope=scope))
        await self._app(scope, receive, send)

    def _check(self, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _name_in(host)
        # A web page can make a name of its own point at this server, but it cannot do so with an
        # IP.
        if name not in self._names and not _is_address(name):
            raise Refused(
                f"This server does not answer to the name {name[:80]!r}.",
                "If that is its name, start it with: agentpost serve --allow-host NAME",
                code="unknown_host",
            )
        if origin is None or origin.lower().partition("://")[2] == host.lower():
            return
        # A proxy in front may have put its own Host in place of the browser's.
        if name in self._given or _name_in(origin) not in self._given:
            raise Refused(
                f"Pages from {origin[:80]!r} cannot use this server.",
                "Call it from a program, or from its own dashboard.",
                code="foreign_origin",
            )


def _name_in(address: str) -> str:
    try:
        name = urlsplit(address if "://" in address else f"//{address}").hostname or ""
        return name.removesuffix(".").encode("idna").decode()
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
