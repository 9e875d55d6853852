"""Removes what has been pruned from every file in a post office's folder.

SQLite overwrites the rows that we delete. Their text is then still in the search index, in the
write-ahead log, and in the copies that upgrades have made.
"""

from __future__ import annotations

import contextlib
import glob
import os
import time

import apsw

from agentpost.errors import Error, Unavailable
from agentpost.store import sql
from agentpost.store.sqlite import database
from agentpost.store.sqlite.writelock import WriteLock

READER_TIMEOUT = 10.0
"""Seconds for which it waits for readers who still see the post office as it was."""

_QUERIES = sql.Queries(os.path.dirname(__file__))


def erase(folder: str) -> None:
    """Erase it. The caller must not be in a transaction."""
    try:
        with contextlib.closing(database.connect(folder)) as connection:
            with contextlib.closing(WriteLock(folder)) as turn, turn:
                connection.execute(_QUERIES["erasing.rewrite_index"])
                if connection.execute("SELECT count(*) FROM pending_vacuum").get:
                    connection.execute("VACUUM; DELETE FROM pending_vacuum")
            _empty_log(connection)
        for copy in sorted(glob.glob("backup-format-*/mail.db", root_dir=folder)):
            _prune_copy(os.path.join(folder, os.path.dirname(copy)), folder)
    except (OSError, apsw.Error, Error) as error:
        cause = database.explain(error, folder)
        if not isinstance(cause, Error):
            raise
        raise Unavailable(
            f"The mail was deleted, but its text may still be in the files. {cause.message}",
            "Fix that, and prune again.",
            code=cause.code,
        ) from None


def _empty_log(connection: apsw.Connection) -> None:
    """Writers wait while a checkpoint waits for readers, so each try is short."""
    connection.set_busy_timeout(50)
    deadline = time.monotonic() + READER_TIMEOUT
    while True:
        with contextlib.suppress(apsw.BusyError):
            connection.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_TRUNCATE)
            return
        if time.monotonic() > deadline:
            raise Unavailable("A long read, such as an export, is under way.", code="busy")
        time.sleep(0.1)


def _prune_copy(copy: str, folder: str) -> None:
    """Take the same mail out of an upgrade's copy, which the older release can still open."""
    with contextlib.closing(database.connect_as_it_is(copy)) as connection:
        connection.execute("ATTACH ? AS office", (database.path(folder),))
        before = connection.total_changes()
        with connection:
            connection.execute(_QUERIES["erasing.prune_copy"])
            if has_changed := connection.total_changes() > before:
                connection.execute(_QUERIES["erasing.recount_copy"])
                connection.execute(_QUERIES["erasing.rewrite_index"])
        connection.execute("DETACH office")
        # Free pages may hold what an earlier format deleted, or a try that was interrupted.
        if has_changed or connection.pragma("freelist_count"):
            connection.execute("VACUUM")
        _empty_log(connection)
        connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
