"""Carries mail for linked folders as the post office is used, so that they need no daemon."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from agentpost.office.desk.hooks import Hooks
from agentpost.office.desk.local import LocalDesk
from agentpost.office.engine.operation import Operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values.model import Caller
from agentpost.store.interface import Row, Store

if TYPE_CHECKING:
    from agentpost.extensions.folders.courier.background import Couriers

_LINGER = 5.0
"""A reader that waits in a loop keeps its courier between two waits."""

# Reads that a worker repeats for each message, and that no folder has a bearing on.
_UNAFFECTED = frozenset({"whoami", "message", "attachment", "rules"})


class CourierHooks(Hooks):
    """Carry before a read, after a change for a reader in a folder, and while anyone waits.

    While nothing is linked they are idle, and the rest of the courier is not imported. Linking
    raises the store's revision.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._revision = self.idle_at = 0
        self._links: list[Row] = []
        self._waiters: set[object] = set()
        self._last_wait = 0.0
        self._by_process: dict[int, Couriers] = {}

    def preparation(self, tx: Transaction, operation: Operation) -> Callable[[], None] | None:
        """Before a read, take in what the folders hold, unless a thread is doing so already."""
        if tx.revision != self._revision:
            self._links, self._revision = tx.rows("folders.linked"), tx.revision
            self.idle_at = None if self._links else tx.revision
        reads = operation.mode == "read" or operation.waits is not None
        waiting = bool(operation.waits and self._waiters)
        if not (self._links and reads) or operation.name in _UNAFFECTED:
            return None
        if waiting and self._couriers.running:
            return None

        def take_in() -> None:
            self._carry(inward=True)
            if waiting:
                self._couriers.start()

        return take_in

    def after_commit(self, rung: list[AgentRow]) -> list[str]:
        """Write out what has come for those who read in a folder, or warn that it is away."""
        away = self._carry(inward=False) if any(agent.folder for agent in rung) else ()
        return [
            f"{agent.name} reads in {agent.folder}, which is away; the mail will wait."
            for agent in rung
            if agent.folder in away
        ]

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Keep the courier's thread alive until the block ends."""
        self._waiters.add(waiter := object())
        try:
            yield
        finally:
            self._last_wait = time.monotonic()
            self._waiters.discard(waiter)

    @contextmanager
    def carrying(self) -> Iterator[None]:
        """Sync continuously until the block ends, including folders that are linked later."""
        with self.waiting():
            self._couriers.start()
            yield

    def close(self) -> None:
        """Stop carrying."""
        if couriers := self._by_process.get(os.getpid()):
            couriers.stop()

    @property
    def _couriers(self) -> Couriers:
        """The couriers of this process.

        A forked child needs its own, since it inherits no thread.
        """
        if (pid := os.getpid()) not in self._by_process:
            from agentpost.extensions.folders.courier.background import Couriers

            self._by_process.setdefault(pid, Couriers(couriers_desk(self._store), self._needed))
        return self._by_process[pid]

    def _carry(self, *, inward: bool) -> set[str]:
        from agentpost.extensions.folders.model import LinkRow

        return self._couriers.carry_once(map(LinkRow._make, self._links), inward=inward)

    def _needed(self) -> bool:
        return bool(self._waiters) or time.monotonic() - self._last_wait < _LINGER


def couriers_desk(store: Store) -> LocalDesk:
    """Return the desk at which the courier itself works."""
    return LocalDesk(store).acting_for(Caller(origin="folder"))
