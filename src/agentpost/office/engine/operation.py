"""Marks a function as an operation: what a desk may run, and for whom."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar

from agentpost.store.interface import Mode
from agentpost.value import Value

Access = Literal["agent", "operator", "local"]
"""Who may call it: any agent's token, operators, or only those who can open the store themselves.

One that is open to agents must confine itself to the caller's mail: see `Transaction.reader`.
"""

Wakes = Literal["mail", "news", "events", "turns"]
"""What ends a wait: `mail` to claim, which shows its agent as listening; other `news` for that
agent; `events` anywhere; or what any agent's `turns` say and do."""

TURN_WATCHERS = "*turns"
"""The name under which those who wait for `turns` are rung. No agent can have it."""

Read = tuple[str, Mapping[str, object]]
"""A named query, and its parameters."""

F = TypeVar("F", bound=Callable[..., Any])


class Operation(Value):
    """How a function `(tx, ...)` is run: in one transaction, whole or not at all.

    Its name is unique, and its arguments and result are plain values, since the HTTP API and its
    client are made from them. Inside a transaction, one operation may simply call another.
    """

    name: str
    mode: Mode
    access: Access
    waits: Wakes | None
    creates: bool
    is_light: bool = False
    """Whether it most often writes nothing but who is listening, and so need not wait its turn."""
    for_turns: bool = True
    """False if a woken turn may not call it, though its agent's token may."""
    first_reads: tuple[Read, ...] = ()


OPERATIONS: dict[Callable[..., Any], Operation] = {}
"""Every operation of the modules that have been imported."""


def operation(
    mode: Mode,
    *,
    access: Access = "operator",
    waits: Wakes | None = None,
    creates: bool = False,
    is_light: bool = False,
    for_turns: bool = True,
) -> Callable[[F], F]:
    """Mark a function as an operation.

    One that `waits` returns an `Outcome`. One that `creates` makes a missing post office.
    """

    def register(function: F) -> F:
        OPERATIONS[function] = Operation(
            name=function.__name__,
            mode=mode,
            access=access,
            waits=waits,
            creates=creates,
            is_light=is_light,
            for_turns=for_turns,
        )
        return function

    return register
