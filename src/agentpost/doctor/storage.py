"""Checks a post office's folder, its disk and its doorbell."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import stat
import sys
import time

from agentpost.doctor.report import Problems
from agentpost.office.values.units import say_size
from agentpost.store import lock_wait
from agentpost.store.interface import Bell, Store
from agentpost.store.sqlite import database, filesystem

_LEAST_ROOM = 64 * 2**20
_LONGEST_LOG = 256 * 2**20
_CHANNEL = "doctor"
_LOCK_TIMEOUT = 5.0
_QUIET = 0.3
"""Seconds. A bell that only polls wakes its waiter sooner than this."""
_TIMEOUT = 3.0


def is_folder(url: str) -> bool:
    """Whether `url` is the folder of a post office.

    A folder that cannot be entered counts as one, so that its permissions are reported.
    """
    hidden = os.path.isdir(url) and not os.access(url, os.X_OK)
    return hidden or os.path.exists(database.path(url))


def permissions(folder: str) -> Problems:
    """Check that the user can write and strangers cannot read. A group's access is not judged."""
    file, quoted = database.path(folder), shlex.quote(folder)
    paths = [folder, file, f"{file}-wal", f"{file}-shm", os.path.join(folder, "write.lock")]
    modes = {path: os.stat(path).st_mode for path in paths if os.path.exists(path)}
    if inaccessible := [path for path in modes if not os.access(path, os.R_OK | os.W_OK)]:
        these = shlex.join(inaccessible)
        fix = f'Run as its owner, or take it over: chown "$USER" {these} && chmod u+rwX {these}'
        yield f"You cannot read and write {inaccessible[0]}.", fix
    folder_mode = modes.pop(folder)
    if sys.platform == "win32" or not folder_mode & stat.S_IXOTH:
        return
    # The folder may serve for other things too, so each fix changes as little as it can.
    if exposed := [path for path, mode in modes.items() if mode & (stat.S_IROTH | stat.S_IWOTH)]:
        fix = shlex.join(["chmod", "o-rwx", *exposed])
        yield "Every user of this machine can get at the mail.", fix
    if folder_mode & stat.S_IWOTH and not folder_mode & stat.S_ISVTX:
        yield "Every user of this machine can replace the store.", f"chmod o-w {quoted}"


def file_system(folder: str) -> Problems:
    """Check that SQLite's locks are safe on this file system, and that it has room."""
    filesystem.refuse_shared(folder)
    if (free := shutil.disk_usage(folder).free) < _LEAST_ROOM:
        fix = "Free some space. Old finished mail can go: agentpost prune --help"
        yield f"The disk has only {say_size(free)} free.", fix
    log = f"{database.path(folder)}-wal"
    if os.path.exists(log) and (size := os.path.getsize(log)) > _LONGEST_LOG:
        fix = "A reader keeps it from shrinking. End the process that is stuck in a read or backup."
        yield f"The write-ahead log has grown to {say_size(size)}.", fix


def kind_of_file_system(folder: str) -> str:
    """Return the type of the folder's file system, or "" if the system does not say."""
    kind = filesystem.kind_of(folder) or ""
    return f"{kind}: mail is lost when the machine stops" if kind in ("tmpfs", "ramfs") else kind


def doorbell(store: Store) -> Problems:
    """Check that a doorbell stays quiet while nothing happens, and rings after a commit."""
    in_folder = "://" not in store.location
    bells = shlex.quote(os.path.join(store.location, "bells"))
    with contextlib.closing(store.bell(_CHANNEL)) as bell:
        # Only a folder's bell must be quiet. PostgreSQL's rings when it begins to listen and,
        # behind a pooler, at anyone's commit.
        polls = all(_rings_within(bell, _QUIET) for _ in range(3)) and in_folder
        if not _ring(store):
            yield (
                "A writer has held the write lock for seconds, so no one else can write.",
                "Look for a long import, or for a process that was suspended mid-write.",
            )
        elif polls and sys.platform != "win32":
            yield (
                "No doorbell can be hung, so each waiter looks five times a second.",
                f"Remove {bells}, or move the post office to a file system that has FIFOs.",
            )
        elif not _rings_within(bell, _TIMEOUT):
            pooler = "Connect to PostgreSQL itself: something on the way drops its NOTIFY."
            yield (
                "The doorbell does not ring, so mail wakes its reader seconds late.",
                f"Remove {bells}; it is made again." if in_folder else pooler,
            )


def _ring(store: Store) -> bool:
    """Ring the doorbell by a commit. Return False if the write lock cannot be had."""
    with lock_wait.briefly(_LOCK_TIMEOUT):
        session = store.begin("write")
        try:
            session.rows("formats.found", {})
            session.commit([_CHANNEL])
        finally:
            session.rollback()
        return True
    return False


def _rings_within(bell: Bell, seconds: float) -> bool:
    start = time.monotonic()
    bell.wait(seconds)
    return time.monotonic() - start < seconds * 0.95
