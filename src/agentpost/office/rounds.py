"""One look on behalf of many waiters, in place of a look by each of them."""

from __future__ import annotations

import os

from agentpost.office import presence
from agentpost.office.operation import operation
from agentpost.office.transaction import Transaction


@operation("write", access="local")
def make_round(tx: Transaction, waiting: frozenset[str], renew: bool) -> float | None:
    """Ring for those of these folded names that have mail. Returns the seconds to the next timer.

    With `renew`, this process's waiters under these names go on showing as listeners.
    """
    for (name,) in tx.rows("rounds.with_mail"):
        if name in waiting:
            tx.ring(name)
    if renew and waiting:
        row = {"until": tx.now + int(presence.LIFETIME * 1000), "pid": os.getpid()}
        tx.session.run_many("rounds.renew", [row | {"folded": name} for name in waiting])
    return None if tx.next_timer is None else (tx.next_timer - tx.now) / 1000
