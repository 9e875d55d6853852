"""Brings an older database to the current format, in one transaction, and keeps a copy of it."""

from __future__ import annotations

import contextlib
import filecmp
import itertools
import os
import shutil

import apsw

from agentpost.store import gitignore, sql
from agentpost.store.sqlite import backup, filesystem
from agentpost.store.sqlite.writelock import WriteLock

_DRAFT = ".unfinished-upgrade"
"""Only who holds SQLite's write lock touches it, so one that is there already is a leftover."""


def run_steps(connection: apsw.Connection, found: int, wanted: int) -> None:
    """Change the schema, within the caller's transaction."""
    for script in sql.schema_steps(found, os.path.dirname(__file__), wanted):
        connection.execute(script).fetchall()
    connection.execute(f"PRAGMA user_version={wanted}")


def upgrade(connection: apsw.Connection, folder: str, on_progress: sql.Progress) -> str | None:
    """Returns the folder of the copy, or None if another process was first."""
    with contextlib.closing(WriteLock(folder)) as turn, turn:
        connection.execute("BEGIN IMMEDIATE")
        try:
            if (found := connection.pragma("user_version")) >= sql.FORMAT:
                return None
            # The copy comes last, though it sees none of this, so that a step which fails or is
            # killed leaves none behind.
            run_steps(connection, found, sql.FORMAT)
            connection.cache_flush()
            copy = _keep_copy(connection.filename, folder, found, on_progress)
            connection.execute("COMMIT")
            gitignore.ignore_store(folder, is_ours=False)
            return copy
        finally:
            if connection.in_transaction:
                connection.execute("ROLLBACK")


def shorten_log(connection: apsw.Connection) -> None:
    """Give back the room that a failed upgrade took in the write-ahead log, if no one is busy."""
    with contextlib.suppress(apsw.Error):
        connection.set_busy_timeout(0)
        connection.pragma("wal_checkpoint", "TRUNCATE")


def _keep_copy(file: str, folder: str, found: int, on_progress: sql.Progress) -> str:
    """Copy the post office into `folder`. The file gets its name only once it is whole."""
    name, draft = os.path.basename(file), os.path.join(folder, _DRAFT)
    partial, whole = os.path.join(draft, "partial"), os.path.join(draft, name)
    shutil.rmtree(draft, ignore_errors=True)
    try:
        os.mkdir(draft, 0o700)
        with contextlib.closing(apsw.Connection(file, flags=apsw.SQLITE_OPEN_READONLY)) as source:
            backup.copy(source, partial, on_progress)
        os.rename(partial, whole)
        filesystem.sync_folder(draft)
        for number in itertools.count(1):
            suffix = f".{number}" if number > 1 else ""
            copy = os.path.join(folder, f"backup-format-{found}{suffix}")
            if not os.path.lexists(copy):
                os.rename(draft, copy)
                break
            # An earlier copy is never replaced, but one from a try that was killed may serve.
            if os.listdir(copy) == [name] and filecmp.cmp(whole, f"{copy}/{name}", shallow=False):
                break
        filesystem.sync_folder(folder)
        return copy
    finally:
        shutil.rmtree(draft, ignore_errors=True)
