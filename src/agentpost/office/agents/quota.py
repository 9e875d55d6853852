"""How much an agent may store through its tokens: in a day, and in all.

Whoever can open the store can fill the disk anyway, so only a server keeps this count.
"""

from __future__ import annotations

from agentpost.errors import Refused
from agentpost.office.agents.caps import DAY
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids
from agentpost.office.values.units import say_size


def charge(tx: Transaction, agent: str, size: int, *, is_content: bool) -> None:
    """Count what a transaction stores, or refuse it.

    An agent that is over its quota must still be able to take its mail and finish it. So what is
    not content, such as the history of claims, has twice the room.
    """
    where = {"agent": agent, "day": tx.now // DAY}
    ((today, total),) = tx.rows("quota.used", **where)
    for rule, used, fix in (
        ("total_quota", total, "Have old mail pruned"),
        ("daily_quota", today, "Wait until midnight UTC"),
    ):
        quota = getattr(tx.rules, rule)
        if used + size > (quota if is_content else 2 * quota):
            raise Refused(
                f"This would take {agent} over its {rule.replace('_', ' ')} of {say_size(quota)}.",
                f"Nothing was stored. {fix}, or have the operator raise it: "
                f"agentpost config {rule} SIZE",
                code="over_quota",
                values={"name": agent, "rule": rule, "quota": quota, "used": used},
            )
    tx.rows("quota.add", bytes=size, now=tx.now, **where)


def after_pruning(tx: Transaction, cutoff: int) -> None:
    """Count again what was stored before `cutoff`, of which only the unpruned mail is left."""
    agents = {agent for (agent,) in tx.rows("quota.old", cutoff=cutoff)}
    tx.rows("quota.forget", cutoff=cutoff)
    for agent, size in tx.rows("quota.kept", before=ids.earliest(cutoff + 1)) if agents else ():
        if agent in agents:
            tx.rows("quota.add", agent=agent, day=0, bytes=size, now=0)
