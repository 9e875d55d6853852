"""Mail for any one of its recipients: the first to claim it does it, and another may take over."""

from __future__ import annotations

from collections.abc import Sequence

from agentpost.errors import Invalid
from agentpost.office.engine import deliveries
from agentpost.office.engine.rows import AgentRow, DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.tasks import discussions
from agentpost.office.values.model import State


def check(recipients: Sequence[AgentRow]) -> None:
    """Refuse a recipient in a folder, whose letter could not be taken back if another claims it."""
    if reader := next((each for each in recipients if each.folder), None):
        raise Invalid(
            f"{reader.name} reads in a linked folder, so it cannot compete for mail.",
            f"Leave {reader.name} out, or send to it alone.",
        )


def follow(
    tx: Transaction, message: int, moved: Sequence[tuple[State, DeliveryRow]]
) -> list[DeliveryRow]:
    """Make the other copies follow those that have `moved` from a state.

    If the mail as a whole has ended, this returns the copies whose ending that is.
    """
    if taker := next((copy for _, copy in moved if copy.state in ("in_progress", "done")), None):
        discussions.dismiss_speakers(tx, message)
        for other in tx.copies(message):
            if other.agent != taker.agent and other.state not in ("done", "cancelled"):
                deliveries.step_aside(tx, other)
        return [taker] if taker.state == "done" else []
    if any(_is_given_up(was, copy) for was, copy in moved):
        offer(tx, message)
    ended = [copy for _, copy in moved if not copy.is_pending]
    if not any(copy.is_pending for copy in tx.copies(message)):
        return ended
    for copy in ended:
        if copy.state != "cancelled":  # Another recipient may still do it.
            deliveries.step_aside(tx, copy)
    return []


def offer(tx: Transaction, message: int) -> None:
    """Give the mail back to the recipients who stand by, and have attempts left."""
    for copy in tx.copies(message):
        has_attempts = copy.attempts < tx.rules.attempts
        if copy.code == "stands_by" and has_attempts and not tx.agent(copy.agent).left_at:
            deliveries.step_in(tx, copy, tx.outline(message).deadline)


def _is_given_up(was: State, copy: DeliveryRow) -> bool:
    # One that returns from being deferred stays with the reader who knows its subtasks.
    is_back = was == "in_progress" and copy.state == "unread" and copy.code != "resumed"
    return is_back or copy.state == "dead"
