"""The circuit breaker: an agent that fails everything is left alone, and probed now and then."""

from __future__ import annotations

from agentpost.office import notices
from agentpost.office.engine.rows import AgentRow, DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values.units import say_duration

_FREE_CLAIMS = 10
"""Up to this many claims, a failed probe uses no attempt. Beyond, poison mail must be let die."""


def is_open(tx: Transaction, agent: AgentRow) -> bool:
    """Whether the agent is to get no mail at this moment."""
    return agent.paused_until is not None and agent.paused_until > tx.now


def pause(tx: Transaction, agent: AgentRow) -> None:
    """Give the agent nothing more until the next probe."""
    agent.paused_until = tx.now + int(tx.rules.breaker_pause * 1000)


def excuses(agent: AgentRow, delivery: DeliveryRow) -> bool:
    """Whether a failure is put down to the agent, and so costs the mail no attempt."""
    return agent.paused_until is not None and delivery.claims <= _FREE_CLAIMS


def failed(tx: Transaction, agent: AgentRow, delivery: DeliveryRow) -> None:
    """Count a failure. One message counts once, however often it fails."""
    if agent.paused_until is not None:
        pause(tx, agent)
        return
    failing = {*agent.failing.split(), str(delivery.message)}
    agent.failing = " ".join(sorted(failing))
    if len(failing) >= tx.rules.breaker_failures:
        pause(tx, agent)
        tx.record("paused", agent.name, None, "its circuit breaker opened")
        notices.tell(
            tx,
            "paused",
            tx.outline(delivery.message),
            agent.name,
            rule="breaker",
            why=delivery.why,
            failures=tx.rules.breaker_failures,
            pause=say_duration(tx.rules.breaker_pause),
        )


def succeeded(tx: Transaction, agent: AgentRow) -> None:
    """Any success closes the breaker, and ends an outage."""
    if agent.paused_until is not None:
        tx.record("resumed", agent.name)
        tx.ring(agent.name)
    agent.failing, agent.paused_until = "", None
    agent.end_outage()
