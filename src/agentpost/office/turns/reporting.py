"""A model's turn that a person's mail starts always reports back to that person.

So mail that expects no answer becomes a request at the moment when it wakes a model. From then on
it is one like any other: it has subtasks, a cost and one ending.
"""

from __future__ import annotations

from agentpost.office.engine import deliveries
from agentpost.office.engine.rows import DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.tasks import subtasks
from agentpost.office.values.model import ANSWERS


def owe_report(tx: Transaction, claimed: DeliveryRow) -> DeliveryRow:
    """Turn a person's mail that wakes a model into a request, unless it continues an open one.

    An answer continues the request that has waited for it. A note continues the request in its
    thread only if that is the same person's, since the result would not reach anyone else.
    """
    mail = tx.outline(claimed.message)
    if claimed.asker or not mail.by_person:
        return claimed
    served = subtasks.served_by(tx, claimed)
    if served is None or not served.is_open:
        return deliveries.make_request(tx, claimed, mail.sender, serves=None)
    if mail.purpose in ANSWERS or served.asker == mail.sender:
        return claimed
    return deliveries.make_request(tx, claimed, mail.sender, serves=served.message)
