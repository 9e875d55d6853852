"""One connection, which sends any number of prepared statements in a single round trip.

It drives libpq's pipeline through `psycopg.pq`. Cursors would do several times the work for each
statement, and do it while every other writer waits for the lock.
"""

from __future__ import annotations

import os
import select
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import psycopg
from psycopg import pq
from psycopg.adapt import Loader, PyFormat, Transformer
from psycopg.conninfo import conninfo_to_dict

from agentpost.store.interface import Row
from agentpost.store.postgres import dialect
from agentpost.store.postgres.url import malformed

Call = tuple[bytes, tuple[int, ...], list[bytes | None]]
"""A statement, the types of its parameters, and their values in binary."""
Take = Callable[[Row], None]

_SILENCE = 300
"""Seconds after which a server that says nothing counts as gone, though its machine answers."""

# What the URL or libpq's variables leave open. With these, a dead machine is noticed in 30 s.
_DEFAULTS = {
    "fallback_application_name": "agentpost",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "30000",
}


def _bigint(value: int) -> bytes:
    return value.to_bytes(8, signed=True)


def _double(value: float) -> bytes:
    import struct

    return struct.pack("!d", value)


_OIDS = {str: 25, int: 20, bool: 20, float: 701, bytes: 17, type(None): 0}
_ENCODERS: dict[type, Callable[[Any], bytes | None]] = {
    str: str.encode,
    int: _bigint,
    bool: _bigint,
    float: _double,
    bytes: bytes,
    type(None): lambda _: None,
}


def call(query: str, parameters: Mapping[str, object]) -> Call:
    """Return the named query with its parameters, ready to be sent."""
    statement = dialect.statement(query)
    return call_with(statement.text, [parameters[name] for name in statement.parameters])


def call_with(text: bytes, values: Sequence[object]) -> Call:
    """Return a call of a statement's text, with the values of its parameters in their order."""
    try:
        return (
            text,
            tuple([_OIDS[type(value)] for value in values]),
            [_ENCODERS[type(value)](value) for value in values],
        )
    except KeyError:
        encoded = [_encode(value) for value in values]
        return text, tuple(oid for oid, _ in encoded), [content for _, content in encoded]


def _encode(value: object) -> tuple[int, bytes | None]:
    """Return the type and the bytes of a set's members, or of a subclass such as a StrEnum."""
    if not isinstance(value, tuple):
        kind = next(each for each in type(value).__mro__ if each in _OIDS)
        return _OIDS[kind], _ENCODERS[kind](value)
    if not value:  # It has no type of its own, and nothing equals any of NULL.
        return 0, None
    dumper = Transformer().get_dumper(members := list(value), PyFormat.BINARY)
    return dumper.oid, bytes(dumper.dump(members) or b"")


C = TypeVar("C", bound=psycopg.Connection[Row])


def connect(url: str, open: Callable[..., C]) -> C:
    """Call a class's `connect` with our defaults. A forked child lets go of the connection."""
    try:
        given = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise malformed() from None
    if not str(given.get("port") or 0).replace(",", "").isdigit():
        raise malformed()
    timeout = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "10")}
    options: dict[str, Any] = {**_DEFAULTS, **timeout, **given, "client_encoding": "UTF8"}
    opened = open(autocommit=True, prepare_threshold=None, **options)
    _opened.add(opened)
    return opened


def is_pooled(connection: psycopg.Connection[Row], process: int) -> bool:
    """Return whether a pooler stands before the server's `process`.

    It makes up an id of its own.
    """
    return connection.info.backend_pid != process


class _Number(Loader):
    """A sum is `numeric` here, and a plain number in SQLite."""

    def load(self, data: Any) -> int | float:
        text = bytes(data)
        return float(text) if b"." in text else int(text)


class Connection(psycopg.Connection[Row]):
    """For one thread at a time. After any exception it is good only for closing."""

    prepares = False
    """Prepared statements outlive a transaction, so they are only for a session that is ours."""
    _rows: psycopg.abc.Transformer
    _wire: pq.abc.PGconn
    _statements: dict[tuple[bytes, tuple[int, ...]], bytes]

    @classmethod
    def open(cls, url: str) -> Self:
        """Connect, and enter the pipeline."""
        self = connect(url, super().connect)
        self.adapters.register_loader("numeric", _Number)
        self._rows, self._wire, self._statements = Transformer(self), self.pgconn, {}
        self._wire.enter_pipeline_mode()
        return self

    def run(self, calls: Sequence[Call], take: Take | None = None) -> list[list[Row]]:
        """Send the calls together. Returns the rows of each one that is a query.

        With `take`, the rows of the last call go to it one at a time instead, as they arrive.
        """
        wire, commands = self._wire, len(calls)
        for text, types, values in calls:
            formats = [pq.Format.BINARY] * len(values)
            if not self.prepares:
                wire.send_query_params(text, values, types, formats)
                continue
            if (name := self._statements.get((text, types))) is None:
                name = self._statements[text, types] = b"s%d" % len(self._statements)
                wire.send_prepare(name, text, types)
                commands += 1
            wire.send_query_prepared(name, values, formats)
        wire.pipeline_sync()
        while wire.flush():
            self._wait(writing=True)
        found = []
        while True:
            if take and commands == 1:  # All before the last have been answered.
                wire.set_single_row_mode()
                commands = 0
            while wire.is_busy():
                self._wait()
            if (result := wire.get_result()) is None:
                if wire.status == pq.ConnStatus.BAD:
                    raise psycopg.OperationalError("the server closed the connection")
                commands -= 1
            elif (status := result.status) == pq.ExecStatus.SINGLE_TUPLE and take:
                self._rows.set_pgresult(result)
                take(self._rows.load_rows(0, 1, tuple)[0])
            elif status == pq.ExecStatus.TUPLES_OK:
                self._rows.set_pgresult(result)
                found.append(self._rows.load_rows(0, result.ntuples, tuple))
            elif status == pq.ExecStatus.PIPELINE_SYNC:
                return found
            elif status == pq.ExecStatus.FATAL_ERROR:
                raise psycopg.errors.error_from_result(result)

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        """Run one named query."""
        return next(iter(self.run([call(query, parameters)])), [])

    def script(self, text: str) -> None:
        """Run statements that have no parameters."""
        self._wire.exit_pipeline_mode()
        self.execute(text.encode())
        self._wire.enter_pipeline_mode()

    def _wait(self, *, writing: bool = False) -> None:
        socket = self._wire.socket
        if hasattr(select, "poll"):  # select() cannot take a descriptor above 1023.
            poll = select.poll()
            poll.register(socket, select.POLLIN | select.POLLOUT * writing)
            ready = bool(poll.poll(_SILENCE * 1000))
        else:
            ready = any(select.select([socket], [socket] if writing else [], [], _SILENCE))
        if not ready:
            raise psycopg.OperationalError(f"the server has been silent for {_SILENCE} s")
        self._wire.consume_input()


_opened: weakref.WeakSet[psycopg.Connection[Row]] = weakref.WeakSet()
_inherited: list[psycopg.Connection[Row]] = []


def _after_fork_in_child() -> None:
    # Closing through libpq would end the parent's session. Keeping the socket would keep that
    # session, and its lock, alive after the parent's death.
    for each in list(_opened):
        if not each.closed:
            _inherited.append(each)
            os.close(each.fileno())
    _opened.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
