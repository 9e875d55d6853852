"""The store in a PostgreSQL database."""

from __future__ import annotations

import os
import weakref

from agentpost.errors import Unavailable
from agentpost.store.interface import Bell, Mode
from agentpost.store.postgres.url import shown

try:
    from agentpost.store.postgres.doorbell import Listener
    from agentpost.store.postgres.pool import Pool
    from agentpost.store.postgres.session import Session
except ImportError as error:
    raise Unavailable(
        "A postgresql:// URL needs psycopg and psycopg_pool, which are not both installed.",
        "Install agentpost with its extra. In its clone: pip install '.[postgres]'",
        code="missing_extra",
    ) from error


class PostgresStore:
    """A post office in the schema `agentpost`. One advisory lock makes its writers take turns."""

    is_distant = True

    def __init__(self, url: str) -> None:
        self.location = shown(url)
        self._url = url
        self._reset()
        _stores.add(self)

    def _reset(self) -> None:
        self._pool = Pool(self._url, self.location)
        self._listener = Listener(self._url)

    def create(self) -> None:
        """Make the schema, unless it exists."""
        with self._pool.reading:
            self._pool.give_back(self._pool.take(create=True))

    def begin(self, mode: Mode) -> Session:
        """Start a transaction. It takes its lock, or its snapshot, with its first query."""
        return Session(self._pool, mode)

    def bell(self, channel: str) -> Bell:
        """Return a bell that NOTIFY rings."""
        return self._listener.bell(channel)

    def close(self) -> None:
        """Close the connections that are not in use."""
        self._listener.close()
        self._pool.close()


_stores: weakref.WeakSet[PostgresStore] = weakref.WeakSet()


def _after_fork_in_child() -> None:
    for store in list(_stores):
        store._pool.abandon()
        store._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
