"""Sending is the one path by which an agent's message enters the post office."""

from __future__ import annotations

from collections.abc import Sequence

from agentpost.errors import Invalid, NotFound
from agentpost.office.agents import confinement, directory
from agentpost.office.engine import deliveries, envelope, idempotency
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, MessageRow, ThreadRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import budgets, thread_limits
from agentpost.office.mail import placement
from agentpost.office.mail.dispatch import Dispatcher, Outgoing
from agentpost.office.mail.placement import NO_WORK, Work
from agentpost.office.tasks import prerequisites
from agentpost.office.values import ids, silence, validation
from agentpost.office.values.model import Draft, Purpose, Sent
from agentpost.office.values.names import POSTMASTER

_ONLY_RECORDED = ("progress", "silence")


@operation("synced", access="agent")
def send(tx: Transaction, draft: Draft) -> Sent:
    """Send a message. It is on disk when this returns. If a rule stops it, it is `held`."""
    return post(tx, tx.me, draft)


@operation("synced", access="agent")
def send_many(tx: Transaction, drafts: tuple[Draft, ...]) -> tuple[Sent, ...]:
    """Send up to 1,000 messages in one transaction. Either all of them are sent, or none."""
    validation.count(len(drafts) or 1, "The number of messages")
    sender = tx.me
    directory.load(tx, directory.distinct([to for draft in drafts for to in draft.to]))
    keys = [validation.text(each.key, "The key", 500) for each in drafts if each.key is not None]
    idempotency.load(tx, sender.name, keys)
    repeated = [used.message for key in keys if (used := idempotency.find(tx, sender.name, key))]
    tx.load_messages(repeated)
    tx.load_all_copies(repeated)
    return tuple(_post_all(tx, sender, drafts, None, "message", None)) if drafts else ()


def post(
    tx: Transaction,
    sender: AgentRow,
    draft: Draft,
    *,
    original: MessageRow | None = None,
    purpose: Purpose = "message",
    asker: str | None = None,
) -> Sent:
    """Check a draft, apply the rules, and store it. `original` is what it replies to.

    Whoever asks for an answer may be written to, whatever the allow list says. That is the sender
    of the `original`, if that is a request or a person's, or else the `asker`.
    """
    if original and (original.expects_reply or original.by_person):
        asker = original.sender
    return _post_all(tx, sender, (draft,), original, purpose, asker)[0]


def _post_all(
    tx: Transaction,
    sender: AgentRow,
    drafts: Sequence[Draft],
    original: MessageRow | None,
    purpose: Purpose,
    asker: str | None,
) -> list[Sent]:
    batch, room = [], validation.MOST_RECIPIENTS
    work: dict[object, Work] = {}
    for draft in drafts:
        batch.append(outgoing := _address(tx, sender, draft, original, purpose, work))
        if (room := room - len(outgoing.names)) < 0:
            raise validation.too_many_recipients()
    barred: set[str] = set()
    if tx.rules.allow:
        from agentpost.office.limits import allowlist

        everyone = {name for each in batch for name in each.names if name != asker}
        barred.update(allowlist.barred(tx, sender.name, everyone))
    dispatcher = Dispatcher(tx, sender, batch, original)
    return [_accept(tx, each, barred, dispatcher) for each in batch]


def _address(
    tx: Transaction,
    sender: AgentRow,
    draft: Draft,
    original: MessageRow | None,
    purpose: Purpose,
    known_work: dict[object, Work],
) -> Outgoing:
    """Check a draft, and find its recipients, thread, cause and parent. Nothing is written yet."""
    if draft.discuss or draft.rounds is not None:
        from agentpost.office.tasks import discussions

        draft = discussions.as_task(draft)
    draft = confinement.as_allowed(tx, draft)
    validation.draft(draft, tx.rules)
    unresolved = [POSTMASTER]
    if original is not None and original.sender == POSTMASTER:
        recipients, purpose = [], "silence"
    else:
        try:
            recipients = directory.resolve(tx, draft.to, sender.name)
        except NotFound:
            if draft.key is None or not idempotency.find(tx, sender.name, draft.key):
                raise
            # A repeated send returns its first message, though its group has emptied since.
            recipients, unresolved = [], list(draft.to)
    if silence.says_nothing(draft, failed=purpose == "failure"):
        purpose = "silence"
    names = [recipient.name for recipient in recipients]
    message, work = envelope.compose(tx, draft, sender.name, names or unresolved, purpose), NO_WORK
    if not draft.by_model and message.origin != "folder" and directory.counts_as_person(tx, sender):
        message = message._replace(by_person=1, typed=1 if draft.typed else 0)
        if not (original or draft.body.strip() or draft.subject or draft.data or draft.files):
            raise Invalid("The message is blank.", "Nothing was sent. Give a text.", code="blank")
    if original:
        message = placement.as_reply(tx, message, original)
    elif message.typed and not draft.cause:  # Whatever the person has read, this is a fresh start.
        message = placement.as_fresh(tx, message, draft, work)
    elif sender.handling or draft.thread is not None or draft.cause:
        by_model, is_request = bool(draft.by_model), bool(message.expects_reply)
        named = ids.parse(draft.cause) if draft.cause else None
        if (sort := (named, by_model, is_request)) not in known_work:
            known_work[sort] = placement.work_in_hand(
                tx, sender, draft.cause, by_model=by_model, is_request=is_request
            )
        work = known_work[sort]
        message = placement.as_fresh(tx, message, draft, work)
    return Outgoing(draft, message, recipients, names, work)


