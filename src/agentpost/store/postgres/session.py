"""One transaction, in as few round trips as its reads allow."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Collection, Iterable, Mapping, Set, ValuesView
from typing import Any

import psycopg

from agentpost.errors import Error
from agentpost.store import lock_wait
from agentpost.store.interface import Mode, NeedsTurn, Row
from agentpost.store.postgres import dialect, faults, opening, pool
from agentpost.store.postgres.connection import Call, Take, call, call_with

_MOST_BYTES = 16 << 20
"""Writes are kept back up to so much memory, of which each takes its values and `_OVERHEAD`."""
_OVERHEAD = 1000
_SETS = (list, Set, dict, ValuesView)


_Question = tuple[bytes, tuple[object, ...]]
"""A statement's text, and the values of its parameters."""


class _Result:
    """A query's rows, which are None until it has been sent."""

    rows: list[Row] | None = None


def _question(statement: dialect.Statement, parameters: Mapping[str, object]) -> _Question:
    values = [parameters[name] for name in statement.parameters]
    return statement.text, tuple(
        [tuple(each) if isinstance(each, _SETS) else each for each in values]
    )


class Session:
    """Whatever returns no rows, BEGIN too, is sent along with the next query or with the commit."""

    memo: Any = None
    """Never handed on: others may have written meanwhile."""

    def __init__(self, connections: pool.Pool, mode: Mode) -> None:
        self._pool, self._mode = connections, mode
        self._deadline = time.monotonic() + pool.TIMEOUT
        self._unsent: list[tuple[Call, _Result | None]] = []
        self._expected: dict[_Question, _Result] = {}
        self._unsent_bytes = self._xid = 0
        self._begun = self._wrote = False
        self._connection: pool.Pooled | None = None
        self._locks = mode in ("write", "synced")
        self._turn = connections.writing if self._locks else connections.reading
        self._brief = lock_wait.brief(connections.location) if self._locks else None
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
        return lock_wait.give_up(location) if self._brief else faults.busy(location, pool.TIMEOUT)

    def rows(self, query: str, parameters: Mapping[str, object]) -> list[Row]:
        """Run a named query, unless it was expected and nothing has been written since."""
        statement = dialect.statement(query)
        question = _question(statement, parameters)
        if statement.writes or not statement.returns_rows:
            return self._write(statement, question)
        result = self._expected.get(question) or self._queue(question)
        if result.rows is None:
            self._send()
        return list(result.rows or ())

    def stream(self, query: str, parameters: Mapping[str, object], take: Take) -> None:
        """Run a named query, and hand on each row as it arrives, unless it was expected."""
        statement = dialect.statement(query)
        question = _question(statement, parameters)
        if statement.writes or not self._begun or question in self._expected:
            for row in self.rows(query, parameters):
                take(row)
        else:
            self._queue(question)
            self._send(take)

    def expect(self, query: str, parameters: Mapping[str, object]) -> None:
        """Send a query along with the next."""
        question = _question(dialect.statement(query), parameters)
        if question not in self._expected:
            self._expected[question] = self._queue(question)

    def _queue(self, question: _Question) -> _Result:
        result = _Result()
        self._unsent.append((call_with(*question), result))
        return result

    def _write(self, statement: dialect.Statement, question: _Question) -> list[Row]:
        if statement.needs_lock and self._mode == "light":
            raise NeedsTurn
        if statement.writes:
            self._expected.clear()
            self._wrote = True
        queued = call_with(*question)
        result = _Result() if statement.returns_rows else None
        self._unsent.append((queued, result))
        self._unsent_bytes += _OVERHEAD + sum(map(len, filter(None, queued[2])))
        if result or self._unsent_bytes >= _MOST_BYTES:
            self._send()
        return (result and result.rows) or []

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

    def erase_after_commit(self) -> None:
        """Do nothing, since the server reclaims deleted rows in its own time."""

    def commit(self, channels: Collection[str]) -> None:
        """Commit and notify. If the connection breaks meanwhile, find out what came of it."""
        if not (self._wrote or channels):
            self.rollback()
            return
        if not self._begun:
            self._send()
        signature = int.from_bytes(os.urandom(7))
        calls = [queued for queued, result in self._unsent if result is None]
        if self._locks:  # What a light transaction writes does no harm if it is written twice.
            calls.append(call("session.sign", {"xid": self._xid, "signature": signature}))
        if channels:
            calls.append(call("session.ring", {"channels": " ".join(channels)}))
        try:
            self._run([*calls, call("session.commit", {})])
        except psycopg.Error as error:
            if not (self._locks and faults.is_lost(error) and self._was_committed(signature)):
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

    def _send(self, take: Take | None = None) -> None:
        unsent, self._unsent, self._unsent_bytes = self._unsent, [], 0
        calls = [queued for queued, _ in unsent]
        try:
            found = self._run(calls, take) if self._begun else self._begin(calls)
        except psycopg.Error as error:
            raise faults.explain(error, self._pool.location) from None
        for _, result in reversed(unsent):
            if result:
                result.rows = found.pop()

    def _run(self, calls: list[Call], take: Take | None = None) -> list[list[Row]]:
        # It is ours again only once all has gone well, so a broken one is never used again.
        connection, self._connection = self._connection, None
        if connection is None:
            raise psycopg.OperationalError("the transaction has ended")
        try:
            found = connection.run(calls, take)
        except BaseException:
            connection.close()
            self._pool.give_back(connection)
            raise
        self._connection = connection
        return found

    def _begin(self, calls: list[Call]) -> list[list[Row]]:
        """Begin the transaction.

        Nothing has been read yet, so a stale connection can be replaced.
        """
        first = opening.begin(self._mode, self._brief)
        while True:
            try:
                self._begun = True
                found = self._run(first + calls)
                self._xid = found[1][0][1] if self._locks else 0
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
