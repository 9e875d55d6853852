"""How a client acts around a desk's operations, as the courier does for linked folders."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from agentpost.office.engine.operation import Operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction


class Hooks:
    """These do nothing. All desks on one store share theirs."""

    idle_at: int | None = None
    """The revision of the store's settings under which they have nothing to do, and are skipped."""

    def preparation(self, tx: Transaction, operation: Operation) -> Callable[[], None] | None:
        """Return what must be done before the operation, if anything.

        It runs outside any transaction.
        """
        self.idle_at = tx.revision
        return None

    def after_commit(self, rung: list[AgentRow]) -> Sequence[str] | None:
        """Act on a commit that has news for these agents, and return warnings for its sender."""
        return None

    def waiting(self) -> AbstractContextManager[None]:
        """Entered for as long as a caller waits."""
        return nullcontext()

    def close(self) -> None:
        """Stop whatever the hooks have started."""
