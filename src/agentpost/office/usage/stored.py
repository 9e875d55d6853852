"""The rows of `usage`. Only `add` and `remove` write them, so that the totals always agree."""

from __future__ import annotations

from typing import NamedTuple

from agentpost.office.agents.caps import PERIOD
from agentpost.office.engine.transaction import Transaction

MOST_TOKENS = 10**10
MOST_USD = 100_000
MOST_SECONDS = 30 * 86_400
"""More than these in one turn is a mistake, which would stop its agent for a day."""


class UsageRow(NamedTuple):
    """A row of `usage`, which is one turn."""

    agent: str
    key: str
    at: int
    message: int | None = None
    thread: int | None = None
    chain: int | None = None
    request: int | None = None
    millis: int | None = None
    tokens: int | None = None
    usd: float | None = None


def find(tx: Transaction, agent: str, key: str) -> UsageRow | None:
    """Find the agent's turn that has this key."""
    row = tx.one("usage.get", agent=agent, key=key)
    return UsageRow._make(row) if row else None


def add(tx: Transaction, row: UsageRow) -> None:
    """Store a turn."""
    tx.session.put("usage.add", row)
    _count(tx, row, 1)


def remove(tx: Transaction, row: UsageRow) -> None:
    """Take a turn out again."""
    tx.rows("usage.remove", agent=row.agent, key=row.key)
    _count(tx, row, -1)


def _count(tx: Transaction, row: UsageRow, sign: int) -> None:
    tx.rows(
        "usage.add_to_totals",
        period=row.at - row.at % PERIOD,
        agent=row.agent,
        turns=sign,
        millis=sign * (row.millis or 0),
        tokens=sign * (row.tokens or 0),
        usd=sign * (row.usd or 0.0),
        with_tokens=sign * (row.tokens is not None),
        with_price=sign * (row.usd is not None),
    )
