"""Closes the connections of clients that are too slow, which uvicorn would keep for ever."""

from __future__ import annotations

import asyncio
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from agentpost.server import responses
from agentpost.server.middleware.rate_limit import RequestLimits
from agentpost.server.middleware.request_body import too_slow


class TimedConnection(H11Protocol):
    """HTTP/1.1 with a time limit on sending headers, and on leaving a response unread."""

    def __init__(self, limits: RequestLimits, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._limits = limits
        self._head: asyncio.TimerHandle | None = None
        self._timed: object = None
        self._stall: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """The time for the first headers starts."""
        super().connection_made(transport)
        self._time_head()

    def data_received(self, data: bytes) -> None:
        """The time for later headers starts with their first byte."""
        super().data_received(data)
        self._time_head()

    def pause_writing(self) -> None:
        """The client has stopped reading."""
        super().pause_writing()
        self._time_stall(self.transport.get_write_buffer_size())

    def resume_writing(self) -> None:
        """The client has caught up."""
        super().resume_writing()
        if self._stall:
            self._stall.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        """Nothing is left to time."""
        super().connection_lost(exc)
        for timer in filter(None, (self._head, self._stall)):
            timer.cancel()

    def _time_head(self) -> None:
        if self._head is not None and self._timed is not self.cycle:
            self._head.cancel()
            self._head = None
        if self._head is None and (self.cycle is None or self.cycle.response_complete):
            self._timed = self.cycle
            self._head = self.loop.call_later(self._limits.header_time, self._time_out)

    def _time_out(self) -> None:
        if self.conn.our_state is h11.IDLE and self.conn.trailing_data[0]:
            response = responses.failure(too_slow(self._limits), {"Connection": "close"})
            head = h11.Response(
                status_code=408, reason="Request Timeout", headers=response.raw_headers
            )
            self.transport.write(self.conn.send(head) + response.body)
        self.transport.close()

    def _time_stall(self, unsent: int) -> None:
        def check() -> None:
            if (left := self.transport.get_write_buffer_size()) < unsent:
                self._time_stall(left)
            else:
                self.transport.abort()

        self._stall = self.loop.call_later(self._limits.stall_time, check)
