"""Claiming one given message, out of its turn."""

from __future__ import annotations

from agentpost.office import claims
from agentpost.office.model import Inbox
from agentpost.office.operation import operation
from agentpost.office.transaction import Transaction


@operation("write")
def pick(tx: Transaction, id: str, lease: float | None = None) -> Inbox:
    """Claim this message if it is due for the caller; else nothing."""
    agent, message = tx.me, tx.message(id)
    delivery = tx.delivery(message.id, agent.name)
    due = [(delivery, message)] if delivery and delivery.due_at == 0 and not agent.folder else []
    return claims.hand_out(tx, agent, due, lease)
