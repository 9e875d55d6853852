"""What is done to a SQLite store in whatever format it has."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import apsw

from agentpost.store import sql
from agentpost.store.interface import Row
from agentpost.store.sqlite import backup, database
from agentpost.store.sqlite.store import QUERIES


@contextlib.contextmanager
def _opened(folder: str) -> Iterator[apsw.Connection]:
    try:
        with contextlib.closing(database.connect_as_it_is(folder)) as connection:
            yield connection
    except (OSError, apsw.Error) as error:
        raise database.explain(error, folder) from None


def rows(folder: str, query: str) -> list[Row]:
    """Run a named query that every format can answer."""
    with _opened(folder) as connection:
        return connection.execute(QUERIES[query]).fetchall()


def upgrade(folder: str, on_progress: sql.Progress) -> str | None:
    """Upgrade it if it is older. Returns the folder of the copy, if this call has made one."""
    with _opened(folder) as connection:
        return database.upgrade(connection, folder, on_progress)


def upgrade_copy(folder: str) -> None:
    """Upgrade a store that is itself a passing copy, and so needs none."""
    from agentpost.store.sqlite.upgrade import run_steps

    with _opened(folder) as connection, connection:
        if (found := connection.pragma("user_version")) < sql.FORMAT:
            run_steps(connection, found, sql.FORMAT)


def copy(folder: str, into: str, on_progress: sql.Progress) -> None:
    """Make the empty folder `into` a post office like this one, in the same format."""
    with _opened(folder) as source:
        try:
            backup.copy(source, database.path(into), on_progress)
        except apsw.CorruptError:
            raise
        except (OSError, apsw.Error) as error:
            raise database.explain(error, into) from None
