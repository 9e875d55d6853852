"""Retires an agent. Its history stays, and joining again brings it back."""

from __future__ import annotations

from agentpost.errors import Refused
from agentpost.office.admin import configure
from agentpost.office.agents import terminals, tokens
from agentpost.office.engine import deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction, retired
from agentpost.office.tasks import endings, takeover
from agentpost.office.values import ids
from agentpost.office.values.reasons import Reason


@operation("synced")
def retire(tx: Transaction, name: str, cancel: bool = False) -> int:
    """Remove an agent from the list and from its groups, and revoke its tokens.

    This is refused while it has unfinished mail or open requests, unless `cancel` is true. Returns
    how many deliveries were cancelled.
    """
    agent = tx.agent(name)
    if agent.left_at:
        raise retired(agent)
    if agent.folder:
        raise Refused(
            f"{agent.name} reads in the linked folder {agent.folder}, which would bring it back.",
            "Unlink the folder first.",
            code="reads_elsewhere",
        )
    if terminal := terminals.of(tx, agent):
        terminals.close(tx, agent, terminal)
    count = agent.unread + agent.in_progress
    unfinished = sorted(tx.deliveries("tasks.unfinished_with", agent=agent.name, open=count))
    if unfinished and not cancel:
        first = ", ".join(dict.fromkeys(ids.show(each.message) for each in unfinished[:5]))
        raise Refused(
            f"{agent.name} has unfinished mail ({len(unfinished)}), such as {first}.",
            "Nothing was changed. Let it be finished, or have it cancelled.",
            code="open_mail",
            values={"name": agent.name, "count": len(unfinished)},
        )
    if any(token.agent == agent.name for token in tokens.list_tokens(tx)):
        tokens.revoke_token(tx, agent.name)
    if tx.rules.operator == agent.name:
        configure.configure(tx, "operator", None)
    tx.rows("agents.withdraw_everywhere", agent=agent.name)
    agent.left_at = tx.now
    for copy in unfinished:
        deliveries.withdraw(tx, copy, Reason("agent_left", {"name": agent.name}))
    shared = (copy for copy in unfinished if copy.for_any and copy.asker != agent.name)
    for message in dict.fromkeys(copy.message for copy in shared):
        takeover.offer(tx, message)
    endings.settle(tx)
    tx.record("left", agent.name)
    tx.ring(agent.name)  # Whoever waits under its name is turned away.
    return len(unfinished)
