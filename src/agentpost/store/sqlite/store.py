"""Connections and transactions on the SQLite file."""

from __future__ import annotations

import contextlib
import functools
import operator
import os
import re
import threading
import time
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import apsw

from agentpost.errors import Unavailable
from agentpost.store import lock_wait, sql
from agentpost.store.interface import Bell, Mode, Row
from agentpost.store.sqlite import database, doorbell
from agentpost.store.sqlite.writelock import WriteLock

QUERIES = sql.Queries(os.path.dirname(__file__))

_SYNCHRONOUS = {"synced": "PRAGMA synchronous=FULL", "write": "PRAGMA synchronous=NORMAL"}
_PARAMETER = re.compile(r":(\w+)")
_READS = ("SELECT", "WITH RECURSIVE")
_SAME_FILE = 0.002
"""Seconds for which the file is taken to be the same. Making a post office anew takes longer."""


@functools.cache
def _by_position(query: str, kind: type | None = None) -> tuple[str, Callable[[Any], Row] | None]:
    """Return the query with numbered parameters, and a function that picks them from a row.

    APSW hashes the text at each call, so it is made short.
    """
    used = _PARAMETER.findall(text := QUERIES[query])
    names, fields = [*dict.fromkeys(used)], getattr(kind, "_fields", None)
    is_in_order = used == names
    text = _PARAMETER.sub(lambda it: "?" if is_in_order else f"?{names.index(it[1]) + 1}", text)
    if kind is None or fields == tuple(names):
        return text, None
    if fields is None:
        return text, operator.attrgetter(*names)
    return text, operator.itemgetter(*map(fields.index, names))


class SqliteStore:
    """A post office in `folder`: one connection that writes, and one for each reading thread."""

    is_distant = False
    _cursor: apsw.Cursor
    _mode: Mode
    _version: int
    """That of the data as the writer last left it."""

    def __init__(self, folder: str) -> None:
        self.location = os.path.abspath(os.path.expanduser(folder))
        self._bells = os.path.join(self.location, "bells")
        self._path = database.path(self.location)
        self._write_lock = WriteLock(self.location)
        self._reset()
        _stores.add(self)

    def _reset(self) -> None:
        self._writer: apsw.Connection | None = None
        self._inode: int | None = None
        self._look_at = 0.0
        self._memo: Any = None
        self._readers: list[apsw.Connection] = []
        self._reading = 0
        self._pool = threading.Condition(threading.Lock())
        self._writing = threading.Lock()

    def create(self) -> None:
        """Make the folder and the file, unless they exist."""
        if not os.path.exists(database.path(self.location)):
            self._look_at = 0.0
            database.make_folder(self.location)
            with self._writing, self._write_lock:
                database.create(self.location)

    def begin(self, mode: Mode) -> Session:
        """Start a transaction. Writers queue for their turn."""
        if (now := time.monotonic()) > self._look_at:
            self._look_at = now + _SAME_FILE
            self._check_file()
        if mode == "read":
            return self._begin_read()
        if not self._writing.acquire(False):
            self._wait_for_other_threads()
        try:
            if (writer := self._writer) is None:
                writer = self._writer = database.connect(self.location)
                self._cursor, self._mode, self._version = writer.cursor(), "synced", -1
            if mode != self._mode:
                self._cursor.execute(_SYNCHRONOUS[mode])
                self._mode = mode
            self._write_lock.acquire()
            self._cursor.execute("BEGIN IMMEDIATE")
            memo, self._memo = self._memo, None
            if self._version != writer.data_version():
                memo = None
            return Session(self, self._cursor, memo)
        except BaseException as error:
            self._end(self._writer)
            raise database.explain(error, self.location) from None

    def _wait_for_other_threads(self) -> None:
        if not self._writing.acquire(timeout=lock_wait.brief(self.location) or -1):
            raise lock_wait.give_up(self.location)

    def _check_file(self) -> None:
        """Refuse to go on if the file was deleted or replaced, since mail in it would reach no one.

        That is said once. The next transaction opens what is there now.
        """
        try:
            inode = os.stat(self._path).st_ino
        except OSError:
            inode = None
        in_use, self._inode = self._inode, inode
        if in_use not in (None, inode):
            self.close()
            raise Unavailable(
                f"The post office at {self.location} was deleted or replaced while it was in use.",
                "Nothing was changed. Restart what was using it.",
                code="replaced_store",
            )

    def _begin_read(self) -> Session:
        with self._pool:
            self._reading += 1
            connection = self._readers.pop() if self._readers else None
        try:
            connection = connection or database.connect(self.location)
            connection.execute("BEGIN")
            return Session(self, connection.cursor(), None, reads=True)
        except BaseException as error:
            self._end(connection, reads=True)
            raise database.explain(error, self.location) from None

    def _end(self, connection: apsw.Connection | None, *, reads: bool = False) -> None:
        try:
            if connection is not None and connection.in_transaction:
                connection.execute("ROLLBACK")
        finally:
            if reads:
                with self._pool:
                    self._reading -= 1
                    if connection is not None:
                        self._readers.append(connection)
                    self._pool.notify_all()
            else:
                self._write_lock.release()
                self._writing.release()

    def bell(self, channel: str) -> Bell:
        """Return a FIFO for this waiter, or a poll where there can be none."""
        return doorbell.listen(self._bells, channel)

    def close(self) -> None:
        """Close the connections, once the transactions under way have ended."""
        self._close_and_hold()
        self._resume()

    def _close_and_hold(self) -> None:
        self._writing.acquire()
        self._pool.acquire()
        self._pool.wait_for(lambda: not self._reading)
        for connection in (*self._readers, self._writer):
            if connection is not None:
                database.close(connection, self.location)
        self._writer, self._inode, self._look_at = None, None, 0.0
        self._readers.clear()
        self._write_lock.close()

    def _resume(self) -> None:
        self._pool.release()
        self._writing.release()


