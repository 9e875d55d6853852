"""Copies the database through SQLite, which gives one snapshot and holds up no writer."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable

import apsw

from agentpost.store.sqlite import database

_STEP = 2000


def copy(folder: str, into: str, on_progress: Callable[[int, int], None]) -> None:
    """Make the empty folder `into` a post office like this one. Progress is in pages."""
    try:
        source = database.connect(folder)
    except (OSError, apsw.Error) as error:
        raise database.explain(error, folder) from None
    try:
        os.close(os.open(database.path(into), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        with contextlib.closing(apsw.Connection(database.path(into))) as target:
            target.pragma("fullfsync", True)
            # Without a transaction, the copy would start again with every write to the source.
            source.execute("BEGIN; SELECT format FROM office").fetchall()
            with target.backup("main", source, "main") as backup:
                while not backup.step(_STEP):
                    on_progress(backup.page_count - backup.remaining, backup.page_count)
    except apsw.CorruptError as error:
        raise database.explain(error, folder) from None
    except (OSError, apsw.Error) as error:
        raise database.explain(error, into) from None
    finally:
        source.close()
