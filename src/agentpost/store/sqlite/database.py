"""The database file: making it, opening it, and saying what is wrong with it."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Iterable

import apsw

from agentpost.errors import NotFound, Unavailable
from agentpost.store import gitignore, sql
from agentpost.store.sqlite import filesystem, writelock

_APPLICATION_ID = int.from_bytes(b"AgPo")
_PAGE = 1024
"""A commit changes a few bytes in each of five or six pages, and writes and syncs them whole."""
_SHORT_LOG = 200 * _PAGE
_CHECKPOINT = 4000
"""Pages of log between checkpoints: as many bytes as by default, which is for pages of 4 KB."""
_MISSING = ("no such table", "no such column", "has no column named")


def path(folder: str) -> str:
    """Return the database file of the post office in `folder`."""
    return os.path.join(folder, "mail.db")


def make_folder(folder: str) -> None:
    """Make the folder private, unless it already serves for other things too. Hide it from Git."""
    try:
        is_new = not os.path.lexists(folder)
        os.makedirs(folder, mode=0o700, exist_ok=True)
        filesystem.refuse_shared(folder)
        if not os.listdir(folder):
            os.chmod(folder, 0o700)
        gitignore.ignore_store(folder, is_ours=is_new)
    except OSError as error:
        raise explain(error, folder) from None


def create(folder: str, format: int | None = None) -> None:
    """Build the file under another name, so that no one ever opens half of one."""
    from agentpost.store.sqlite.upgrade import run_steps

    final, draft = path(folder), path(folder) + ".new"
    if os.path.exists(final):
        return
    try:
        os.close(os.open(draft, os.O_CREAT | os.O_TRUNC | os.O_WRONLY, 0o600))
        connection = apsw.Connection(draft)
        try:
            connection.pragma("page_size", _PAGE)
            connection.pragma("journal_mode", "memory")
            connection.pragma("application_id", _APPLICATION_ID)
            with connection:
                run_steps(connection, 0, format or sql.FORMAT)
            connection.pragma("journal_mode", "wal")
        finally:
            connection.close()
        os.rename(draft, final)
        filesystem.sync_folder(folder)
        filesystem.sync_folder(os.path.dirname(folder))
    except (OSError, apsw.Error) as error:
        raise explain(error, folder) from None


def connect(folder: str) -> apsw.Connection:
    """Open an existing post office, bringing an older one up to the current format.

    The caller must not hold the folder's `WriteLock`, which an upgrade takes.
    """
    connection = connect_as_it_is(folder)
    try:
        upgrade(connection, folder, sql.unwatched)
    except BaseException:
        connection.close()
        raise
    return connection


def connect_as_it_is(folder: str) -> apsw.Connection:
    """Open an existing post office in the format that it has, unless that is too new for us."""
    try:
        os.stat(path(folder))
    except FileNotFoundError:
        raise NotFound(
            f"There is no post office at {folder}.",
            "Check the address, or AGENTPOST_URL. To start one there: agentpost join NAME",
            code="no_post_office",
        ) from None
    filesystem.refuse_shared(folder)
    connection = apsw.Connection(path(folder), flags=apsw.SQLITE_OPEN_READWRITE)
    try:
        connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        # Or a query with `LIMIT :limit` is planned anew each time, which costs more than a claim.
        connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        connection.convert_binding = _set_as_json
        connection.wal_autocheckpoint(_CHECKPOINT)
        connection.set_busy_handler(lambda tries: writelock.keeps_waiting(folder, tries))
        application, found = connection.execute("PRAGMA application_id; PRAGMA user_version").get
        if application != _APPLICATION_ID:
            raise apsw.NotADBError("it is not an agentpost store")
        sql.refuse_newer(found, folder)
        connection.execute(
            "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA journal_size_limit=8388608;"
            "PRAGMA secure_delete=ON"
        ).fetchall()
    except BaseException:
        connection.close()
        raise
    return connection


def _set_as_json(cursor: apsw.Cursor, number: int, members: Iterable[int | str]) -> str:
    """Bind the parameter of `IN :name`, which is the only kind that SQLite has no type for."""
    return json.dumps(list(members))


def upgrade(connection: apsw.Connection, folder: str, on_progress: sql.Progress) -> str | None:
    """Upgrade the store if it is older. Returns the folder of the copy, if this call made one."""
    if (found := connection.pragma("user_version")) >= sql.FORMAT:
        return None
    from agentpost.store.sqlite import upgrade

    try:
        return upgrade.upgrade(connection, folder, on_progress)
    except (OSError, apsw.Error, Unavailable) as error:
        upgrade.shorten_log(connection)
        raise sql.not_upgraded(explain(error, folder), found, folder) from None


def close(connection: apsw.Connection, folder: str) -> None:
    """Close, and fold the write-ahead log into the file only once it has grown.

    Doing so each time would be most of a short command's cost. Never doing so would let it grow
    for ever, since each new process has to read it from the start.
    """
    try:
        grown = os.path.getsize(path(folder) + "-wal") > _SHORT_LOG
    except OSError:
        grown = False
    connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, int(not grown))
    connection.close()


def explain(error: BaseException, folder: str) -> BaseException:
    """Turn a failure of SQLite or the disk into `Unavailable`. Return any other as it is."""
    number = error.errno if isinstance(error, OSError) else None
    cause = (error.strerror if isinstance(error, OSError) else None) or str(error)
    if isinstance(error, apsw.BusyError | apsw.LockedError):
        return writelock.busy(folder)
    if isinstance(error, apsw.FullError) or number in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable(
            f"The disk that holds {folder} is full.",
            "Nothing was changed. Free some space, and try again.",
            code="disk_full",
        )
    if (
        isinstance(
            error, apsw.ReadOnlyError | apsw.CantOpenError | apsw.PermissionsError | PermissionError
        )
        or number == errno.EROFS
    ):
        return Unavailable(
            f"The post office at {folder} is read-only or not yours ({cause}).",
            "Nothing was changed. Check who owns the folder, and how it is mounted.",
            code="read_only",
        )
    if isinstance(error, apsw.CorruptError | apsw.NotADBError) or (
        isinstance(error, apsw.SQLError) and any(words in cause for words in _MISSING)
    ):
        return Unavailable(
            f"{path(folder)} is damaged ({cause}).",
            "It was left as it is. Restore a backup, or move the folder away to start afresh.",
            code="damaged_store",
        )
    if isinstance(error, FileExistsError | NotADirectoryError):
        return Unavailable(
            f"{folder} is not a folder.",
            "A post office is at a folder, or at a postgresql:// or https:// URL.",
            code="not_a_folder",
        )
    if isinstance(error, apsw.IOError | OSError):
        return Unavailable(
            f"The post office at {folder} could not be read or written ({cause}).",
            "Check that the disk works and is not full.",
            code="disk_error",
        )
    return error