class Session:
    """One transaction on one connection."""

    _erases = False

    def __init__(self, store: SqliteStore, cursor: apsw.Cursor, memo: Any, reads: bool = False):
        self._store = store
        self._cursor = cursor
        self._reads = reads
        self._open = self._memo_is_true = True
        self.memo = memo

    def rows(self, query: str, parameters: Mapping[str, object]) -> list[Row]:
        """Run a named query."""
        text = QUERIES[query]
        if not text.startswith(_READS):
            self._memo_is_true = False
        try:
            return self._cursor.execute(text, parameters).fetchall()
        except apsw.Error as error:
            raise database.explain(error, self._store.location) from None

    def stream(
        self, query: str, parameters: Mapping[str, object], take: Callable[[Row], None]
    ) -> None:
        """Run a named query, and hand on each row before the next is read."""
        text = QUERIES[query]
        if not text.startswith(_READS):
            self._memo_is_true = False
        try:
            with contextlib.closing(self._cursor.connection.cursor()) as cursor:
                for row in cursor.execute(text, parameters):
                    take(row)
        except apsw.Error as error:
            raise database.explain(error, self._store.location) from None

    def expect(self, query: str, parameters: Mapping[str, object]) -> None:
        """Do nothing, since SQLite gains nothing by being asked early."""

    def put(self, query: str, row: Any) -> None:
        """Run a named query on a row's fields, which are bound by position, since that is quick."""
        text, fields = _by_position(query, row.__class__)
        try:
            self._cursor.execute(text, fields(row) if fields else row)
        except apsw.Error as error:
            raise database.explain(error, self._store.location) from None

    def put_many(self, query: str, rows: Iterable[Row]) -> None:
        """Run a named query for each row of parameters."""
        try:
            self._cursor.executemany(_by_position(query)[0], rows)
        except apsw.Error as error:
            raise database.explain(error, self._store.location) from None

    def run_many(self, query: str, parameters: Iterable[Mapping[str, object]]) -> None:
        """Run a named query for each set of parameters."""
        self._memo_is_true = False
        try:
            self._cursor.executemany(QUERIES[query], parameters)
        except apsw.Error as error:
            raise database.explain(error, self._store.location) from None

    def erase_after_commit(self) -> None:
        """Have the commit remove deleted rows from the files too."""
        self._erases = True

    def commit(self, channels: Collection[str]) -> None:
        """Commit, give up the write lock, and only then ring, so that the woken need not queue."""
        store, cursor = self._store, self._cursor
        try:
            cursor.execute("COMMIT")
        except apsw.Error as error:
            raise database.explain(error, store.location) from None
        self._open = False
        if self._reads:
            store._end(cursor.connection, reads=True)
        else:
            try:
                store._version = cursor.connection.data_version()
                store._memo = self.memo if self._memo_is_true else None
            finally:
                store._write_lock.release()
                store._writing.release()
        doorbell.ring(store._bells, channels)
        if self._erases:
            from agentpost.store.sqlite import erasing

            erasing.erase(store.location)

    def rollback(self) -> None:
        """End the session, undoing whatever is not committed."""
        if self._open:
            self._open = False
            self._store._end(self._cursor.connection, reads=self._reads)


# SQLite's locks do not survive a fork, and a child may not even close its parent's connections.
# So no connection is open at that moment; both sides open new ones when they next need them.
_stores: weakref.WeakSet[SqliteStore] = weakref.WeakSet()
_held: list[SqliteStore] = []
_forking = threading.Lock()


def _before_fork() -> None:
    _forking.acquire()
    for store in list(_stores):
        store._close_and_hold()
        _held.append(store)


def _after_fork_in_parent() -> None:
    while _held:
        _held.pop()._resume()
    _forking.release()


def _after_fork_in_child() -> None:
    while _held:
        _held.pop()._reset()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=_after_fork_in_parent,
        after_in_child=_after_fork_in_child,
    )
