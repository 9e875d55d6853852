"""Asking: a question whose sender waits, and gets the answer in place of its inbox."""

from __future__ import annotations

from agentpost.errors import Invalid, Refused
from agentpost.office.agents import confinement, directory, presence
from agentpost.office.engine import deliveries, envelope, idempotency
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import breaker, causes, deadlock
from agentpost.office.mail import claims, placement, sending
from agentpost.office.mail.status import status_name
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Answer, Answers, Draft, Inbox, Sent
from agentpost.office.values.reasons import INTERRUPTIONS, WAITS_FOR_PROMPT, Reason
from agentpost.value import replace


@operation("synced", access="agent")
def ask(tx: Transaction, draft: Draft) -> Sent:
    """Send a question, and begin to wait for it with `answers`. Its `deadline` is the timeout."""
    return _ask(tx, draft, yields=False)


@operation("synced", access="agent")
def ask_yielding(tx: Transaction, draft: Draft) -> Sent:
    """Ask a question whose wait also ends when a recipient asks back: see `take_question`."""
    return _ask(tx, draft, yields=True)


def _ask(tx: Transaction, draft: Draft, *, yields: bool) -> Sent:
    if draft.kind == "notify":
        raise Invalid("A notify expects no answer.", "Ask with the kind query, or use `send`.")
    if draft.discuss and draft.kind == "query":
        draft = replace(draft, kind="delegate")
    draft = confinement.as_allowed(tx, draft)
    handled = causes.handled_by(tx, tx.me, draft.cause)
    sent = (draft.by_model and _still_open(tx, draft)) or sending.post(tx, tx.me, draft)
    question = ids.parse(sent.id)
    for delivery in tx.copies(question):
        deliveries.drop_deadline(tx, delivery)  # The asker sees the timeout for itself.
    busy = handled is not None and handled.state == "in_progress"
    presence.register(tx, sent.id, question=question, busy=busy, yields=yields)
    if not sent.duplicate:
        deadlock.refuse_cycle(tx, sent.sender, question)
    return sent


@operation("write", access="agent")
def take_question(tx: Transaction, id: str) -> Inbox:
    """Claim the question that a recipient has `asked_back`.

    For a while it is kept from the caller's other readers, so that the one who asked gets it.
    """
    agent, message = claims.reader(tx), tx.message(id)
    copy = tx.delivery(message.id, agent.name)
    kept = copy and copy.asker and copy.state == "unread" and copy.due_at is not None
    is_due = copy and kept and not (copy.claims or copy.not_before)
    due = [claims.with_thread(tx, copy, message)] if copy and is_due else []
    return claims.hand_out(tx, agent, due, None)


def _still_open(tx: Transaction, draft: Draft) -> Sent | None:
    """Find the same question if it is still open, so that it is not sent twice.

    Frameworks repeat a tool's call after a timeout of their own. The same words in another thread,
    or for another request, are another question.
    """
    validation.draft(draft, tx.rules)
    if draft.key and idempotency.find(tx, tx.me.name, draft.key):
        return None
    names = [each.name for each in directory.resolve(tx, draft.to, tx.me.name)]
    same = envelope.compose(tx, draft, tx.me.name, names, "message")
    work = placement.work_in_hand(tx, tx.me, draft.cause, by_model=True, is_request=True)
    same = placement.as_fresh(tx, same, draft, work)
    for first in map(MessageRow._make, tx.rows("tasks.open_questions", **same._asdict())):
        if (
            first.thread == (same.thread if draft.thread else first.id)
            and first.parent == same.parent
        ):
            if draft.key:
                idempotency.remember(tx, draft.key, draft, first)
            return first.sent(held=False, duplicate=True)
    return None


@operation("synced", access="agent", waits="news")
def answers(tx: Transaction, question: str, last: bool = False) -> Answers:
    """Return the answers to a question so far. The wait ends once they are complete, or `last`.

    The answers returned then are finished, and any later one goes to the inbox. The waiting also
    ends when a recipient needs the asker first, but the question then stays open.
    """
    asked = _own_question(tx, question)
    id, copies = ids.show(asked.id), tx.copies(asked.id)
    own = presence.waiting_ask(tx, tx.me.name, asked.id)
    kept = [copy for copy in _endings(tx, copies) if copy.state == "unread"]
    tx.load_messages(copy.answer for copy in copies if copy.answer)
    coming = (c for c in copies if c.is_open and not _is_out_of_reach(tx, c, asked))
    found = Answers(
        question=id,
        answers=tuple(_answer(tx, copy, asked) for copy in copies if not copy.stepped_aside),
        complete=not any(coming),
        asked_back=ids.show(own.asked_back) if own and own.asked_back else None,
    )
    if found.ready or last:
        presence.leave(tx, id)
        for copy in kept:
            deliveries.collect(tx, copy)
            tx.record("collected", copy.agent, copy.message)
    elif not own or own.until <= tx.now + presence.LIFETIME * 1000 * 2 / 3:
        until = presence.register(tx, id, question=asked.id)
        for copy in kept:
            deliveries.schedule(tx, copy, until)
    return found


