"""Sends one request and reads its response.

Only asyncio uses httpx, since importing it would double the time that a command takes.
"""

from __future__ import annotations

import contextlib
import functools
import os
import ssl
from collections import deque
from collections.abc import Mapping
from http.client import HTTPConnection, HTTPMessage, HTTPSConnection
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from agentpost.errors import Invalid
from agentpost.remote import keepalive

_CONNECT_TIME = 5.0
_MOST_IDLE = 16


class Request(NamedTuple):
    """A request. Its `path` is relative to the server's URL."""

    method: str
    path: str
    headers: dict[str, str]
    body: bytes


class Response(NamedTuple):
    """A whole response."""

    status: int
    headers: HTTPMessage | Mapping[str, str]
    body: bytes


class NotConnected(Exception):
    """No connection was made, so nothing was sent. Its cause says why."""


class Transport:
    """Connections to one server. Safe across threads and forks."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url.strip())
            self._secure = parts.scheme == "https"
            self._host = (parts.hostname or "").encode("idna").decode()
            self._port = parts.port or (443 if self._secure else 80)
            if not self._host.isprintable() or " " in self._host or not self._host:
                raise ValueError
        except ValueError:
            raise Invalid(
                "The server's URL has no proper host and port.",
                "Give a URL such as http://127.0.0.1:7678, as `agentpost serve` printed it.",
                code="invalid_url",
            ) from None
        self._root = quote(parts.path.rstrip("/"), safe="/%", errors="replace")
        authority = f"[{self._host}]" if ":" in self._host else self._host
        authority += f":{parts.port}" if parts.port else ""
        self.location = f"{parts.scheme}://{authority}{self._root}"
        """The URL without a user, password or query."""
        self.reached = False
        """Whether a connection was ever made."""
        self.longest_poll = 300.0
        """For how long a request may be held open. It shrinks if something on the way cuts one."""
        self._idle: tuple[int, deque[HTTPConnection]] = (os.getpid(), deque())

    def exchange(self, request: Request, timeout: float) -> Response:
        """Send on a connection that is kept open. `timeout` limits each silence."""
        connection = self._connection()
        try:
            connection.sock.settimeout(timeout)
            # A server that refuses a request may answer and hang up before it has all arrived.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                method, path, headers, body = request
                connection.request(method, self._root + path, body, headers)
            with connection.getresponse() as got:
                response = Response(got.status, got.headers, got.read())
        except BaseException:
            connection.close()
            raise
        pid, idle = self._idle
        if connection.sock is not None and pid == os.getpid() and len(idle) < _MOST_IDLE:
            idle.append(connection)
        else:
            connection.close()
        return response

    async def exchange_async(self, request: Request, timeout: float) -> Response:
        """Send on a connection of its own, since one cannot be shared between event loops."""
        import httpx

        async def trace(step: str, details: object) -> None:
            self.reached |= step.startswith("http11.")

        times = httpx.Timeout(timeout, connect=_CONNECT_TIME).as_dict()
        # A bare transport follows no redirect, and takes no proxy from the environment.
        sender = httpx.AsyncHTTPTransport(verify=self._tls, socket_options=keepalive.OPTIONS)
        try:
            async with sender:
                response = await sender.handle_async_request(
                    httpx.Request(
                        request.method,
                        self.location + request.path,
                        headers=request.headers,
                        content=request.body,
                        extensions={"timeout": times, "trace": trace},
                    )
                )
                return Response(response.status_code, response.headers, await response.aread())
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL) as error:
            raise NotConnected from _system_error(error)
        except httpx.RequestError as error:
            raise _system_error(error) from None

    def close(self) -> None:
        """Close the idle connections. In a forked child, that leaves the parent's copies open."""
        (_, idle), self._idle = self._idle, (os.getpid(), deque())
        with contextlib.suppress(IndexError):
            while True:
                idle.pop().close()

    @functools.cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()

    def _connection(self) -> HTTPConnection:
        if self._idle[0] != os.getpid():
            self.close()
        with contextlib.suppress(IndexError):
            while not _is_open(connection := self._idle[1].pop()):
                connection.close()
            return connection
        if self._secure:
            connection = HTTPSConnection(
                self._host, self._port, timeout=_CONNECT_TIME, context=self._tls
            )
        else:
            connection = HTTPConnection(self._host, self._port, _CONNECT_TIME)
        try:
            connection.connect()
        except OSError as error:
            connection.close()
            raise NotConnected from error
        self.reached = True
        keepalive.keep_alive(connection.sock)
        return connection


def _is_open(connection: HTTPConnection) -> bool:
    """Whether an idle connection is open. It has nothing to read unless the server closed it."""
    try:
        connection.sock.settimeout(0)
        connection.sock.recv(1)
    except OSError as error:
        return isinstance(error, BlockingIOError | ssl.SSLWantReadError)
    return False


def _system_error(error: BaseException | None) -> OSError:
    """Return the socket's own error, from inside the errors that httpx wraps around it."""
    while error is not None:
        if isinstance(error, TimeoutError) or (isinstance(error, OSError) and error.errno):
            return error
        several = error.exceptions if isinstance(error, ExceptionGroup) else [None]
        error = several[0] or error.__cause__ or error.__context__
    return ConnectionError()
