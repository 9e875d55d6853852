"""Sends one address's alerts. Of all the processes that would, the one that holds its lock does."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Sequence

import filelock

from agentpost.alerts import addresses, channels, health, links, wording
from agentpost.alerts.addresses import Address
from agentpost.alerts.bursts import Bursts
from agentpost.client.address import is_remote, open_desk, open_store
from agentpost.errors import Error
from agentpost.extensions.alerts.pending import Item, Pending, pending_alerts
from agentpost.office.approvals import approvals, denials
from agentpost.office.desk.local import LocalDesk
from agentpost.office.mail import status
from agentpost.translation.language import speaking

_LOOK = 0.25
_LONGEST_PAUSE = 60.0
_TOLD = "told.json"


class Sender:
    """An item is noted as told only after its alert has gone, so a crash can only repeat one."""

    def __init__(self, address: Address, on_trouble: Callable[[str], None]) -> None:
        self.address, self._on_trouble = address, on_trouble
        self._stop = threading.Event()
        url = address.office
        # A desk without hooks, or each check would also go through the linked folders.
        self._desk = open_desk(url, address.token) if is_remote(url) else LocalDesk(open_store(url))
        self._bursts = Bursts()
        self._pending = Pending()
        self._told: set[str] | None = None
        self._pause = 0.0
        """The seconds between tries, while they fail."""
        self._next_look = _LOOK
        self._now = 0
        """The store's time at the last look."""

    def run(self, *, once: bool = False) -> None:
        """Send until `stop`, or with `once` only what waits now, unless another process sends."""
        lock = health.lock_of(self.address)
        with contextlib.closing(self):
            while not self._stop.is_set():
                try:
                    with contextlib.suppress(filelock.Timeout), lock.acquire(timeout=0.3):
                        self._send_while_locked(once)
                except OSError as error:
                    self._failed(f"cannot use {error.filename}: {error.strerror}")
                if once:
                    return
                self._stop.wait(self._pause or _LOOK)

    def stop(self) -> None:
        """Make `run` return. A try that is under way is given up, and made again later."""
        self._stop.set()

    def close(self) -> None:
        """Let go of the post office."""
        self._desk.close()

    def _send_while_locked(self, once: bool) -> None:
        self._told = None  # Another process may have been the sender.
        if self.address.url and not once:
            channels.prepare()
        self.step(time.monotonic(), at_once=once)
        while not (once or self._stop.wait(self._pause or self._next_look)):
            self.step(time.monotonic())

    def step(self, now: float, *, at_once: bool = False) -> None:
        """Check the mail, and send what is due. A failure is recorded, and lengthens the pause."""
        try:
            untold = self._look()
            if due := untold if at_once else self._bursts.due(untold, now):
                self._send(due)
                self._bursts.note_sent(due, now)
            elif self._pause and not untold:
                self._pause = 0.0
        except channels.Undelivered as error:
            self._failed(error.message)
        except Error as error:
            self._failed(error.message.removesuffix("."), of_address=False)

    def _look(self) -> list[Item]:
        began = time.monotonic()
        found = self._desk.call(pending_alerts, self.address.agent, self._pending.version)
        # A great backlog is looked at less often, rather than take a core.
        self._next_look = min(max(_LOOK, 4 * (time.monotonic() - began)), 1.0)
        self._now = found.now
        if found.items is not None:
            self._pending = found
        items = self._pending.items or ()
        if self._told is None:
            self._told = addresses.read(self.address.state / _TOLD, set[str]) or set()
        self._keep(self._told & {item.key for item in items})
        health.note_looked(self.address)
        return [item for item in items if item.key not in self._told]

    def _send(self, items: Sequence[Item]) -> None:
        address, say = self.address, speaking(self.address.language).say
        first = [self._shown(item) for item in items[: wording.LISTED]]
        if len(items) == 1:
            alert = wording.single(first[0], say)
        else:
            alert = wording.summary(items, first, say, partial=self._pending.partial)
        with health.trying(address):
            channels.deliver(address, alert, self._stop)
        if self._pause:
            self._on_trouble(f"Alerts for {address.agent} reach {address!r} again.")
        self._pause = 0.0
        self._keep((self._told or set()) | {item.key for item in items})

    def _shown(self, item: Item) -> wording.Shown:
        message = self._desk.call(status.message, item.message)
        if item.sort == "approval":
            text = self._desk.call(approvals.approval, item.message).action
        else:
            denied = self._desk.call(denials.denied_with, item.message)
            text = speaking(self.address.language).body(message, denied)
        return wording.Shown(item, message, links.make(self.address, item, self._now), text)

    def _keep(self, told: set[str]) -> None:
        if told != self._told:
            self._told = told  # First, so that a full disk does not repeat the alert for ever.
            addresses.write(self.address.state / _TOLD, told)

    def _failed(self, reason: str, *, of_address: bool = True) -> None:
        address = self.address
        if self._stop.is_set() or not address.state.exists():
            return
        if not self._pause:
            self._on_trouble(f"Alerts for {address.agent} do not reach {address!r}: {reason}.")
        self._pause = min(self._pause * 2 or 1.0, _LONGEST_PAUSE if of_address else 4.0)
        with contextlib.suppress(Error):
            health.note_failure(address, reason, of_address=of_address)
