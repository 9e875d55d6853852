"""What the operations of every message read first, so that it can travel with their BEGIN.

These are guesses from the arguments, made before any lock is taken. A wrong or missing one costs a
round trip, and changes no result.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from agentpost.errors import Error
from agentpost.office.agents import directory
from agentpost.office.engine.operation import Read
from agentpost.office.values import ids, names, validation
from agentpost.office.values.model import Draft

_MOST = 1000


def of(operation: str, agent: str | None, /, *a: Any, **k: Any) -> tuple[Read, ...]:
    """The reads of this call. Arguments that the operation is going to refuse give none."""
    with contextlib.suppress(Error, TypeError, AttributeError):
        if agent and operation in _READS:
            return tuple(islice(_READS[operation](names.checked(agent), *a, **k), _MOST))
    return ()


def _send(agent: str, draft: Draft) -> Iterator[Read]:
    if draft.key:
        yield "messages.key", {"sender": agent, "key": validation.text(draft.key, "The key", 500)}
    if draft.cause:
        yield from _about_claim(agent, draft.cause)
    for address in directory.distinct(draft.to):
        if address[0] == "@":
            yield "agents.members", {"team": directory.group_name(address)}
            continue
        yield "agents.named", {"folded": names.fold(name := names.checked(address))}
        yield "agents.listeners", {"agent": name}
        yield "deliveries.any_claim", {"agent": name}


def _receive(agent: str, limit: int = 1, *_: object, **__: object) -> Iterator[Read]:
    yield "deliveries.ready", {"agent": agent, "limit": validation.count(limit, "The limit")}


def _done(agent: str, claims: tuple[str, ...], *_: object, **__: object) -> Iterator[Read]:
    return (("deliveries.get", {"message": ids.parse(each), "agent": agent}) for each in claims)


def _extend(agent: str, claim: str, *_: object, **__: object) -> Iterator[Read]:
    return _done(agent, (claim,))


def _about_claim(agent: str, claim: str, *_: object, **__: object) -> Iterator[Read]:
    yield from _done(agent, (claim,))
    yield "messages.get", {"id": ids.parse(claim), "reader": None}
    # Most often it is the first of its chain.
    yield "threads.chain", {"id": ids.parse(claim)}


_READS: dict[str, Callable[..., Iterator[Read]]] = {
    "send": _send,
    "receive": _receive,
    "receive_within_caps": _receive,
    "done": _done,
    "extend": _extend,
    "keep": _extend,
    "reply": _about_claim,
}
