"""The desk that carries mail for linked folders as it is used, so that they need no daemon."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Concatenate

from agentpost.office.desk.local import LocalDesk
from agentpost.office.desk.protocol import P, R, W
from agentpost.office.engine.operation import Operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values.model import Caller
from agentpost.store.interface import Row, Store

if TYPE_CHECKING:
    from agentpost.courier.background import Couriers

_LINGER = 5.0
"""A reader that waits in a loop keeps its courier between two waits."""

# Reads that a worker repeats for each message, and that no folder has a bearing on.
_UNAFFECTED = frozenset({"whoami", "message", "attachment", "rules"})


class _CarryFirst(Exception):
    """Ends a read that has found folders to be linked, so that it can begin again after a round."""


class CarryingDesk(LocalDesk):
    """Carries before a read, after a change for a reader in a folder, and while anyone waits.

    While nothing is linked it adds no transaction, and the rest of the courier is not imported.
    """

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._links = _Links(store)

    def run(self, operation: Operation, work: Callable[[Transaction], R]) -> R:
        """See `LocalDesk`."""
        links = self._links
        waiting = bool(operation.waits and links.waiters)
        reads = operation.mode == "read" or operation.waits is not None
        first = reads and operation.name not in _UNAFFECTED
        after = False

        def attended(tx: Transaction) -> R:
            nonlocal after
            if self._rules.latest[0] != links.revision:
                links.revision, links.rows = self._rules.latest[0], tx.rows("folders.linked")
            if not links.rows:
                return work(tx)
            if first and not (waiting and links.couriers.running):
                raise _CarryFirst
            result = work(tx)
            after = any(agent and agent.folder for agent in map(tx.find_agent, tx._rung))
            return result

        try:
            result = super().run(operation, attended)
        except _CarryFirst:
            links.carry(inward=True)
            if waiting:
                links.couriers.start()
            first = False
            result = super().run(operation, attended)
        if after:
            links.carry(inward=False)
        return result

    def wait(
        self,
        operation: Callable[Concatenate[Transaction, P], W],
        seconds: float,
        /,
        *a: P.args,
        **k: P.kwargs,
    ) -> W:
        """See `LocalDesk`."""
        if seconds <= 0:
            return super().wait(operation, seconds, *a, **k)
        with self._links.waiter():
            return super().wait(operation, seconds, *a, **k)

    async def wait_async(
        self,
        operation: Callable[Concatenate[Transaction, P], W],
        seconds: float,
        /,
        *a: P.args,
        **k: P.kwargs,
    ) -> W:
        """See `LocalDesk`."""
        if seconds <= 0:
            return await super().wait_async(operation, seconds, *a, **k)
        with self._links.waiter():
            return await super().wait_async(operation, seconds, *a, **k)

    @contextmanager
    def carrying(self) -> Iterator[None]:
        """Carries continuously meanwhile, also for folders that are linked later."""
        with self._links.waiter():
            self._links.couriers.start()
            yield

    def close(self) -> None:
        """Stops carrying, and closes the store's connections."""
        self._links.stop()
        super().close()


def couriers_desk(store: Store) -> LocalDesk:
    """The desk at which the courier itself works."""
    return LocalDesk(store).acting_for(Caller(origin="folder"))


class _Links:
    """What all the desks on one store know of its links. Linking raises the store's revision."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.revision = 0
        self.rows: list[Row] = []
        self.waiters: set[object] = set()
        self._last_wait = 0.0
        self._couriers: dict[int, Couriers] = {}

    @property
    def couriers(self) -> Couriers:
        """Those of this process: a fork inherits no thread."""
        if (pid := os.getpid()) not in self._couriers:
            from agentpost.courier.background import Couriers

            self._couriers.setdefault(pid, Couriers(couriers_desk(self._store), self._needed))
        return self._couriers[pid]

    def carry(self, *, inward: bool) -> None:
        from agentpost.extensions.folders.model import LinkRow

        self.couriers.carry_once(map(LinkRow._make, self.rows), inward=inward)

    @contextmanager
    def waiter(self) -> Iterator[None]:
        self.waiters.add(token := object())
        try:
            yield
        finally:
            self._last_wait = time.monotonic()
            self.waiters.discard(token)

    def _needed(self) -> bool:
        return bool(self.waiters) or time.monotonic() - self._last_wait < _LINGER

    def stop(self) -> None:
        if couriers := self._couriers.get(os.getpid()):
            couriers.stop()
