"""Counts the bytes that one transaction of a token reads and stores, whatever its operation.

It stands between the operation and its session, so that callers on the store itself pay nothing.
"""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, cast

from agentpost.errors import Invalid
from agentpost.office.agents import quota
from agentpost.office.engine.transaction import Transaction
from agentpost.store import sql
from agentpost.store.interface import Row, Session
from agentpost.value import Value

_ROW = 100
"""Roughly the bytes that a row takes besides its texts."""
_MOST_STEPS = 400_000
"""The most queries and returned rows, counted together, in one call with an agent's token."""
_MOST_READ = 2**30
_FREE = frozenset({"agents.listen", "keepers.save", "search.add", "tails.add"})
"""Inserts that are not charged here: they replace their own rows, or are counted elsewhere."""
_WEIGHTLESS = frozenset({type(None), bool, int, float, datetime})
"""Types that count for nothing. Most fields have one, so they are tested first."""
_QUERIES = sql.Queries(os.path.join(os.path.dirname(sql.__file__), "sqlite"))


class Overflow(Exception):
    """A call has read too much. If it is known, `fits` says how many rows would have fitted."""

    def __init__(self, room: int, fits: int | None = None) -> None:
        self.room, self.fits = room, fits


class Meter:
    """Takes the place of a transaction's session.

    It raises `Overflow` once more than `room` bytes have been read, and tells `on_read` the sum so
    far. What is stored is charged to `payer`, and counts as content only if the commit `syncs`.
    """

    def __init__(
        self,
        tx: Transaction,
        room: int | None,
        on_read: Callable[[int], None],
        payer: str | None,
        syncs: bool,
    ) -> None:
        self._tx, self._session = tx, tx.session
        self._room, self._on_read, self._payer, self._syncs = room, on_read, payer, syncs
        self._read = self._stored = self._steps = 0
        self._is_content = False
        self.memo = tx.session.memo
        tx.session = cast(Session, self)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._session, name)

    def rows(self, query: str, parameters: Mapping[str, object]) -> list[Row]:
        """Run a query, and stop it at the first row for which there is no room."""
        if _inserts(query):
            self._store(query, parameters.values())
        if query == "search.candidate":  # What a search passes over is not kept.
            return self._session.rows(query, parameters)
        found: list[Row] = []

        def take(row: Row) -> None:
            # `length_hint` gives a text's length, and 0 for a number or NULL.
            self._read += sum(map(operator.length_hint, row))
            if self._room and self._read > self._room:
                raise Overflow(self._room, len(found) if "limit" in parameters else None)
            found.append(row)

        if self._room:
            self._session.stream(query, parameters, take)
        else:
            for row in self._session.rows(query, parameters):
                take(row)
        self._steps += 1 + len(found)
        if self._payer and (self._steps > _MOST_STEPS or self._read > _MOST_READ):
            raise _too_much()
        self.check(self._read)
        return found

    def check(self, size: int) -> None:
        """Refuse to hold so many bytes for the response, if they are too many."""
        if self._room and size > self._room:
            raise Overflow(self._room)
        self._on_read(size)

    def put(self, query: str, row: Any) -> None:
        """Write a row."""
        if _inserts(query):
            self._store(query, row if isinstance(row, tuple) else ())
        self._session.put(query, row)

    def put_many(self, query: str, rows: Iterable[Row]) -> None:
        """Write rows."""
        rows = list(rows)
        if _inserts(query):
            for row in rows:
                self._store(query, row)
        self._session.put_many(query, rows)

    def run_many(self, query: str, parameters: Iterable[Mapping[str, object]]) -> None:
        """Run a query many times."""
        parameters = list(parameters)
        if _inserts(query):
            for each in parameters:
                self._store(query, each.values())
        self._session.run_many(query, parameters)

    def commit(self, channels: Collection[str]) -> None:
        """Charge the quota, and commit."""
        self._tx.session, self._session.memo = self._session, self.memo
        if self._payer and self._stored:
            quota.charge(self._tx, self._payer, self._stored, is_content=self._is_content)
        self._session.commit(channels)

    def _store(self, query: str, values: Iterable[object]) -> None:
        if self._payer and query not in _FREE:
            self._stored += _ROW + sum(map(_bytes_in, values))
            self._is_content |= self._syncs and query != "events.add"


def weight(value: object) -> int:
    """Estimate how many bytes a result takes."""
    total, parts = 0, [value]
    while parts:
        part = parts.pop()
        if type(part) in _WEIGHTLESS:
            continue
        if isinstance(part, (str, bytes)):
            total += len(part)
        elif isinstance(part, Value):
            parts += vars(part).values()
        elif isinstance(part, dict):
            parts += part.values()
        elif isinstance(part, (tuple, list)):
            parts += part
    return total


def _too_much() -> Invalid:
    return Invalid(
        "This call would have to read too much of the post office at once.",
        "Nothing was changed. Do it in smaller batches.",
        code="too_large",
    )


def _bytes_in(value: object) -> int:
    if isinstance(value, str):
        return len(value) if value.isascii() else len(value.encode(errors="replace"))
    return len(value) if isinstance(value, bytes) else 0


@functools.cache
def _inserts(query: str) -> bool:
    try:
        return _QUERIES[query].startswith("INSERT")
    except KeyError:  # Only PostgreSQL has it, and none of those stores mail.
        return False
