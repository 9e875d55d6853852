"""What turns have cost: over time, by agent against its caps, and by request."""

from __future__ import annotations

from agentpost.errors import Invalid
from agentpost.office.agents import caps
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import windows
from agentpost.office.usage import cost
from agentpost.office.usage.cost import Cost
from agentpost.office.values import ids
from agentpost.office.values.model import Message
from agentpost.value import Value

SPANS = {86400: 24, 7 * 86400: 28, 30 * 86400: 30}
"""The lengths of time that can be shown, in seconds, and into how many periods each is cut."""

_MOST_COSTLY = 10


class Cap(Value):
    """A daily `rule`, and how much of its `limit` the last 24 hours have `used`."""

    rule: str
    limit: float
    used: float


class AgentCost(Value):
    """What one agent has spent, and the caps that hold for it. It may be `capped` by one."""

    agent: str
    spent: Cost
    caps: tuple[Cap, ...]
    capped: bool


class RequestCost(Value):
    """What a request has cost with its subtasks. Its `message` is in brief, or None if pruned."""

    id: str
    message: Message | None
    spent: Cost


class Spending(Value):
    """The last `span` seconds. If `partial`, `requests` cover only the latest turns."""

    span: int
    total: Cost
    periods: tuple[Cost, ...]
    agents: tuple[AgentCost, ...]
    requests: tuple[RequestCost, ...]
    partial: bool


@operation("read", access="agent")
def spending(tx: Transaction, span: int = 86400) -> Spending:
    """Agents come costliest first; one that has spent nothing, only if it has a cap."""
    if span not in SPANS:
        raise Invalid(
            f"A span cannot be {span} s.",
            f"Use one of {', '.join(map(str, SPANS))}.",
            values={"parameter": "span"},
        )
    since, count = tx.now - span * 1000, SPANS[span]
    periods: list[list[Cost]] = [[] for _ in range(count)]
    window = {"agent": tx.reader, "step": span * 1000 // count, **caps.window(since)}
    for step, *sums in tx.rows("windows.spent_by_step", **window):
        periods[min(step, count - 1)].append(Cost(**cost.figures(tx, sums)))
    (floor,) = tx.one("windows.turn_floor", window=windows.WINDOW) or (0,)
    costliest = tx.rows(
        "windows.spent_by_request", agent=tx.reader, since=max(since, floor + 1), limit=_MOST_COSTLY
    )
    return Spending(
        span=span,
        total=cost.total(each for period in periods for each in period),
        periods=tuple(map(cost.total, periods)),
        agents=_by_agent(tx, since),
        requests=tuple(
            RequestCost(
                id=ids.show(id),
                message=windows.brief(tx, id) if tx.find_message(id, tx.reader) else None,
                spent=Cost(**cost.figures(tx, sums)),
            )
            for id, *sums in costliest
        ),
        partial=floor >= since,
    )


def _by_agent(tx: Transaction, since: int) -> tuple[AgentCost, ...]:
    spent, today = _spent(tx, since), _spent(tx, tx.now - caps.DAY + 1)
    present = [AgentRow(row).name for row in tx.rows("agents.all")]
    found, capped = [], caps.reached_by(tx, [*dict.fromkeys((*spent, *present))])
    for name in dict.fromkeys((*spent, *present)):
        day, limits = today.get(name, Cost()), caps.of(tx, name)
        used = {"daily_turns": day.turns, "daily_tokens": day.tokens, "daily_usd": day.usd}
        own = tuple(
            Cap(rule=rule, limit=limit, used=used[rule] or 0)
            for rule, limit in limits.items()
            if limit is not None
        )
        if tx.reader in (None, name) and (own or name in spent):
            found.append(
                AgentCost(
                    agent=name, spent=spent.get(name, Cost()), caps=own, capped=name in capped
                )
            )
    found.sort(key=lambda a: (-(a.spent.usd or 0), -(a.spent.tokens or 0), -a.spent.turns, a.agent))
    return tuple(found)


def _spent(tx: Transaction, since: int) -> dict[str, Cost]:
    rows = tx.rows("usage.by_agent", agent=tx.reader, **caps.window(since))
    return {name: Cost(**cost.figures(tx, sums)) for name, *sums in rows}
