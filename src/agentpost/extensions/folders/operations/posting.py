"""Making a message of mail from a folder, in the place that was found for it."""

from __future__ import annotations

from agentpost.extensions.folders.operations.matching import Place
from agentpost.office.agents import presence
from agentpost.office.engine import deliveries, envelope
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import thread_limits
from agentpost.office.mail import asking, claims, replies, sending
from agentpost.office.values import ids
from agentpost.office.values.model import Draft, Purpose, State
from agentpost.value import replace


def post(tx: Transaction, sender: AgentRow, draft: Draft, place: Place) -> int:
    """Sends it as the agent would have through any other interface, under all the rules."""
    if place.answers:
        _, delivery, request = place.answers
        if delivery.state == "done":
            delivery = deliveries.take_outside(tx, delivery, claimed=False)
        return ids.parse(replies.answer(tx, delivery, request, draft).id)
    if place.thread:
        draft = replace(draft, thread=ids.show(place.thread))
    if any(presence.waiting_ask(tx, each.message.sender, each.id) for each in place.may_answer):
        draft = replace(draft, kind="notify")  # A turn would pass for a question back.
    sent = sending.post(tx, sender, draft, original=place.follows)
    if sent.held:
        return ids.parse(sent.id)
    for owed in place.may_answer:
        asking.interrupt(tx, tx.current(owed.delivery), "unconfirmed_answer", ids.parse(sent.id))
    return ids.parse(sent.id)


def record(
    tx: Transaction,
    sender: AgentRow,
    to: AgentRow,
    draft: Draft,
    place: Place,
    state: State,
    *,
    written_at: int | None = None,
) -> int:
    """Enters mail under none of the rules. If it is unread, it is not due in any inbox.

    What was `written_at` an earlier time is history, and uses none of its thread's turns.
    """
    purpose: Purpose = "message"
    if request := place.answers:
        draft = replace(draft, kind="collaborate" if request.is_turn else "notify")
        purpose = "message" if request.is_turn else "answer"
    message = envelope.compose(tx, draft, sender.name, [to.name], purpose)
    message = message._replace(sent_at=written_at or tx.now, thread=place.thread or message.id)
    if original := request.message if request else place.follows:
        message = message._replace(thread=original.thread, reply_to=original.id)
    half_turn = 1 if written_at else thread_limits.next_half_turn(tx, message, to.name)
    envelope.store(tx, message, draft)
    deliveries.add(tx, message, to.name, state, half_turn=half_turn, due_at=None)
    if request:
        claims.finish(tx, request.delivery, answer=message.id)
    return message.id
