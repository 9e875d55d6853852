"""The connections of one process, kept by psycopg_pool."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
import weakref
from typing import Any, Self

import psycopg
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from agentpost.store import sql
from agentpost.store.postgres import faults, opening
from agentpost.store.postgres.connection import Connection

TIMEOUT = 60.0
"""Seconds for which a transaction waits its turn."""

OUTAGE = 30.0
"""Seconds for which a server that has gone away is waited for."""

_READERS = 4

# What it would print on standard error reaches our callers as an error.
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())


class _Attempts:
    """How connecting goes. psycopg_pool does it in a thread, and tells its callers no cause."""

    reached = False
    failure: Exception | None = None
    failed_at = 0.0
    down_since: float | None = None


class Pooled(Connection):
    """A connection that reports to `_Attempts`, and knows where it belongs."""

    pool: ConnectionPool[Pooled] | None = None
    """Set while it is in use."""
    is_ready = False

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> Self:
        """Called by the pool's thread."""
        attempts: _Attempts = options["attempts"]
        try:
            connection = cls.open(conninfo)
        except Exception as error:
            attempts.failure, attempts.failed_at = error, time.monotonic()
            attempts.down_since = attempts.down_since or attempts.failed_at
            raise
        attempts.reached, attempts.failure, attempts.down_since = True, None, None
        return connection


class Pool:
    """One connection for a writer and a few for readers, opened when they are first needed."""

    def __init__(self, url: str, location: str) -> None:
        self._url, self.location = url, location
        self.writing = threading.Semaphore(1)
        self.reading = threading.Semaphore(_READERS)
        self._attempts = _Attempts()
        self._lock = threading.Lock()
        self._pool: ConnectionPool[Pooled] | None = None

    def take(self, *, create: bool = False) -> Pooled:
        """Return a connection on which there is a post office that we can use. It may be stale."""
        deadline = time.monotonic() + TIMEOUT
        while not (connection := self._get()).is_ready:
            try:
                found = opening.examine(connection, self.location)
                if found < sql.FORMAT and (found or create):
                    opening.upgrade(connection, self.location)
            except BaseException as error:
                connection.close()
                self.give_back(connection)
                if not faults.is_passing(error) or time.monotonic() > deadline:
                    raise faults.explain(error, self.location) from None
                time.sleep(0.05)
                continue
            if not found and not create:
                self.give_back(connection)
                raise faults.no_post_office(self.location)
            connection.is_ready = True
            break
        return connection

    def give_back(self, connection: Pooled) -> None:
        """Return a connection that is in no transaction, or is closed."""
        pool, connection.pool = connection.pool, None
        if pool is not None:
            pool.putconn(connection)

    def replace_all(self) -> None:
        """Hand out only new connections from now on."""
        if pool := self._pool:
            pool.drain()

    def close(self) -> None:
        """Close the connections, each once it is not in use. A later use opens new ones."""
        with self._lock:
            if self._pool is not None:
                self._pool = None
                self._close_pool()

    def abandon(self) -> None:
        """Drop the pool in a forked child, where its threads are gone and locks may be held."""
        if self._pool is not None:
            self._close_pool.detach()
            _inherited.append(self._pool)

    def _started(self) -> ConnectionPool[Pooled]:
        with self._lock:
            if self._pool is None or self._pool.closed:
                self._pool = ConnectionPool(
                    self._url,
                    connection_class=Pooled,
                    kwargs={"attempts": self._attempts},
                    min_size=0,
                    max_size=_READERS + 1,
                    num_workers=1,
                    reconnect_timeout=0,  # It tries again only while someone waits.
                    open=True,
                )
                # Also at exit, when the pool by itself would wait seconds for its threads.
                self._close_pool = weakref.finalize(self, _close, self._pool)
            return self._pool

    def _get(self) -> Pooled:
        attempts, started, pause = self._attempts, time.monotonic(), 0.02
        while True:
            pool = self._started()
            try:
                connection = pool.getconn(pause)
                connection.pool = pool
                return connection
            except (PoolTimeout, PoolClosed):
                pause = min(pause * 2, 0.5)
            if (error := attempts.failure) is None or attempts.failed_at < started:
                if time.monotonic() > started + TIMEOUT:
                    raise faults.busy(self.location, TIMEOUT)
            elif isinstance(error, psycopg.Error):
                # A server that has never answered is more likely a wrong URL than a restart.
                attempts.reached |= faults.is_restarting(error)
                is_over = time.monotonic() > (attempts.down_since or started) + OUTAGE
                if is_over or not attempts.reached or faults.is_refusal(error):
                    raise faults.cannot_connect(error, self.location)
            else:
                raise error


def _close(pool: ConnectionPool[Pooled]) -> None:
    # The garbage collector may call this in the pool's own thread, which cannot wait for itself.
    with contextlib.suppress(RuntimeError):
        pool.close(timeout=0.5)


_inherited: list[ConnectionPool[Pooled]] = []
