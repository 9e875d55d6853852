"""A process's connections to one database: opening them, and making the post office there."""

from __future__ import annotations

import threading
import time

import psycopg

from agentpost.errors import Unavailable
from agentpost.store import sql
from agentpost.store.postgres import dialect, faults
from agentpost.store.postgres.connection import Call, Connection, call

PATIENCE = 60.0
"""Seconds for which a transaction waits its turn."""

IDLE = 15.0
"""Seconds for which the holder of the write lock may be silent before its session is ended."""

OUTAGE = 30.0
"""Seconds for which a server that has gone away is waited for."""

_READERS = 4


def take_lock(*, synced: bool) -> list[Call]:
    """The calls that begin a write. Their one row has the transaction's id in second place."""
    locking = {"synced": synced, "idle": int(IDLE * 1000)}
    return [call("session.begin_write", {}), call("session.lock", locking)]


class Pool:
    """One connection for a writer and a few for readers, opened when they are first needed.

    It starts no thread, so a short command pays for nothing, and a fork loses nothing.
    """

    def __init__(self, url: str, location: str) -> None:
        self._url, self.location = url, location
        self.writing = threading.Semaphore(1)
        self.reading = threading.Semaphore(_READERS)
        self._idle: list[Connection] = []
        self._reached = False
        self._down_since: float | None = None

    def take(self, *, create: bool = False) -> Connection:
        """A connection on which there is a post office of the current format. It may be stale."""
        try:
            return self._idle.pop()
        except IndexError:
            pass
        deadline = time.monotonic() + PATIENCE
        while True:
            connection = self._connect()
            try:
                self._prepare(connection, create)
                return connection
            except BaseException as error:
                connection.close()
                passing = faults.is_lost(error) or isinstance(
                    error, psycopg.errors.LockNotAvailable
                )
                if not passing or time.monotonic() > deadline:
                    raise faults.explain(error, self.location) from None
                time.sleep(0.05)

    def give_back(self, connection: Connection) -> None:
        """Keep a connection that is in no transaction."""
        self._idle.append(connection)

    def close(self) -> None:
        """Close the connections that are not in use."""
        while True:
            try:
                self._idle.pop().close()
            except IndexError:
                return

    def _connect(self) -> Connection:
        pause = 0.02
        while True:
            try:
                connection = Connection(self._url)
                self._reached, self._down_since = True, None
                return connection
            except psycopg.Error as error:
                # A server that has never answered is more likely a wrong URL than a restart.
                self._reached |= faults.is_restarting(error)
                since = self._down_since = self._down_since or time.monotonic()
                waiting = self._reached and time.monotonic() < since + OUTAGE
                if not waiting or faults.is_refusal(error):
                    raise faults.cannot_connect(error, self.location) from None
            time.sleep(pause)
            pause = min(pause * 2, 0.5)

    def _prepare(self, connection: Connection, create: bool) -> None:
        ((encoding, exists, _),) = connection.rows(
            "session.configure", lock_timeout=int(IDLE * 1000) + 1000
        )
        if encoding != "UTF8":
            raise Unavailable(
                f"The database at {self.location} has the encoding {encoding}, not UTF8.",
                "Have one made that holds any text: createdb -E UTF8 -T template0 NAME",
                code="wrong_encoding",
            )
        if not exists and not create:
            raise faults.no_post_office(self.location)
        if not exists or self._format(connection) < sql.FORMAT:
            connection.run(take_lock(synced=True))
            ((has_schema, exists),) = connection.rows("session.found")
            if not has_schema:
                connection.script("CREATE SCHEMA agentpost")
            if steps := dialect.schema_steps(self._format(connection) if exists else 0):
                connection.script(steps)
            connection.rows("session.commit")

    def _format(self, connection: Connection) -> int:
        ((found,),) = connection.rows("session.format")
        sql.refuse_newer(found, self.location)
        return int(found)
