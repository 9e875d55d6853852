"""The doorbell over LISTEN: one connection and one thread feed all the bells of a process."""

from __future__ import annotations

import contextlib
import selectors
import socket
import threading
from collections.abc import Callable

import psycopg
from psycopg.sql import SQL, Identifier

from agentpost.store.interface import Row
from agentpost.store.postgres.connection import connect, is_pooled
from agentpost.store.postgres.dialect import statement

_PREFIX = "agentpost_"
_POLL = 0.2


class Bell:
    """One waiter's bell."""

    def __init__(self, take_down: Callable[[Bell], None]) -> None:
        self._take_down = take_down
        self._rung = threading.Event()
        self._wake: Callable[[], object] | None = None

    def ring(self) -> None:
        """Wake the waiter, from any thread."""
        self._rung.set()
        if wake := self._wake:
            with contextlib.suppress(RuntimeError):  # Its event loop has closed.
                wake()

    def wait(self, seconds: float) -> None:
        """Sleep until it rings."""
        self._rung.wait(seconds)
        self._rung.clear()

    async def wait_async(self, seconds: float) -> None:
        """Wait as `wait` does, but on the event loop."""
        import asyncio

        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        self._wake = lambda: loop.call_soon_threadsafe(woken.set)
        timer = loop.call_later(seconds, woken.set)
        try:
            if not self._rung.is_set():
                await woken.wait()
        finally:
            self._wake = None
            timer.cancel()
        self._rung.clear()

    def close(self) -> None:
        """Stop listening."""
        self._take_down(self)


class Listener:
    """Hanging a bell never waits for the server. Instead it rings once its channel is heard."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._lock = threading.Lock()
        self._bells: dict[str, set[Bell]] = {}
        self._nudge: socket.socket | None = None
        self._closing = False

    def bell(self, channel: str) -> Bell:
        """Return a bell on the channel.

        The channel stays listened to, since its waiter will be back.
        """
        name = _PREFIX + channel
        bell = Bell(lambda bell: self._take_down(name, bell))
        with self._lock:
            is_new, self._closing = name not in self._bells, False
            self._bells.setdefault(name, set()).add(bell)
            if self._nudge is None:
                self._nudge, nudged = socket.socketpair()
                self._nudge.setblocking(False)
                threading.Thread(
                    target=self._serve, args=(nudged,), name="agentpost-listen", daemon=True
                ).start()
            elif is_new:
                with contextlib.suppress(BlockingIOError):
                    self._nudge.send(b"!")
        return bell

    def close(self) -> None:
        """Hang up, now or when the last waiter has left."""
        with self._lock:
            self._closing = True
            self._stop_if_unused()

    def _take_down(self, name: str, bell: Bell) -> None:
        with self._lock:
            self._bells.get(name, set()).discard(bell)
            if self._closing:
                self._stop_if_unused()

    def _stop_if_unused(self) -> None:
        if self._nudge is not None and not any(self._bells.values()):
            with contextlib.suppress(OSError):
                self._nudge.shutdown(socket.SHUT_WR)  # A forked child may hold a copy of it.
            self._nudge.close()
            self._nudge = None
            self._bells.clear()

    def _ring(self, name: str) -> None:
        with self._lock:
            bells = list(self._bells.get(name, ()))
        for bell in bells:
            bell.ring()

    def _serve(self, nudged: socket.socket) -> None:
        with nudged:
            while True:
                with (
                    contextlib.suppress(psycopg.Error),
                    contextlib.closing(connect(self._url, psycopg.connect)) as c,
                ):
                    ((*_, process),) = c.execute(statement("session.server").text)
                    (self._poll if is_pooled(c, process) else self._listen)(c, nudged)
                    return
                nudged.settimeout(0.5)
                with contextlib.suppress(TimeoutError):
                    if not nudged.recv(4096):
                        return

    def _poll(self, connection: psycopg.Connection[Row], nudged: socket.socket) -> None:
        """Behind a pooler, LISTEN would stay with the session, and reach other programs."""
        known = None
        nudged.settimeout(_POLL)
        while True:
            if known != (known := connection.execute(statement("session.latest").text).fetchall()):
                with self._lock:
                    names = list(self._bells)
                for name in names:
                    self._ring(name)
            with contextlib.suppress(TimeoutError):
                if not nudged.recv(4096):
                    return

    def _listen(self, connection: psycopg.Connection[Row], nudged: socket.socket) -> None:
        heard: set[str] = set()
        connection.add_notify_handler(lambda notice: self._ring(notice.channel))
        with selectors.DefaultSelector() as selector:
            selector.register(nudged, selectors.EVENT_READ)
            selector.register(connection.fileno(), selectors.EVENT_READ)
            while True:
                with self._lock:
                    new = self._bells.keys() - heard
                if new:
                    listens = (SQL("LISTEN {}").format(Identifier(name)) for name in new)
                    connection.execute(SQL(";").join(listens))
                    heard |= new
                for name in new:  # For whatever was missed until now.
                    self._ring(name)
                if not self._relay(connection, selector, nudged):
                    return

    def _relay(
        self,
        connection: psycopg.Connection[Row],
        selector: selectors.BaseSelector,
        nudged: socket.socket,
    ) -> bool:
        """Pass notifications on until there is a new channel (True), or it is time to stop."""
        while True:
            while notice := connection.pgconn.notifies():
                self._ring(notice.relname.decode())
            if any(key.fileobj is nudged for key, _ in selector.select()):
                return bool(nudged.recv(4096))
            connection.pgconn.consume_input()
