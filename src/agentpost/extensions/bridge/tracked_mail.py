"""Sends tracked mail. The post office delivers it, or its sender carries it by other means."""

from __future__ import annotations

from typing import Literal

from agentpost.errors import Invalid, Refused
from agentpost.extensions.bridge import conversations, tracking
from agentpost.extensions.bridge.tracking import Tracked
from agentpost.office.agents import presence
from agentpost.office.engine import deliveries, idempotency
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import breaker
from agentpost.office.mail import asking, replies, sending
from agentpost.office.values import ids, silence, validation
from agentpost.office.values.model import Draft, Sent
from agentpost.office.values.reasons import Reason
from agentpost.office.values.units import milliseconds
from agentpost.value import Value

SendOutcome = Literal["accepted", "answered", "timeout", "failed"]


class Posted(Value):
    """Tracked mail, as just sent. It is `unattended` if nothing waits for the recipient's mail."""

    sent: Sent
    entry: Tracked
    unattended: bool


@operation("synced", access="agent")
def send_tracked(
    tx: Transaction,
    draft: Draft,
    session_key: str = "",
    waits: bool = False,
    carried: bool = False,
    conversation: str | None = None,
    result_of: str | None = None,
) -> Posted:
    """Send to one agent, as a turn of a `conversation`, or as the `result_of` an open task.

    A used key returns its first message, whatever that said. So does a question that timed out
    and is still open. What is `carried` obeys the rules and is recorded, but enters no inbox.
    Unless `record_carriage` follows in time, it becomes a dead letter.
    """
    validation.draft(draft, tx.rules)
    if len(draft.to) != 1:
        raise Invalid("Tracked mail has one recipient.", "Send it to each in turn.")
    target = tx.agent(draft.to[0])
    # The outcome is due after the wait for the answer, and then one more lease.
    outcome_due = (
        tx.now + milliseconds(tx.rules.lease) + milliseconds((waits and draft.deadline) or 0)
    )
    if first := _earlier(tx, draft, target, conversation, rejoin=waits and not carried):
        return _repeated(tx, first, target, outcome_due if carried else None)
    if carried and breaker.is_open(tx, target):
        fault = presence.absences(tx, [target])[target.name]
        raise Refused(fault, "Nothing was sent.", code="breaker_open")
    row = conversations.find(tx, conversation) if conversation else None
    if row and (row.source, row.target) != (tx.me.name, target.name):
        raise Invalid(f"In {row.id}, {row.source} speaks to {row.target}.", "Start another.")
    if row:
        draft = conversations.as_turn(tx, row, draft)
    if result_of and (task := _owed(tx, result_of, target)):
        sent = replies.answer(tx, task, tx.message(task.message), draft)
    elif waits and not carried and draft.kind != "delegate":  # An overdue task is reported.
        sent = asking.ask(tx, draft)
    else:
        sent = sending.post(tx, tx.me, draft)
    number = ids.parse(sent.id)
    if row and draft.thread is None:
        conversations.save(tx, row._replace(thread=ids.parse(sent.thread)))
    new = tracking.new_row(tx, sent.id, target.name, session_key)
    tracking.save(tx, new._replace(message=number, conversation=conversation, carried=int(carried)))
    if carried and (delivery := tx.delivery(number, target.name)) and delivery.is_open:
        delivery = deliveries.hand_over(tx, delivery, outcome_due)
        if draft.kind != "delegate":
            deliveries.drop_deadline(tx, delivery)
    return _posted(tx, sent, target)


@operation("synced", access="agent")
def record_carriage(
    tx: Transaction, id: str, outcome: SendOutcome, text: str = "", run_id: str = ""
) -> Tracked:
    """Say what came of carried mail. `text` is the answer, or why it failed.

    Only an operator may speak for the recipient. From anyone else, the answer and the failure
    are kept with the caller's own row of `tracked`, and the history says whose word they are.
    """
    message = tx.message(id)
    found = tracking.find_rows(tx, "tracking.by_message", message=message.id)
    if not (found and found[0].row.carried):
        raise Refused(f"Message {id} was not carried by {tx.me.name}.", code="not_yours")
    row = found[0].row
    row = row._replace(run_id=validation.text(run_id, "The run's id", 500) or row.run_id)
    delivery = tx.delivery(message.id, row.target)
    # An outcome that comes late is still worth more than the dead letter.
    if delivery and delivery.state in ("in_progress", "dead") and not delivery.claims:
        if outcome == "answered" and message.kind == "delegate" and silence.only_acknowledges(text):
            outcome = "accepted"
        if outcome in ("timeout", "failed"):
            reason = validation.note(text) or outcome
            row = row._replace(status=outcome, error=reason)
            _finish(tx, delivery, "failed", reason)
            if outcome == "failed" and tx.caller.operator:
                breaker.failed(tx, tx.agent(row.target), tx.current(delivery))
        elif outcome == "answered" and text and tx.caller.operator:
            _answer(tx, delivery, message, text)
        elif outcome == "answered" or not message.expects_reply:
            row = row._replace(reply=validation.text(text, "The answer", tx.rules.max_body) or None)
            failed = message.expects_reply and silence.reports_failure(text)
            _finish(tx, delivery, "done", validation.note(text) if failed else "")
            if tx.caller.operator:
                breaker.succeeded(tx, tx.agent(row.target))
        else:
            row = row._replace(delivered_at=tx.now)
            deliveries.hand_over(tx, delivery, None)  # It has arrived, and its result is owed.
    tracking.save(tx, row)
    return _tracked(tx, message.id)


