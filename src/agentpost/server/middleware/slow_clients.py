"""Closes the connections of clients that are too slow, which uvicorn would keep for ever.

`TimedConnection` sees a connection's bytes through asyncio's protocol methods, and `with_timing`
tells it through ASGI when a request begins and ends. Neither reads uvicorn's own state.
"""

from __future__ import annotations

import asyncio
from typing import Any, cast

import h11
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from agentpost.server import responses
from agentpost.server.middleware.rate_limit import RequestLimits
from agentpost.server.middleware.request_body import too_slow

_CONNECTION = "timed_connection"
"""The key under which a request's `state` has its connection."""


class TimedConnection(asyncio.Protocol):
    """Wraps uvicorn's HTTP/1.1, and limits the time to send headers and to read a response."""

    _transport: asyncio.Transport

    def __init__(self, limits: RequestLimits, app_state: dict[str, Any], **others: Any) -> None:
        self._limits = limits
        self._http = H11Protocol(app_state={**app_state, _CONNECTION: self}, **others)
        self._request: Scope | None = None
        self._has_sent_data = False
        self._header_timer: asyncio.TimerHandle | None = None
        self._stall_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        """Start the time for the first request's headers."""
        self._transport = cast(asyncio.Transport, transport)
        self._http.connection_made(self._transport)
        self._start_header_timer()

    def data_received(self, data: bytes) -> None:
        """Start the time for a later request's headers at their first byte."""
        self._has_sent_data = True
        if self._request is None and self._header_timer is None:
            self._start_header_timer()
        self._http.data_received(data)

    def pause_writing(self) -> None:
        """Start the time in which the client must go on reading."""
        self._http.pause_writing()
        self._start_stall_timer()

    def resume_writing(self) -> None:
        """Stop that time, since the client has caught up."""
        self._http.resume_writing()
        if self._stall_timer:
            self._stall_timer.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        """Stop both timers."""
        self._http.connection_lost(exc)
        for timer in (self._header_timer, self._stall_timer):
            if timer:
                timer.cancel()

    def begin(self, request: Scope) -> None:
        """Note that a request's headers have all arrived."""
        self._request = request
        if self._header_timer:
            self._header_timer.cancel()
            self._header_timer = None

    def end(self, request: Scope) -> None:
        """Note that a request has been answered. The next one may have begun already."""
        if self._request is request:
            self._request = None

    def _start_header_timer(self) -> None:
        loop = asyncio.get_running_loop()
        self._header_timer = loop.call_later(self._limits.header_time, self._refuse)

    def _refuse(self) -> None:
        if self._has_sent_data:
            response = responses.failure(too_slow(self._limits), {"Connection": "close"})
            start = h11.Response(
                status_code=408, reason="Request Timeout", headers=response.raw_headers
            )
            self._transport.write(h11.Connection(h11.SERVER).send(start) + response.body)
        self._transport.close()

    def _start_stall_timer(self) -> None:
        unsent = self._transport.get_write_buffer_size()

        def check() -> None:
            if self._transport.get_write_buffer_size() < unsent:
                self._start_stall_timer()
            else:
                self._transport.abort()

        self._stall_timer = asyncio.get_running_loop().call_later(self._limits.stall_time, check)


def with_timing(wrapped: ASGIApp) -> ASGIApp:
    """Wrap an application, so that each request tells its connection when it begins and ends."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        connection: TimedConnection = scope["state"][_CONNECTION]

        async def send_and_note_end(message: Message) -> None:
            await send(message)
            if message["type"] == "http.response.body" and not message.get("more_body"):
                connection.end(scope)

        connection.begin(scope)
        try:
            await wrapped(scope, receive, send_and_note_end)
        finally:
            connection.end(scope)

    return app
