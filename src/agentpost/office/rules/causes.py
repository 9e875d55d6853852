"""Which message an agent was handling when it wrote: the link that makes a chain."""

from __future__ import annotations

from agentpost.office.engine.rows import AgentRow, DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids

_CAUSE_WINDOW = 60_000
"""Agents often finish a claim first and write afterwards. For this long, it is still the cause."""


def handled_by(tx: Transaction, agent: AgentRow, named: str | None) -> DeliveryRow | None:
    """The delivery that is `named`, else the agent's newest claim if it is open or just finished.

    Only what the agent has claimed can be a cause, so an answer that `ask` returned never is.
    """
    if named and (delivery := tx.delivery(ids.parse(named), agent.name)) and delivery.claims:
        return delivery
    if agent.handling is None:
        return None
    newest = tx.delivery(agent.handling, agent.name)
    if newest and (
        (newest.state == "in_progress" and newest.due_at)
        or tx.now - newest.changed_at < _CAUSE_WINDOW
    ):
        return newest
    if agent.in_progress:
        return next(iter(tx.deliveries("deliveries.newest_claim", agent=agent.name)), None)
    agent.handling = None
    return None
