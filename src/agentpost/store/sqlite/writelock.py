"""The queue for writers.

A writer that finds the lock taken first sleeps and tries again, since a change of writer at every
transaction, each with cold caches, costs a third of the rate. SQLite goes on like that, and
starves some for seconds. Here, after 80 ms, the kernel wakes a waiter as soon as the lock is free.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from itertools import repeat

from agentpost.errors import Unavailable
from agentpost.store import lock_wait

if sys.platform == "win32":
    import msvcrt

    def _lock_at_once(descriptor: int) -> None:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError as error:
            raise BlockingIOError from error

    def _unlock(descriptor: int) -> None:
        with contextlib.suppress(OSError):  # It was not held.
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _lock_at_once(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


TIMEOUT = 60.0
"""Seconds for which a writer waits its turn."""

_PAUSES = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.04)
_POLL = 0.002


def timeout(folder: str) -> float:
    """Return the seconds for which this thread waits its turn."""
    return lock_wait.brief(folder) or TIMEOUT


def keeps_waiting(folder: str, tries: int) -> bool:
    """SQLite's busy handler, for when a program that does not queue has the database."""
    time.sleep(_POLL)
    return (tries + 1) * _POLL < timeout(folder)


def busy(folder: str) -> Unavailable:
    """Return the error for a writer whose turn never came."""
    if lock_wait.brief(folder):
        return lock_wait.give_up(folder)
    return Unavailable(
        f"The post office at {folder} has been busy for {TIMEOUT:.0f} s.",
        "Nothing was changed. Look for a long import, or a process that was suspended mid-write.",
        code="busy",
    )


class WriteLock:
    """For one thread at a time. Windows has no queue, so there a writer goes on trying."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._descriptor: int | None = None

    def acquire(self) -> None:
        """Wait for this process's turn."""
        if self._descriptor is None:
            path = os.path.join(self._folder, "write.lock")
            try:
                self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            except OSError:
                return  # SQLite is about to meet the same fault, and has a name for it.
        try:
            _lock_at_once(self._descriptor)
            return
        except BlockingIOError:
            pass
        self._wait(self._descriptor)

    def _wait(self, descriptor: int) -> None:
        # In the queue, each reader would leave a thread behind.
        polls = sys.platform == "win32" or bool(lock_wait.brief(self._folder))
        for pause in repeat(_POLL, int(timeout(self._folder) / _POLL)) if polls else _PAUSES:
            time.sleep(pause)
            with contextlib.suppress(BlockingIOError):
                _lock_at_once(descriptor)
                return
        if polls:
            raise busy(self._folder)
        self._queue(descriptor)

    def _queue(self, descriptor: int) -> None:
        # flock has no timeout, so a thread waits in our place, on a second handle to the lock.
        # If we give up and close ours, the lock is let go as soon as that thread gets it.
        twin, granted = os.dup(descriptor), threading.Lock()
        granted.acquire()

        def stand_in_line() -> None:
            try:
                fcntl.flock(twin, fcntl.LOCK_EX)
            finally:
                os.close(twin)
                granted.release()

        try:
            threading.Thread(target=stand_in_line, daemon=True).start()
            if not granted.acquire(timeout=TIMEOUT):
                raise busy(self._folder)
        except BaseException:
            self.close()
            raise

    def release(self) -> None:
        """Let the next writer in. Harmless if the lock is not held."""
        if self._descriptor is not None:
            _unlock(self._descriptor)

    def close(self) -> None:
        """Close the lock file."""
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()
