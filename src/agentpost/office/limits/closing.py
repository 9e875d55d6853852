"""Decides who may close a thread, which holds the mail of everyone in it."""

from __future__ import annotations

from agentpost.errors import Refused
from agentpost.office.engine.rows import AgentRow, ThreadRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import allowlist

_HINT = "The thread stays open. Ask whoever started it, or the operator, to close it."


def objection(tx: Transaction, agent: AgentRow, thread: ThreadRow) -> Refused | None:
    """Why the agent may not close the thread, if it may not.

    Either side of a conversation between two may. So may whoever started it, unless it is muted.
    """
    if not (agent.muted_at or tx.rules.allow):
        return None
    others = {name for (name,) in tx.rows("threads.parties", thread=thread.id)} - {agent.name}
    if len(others) < 2:
        return None
    if agent.muted_at:
        return Refused(f"{agent.name} is muted, so it cannot close this.", _HINT, code="forbidden")
    if (first := tx.find_message(thread.id)) and first.sender == agent.name:
        return None
    for other in allowlist.barred(tx, agent.name, sorted(others)):
        return Refused(
            f"{agent.name} is not allowed to write to {other}, who is in this thread.",
            _HINT,
            code="not_allowed",
            values={"sender": agent.name, "recipient": other},
        )
    return None
