"""Sending: the one path by which an agent's message enters the post office, through every door."""

from __future__ import annotations

from agentpost.errors import Invalid, NotFound
from agentpost.office.agents import directory
from agentpost.office.engine import deliveries, envelope
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, MessageRow, ThreadRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import placement, prerequisites, takeover
from agentpost.office.mail.dispatch import dispatch
from agentpost.office.rules import allowlist, budgets, closing, idempotency, silence, turns
from agentpost.office.values import validation
from agentpost.office.values.model import Draft, Purpose, Sent
from agentpost.office.values.names import POSTMASTER, split

_ONLY_RECORDED = ("progress", "silence")


@operation("synced", access="agent")
def send(tx: Transaction, draft: Draft) -> Sent:
    """Send a message. It is on disk when this returns. One that a limit stops comes back `held`."""
    return post(tx, tx.me, draft)


@operation("synced", access="agent")
def send_many(tx: Transaction, drafts: tuple[Draft, ...]) -> tuple[Sent, ...]:
    """Send up to 1,000 messages with one sync: all of them, or none."""
    validation.count(len(drafts) or 1, "The number of messages")
    sender, sent, room = tx.me, [], validation.MOST_RECIPIENTS
    for draft in drafts:
        sent.append(post(tx, sender, draft))
        room -= max(len(sent[-1].recipients), len(split(",".join(draft.to))))
        if room < 0:
            raise validation.too_many_recipients()
    return tuple(sent)


def post(
    tx: Transaction,
    sender: AgentRow,
    draft: Draft,
    *,
    original: MessageRow | None = None,
    purpose: Purpose = "message",
    guessed: bool = False,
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
    if original:
        message = placement.as_reply(tx, message._replace(guessed=int(guessed)), original)
    elif sender.handling or draft.thread is not None or draft.cause:
        message = placement.as_fresh(tx, message, sender, draft, used)
    if used is not None:
        first = idempotency.first_sent(tx, used, draft, message)
        held = any(d.state == "held" for d in tx.deliveries("deliveries.of", message=first.id))
        return first.sent(held=held, duplicate=True)
    if draft.any:
        takeover.check(recipients)
    if draft.after:
        message = prerequisites.checked(tx, message, draft.after)
    # Whoever asks for an answer may be given one, and anyone may answer with silence.
    if tx.rules.allow and not (original and purpose == "silence"):
        asker = original.sender if original and original.expects_reply else None
        allowlist.enforce(tx, sender.name, *(name for name in names if name != asker))
    if draft.key is not None:
        idempotency.remember(tx, draft.key, draft, message)
    chain = None
    if message.cause and purpose not in _ONLY_RECORDED:
        message, chain = budgets.assess(tx, message, names, original)
    elif draft.budget:
        budgets.declare(tx, message, draft.budget)
    envelope.store(tx, message, draft)
    thread = _update_thread(tx, message, draft)
    if purpose in _ONLY_RECORDED:
        for name in names:
            deliveries.add(tx, message, name, "done", half_turn=0)
        warnings = ("It was recorded, and reaches no inbox.",) if purpose == "silence" else ()
        return message.sent(held=False, duplicate=False, warnings=warnings)
    return dispatch(tx, message, draft, sender, recipients, thread, chain)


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
    ends = message.purpose == "silence" and silence.ends_thread(draft.body)
    if ends and not (thread.closed_at or closing.objection(tx, tx.agent(message.sender), thread)):
        thread = thread._replace(closed_at=tx.now, closed_by=message.sender, reason=silence.END)
        tx.record("closed", message.sender, message.id, silence.END)
    if thread is not before:
        turns.save_thread(tx, thread)
    return thread
