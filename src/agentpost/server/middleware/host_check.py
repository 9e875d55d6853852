"""What every request passes first: the checks of Host and Origin, and the last catch of errors."""

from __future__ import annotations

import asyncio
import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agentpost.errors import Error, Refused, Unavailable
from agentpost.server import responses
from agentpost.server.middleware.auth import log


class Guard:
    """Wraps the application. It answers to `names`, to its `host` and to the machine's names."""

    def __init__(self, app: ASGIApp, names: Iterable[str], host: str) -> None:
        self._app = app
        self._given = {_name_in(name) for name in names} - {""}
        self._names = {"localhost", _name_in(socket.gethostname()), _name_in(host), *self._given}
        self._names.discard("")
        self._open: set[asyncio.Timeout] = set()
        self._stopping = False

    def stop(self) -> None:
        """End the long polls and streams, so that the server need not wait for them."""
        self._stopping = True
        for request in self._open:
            if not request.expired():
                request.reschedule(asyncio.get_running_loop().time() + 0.1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve one request."""
        last: Message | None = None

        async def noting(message: Message) -> None:
            nonlocal last
            last = message
            await send(message)

        try:
            self._check(Headers(scope=scope))
            await self._until_stopped(scope, receive, noting)
            return
        except Error as error:
            failure = error
        except Exception:
            log.exception("A request to %r failed.", scope["path"][:200])
            failure = Error("The server has a fault.", "Its log says more.", code="server_fault")
        if last is None:
            await responses.failure(failure)(scope, receive, send)
        elif last["type"] == "http.response.start" or last.get("more_body"):
            await send({"type": "http.response.body"})

    async def _until_stopped(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = asyncio.timeout(0.1 if self._stopping else None)
        try:
            async with request:
                self._open.add(request)
                await self._app(scope, receive, send)
        except TimeoutError:
            if not request.expired():
                raise
            hint = "Try again; a message under the same key, since it may have been stored."
            raise Unavailable("The server is stopping.", hint, code="stopping") from None
        finally:
            self._open.discard(request)

    def _check(self, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _name_in(host)
        # A web page can point a name of its own at this server, but not an address.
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
