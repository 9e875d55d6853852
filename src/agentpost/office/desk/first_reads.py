"""What the operations of every message read first, so that it can travel with their BEGIN.

These are guesses from the arguments, made before any lock is taken. A wrong or missing one costs a
round trip, and changes no result.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from agentpost.errors import Error
from agentpost.office.agents import directory
from agentpost.office.engine.operation import Read
from agentpost.office.values import ids, names, validation
from agentpost.office.values.model import Draft


def of(operation: str, agent: str | None, /, *a: Any, **k: Any) -> tuple[Read, ...]:
    """Return the reads of this call. Arguments that the operation is going to refuse give none."""
    with contextlib.suppress(Error, TypeError, AttributeError):
        if agent and operation in _READS:
            return tuple(_READS[operation](names.checked(agent), *a, **k))
    return ()


def _send(agent: str, draft: Draft) -> Iterator[Read]:
    if draft.key:
        yield "messages.key", {"sender": agent, "key": validation.text(draft.key, "The key", 500)}
    if draft.cause:
        yield from _cause(agent, draft.cause)
    addresses = directory.distinct(draft.to)
    if len(addresses) == 1 and addresses[0][0] not in "@*":
        name = names.checked(addresses[0])
        yield "agents.named", {"folded": names.fold(name)}
        yield "agents.listeners", {"names": [name]}
        yield "deliveries.at_work", {"names": [name], "limit": 1}


def _receive(agent: str, limit: int = 1, *_: object, **__: object) -> Iterator[Read]:
    yield "deliveries.ready", {"agent": agent, "limit": validation.count(limit, "The limit")}


def _done(agent: str, claims: tuple[str, ...], *_: object, **__: object) -> Iterator[Read]:
    if len(claims) == 1:
        yield from _extend(agent, claims[0])


def _extend(agent: str, claim: str, *_: object, **__: object) -> Iterator[Read]:
    yield "deliveries.get", {"message": ids.parse(claim), "agent": agent}


def _cause(agent: str, claim: str) -> Iterator[Read]:
    yield from _extend(agent, claim)
    yield "messages.outline", {"id": ids.parse(claim)}
    yield "threads.chain", {"id": ids.parse(claim)}  # Most often it is the first of its chain.


def _reply(agent: str, claim: str, *_: object, **__: object) -> Iterator[Read]:
    yield from _extend(agent, claim)
    yield "messages.get", {"id": ids.parse(claim), "reader": None}
    yield "threads.chain", {"id": ids.parse(claim)}
    yield "approvals.denials", {"request": ids.parse(claim), "holder": agent}


_READS: dict[str, Callable[..., Iterator[Read]]] = {
    "send": _send,
    "receive": _receive,
    "receive_within_caps": _receive,
    "done": _done,
    "extend": _extend,
    "keep": _extend,
    "reply": _reply,
}
