"""The desk: where a caller has operations run. Every interface and client goes through one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Concatenate, ParamSpec, Protocol, Self, TypeVar

from agentpost.office.engine.transaction import Transaction
from agentpost.office.values.model import Outcome

P = ParamSpec("P")
R = TypeVar("R")
W = TypeVar("W", bound=Outcome)


class Desk(Protocol):
    """Runs operations for one caller, on a store or over HTTP. Safe across threads and forks.

    inbox = desk.speaking_as("bob").wait(claims.receive, 5.0, limit=10)
    """

    @property
    def location(self) -> str:
        """The post office's folder or URL, as people are shown it."""

    def speaking_as(self, agent: str | None) -> Self:
        """Return a desk for another agent, which shares this one's connections."""

    def marked(self, marks: str) -> Self:
        """Return a desk for a process with these marks too, which can only narrow its rights."""

    def call(
        self, operation: Callable[Concatenate[Transaction, P], R], /, *a: P.args, **k: P.kwargs
    ) -> R:
        """Run an operation once."""

    def wait(
        self,
        operation: Callable[Concatenate[Transaction, P], W],
        seconds: float,
        /,
        *a: P.args,
        **k: P.kwargs,
    ) -> W:
        """Run an operation until its outcome is ready; after `seconds`, return the last one."""

    async def wait_async(
        self,
        operation: Callable[Concatenate[Transaction, P], W],
        seconds: float,
        /,
        *a: P.args,
        **k: P.kwargs,
    ) -> W:
        """Wait as `wait` does, with no thread while it sleeps. A cancellation gives mail back."""

    def close(self) -> None:
        """Let go of the connections, which are opened again if the desk is used again."""
