"""Which message an agent was handling when it wrote: the link that makes a chain."""

from __future__ import annotations

from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids

_CAUSE_WINDOW = 60_000
"""Programs often finish a claim and write afterwards. For this long, it is still the cause."""
_NEAR, _FAR = 64, 10_000
"""How many causes back to look for a request, and for a loop."""


@operation("write", access="agent", for_turns=False)
def person_spoke(tx: Transaction) -> None:
    """Note that a person has spoken to the model, so that its next message has no earlier cause."""
    tx.me.handling = None


@operation("read", access="agent")
def asked_in(tx: Transaction, id: str) -> str | None:
    """The thread of the caller's own request to which this message's causes lead, if any."""
    request = request_behind(tx, tx.message(id), tx.me.name)
    return ids.show(request.thread) if request else None


def handled_by(
    tx: Transaction, agent: AgentRow, named: str | None, *, by_model: bool = False
) -> DeliveryRow | None:
    """Find the mail that the agent is handling: the one `named`, or else its newest claim.

    A program's newest claim counts while it is open or just finished. A model may think for long,
    so its newest claim counts until it takes another or a person speaks. Only claimed mail can be a
    cause, so an answer that `ask` returned never is.
    """
    if named and (delivery := tx.delivery(ids.parse(named), agent.name)) and delivery.claims:
        return delivery
    if agent.handling is None:
        return None
    newest = tx.delivery(agent.handling, agent.name)
    if newest and (
        by_model
        or (newest.state == "in_progress" and newest.due_at)
        or tx.now - newest.changed_at < _CAUSE_WINDOW
    ):
        return newest
    return newest_open_claim(tx, agent)


def newest_open_claim(tx: Transaction, agent: AgentRow) -> DeliveryRow | None:
    """Of the mail that the agent holds under a lease, what it took last."""
    if not agent.in_progress:
        return None
    return next(iter(tx.deliveries("deliveries.newest_claim", agent=agent.name)), None)


def request_behind(tx: Transaction, message: MessageRow, agent: str) -> MessageRow | None:
    """The nearest of the message's causes that is a request from this agent."""
    found = message.cause and tx.one(
        "threads.request_behind", id=message.cause, agent=agent, hops=_NEAR
    )
    return tx.find_message(found[0]) if found else None


def senders_on_path(tx: Transaction, message: MessageRow) -> set[str]:
    """Who sent the message, and each of its causes."""
    rows = tx.rows_once("threads.senders_behind", id=message.cause, hops=_FAR)
    return {message.sender, *(sender for (sender,) in rows)}
