"""The porter watches the clock and the store for all of a server's waiters.

A waiter on its own looks every few seconds, and at every timer in the post office. A thousand
of them would keep a core busy, so here they sleep until they are rung.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator

from agentpost.errors import Error
from agentpost.office import names, presence, rounds
from agentpost.office.local import LocalDesk
from agentpost.store.interface import Store


class Porter:
    """One thread, which runs for as long as anyone waits."""

    def __init__(self, store: Store) -> None:
        self._desk = LocalDesk(store)
        self._change = threading.Condition()
        self._waiters: dict[object, str] = {}
        self._on_duty = False
        self._round_at = 0.0

    @contextlib.contextmanager
    def minding(self, reader: str | None) -> Iterator[None]:
        """For the length of a wait. `reader` is the agent for whose mail it is, if it is."""
        with self._change:
            self._waiters[waiter := object()] = names.fold(reader or "")
            if not self._on_duty:
                self._on_duty, self._round_at = True, time.monotonic() + self._desk.fallback
                threading.Thread(target=self._work, name="porter", daemon=True).start()
        try:
            yield
        finally:
            with self._change:
                del self._waiters[waiter]

    def expect(self, seconds: float) -> None:
        """A timer falls due in so many seconds. A round then settles it, which rings."""
        with self._change:
            if (due := time.monotonic() + seconds) < self._round_at:
                self._round_at = due
                self._change.notify()

    def _work(self) -> None:
        renew_at = 0.0
        while (waiting := self._next_round()) is not None:
            renew = time.monotonic() >= renew_at
            # The store's trouble reaches the waiters when they next look.
            with contextlib.suppress(Error):
                if (timer := self._desk.call(rounds.make_round, waiting, renew)) is not None:
                    self.expect(max(timer, 0.001))
                if renew:
                    renew_at = time.monotonic() + presence.LIFETIME / 3

    def _next_round(self) -> frozenset[str] | None:
        with self._change:
            while (pause := self._round_at - time.monotonic()) > 0:
                self._change.wait(pause)
            self._round_at = time.monotonic() + self._desk.fallback
            self._on_duty = bool(self._waiters)
            return frozenset(self._waiters.values()) - {""} if self._on_duty else None
