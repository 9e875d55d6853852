"""Readies a new connection, and brings the schema to the current format in one transaction."""

from __future__ import annotations

import psycopg

from agentpost.errors import Unavailable
from agentpost.store import sql
from agentpost.store.postgres import dialect, faults
from agentpost.store.postgres.connection import Call, Connection, call

IDLE = 15.0
"""Seconds for which the holder of the write lock may be silent before its session is ended."""


def take_lock(*, synced: bool, within: float | None = None) -> list[Call]:
    """The calls that begin a write. Their last row has the transaction's id in second place."""
    locking = {"synced": synced, "idle": int(IDLE * 1000)}
    hurry = [call("session.hurry", {"wait": int(within * 1000)})] if within else []
    return [call("session.begin_write", {}), *hurry, call("session.lock", locking)]


def configure(connection: Connection, location: str) -> int:
    """Make the session's settings. Returns the store's format, which is 0 if there is none."""
    ((encoding, exists, _),) = connection.rows(
        "session.configure", lock_timeout=int(IDLE * 1000) + 1000
    )
    if encoding != "UTF8":
        raise Unavailable(
            f"The database at {location} has the encoding {encoding}, not UTF8.",
            "Have one made that holds any text: createdb -E UTF8 -T template0 NAME",
            code="wrong_encoding",
        )
    return _format(connection, location) if exists else 0


def upgrade(connection: Connection, location: str) -> None:
    """Make the schema, or upgrade it, unless another process was first."""
    connection.run(take_lock(synced=True))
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
    ((found,),) = connection.rows("formats.found")
    if found > sql.FORMAT:
        ((_, oldest_format),) = connection.rows("office.format")
        sql.refuse_newer(oldest_format, location)
    return int(found)
