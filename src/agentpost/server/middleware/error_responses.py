"""The outermost layer: turns an error, a fault or the server's stopping into a response."""

from __future__ import annotations

import asyncio

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agentpost.errors import Error, Unavailable
from agentpost.server import responses
from agentpost.server.browser_language import language_of
from agentpost.server.middleware.auth import log

_FOR_PEOPLE = ("/dashboard/", "/alert/")


def logged_fault(path: str) -> Error:
    """Log the exception that is being handled, and return the error that the client is shown."""
    shown = "/alert/…" if path.startswith("/alert/") else path  # An alert's path is a secret.
    log.exception("A request to %r failed.", shown[:200])
    return Error("The server has a fault.", "Its log says more.", code="server_fault")


class ErrorResponses:
    """Wraps the application, so that every request gets a response even if it fails."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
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
            await self._until_stopped(scope, receive, noting)
            return
        except Error as error:
            failure = error
        except Exception:
            failure = logged_fault(scope["path"])
        if last is None:
            if scope["path"].startswith(_FOR_PEOPLE):
                failure = language_of(HTTPConnection(scope)).error(failure)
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
            hint = "Try again. A message may have been stored, so send it with the same key."
            raise Unavailable("The server is stopping.", hint, code="stopping") from None
        finally:
            self._open.discard(request)
