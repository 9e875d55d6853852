"""Notices changes in folders. The system's events are a hint, and a listing decides."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from watchfiles._rust_notify import RustNotify

RESCAN_EVERY = 1.0
"""Seconds between listings, since events get lost, and network and container mounts send none."""

_STEP_MS = 40


class FileWatcher:
    """Sleeps until a file changes in one of some folders, or until it is woken."""

    def __init__(self) -> None:
        self._alarm = threading.Condition()
        self._changed: set[str] = set()
        self._woken = False
        self._folders: dict[str, int] = {}
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, folders: Iterable[str]) -> bool:
        """Watches these folders from now on. True if events may have been missed in the change."""
        wanted = {path: status.st_ino for path in folders if (status := _status(path))}
        if wanted == self._folders:
            return False
        if not wanted:
            self.close()
            return False
        # Unlike `watchfiles.watch`, this is watching when it returns, so a listing leaves no gap.
        from watchfiles._rust_notify import RustNotify

        self.close()
        self._folders, self._stop = wanted, threading.Event()
        # With no watches left in the system, or none for this folder, the rescans have to do.
        with suppress(OSError, RuntimeError, UnicodeError):
            events = RustNotify(list(wanted), False, False, 1000, False, True)
            self._thread = threading.Thread(target=self._collect, args=(events,), daemon=True)
            self._thread.start()
        return True

    def _collect(self, events: RustNotify) -> None:
        with events:
            while not self._stop.is_set():
                try:
                    found = events.watch(_STEP_MS, _STEP_MS, 0, self._stop)
                except (OSError, RuntimeError):  # Such as for a name that is not valid text.
                    self._folders = {}
                    return
                if not isinstance(found, str):
                    with self._alarm:
                        self._changed.update(path for _, path in found)
                        self._alarm.notify()

    def wait(self, seconds: float) -> set[str]:
        """Waits until some paths have changed, and returns them."""
        with self._alarm:
            self._alarm.wait_for(lambda: self._changed or self._woken, seconds)
            changed, self._changed, self._woken = self._changed, set(), False
        return changed

    def wake(self) -> None:
        """Ends the current wait, or the next one. Any thread may call it."""
        with self._alarm:
            self._woken = True
            self._alarm.notify()

    def close(self) -> None:
        """Stops watching."""
        self._stop.set()
        if self._thread:
            self._thread.join()
        self._thread, self._folders = None, {}


def _status(path: str) -> os.stat_result | None:
    with suppress(OSError):
        return os.stat(path)
    return None


class Listing:
    """Says when a folder or file must be read again, so that an unchanged one costs one `stat`."""

    # File times are coarse: a change this soon after another may leave the folder's time as it is.
    _TICK_NS = 20_000_000
    _COARSE_TICK_NS = 2_000_000_000

    def __init__(self, folder: str, seen: str = "") -> None:
        self._folder = folder
        self.seen = seen
        """The folder's state when it was last listed, or "" if that state was too new to trust."""

    def changed(self) -> bool:
        """Whether names may have come or gone. If so, the caller lists the folder next."""
        try:
            status = os.stat(self._folder)
        except OSError:
            state, settled = "missing", True
        else:
            # Programs can set the time of modification back, but not that of the last change.
            state = f"{status.st_ino}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            tick = self._TICK_NS if status.st_mtime_ns % 10**9 else self._COARSE_TICK_NS
            settled = abs(time.time_ns() - status.st_mtime_ns) > tick
        if state == self.seen:
            return False
        self.seen = state if settled else ""
        return True
