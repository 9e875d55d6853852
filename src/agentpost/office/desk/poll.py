"""One look on behalf of many waiters, in place of a look by each of them."""

from __future__ import annotations

from agentpost.office.agents import presence
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.value import Value


class Poll(Value):
    """The folded names of the agents that have mail, and the seconds to the next timer."""

    with_mail: frozenset[str]
    timer: float | None


@operation("write", access="local", is_light=True)
def poll_for_mail(tx: Transaction, renew: frozenset[str]) -> Poll:
    """Look for mail. This process's waiters under the folded names in `renew` go on listening."""
    if renew:
        presence.renew_waiters(tx, renew)
    return Poll(
        with_mail=frozenset(name for (name,) in tx.rows("poll.with_mail")),
        timer=None if tx.next_timer is None else (tx.next_timer - tx.now) / 1000,
    )
