"""Answers that an `ask` takes for a reader who may never see them."""

from __future__ import annotations

from agentpost.office.engine import deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import asking, claims
from agentpost.office.values import ids
from agentpost.office.values.model import Answers

_MOST_SHOWN = 100
"""No result of a tool has room for more."""


class ClaimedAnswers(Answers):
    """Answers, with the `claims` that their reader must finish."""

    claims: tuple[str, ...] = ()

    def claims_taken(self) -> tuple[str, ...]:
        """Return the claims, which must be given back if the wait is interrupted."""
        return self.claims


@operation("synced", access="agent", waits="news")
def claim_answers(tx: Transaction, question: str, last: bool = False) -> ClaimedAnswers:
    """Wait for answers as `asking.answers` does, but claim them instead of finishing them.

    They then come to the inbox if their reader dies before it has seen them.
    """
    found = asking.answers(tx, question, last)
    given = [each.message.id for each in found.answers if each.message and (found.ready or last)]
    taken = []
    for id in given[:_MOST_SHOWN]:
        copy = tx.delivery(ids.parse(id), tx.me.name)
        if copy and copy.state == "done" and not copy.claims:
            copy = deliveries.claim(tx, deliveries.reopen(tx, copy), claims.default_lease(tx))
            taken.append(f"{id}.{copy.token}")
    return ClaimedAnswers(**vars(found), claims=tuple(taken))
