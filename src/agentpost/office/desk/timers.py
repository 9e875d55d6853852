"""What time alone changes. There is no daemon: whoever comes next settles what has fallen due."""

from __future__ import annotations

from agentpost.office import notices
from agentpost.office.agents import terminals
from agentpost.office.approvals import approvals
from agentpost.office.engine import deliveries, idempotency
from agentpost.office.engine.rows import DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import claims, keeping
from agentpost.office.tasks import discussions
from agentpost.office.values.names import POSTMASTER
from agentpost.office.values.reasons import Reason

_BATCH = 500


def settle(tx: Transaction) -> bool:
    """End delays and leases, expire mail, and report deadlines. True if more may be due."""
    due = tx.deliveries("deliveries.due", now=tx.now, limit=_BATCH)
    keepers = keeping.keepers_of(tx, due)
    for copy in due:
        if tx.agent(copy.agent).terminal and terminals.settle_timer(tx, copy):
            continue
        if copy.state == "unread":
            deliveries.schedule(tx, copy)
        elif copy.token is None:
            claims.bury(tx, copy, Reason("never_confirmed"))
        elif not keeping.excuse(tx, copy, keepers.get(copy.key)):
            _end_lease(tx, copy)
    expired = tx.deliveries("deliveries.expired", now=tx.now, limit=_BATCH)
    for copy in expired:
        deliveries.expire(tx, copy)
        tx.record("expired", copy.agent, copy.message)
    overdue = tx.deliveries("deliveries.overdue", now=tx.now, limit=_BATCH)
    _report(tx, overdue)
    return _BATCH in (len(due), len(expired), len(overdue))


def _end_lease(tx: Transaction, copy: DeliveryRow) -> None:
    why = Reason("lease_ran_out")
    tx.record("lapsed", copy.agent, copy.message, why.text)
    if copy.attempts >= tx.rules.attempts:
        claims.bury(tx, copy, why)
    else:
        deliveries.lapse(tx, copy, why)


def _report(tx: Transaction, overdue: list[DeliveryRow]) -> None:
    """A deadline passes once, so it gets one notice, however many recipients are late."""
    tx.load_outlines(copy.message for copy in overdue)
    late: dict[int, list[DeliveryRow]] = {}
    for copy in overdue:
        if (message := tx.outline(copy.message)).purpose == "approval":
            approvals.time_out(tx, copy, message)
        elif message.purpose == "turn":
            discussions.check_on(tx, copy)
        else:
            deliveries.drop_deadline(tx, copy)
            tx.record("overdue", copy.agent, copy.message)
            late.setdefault(copy.message, []).append(copy)
    readers = [(id, name) for id in late for name in (tx.outline(id).sender, tx.rules.operator)]
    tx.load_agents(name for _, name in readers)
    idempotency.load(tx, POSTMASTER, (f"{id}/overdue/{name}" for id, name in readers))
    for id, copies in late.items():
        taken = any(copy.claims for copy in copies)
        notices.tell(
            tx,
            "overdue",
            tx.outline(id),
            notices.some_names(copy.agent for copy in copies),
            once=f"{id}/overdue",
            stands="It has been picked up" if taken else "It has not been picked up",
        )