@operation("write", access="agent")
def abandon(tx: Transaction, question: str) -> None:
    """Stop waiting, and put the answers, even if they were returned, into the inbox."""
    asked = _own_question(tx, question)
    presence.leave(tx, ids.show(asked.id))
    for copy in _endings(tx, tx.copies(asked.id)):
        if copy.state in ("unread", "done") and not copy.claims:
            deliveries.reopen(tx, copy)


def interrupt(tx: Transaction, request: DeliveryRow, code: str, mail: int) -> None:
    """Mark an open request as needing its sender, until the sender has finished this `mail`.

    An `ask` that waits for the request ends at once with the `code`, one of `INTERRUPTIONS`.
    """
    if request.is_open and request.asker:
        deliveries.explain(tx, request, Reason(code, {"id": ids.show(mail)}))
        tx.ring(request.asker)


def interruption(tx: Transaction, request: DeliveryRow) -> MessageRow | None:
    """The mail that the sender of this request must deal with first, if there is any."""
    if not (request.code in INTERRUPTIONS and request.is_open and request.asker):
        return None
    copy = tx.delivery(ids.parse(request.why.values["id"]), request.asker)
    return tx.find_message(copy.message) if copy and copy.is_open else None


def _own_question(tx: Transaction, id: str) -> MessageRow:
    question = tx.message(id)
    if question.sender != tx.me.name:
        raise Refused(
            f"Message {id} was sent by {question.sender}.",
            "Only its sender can wait for the answers.",
            code="not_yours",
        )
    return question


def _endings(tx: Transaction, copies: list[DeliveryRow]) -> list[DeliveryRow]:
    """The asker's copies of the answers, and of the notices that take their place."""
    over = (copy for copy in copies if copy.state in ("done", "cancelled"))
    keys = dict.fromkeys((mail, tx.me.name) for copy in over if (mail := copy.answer or copy.told))
    tx.load_copies(keys)
    return [copy for key in keys if (copy := tx.delivery(*key))]


def _is_out_of_reach(tx: Transaction, delivery: DeliveryRow, question: MessageRow) -> bool:
    """A wait that began before a pause goes on through it, so a short pause fails no asker."""
    if delivery.state != "unread":
        return False
    agent = tx.agent(delivery.agent)
    was_paused = agent.paused_at is not None and agent.paused_at <= question.sent_at
    return was_paused or breaker.is_open(tx, agent) or _is_away(tx, delivery, question)


def _is_away(tx: Transaction, delivery: DeliveryRow, question: MessageRow) -> bool:
    """Whether the question waits for a person, who may be gone for hours.

    It does in a terminal that it may not wake, and if a model has asked a person who is not there.
    """
    if delivery.state == "unread" and delivery.code in WAITS_FOR_PROMPT:
        return True
    return bool(
        question.by_model
        and delivery.state == "unread"
        and directory.is_person(tx, delivery.agent)
        and not presence.is_listening(tx, delivery.agent)
    )


def _answer(tx: Transaction, delivery: DeliveryRow, question: MessageRow) -> Answer:
    telling, message = delivery, None
    if delivery.answer and (copy := tx.delivery(delivery.answer, question.sender)):
        if copy.state in ("held", "cancelled"):
            telling = copy
        else:
            message = tx.message(delivery.answer).message()
    waiting = interruption(tx, delivery)
    unread_by = tx.agent(delivery.agent) if delivery.state == "unread" else None
    is_paused = bool(unread_by and unread_by.paused_at and not waiting)
    return Answer(
        recipient=delivery.agent,
        status=status_name(telling.state, telling.code),
        reason=telling.reason,
        code="paused" if is_paused else telling.code,
        message=message,
        paused=is_paused or bool(unread_by and breaker.is_open(tx, unread_by)),
        away=_is_away(tx, delivery, question),
        interruption=waiting.message() if waiting else None,
    )
