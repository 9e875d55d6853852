"""Watches the clock and the store for all of a server's waiters.

A waiter on its own polls every few seconds, and at every timer in the post office. A thousand
of them would keep a core busy, so here they sleep until their bell rings or the poller wakes them.
"""

from __future__ import annotations

import asyncio
import contextlib
import threading
import time
from collections.abc import Iterator

from agentpost.errors import Error
from agentpost.office.agents import presence
from agentpost.office.desk import poll
from agentpost.office.desk.local import LocalDesk
from agentpost.office.values import names
from agentpost.store.interface import Bell, Mode, Session, Store


class WaitPoller:
    """Polls for all waiters in one thread, which runs for as long as anyone waits."""

    def __init__(self, store: Store) -> None:
        self._desk = LocalDesk(store)
        self._change = threading.Condition()
        self._waiters: set[_WaiterStore] = set()
        self._running = False
        self._poll_at = 0.0

    @contextlib.contextmanager
    def watching(self, reader: str | None) -> Iterator[Store]:
        """Yield the store to use for one wait: for the mail of `reader`, or for other news."""
        waiter = _WaiterStore(self._desk.store, names.fold(reader or ""))
        with self._change:
            self._waiters.add(waiter)
            if not self._running:
                self._running, self._poll_at = True, time.monotonic() + self._desk.fallback
                threading.Thread(target=self._work, name="wait poller", daemon=True).start()
        try:
            yield waiter
        finally:
            with self._change:
                self._waiters.remove(waiter)

    def expect(self, seconds: float) -> None:
        """Poll in so many seconds, when a timer falls due.

        Settling it rings the bells concerned.
        """
        with self._change:
            if (due := time.monotonic() + seconds) < self._poll_at:
                self._poll_at = due
                self._change.notify()

    def _work(self) -> None:
        renew_at = 0.0
        while waiters := self._next_poll():
            due = time.monotonic() >= renew_at
            renew = frozenset(waiter.reader for waiter in waiters if due and waiter.reader)
            try:
                found = self._desk.call(poll.poll_for_mail, renew)
            except Error:  # The store's trouble reaches the waiters when they next check.
                continue
            if due:
                renew_at = time.monotonic() + presence.LIFETIME / 3
            if found.timer is not None:
                self.expect(max(found.timer, 0.001))
            for waiter in waiters:
                if waiter.reader in found.with_mail:
                    waiter.wake()

    def _next_poll(self) -> list[_WaiterStore]:
        with self._change:
            while (pause := self._poll_at - time.monotonic()) > 0:
                self._change.wait(pause)
            self._poll_at = time.monotonic() + self._desk.fallback
            self._running = bool(self._waiters)
            return list(self._waiters)


class _WaiterStore:
    """The store as one waiter sees it. The only difference is that the poller can wake it."""

    def __init__(self, store: Store, reader: str) -> None:
        self._store, self.location, self.reader = store, store.location, reader
        self.is_distant = store.is_distant
        self._loop = asyncio.get_running_loop()
        self._bell: _Interruptible | None = None

    def wake(self) -> None:
        """Wake the waiter from any thread, without the doorbell, which may be what is broken."""
        if self._bell is not None:
            with contextlib.suppress(RuntimeError):  # The event loop has closed.
                self._loop.call_soon_threadsafe(self._bell.interrupt)

    def bell(self, channel: str) -> Bell:
        self._bell = _Interruptible(self._store.bell(channel))
        return self._bell

    def begin(self, mode: Mode) -> Session:
        return self._store.begin(mode)

    def create(self) -> None:
        self._store.create()

    def close(self) -> None:
        self._store.close()


class _Interruptible:
    """A bell whose sleep can be cut short. If the waiter is awake, the next poll tries again."""

    def __init__(self, bell: Bell) -> None:
        self._bell = bell
        self._sleep: asyncio.Timeout | None = None

    def interrupt(self) -> None:
        if self._sleep is not None and not self._sleep.expired():
            self._sleep.reschedule(0)

    async def wait_async(self, seconds: float) -> None:
        try:
            async with asyncio.timeout(None) as self._sleep:
                await self._bell.wait_async(seconds)
        except TimeoutError:
            await self._bell.wait_async(0)  # A broken bell is repaired when a wait ends normally.
        finally:
            self._sleep = None

    def wait(self, seconds: float) -> None:
        self._bell.wait(seconds)

    def close(self) -> None:
        self._bell.close()
