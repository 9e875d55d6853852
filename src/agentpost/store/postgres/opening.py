"""How connections and transactions begin, and how the schema is brought to the current format."""

from __future__ import annotations

import psycopg

from agentpost.errors import Unavailable
from agentpost.store import sql
from agentpost.store.interface import Mode, Row
from agentpost.store.postgres import dialect, faults
from agentpost.store.postgres.connection import Call, Connection, call, is_pooled

IDLE = 15.0
"""Seconds for which the holder of the write lock may be silent before its session is ended."""


def begin(mode: Mode, within: float | None = None) -> list[Call]:
    """Return the calls that begin a transaction. A writer's second result ends with its id."""
    if mode in ("write", "synced"):
        return [call("session.begin_write", {}), _settings(mode, within), call("session.lock", {})]
    steps = (f"session.begin_{mode}", "session.limit_wait", "session.await_upgrade")
    return [*(call(step, {}) for step in steps), _settings(mode)]


def _settings(mode: Mode, within: float | None = None) -> Call:
    wait, idle = int((within or IDLE + 1) * 1000), None if mode == "read" else int(IDLE * 1000)
    return call("session.settings", {"wait": wait, "idle": idle, "synced": mode == "synced"})


def rows(connection: Connection, query: str) -> list[Row]:
    """Run one named query, in a transaction of its own unless one is open."""
    return connection.run([_settings("synced"), call(query, {})])[-1]


def examine(connection: Connection, location: str) -> int:
    """See what a new connection leads to. Returns the store's format; 0 if there is none."""
    ((encoding, exists, process),) = connection.rows("session.server")
    connection.prepares = not is_pooled(connection, process)
    if encoding != "UTF8":
        raise Unavailable(
            f"The database at {location} has the encoding {encoding}, not UTF8.",
            "Have one made that holds any text: createdb -E UTF8 -T template0 NAME",
            code="wrong_encoding",
        )
    return _format(connection, location) if exists else 0


def upgrade(connection: Connection, location: str) -> None:
    """Make the schema, or upgrade it, unless another process was first."""
    connection.run(begin("synced"))
    ((has_schema, exists),) = connection.rows("session.found")
    if not has_schema:
        connection.script("CREATE SCHEMA agentpost")
    if (found := _format(connection, location) if exists else 0) < sql.FORMAT:
        try:
            if exists:
                connection.rows("session.exclude_readers")
            connection.script(dialect.schema_steps(found))
        except psycopg.Error as error:
            if not exists or faults.is_passing(error):
                raise
            raise sql.not_upgraded(faults.explain(error, location), found, location) from None
    connection.rows("session.commit")


def _format(connection: Connection, location: str) -> int:
    ((found,),) = rows(connection, "formats.found")
    sql.refuse_newer(found, location)
    return int(found)