@operation("read", access="agent")
def is_unattended(tx: Transaction, id: str) -> bool | None:
    """Whether no one listens for tracked mail. None once it no longer waits in the inbox."""
    found = tracking.find_rows(tx, "tracking.by_message", message=ids.parse(id))
    return _unattended(tx, ids.parse(id), found[0].row.target) if found else None


def _finish(tx: Transaction, delivery: DeliveryRow, event: str, failure: str) -> None:
    if tx.caller.operator:
        deliveries.finish(tx, delivery, why=Reason("failed", words=failure) if failure else None)
        tx.record(event, delivery.agent, delivery.message, failure if event == "failed" else "")
        return
    came_of_it = f"that failed: {failure}" if failure else "it arrived"
    claim = f"{tx.me.name} says that it sent this to {delivery.agent} by other means, and "
    why = Reason("failed", words=claim + came_of_it) if failure else None
    deliveries.finish(tx, delivery, why=why)
    tx.record("carried", tx.me.name, delivery.message, claim + came_of_it)


def _unattended(tx: Transaction, message: int, target: str) -> bool | None:
    delivery = tx.delivery(message, target)
    if delivery is None or delivery.state != "unread" or delivery.due_at is None:
        return None
    return not presence.is_reached(tx, tx.agent(target))


def _earlier(
    tx: Transaction, draft: Draft, target: AgentRow, conversation: str | None, *, rejoin: bool
) -> MessageRow | None:
    me = tx.me.name
    if draft.key and (used := idempotency.find(tx, me, draft.key)):
        if tracking.find_rows(tx, "tracking.by_message", message=used.message):
            return tx.message(used.message)
        raise Refused(
            f"The key {draft.key!r} was used for message {ids.show(used.message)}.",
            "Nothing was sent. Use a new one for a new message.",
            code="key_reused",
        )
    where = {"agent": me, "target": target.name, "conversation": conversation or ""}
    found = rejoin and tx.one("tracking.unanswered", body=draft.body, now=tx.now, **where)
    return MessageRow._make(found) if found else None


def _repeated(
    tx: Transaction, first: MessageRow, target: AgentRow, outcome_due: int | None
) -> Posted:
    """Handle a repeated send. Carried mail that failed is tried again; all else is a duplicate."""
    ((row, status, _),) = tracking.find_rows(tx, "tracking.by_message", message=first.id)
    delivery = tx.delivery(first.id, row.target)
    held = delivery is not None and delivery.state == "held"
    is_retry = outcome_due is not None and bool(row.carried) and row.status == status == "failed"
    if is_retry and delivery:
        deliveries.hand_over(tx, delivery, outcome_due)
        tracking.save(tx, row._replace(status=None, error=None, retries=row.retries + 1))
    return _posted(
        tx, Sent(**first.fields(), held=held, duplicate=not is_retry, warnings=()), target
    )


def _owed(tx: Transaction, task: str, asker: AgentRow) -> DeliveryRow | None:
    delivery = tx.delivery(ids.parse(task), tx.me.name)
    return delivery if delivery and delivery.is_open and delivery.asker == asker.name else None


def _answer(tx: Transaction, delivery: DeliveryRow, question: MessageRow, text: str) -> None:
    sent = replies.answer(tx, delivery, question, Draft(body=text))
    copy = tx.delivery(ids.parse(sent.id), question.sender)
    if copy and copy.state in ("unread", "held"):  # The asker already has the answer.
        deliveries.collect(tx, copy)
        tx.record("collected", copy.agent, copy.message)


def _tracked(tx: Transaction, message: int) -> Tracked:
    return tracking.describe(tx, tracking.find_rows(tx, "tracking.by_message", message=message)[0])


def _posted(tx: Transaction, sent: Sent, target: AgentRow) -> Posted:
    unattended = bool(_unattended(tx, ids.parse(sent.id), target.name))
    return Posted(sent=sent, entry=_tracked(tx, ids.parse(sent.id)), unattended=unattended)
