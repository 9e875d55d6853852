"""One transaction, in as few round trips as its reads allow."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import psycopg

from agentpost.errors import Error
from agentpost.store import patience
from agentpost.store.interface import Mode, Row
from agentpost.store.postgres import dialect, faults, opening, pool
from agentpost.store.postgres.connection import Call, call

_MOST_CALLS = 500
_MOST_BYTES = 1 << 20


class Session:
    """Whatever returns no rows, BEGIN too, is sent along with the next query or with the commit."""

    memo: Any = None
    """Never handed on: others may have written meanwhile."""

    def __init__(self, connections: pool.Pool, mode: Mode) -> None:
        self._pool, self._mode = connections, mode
        self._deadline = time.monotonic() + pool.TIMEOUT
        self._unsent: list[Call] = []
        self._unsent_bytes = self._xid = 0
        self._begun = self._wrote = False
        self._connection: pool.Pooled | None = None
        self._turn = connections.reading if mode == "read" else connections.writing
        self._brief = None if mode == "read" else patience.brief(connections.location)
        if not self._turn.acquire(timeout=self._brief or pool.TIMEOUT):
            raise self._busy()
        self._open = True
        try:
            self._connection = connections.take()
        except BaseException:
            self._end()
            raise

    def _busy(self) -> Error:
        location = self._pool.location
        return patience.give_up(location) if self._brief else faults.busy(location, pool.TIMEOUT)

    def rows(self, query: str, parameters: Mapping[str, object]) -> list[Row]:
        """Run a named query."""
        statement, queued = dialect.statement(query), call(query, parameters)
        self._unsent.append(queued)
        self._wrote |= statement.writes
        if statement.returns_rows:
            return self._send()[-1]
        self._unsent_bytes += sum(map(len, filter(None, queued[2])))
        if len(self._unsent) >= _MOST_CALLS or self._unsent_bytes >= _MOST_BYTES:
            self._send()
        return []

    def put(self, query: str, row: object) -> None:
        """Run a named query on a row's fields."""
        self.rows(query, {name: getattr(row, name) for name in dialect.statement(query).parameters})

    def put_many(self, query: str, rows: Iterable[Row]) -> None:
        """Run a named query for each row of parameters."""
        names = dialect.statement(query).parameters
        self.run_many(query, (dict(zip(names, row, strict=True)) for row in rows))

    def run_many(self, query: str, parameters: Iterable[Mapping[str, object]]) -> None:
        """Run a named query for each set of parameters."""
        for each in parameters:
            self.rows(query, each)

    def commit(self, channels: Collection[str]) -> None:
        """Commit and notify. If the connection breaks meanwhile, find out what came of it."""
        if not (self._wrote or channels):
            self.rollback()
            return
        if not self._begun:
            self._send()
        signature = int.from_bytes(os.urandom(7))
        self._unsent.append(call("session.sign", {"xid": self._xid, "signature": signature}))
        if channels:
            self._unsent.append(call("session.ring", {"channels": " ".join(channels)}))
        self._unsent.append(call("session.commit", {}))
        try:
            self._run(self._unsent)
        except psycopg.Error as error:
            if not (faults.is_lost(error) and self._was_committed(signature)):
                raise faults.explain(error, self._pool.location) from None
        else:
            self._begun = False
        finally:
            self.rollback()

    def rollback(self) -> None:
        """End the session, undoing whatever is not committed."""
        try:
            if self._begun and self._connection is not None:
                with contextlib.suppress(psycopg.Error):  # Losing the connection undoes it too.
                    self._run([call("session.rollback", {})])
        finally:
            self._end()

    def _end(self) -> None:
        if self._open:
            self._open = False
            connection, self._connection = self._connection, None
            if connection is not None:
                self._pool.give_back(connection)
            self._turn.release()

    def _send(self) -> list[list[Row]]:
        calls, self._unsent, self._unsent_bytes = self._unsent, [], 0
        try:
            return self._run(calls) if self._begun else self._begin(calls)
        except psycopg.Error as error:
            raise faults.explain(error, self._pool.location) from None

    def _run(self, calls: list[Call]) -> list[list[Row]]:
        # It is ours again only once all has gone well, so a broken one is never used again.
        connection, self._connection = self._connection, None
        if connection is None:
            raise psycopg.OperationalError("the transaction has ended")
        try:
            found = connection.run(calls)
        except BaseException:
            connection.close()
            self._pool.give_back(connection)
            raise
        self._connection = connection
        return found

    def _begin(self, calls: list[Call]) -> list[list[Row]]:
        """Nothing has been read yet, so a stale connection can be replaced unnoticed."""
        reads = self._mode == "read"
        first = (
            [call("session.begin_read", {}), call("session.await_upgrade", {})]
            if reads
            else opening.take_lock(synced=self._mode == "synced", within=self._brief)
        )
        while True:
            try:
                self._begun = True
                found = self._run(first + calls)
                self._xid = 0 if reads else found[bool(self._brief)][0][1]
                return found
            except psycopg.Error as error:
                blocked = isinstance(error, psycopg.errors.LockNotAvailable)
                if blocked and (self._brief or time.monotonic() > self._deadline):
                    raise self._busy() from None
                if faults.is_of_schema(error) or faults.is_lost(error):
                    # The others will be as stale. A new one finds out if the schema has changed.
                    self._pool.replace_all()
                    self._connection = self._pool.take()
                    if not faults.is_lost(error) or time.monotonic() > self._deadline:
                        self._begun = False
                        raise
                elif blocked:
                    self._connection = self._pool.take()
                    with contextlib.suppress(psycopg.Error):
                        self._run([call("session.evict", {"idle": int(opening.IDLE * 1000)})])
                else:
                    raise

    def _was_committed(self, signature: int) -> bool:
        """Once the lock is ours again, the lost transaction is over, one way or the other."""
        self._deadline, self._brief = time.monotonic() + pool.TIMEOUT, None
        lost = self._xid
        try:
            receipt = self._begin([call("session.receipt", {"xid": lost})])[-1]
        except (Error, psycopg.Error):
            raise faults.unknown_outcome(self._pool.location) from None
        if receipt and receipt[0][0] > lost:  # The ring has come round since.
            raise faults.unknown_outcome(self._pool.location)
        return receipt == [(lost, signature)]
