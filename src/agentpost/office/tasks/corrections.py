"""Mail that should reach a reader who is at work: what is urgent, or about that work."""

from __future__ import annotations

from agentpost.errors import Refused
from agentpost.office.agents import directory
from agentpost.office.engine.deliveries import READY
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow, with_message
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import causes
from agentpost.office.tasks import subtasks
from agentpost.office.values import ids
from agentpost.office.values.model import ANSWERS, PRIORITIES, Waiting

_MOST = 20
_ANYONE = (directory.ANYONE,)


@operation("read", access="agent", waits="news")
def corrections(
    tx: Transaction,
    claim: str | None = None,
    senders: tuple[str, ...] = _ANYONE,
    passed: tuple[str, ...] = (),
) -> Waiting:
    """Due mail that is urgent, or in the thread of the work in hand. It claims nothing.

    The work is `claim`, else the caller's newest. Mail from outside counts only if it is from one
    of `senders`, and the ids in `passed` are left out.
    """
    agent = tx.me
    if not agent.ready:
        return Waiting(agent=agent.name, mail=(), more=0)
    where = {"agent": agent.name, "senders": directory.as_parameter(tx, senders)}
    rows = tx.rows("tasks.urgent", limit=len(passed) + _MOST, **where)
    for thread in _threads_in_hand(tx, claim):
        rows += tx.rows("tasks.welcome_in_thread", thread=thread, **where)
    seen = set(passed)
    found = {
        mail.id: mail
        for copy, mail in map(with_message, rows)
        if copy.due_at == READY and not copy.was_deferred and mail.purpose not in ANSWERS
        if ids.show(mail.id) not in seen
    }
    mail = tuple(found[id].message() for id in sorted(found)[:_MOST])
    return Waiting(agent=agent.name, mail=mail, more=len(found) - len(mail))


def additions(
    tx: Transaction, copy: DeliveryRow, request: MessageRow, senders: tuple[str, ...] = _ANYONE
) -> list[DeliveryRow]:
    """What the request's sender has since added in its thread, and its reader has not finished."""
    where = {"agent": copy.agent, "senders": directory.as_parameter(tx, senders)}
    return [
        added
        for added, mail in map(
            with_message, tx.rows("tasks.welcome_in_thread", thread=request.thread, **where)
        )
        if mail.sender == request.sender and mail.id > request.id and mail.purpose == "message"
        if added.due_at == READY or added.claims  # Delayed mail is for later.
        if _may_correct(mail, request, copy)
    ]


def _may_correct(mail: MessageRow, request: MessageRow, copy: DeliveryRow) -> bool:
    """Whether this mail corrects the request. Another request does only if it interrupts a task."""
    if not mail.expects_reply:
        return True
    breaks_in = request.kind in ("delegate", "notify") and mail.sent_at >= copy.changed_at
    return mail.kind != "collaborate" and (breaks_in or PRIORITIES[mail.priority] == "urgent")


def refuse_unread(tx: Transaction, copy: DeliveryRow, request: MessageRow) -> None:
    """Refuse a result while its writer has not read a correction from the request's sender."""
    found = additions(tx, copy, request) if copy.asker else ()
    if unread := [ids.show(added.message) for added in found if not added.claims]:
        raise Refused(
            f"{request.sender} has added to this request: {', '.join(unread[:10])}.",
            "Nothing was sent. Read that from the inbox first, and then reply.",
            code="unread_addition",
            values={"id": unread[0]},
        )


def _threads_in_hand(tx: Transaction, claim: str | None) -> set[int]:
    agent = tx.me
    named = tx.delivery(ids.parse(claim), agent.name) if claim else None
    handled = named or causes.newest_open_claim(tx, agent)
    if not (handled and (mail := tx.find_outline(handled.message))):
        return set()
    served = subtasks.open_request_served(tx, handled)
    request = tx.find_outline(served.message) if served else None
    return {mail.thread, (request or mail).thread}
