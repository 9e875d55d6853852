"""Keeps a sender running for each address, as addresses come, change and go."""

from __future__ import annotations

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from agentpost.alerts import addresses
from agentpost.alerts.addresses import Address
from agentpost.errors import Error

if TYPE_CHECKING:
    from agentpost.alerts.sender import Sender

_POLL = 0.5
_log = logging.getLogger("agentpost.alerts")


@contextlib.contextmanager
def serving(
    url: str, on_trouble: Callable[[str], None] = _log.warning, *, once: bool = False
) -> Iterator[None]:
    """Send the alerts of the post office at the resolved `url` in the background.

    With `once`, send only at the end: whatever waits by then.
    """
    senders, stop = _Senders(url, on_trouble), threading.Event()
    if once:
        yield
        senders.follow(once=True)
        senders.join()
        return

    def run() -> None:
        senders.follow()
        while not stop.wait(_POLL):
            senders.follow()
        senders.end()

    thread = threading.Thread(target=run, name="alerts", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class _Senders:
    """Runs a thread for each address, so that one that hangs delays no other."""

    def __init__(self, url: str, on_trouble: Callable[[str], None]) -> None:
        self._url, self._on_trouble = url, on_trouble
        self._running: dict[Address, tuple[Sender, threading.Thread]] = {}
        self._reported: set[str] = set()

    def follow(self, *, once: bool = False) -> None:
        wanted = set()
        for folder in addresses.folders(self._url):
            with self._reporting():
                wanted.add(addresses.load(folder))
        for address in self._running.keys() - wanted:
            self._running.pop(address)[0].stop()
        for new in filter(None, wanted - self._running.keys()):
            with self._reporting():
                self._start(new, once)

    def end(self) -> None:
        for sender, _ in self._running.values():
            sender.stop()
        self.join(5.0)

    def join(self, seconds: float | None = None) -> None:
        for _, thread in self._running.values():
            thread.join(seconds)

    def _start(self, address: Address, once: bool) -> None:
        from agentpost.alerts.sender import Sender

        sender = Sender(address, self._on_trouble)
        thread = threading.Thread(target=sender.run, kwargs={"once": once}, daemon=True)
        thread.start()
        self._running[address] = sender, thread

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Error as error:
            if error.message not in self._reported:
                self._reported.add(error.message)
                self._on_trouble(f"An address gets no alerts. {error}")
