"""The couriers of one process. They sync on demand, and in a thread while anyone waits."""

from __future__ import annotations

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress

from agentpost.errors import Error
from agentpost.extensions.folders.courier.folder import Scope
from agentpost.extensions.folders.courier.folder_sync import Courier
from agentpost.extensions.folders.files.file_watcher import RESCAN_EVERY, FileWatcher
from agentpost.extensions.folders.files.portable import disk
from agentpost.extensions.folders.model import Carried, LinkRow
from agentpost.extensions.folders.operations import links
from agentpost.office.desk.protocol import Desk

_log = logging.getLogger("agentpost.courier")

_LOCK_TIMEOUT = 3.0
_STANDBY = 0.2
"""How often a process on standby checks whether the one that watches has left."""

_PREPARE_AFTER = 0.25
"""Seconds of waiting after which the letter parsers are loaded. A shorter wait does without."""

_RESCAN_SHARE = 50
"""The pause between two full scans is at least this many times the CPU time of one."""


class Couriers:
    """The courier of each link.

    Errors are only logged, since the caller came for something else.
    """

    def __init__(self, desk: Desk, needed: Callable[[], bool]) -> None:
        self._desk, self._needed = desk, needed
        self._couriers: dict[int, Courier] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._watcher = FileWatcher()
        self._stopping = False
        self._last_logged = ""
        self._pid = os.getpid()

    @property
    def running(self) -> bool:
        """Whether the thread is there, watching or on standby."""
        return self._thread is not None

    def carry_once(self, linked: Iterable[LinkRow], *, inward: bool) -> set[str]:
        """Runs a sync for each of these links. Returns the folders that are away."""
        scope = Scope(everything=True) if inward else None
        results = [self._sync(courier, scope, wait=True) for courier in self._couriers_for(linked)]
        return {carried.path for carried in results if carried.away}

    def start(self) -> None:
        """Starts the thread unless it is running. It ends by itself once it is no longer needed."""
        with self._lock:
            if self._thread is None:
                self._stopping, self._watcher = False, FileWatcher()
                self._thread = threading.Thread(target=self._serve, name="courier", daemon=True)
                self._thread.start()
                atexit.unregister(self.stop)
                atexit.register(self.stop)

    def stop(self) -> None:
        """Ends the thread, after the sync that it is in."""
        if os.getpid() == self._pid and (thread := self._thread):
            self._stopping = True
            self._watcher.wake()
            thread.join()

    def _couriers_for(self, linked: Iterable[LinkRow]) -> list[Courier]:
        found = []
        for link in linked:
            known = self._couriers.get(link.id)
            if known is None or known.link.format != link.format:
                known = self._couriers[link.id] = Courier(self._desk, link)
            known.link = link
            found.append(known)
        return [courier for courier in found if courier.is_here]

    def _sync(self, courier: Courier, scope: Scope | None, *, wait: bool) -> Carried:
        try:
            _warn(carried := courier.carry(scope, wait=wait, timeout=_LOCK_TIMEOUT))
        except Exception as error:
            self._log_once(error)
            return Carried(path=courier.link.path)
        return carried

    def _log_once(self, error: Exception) -> None:
        if str(error) != self._last_logged and getattr(error, "code", "") != "file_busy":
            self._last_logged = str(error)
            _log.warning("The courier failed: %s", error, exc_info=not isinstance(error, Error))

    def _serve(self) -> None:
        watcher = self._watcher
        schedules: dict[Courier, _Schedule] = {}
        changed: set[str] = set()
        refresh_at, prepare_at = 0.0, time.monotonic() + _PREPARE_AFTER
        try:
            while not self._leaving():
                if time.monotonic() >= refresh_at:
                    refresh_at = time.monotonic() + RESCAN_EVERY
                    self._refresh(schedules)
                for schedule in schedules.values():
                    if scope := schedule.due(changed):
                        started = time.thread_time()
                        self._sync(schedule.courier, scope, wait=False)
                        schedule.done(scope, time.thread_time() - started)
                watching = [schedule for schedule in schedules.values() if schedule.watching]
                if watcher.watch(path for p in watching for path in p.courier.folder.watched()):
                    for schedule in watching:
                        schedule.rescan_at = 0.0
                if watching and time.monotonic() >= prepare_at:
                    prepare_at = float("inf")
                    for schedule in watching:
                        schedule.courier.folder.prepare()
                due_at = min(refresh_at, prepare_at) if watching else refresh_at
                next_at = min([due_at, *(schedule.next_at for schedule in schedules.values())])
                changed = watcher.wait(max(next_at - time.monotonic(), 0.0))
        finally:
            for schedule in schedules.values():
                if schedule.courier.mark_at:
                    self._sync(schedule.courier, Scope(), wait=True)
                schedule.leave()
            watcher.close()
            self._leaving(anyway=True)

    def _leaving(self, *, anyway: bool = False) -> bool:
        """Whether the thread should end.

        This is decided under the lock, so that a new waiter either finds the thread or starts one.
        """
        with self._lock:
            leaving = anyway or self._stopping or not self._needed()
            # A thread that is being stopped stays known until its end, so that it can be joined.
            if (
                leaving
                and self._thread is threading.current_thread()
                and (anyway or not self._stopping)
            ):
                self._thread = None
            return leaving

    def _refresh(self, schedules: dict[Courier, _Schedule]) -> None:
        try:
            couriers = self._couriers_for(self._desk.call(links.link_rows))
        except Error as error:
            self._log_once(error)
            return
        for courier in schedules.keys() - couriers:
            schedules.pop(courier).leave()
        for courier in couriers:
            schedules.setdefault(courier, _Schedule(courier))


class _Schedule:
    """When to sync one folder next. One process at a time watches it; the rest are on standby."""

    def __init__(self, courier: Courier) -> None:
        self.courier = courier
        self.watching = False
        self.rescan_at = 0.0
        self._sync_at = 0.0
        self._held = ExitStack()

    @property
    def next_at(self) -> float:
        return min(self.rescan_at, self._sync_at) if self.watching else time.monotonic() + _STANDBY

    def due(self, changed: set[str]) -> Scope | None:
        """Returns what to scan now, or None if no sync is due."""
        # No lock file is made in a folder that is not the linked one.
        if not self.courier.has_marker:
            self.leave()
            return Scope(everything=True) if time.monotonic() >= self.rescan_at else None
        if not self.watching:
            try:
                self._held.enter_context(disk.locked(self.courier.watch_lock, timeout=0))
            except disk.Busy:
                return None
            except OSError:  # The syncs will report why, and have a lock of their own.
                pass
            self.watching = True
        folder, now = self.courier.folder, time.monotonic()
        mine = frozenset(
            path
            for path in changed
            if path.startswith(folder.path + os.sep) and folder.concerns(path)
        )
        if mine or now >= self.next_at:
            return Scope(changed=mine, everything=now >= self.rescan_at)
        return None

    def done(self, scope: Scope, cost: float) -> None:
        """Plans the next sync after one that took `cost` seconds of CPU."""
        now, again = time.monotonic(), self.courier.again
        self._sync_at = now + min(
            RESCAN_EVERY if again is None else max(again, 0.005), RESCAN_EVERY
        )
        if scope.everything:
            self.rescan_at = now + min(max(RESCAN_EVERY, _RESCAN_SHARE * cost), 10.0)

    def leave(self) -> None:
        self.watching = False
        with suppress(OSError):
            self._held.close()


def _warn(carried: Carried) -> None:
    for problem in carried.problems:
        _log.warning("Not carried: %s", problem.within(carried.path))
