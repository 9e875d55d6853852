"""What turns have cost: over time, by agent, and by request."""

from __future__ import annotations

from agentpost.errors import Invalid
from agentpost.office.agents import caps
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import windows
from agentpost.office.usage import cost
from agentpost.office.usage.cost import Cost
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Message
from agentpost.office.values.units import milliseconds
from agentpost.store.interface import Row
from agentpost.value import Value

SHORTEST_SPAN = 3600
"""Seconds. Usage is added up for each ten minutes, so a shorter span would have too few bars."""

MOST_TURNS = 5_000
"""One list of requests covers this many turns. If the span has more, it has several lists."""

_HOUR, _DAY = 3600, 86400
_STEPS = (600, 1800, _HOUR, 3 * _HOUR, 6 * _HOUR, 12 * _HOUR, _DAY, 7 * _DAY, 30 * _DAY, 180 * _DAY)
_MOST_PERIODS = 36


class AgentCost(Value):
    """What one agent has spent."""

    agent: str
    spent: Cost


class RequestCost(Value):
    """What a request has cost with its subtasks. Its `message` is in brief, or None if pruned."""

    id: str
    message: Message | None
    spent: Cost


class Spending(Value):
    """The last `span` seconds, in `periods` of `step` seconds, and with the costliest first.

    `requests` is one page of `request_count`. If the span has more turns than one list covers,
    `earlier` is the `before` with which to ask for the next list.
    """

    span: float
    step: int
    total: Cost
    periods: tuple[Cost, ...]
    agents: tuple[AgentCost, ...]
    requests: tuple[RequestCost, ...]
    request_count: int
    earlier: int | None


@operation("read", access="agent")
def spending(
    tx: Transaction, span: float = _DAY, limit: int = 20, skip: int = 0, before: int | None = None
) -> Spending:
    """Add up the last `span` seconds. A subtask counts toward its topmost request.

    The requests are those of the turns that began `before` that time of the store.
    """
    since = tx.now - milliseconds(span)
    if span < SHORTEST_SPAN:
        raise Invalid(
            "The span is shorter than an hour.",
            "Give one such as 1h, 12h or 90d.",
            values={"parameter": "span"},
        )
    validation.count(limit, "The limit")
    validation.count(skip, "The offset", 10**9, least=0)
    validation.count(before or 0, "The time", ids.END, least=0)
    step = next(each for each in _STEPS if span / each <= _MOST_PERIODS)
    agents = cost.ranked(tx.rows("usage.by_agent", agent=tx.reader, **caps.window(since)))
    turns = {"agent": tx.reader, "since": since, "before": before or ids.END}
    (earlier,) = tx.one("usage.oldest_of_window", window=MOST_TURNS, **turns) or (None,)
    requests = cost.ranked(tx.rows("usage.by_request", **turns | {"since": earlier or since}))
    periods = _periods(tx, since, step * 1000)
    return Spending(
        span=span,
        step=step,
        total=cost.total(periods),
        periods=periods,
        agents=tuple(AgentCost(agent=row[0], spent=_spent(tx, row)) for row in agents),
        requests=tuple(_request(tx, row) for row in requests[skip : skip + limit]),
        request_count=len(requests),
        earlier=earlier,
    )


def _periods(tx: Transaction, since: int, step: int) -> tuple[Cost, ...]:
    """Add up periods that begin on round times, so that a bar keeps its height as time passes."""
    rows = tx.rows("usage.by_step", agent=tx.reader, step=step, **caps.window(since))
    spent = {row[0]: _spent(tx, row) for row in rows}
    found = [spent.get(n, Cost(only_agent=tx.reader)) for n in range(since // step, tx.now // step)]
    # The last one also has the turns that an import has brought from a clock that was ahead.
    return (*found, cost.total(each for n, each in spent.items() if n >= tx.now // step))


def _request(tx: Transaction, row: Row) -> RequestCost:
    message = windows.brief(tx, row[0]) if tx.find_message(row[0], tx.reader) else None
    return RequestCost(id=ids.show(row[0]), message=message, spent=_spent(tx, row))


def _spent(tx: Transaction, row: Row) -> Cost:
    return Cost(**cost.figures(tx, row[1:]))
