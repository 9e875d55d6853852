"""Sending: the one path by which an agent's message enters the post office, through every door."""

from __future__ import annotations

from agentpost.errors import Invalid, NotFound
from agentpost.office.agents import directory, presence
from agentpost.office.engine import deliveries, envelope
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, MessageRow, ThreadRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.rules import allowlist, budgets, causes, idempotency, notices, silence, turns
from agentpost.office.values import validation
from agentpost.office.values.model import Draft, Purpose, Sent
from agentpost.office.values.names import POSTMASTER
from agentpost.office.values.units import milliseconds

_ANSWERS = ("answer", "failure")
_ONLY_RECORDED = ("progress", "silence")


@operation("synced", access="agent")
def send(tx: Transaction, draft: Draft) -> Sent:
    """Send a message. It is on disk when this returns. One that a limit stops comes back `held`."""
    return post(tx, tx.me, draft)


@operation("synced", access="agent")
def send_many(tx: Transaction, drafts: tuple[Draft, ...]) -> tuple[Sent, ...]:
    """Send up to 1,000 messages with one sync: all of them, or none."""
    validation.count(len(drafts) or 1, "The number of messages")
    sender = tx.me
    return tuple(post(tx, sender, draft) for draft in drafts)


def post(
    tx: Transaction,
    sender: AgentRow,
    draft: Draft,
    *,
    original: MessageRow | None = None,
    purpose: Purpose = "message",
) -> Sent:
    """Check a draft, apply the rules, and store it. `original` is what it replies to."""
    validation.draft(draft, tx.rules)
    used = None if draft.key is None else idempotency.find(tx, sender.name, draft.key)
    unresolved = [POSTMASTER]
    if original is not None and original.sender == POSTMASTER:
        recipients, purpose = [], "silence"
    else:
        try:
            recipients = directory.resolve(tx, draft.to, sender.name)
        except NotFound:
            if used is None:
                raise
            # A repeated send returns its first message, though its group has emptied since.
            recipients, unresolved = [], list(draft.to)
    if silence.is_silent(draft.body) and not (draft.data or draft.files or purpose == "failure"):
        purpose = "silence"
    names = [recipient.name for recipient in recipients]
    message = envelope.compose(tx, draft, sender.name, names or unresolved, purpose)
    if original or sender.handling or draft.thread is not None or draft.cause:
        message = _place(tx, message, sender, draft, original, used)
    if used is not None:
        first = idempotency.first_sent(tx, used, draft, message)
        held = any(d.state == "held" for d in tx.deliveries("deliveries.of", message=first.id))
        return first.sent(held=held, duplicate=True)
    if draft.key is not None:
        idempotency.remember(tx, draft.key, draft, message)
    for name in names if tx.rules.allow else ():
        # Whoever asks for an answer may be given one, and anyone may answer with silence.
        if not original or not (
            purpose == "silence" or (original.expects_reply and name == original.sender)
        ):
            allowlist.enforce(tx, sender.name, name)
    envelope.store(tx, message, draft)
    thread = _update_thread(tx, message, draft)
    if purpose in _ONLY_RECORDED:
        for name in names:
            deliveries.add(tx, message, name, "done", half_turn=0)
        warnings = ("It was recorded, and reaches no inbox.",) if purpose == "silence" else ()
        return message.sent(held=False, duplicate=False, warnings=warnings)
    asker = original.sender if original and purpose in _ANSWERS else None
    return _dispatch(tx, message, draft, sender, recipients, thread, asker)


def _place(
    tx: Transaction,
    message: MessageRow,
    sender: AgentRow,
    draft: Draft,
    original: MessageRow | None,
    used: idempotency.Key | None,
) -> MessageRow:
    """Put the message into its thread and its chain."""
    if original is not None:
        # A reply goes no deeper, since turns limit it. An answer returns, as a function does.
        depth = original.depth - (message.purpose in _ANSWERS)
        return message._replace(
            thread=original.thread,
            reply_to=original.id,
            cause=original.id,
            chain=original.chain,
            depth=depth,
        )
    if draft.thread is not None:
        message = message._replace(thread=_thread_named(tx, draft.thread, used))
    handled = None if draft.new_chain else causes.handled_by(tx, sender, draft.cause)
    if handled and (cause := tx.find_message(handled.message)):
        message = message._replace(cause=cause.id, chain=cause.chain, depth=cause.depth + 1)
    return message


def _thread_named(tx: Transaction, id: str, used: idempotency.Key | None) -> int:
    try:
        return tx.message(id).thread
    except NotFound:
        # Keys outlive pruning, which may have taken the thread that a repeated send names.
        if used is None or (thread := idempotency.pruned_thread(tx, used)) is None:
            raise
        return thread


def _update_thread(tx: Transaction, message: MessageRow, draft: Draft) -> ThreadRow:
    opens = message.thread == message.id
    before = thread = ThreadRow(message.id) if opens else turns.thread_row(tx, message.thread)
    if draft.max_turns is not None and draft.max_turns != turns.max_turns(tx, thread):
        if not opens:
            raise Invalid(
                "A thread's turn limit is set by its first message.",
                f"A person can raise it: agentpost reopen {draft.thread} --turns N",
            )
        thread = thread._replace(max_turns=draft.max_turns)
    if message.purpose == "silence" and silence.ends_thread(draft.body) and not thread.closed_at:
        thread = thread._replace(closed_at=tx.now, closed_by=message.sender, reason=silence.END)
        tx.record("closed", message.sender, message.id, silence.END)
    if thread is not before:
        turns.save_thread(tx, thread)
    return thread


def _dispatch(
    tx: Transaction,
    message: MessageRow,
    draft: Draft,
    sender: AgentRow,
    recipients: list[AgentRow],
    thread: ThreadRow,
    asker: str | None,
) -> Sent:
    """Deliver to each recipient, or hold. The answer that `asker` is owed is never held."""
    chain = budgets.chain_row(tx, message) if message.cause else None
    due_at = tx.now + milliseconds(draft.delay) if draft.delay else 0
    warnings, holds = [], 0
    for recipient in recipients:
        name = recipient.name
        half_turn = turns.next_half_turn(tx, message, name)
        hold = None
        if name != asker:
            hold = turns.thread_hold(tx, sender, thread, (half_turn + 1) // 2)
            hold = hold or (budgets.chain_hold(tx, message, name, chain) if chain else None)
        if hold:
            deliveries.add(
                tx, message, name, "held", half_turn=half_turn, due_at=due_at, reason=hold.reason
            )
            tx.record("held", name, message.id, hold.reason)
            notices.held(tx, message, name, hold)
            warnings.append(f"Held, and not delivered to {name}: {hold.reason}. Do not resend it.")
            holds += 1
        elif until := _awaited_until(tx, message, name):
            deliveries.add(tx, message, name, due_at=until, half_turn=half_turn)
        else:
            deliveries.add(tx, message, name, due_at=due_at, half_turn=half_turn)
            if absent := presence.absence(tx, recipient):
                warnings.append(absent)
    if chain and holds < len(recipients):
        budgets.spend(tx, message, chain)
    return message.sent(held=holds > 0, duplicate=False, warnings=tuple(warnings))


def _awaited_until(tx: Transaction, message: MessageRow, recipient: str) -> int | None:
    """An answer for which an `ask` waits is kept from the asker's other readers for that long."""
    if message.reply_to is None:
        return None
    asks = presence.listeners(tx, recipient)
    return next((ask.until for ask in asks if ask.question == message.reply_to), None)
