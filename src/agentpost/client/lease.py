"""Keeps a claim's lease alive while its work goes on."""

from __future__ import annotations

import threading
from collections.abc import Callable

from agentpost.errors import Error, Unavailable
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import claims


class LeaseKeeper:
    """Renews a lease three times in each of its lengths, until `stop`.

    `on_lost` is called, in the keeper's thread, if the claim turns out to be over.
    """

    def __init__(
        self, desk: Desk, claim: str, lease: float, on_lost: Callable[[Error], None] | None = None
    ) -> None:
        self._desk, self._claim, self._lease, self._on_lost = desk, claim, lease, on_lost
        self._stopped = threading.Event()
        threading.Thread(target=self._keep, name=f"lease {claim}", daemon=True).start()

    def stop(self) -> None:
        """Renew it no more."""
        self._stopped.set()

    def _keep(self) -> None:
        while not self._stopped.wait(self._lease / 3):
            try:
                self._lease = self._desk.call(claims.extend, self._claim)
            except Unavailable:
                continue
            except Error as error:
                if self._on_lost and not self._stopped.is_set():
                    self._on_lost(error)
                return