def _accept(tx: Transaction, outgoing: Outgoing, barred: set[str], dispatcher: Dispatcher) -> Sent:
    """Apply the rules, and store it."""
    draft, message, recipients, names, work = outgoing
    purpose = message.purpose
    if draft.key is not None and (used := idempotency.find(tx, message.sender, draft.key)):
        first = idempotency.first_sent(tx, used, draft, message)
        is_held = any(copy.state == "held" for copy in tx.copies(first.id))
        return first.sent(held=is_held, duplicate=True)
    if any(recipient.terminal for recipient in recipients):
        from agentpost.office.agents import terminals

        terminals.check_recipients(tx, recipients, is_reply=message.reply_to is not None)
    if work.called_off:
        raise placement.refusal(work.called_off)
    if draft.any:
        from agentpost.office.tasks import takeover

        takeover.check(recipients)
    if draft.discuss:
        from agentpost.office.tasks import discussions

        discussions.check(recipients)
    if draft.after:
        message = prerequisites.checked(tx, message, draft.after)
    if barred and not (message.reply_to and purpose == "silence"):  # Anyone may answer so.
        from agentpost.office.limits import allowlist

        for name in names:
            if name in barred:
                raise allowlist.refusal(message.sender, name)
    if draft.key is not None:
        idempotency.remember(tx, draft.key, draft, message)
    if draft.budget and not message.cause:
        budgets.declare(tx, message, draft.budget)
    if purpose in _ONLY_RECORDED:
        envelope.store(tx, message, draft)
        _update_thread(tx, message, draft)
        for name in names:
            deliveries.add(tx, message, name, "done", half_turn=0)
        warnings = ("It was recorded, and reaches no inbox.",) if purpose == "silence" else ()
        return message.sent(held=False, duplicate=False, warnings=warnings)
    is_plain = message.thread == message.id and draft.max_turns is None
    thread = None if is_plain else _update_thread(tx, message, draft)
    sent = dispatcher.dispatch(message, outgoing, thread)
    if draft.rounds:
        from agentpost.office.tasks import discussions

        discussions.begin(tx, tx.known_messages[message.id], draft.rounds)
    return sent


def _update_thread(tx: Transaction, message: MessageRow, draft: Draft) -> ThreadRow:
    opens = message.thread == message.id
    before = thread = (
        ThreadRow(message.id) if opens else thread_limits.thread_row(tx, message.thread)
    )
    if draft.max_turns is not None and draft.max_turns != thread_limits.max_turns(tx, thread):
        if not opens:
            raise Invalid(
                "A thread's turn limit is set by its first message.",
                f"A person can raise it: agentpost reopen {draft.thread} --turns N",
            )
        thread = thread._replace(max_turns=draft.max_turns)
    if message.typed and not opens and message.purpose not in _ONLY_RECORDED:
        thread = _renewed(tx, thread, message)
    if message.purpose == "silence" and silence.ends_thread(draft.body) and not thread.closed_at:
        from agentpost.office.limits import closing

        if not closing.objection(tx, tx.agent(message.sender), thread):
            thread = thread._replace(closed_at=tx.now, closed_by=message.sender, reason=silence.END)
            tx.record("closed", message.sender, message.id, silence.END)
    if thread is not before:
        thread_limits.save_thread(tx, thread)
    return thread


def _renewed(tx: Transaction, thread: ThreadRow, typed: MessageRow) -> ThreadRow:
    """Give the thread of what a person has typed fresh turns, and open it if an agent closed it."""
    if thread.closed_by and not directory.is_person(tx, thread.closed_by):
        thread = thread._replace(closed_at=None, closed_by=None, reason="")
        tx.record("reopened", typed.sender, thread.id)
    return thread_limits.with_fresh_turns(tx, thread)
