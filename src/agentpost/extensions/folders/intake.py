"""Taking what was found in a folder into the post office, and noting that, in one step."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Literal

from agentpost.errors import Error, Invalid, NotFound, Refused
from agentpost.extensions.folders import links, matching, synced_files
from agentpost.extensions.folders.model import FOLLOWED, Found, LinkRow, Step, SyncedFile
from agentpost.office.engine import deliveries, envelope
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import claims, replies, sending
from agentpost.office.rules import idempotency, silence, turns
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Draft, Kind, Purpose, State
from agentpost.office.values.names import POSTMASTER, fold
from agentpost.value import replace

Result = Literal["posted", "recorded", "imported", "left_unread", "known"]

_KINDS: dict[str, Kind] = {"query": "query", "delegate": "delegate", "unknown": "collaborate"}
_LONGEST_SUBJECT = 1000


@operation("synced", access="local")
def take_in(tx: Transaction, link: LinkRow, batch: list[Found]) -> list[Result | Error]:
    """What became of each. Mail that is refused gets no row, to be tried again."""
    results: list[Result | Error] = []
    for found in batch:
        try:
            results.append(_take(tx, link, found))
        except (Invalid, NotFound, Refused) as refusal:  # Each comes before its mail is written.
            results.append(refusal)
    return results


def _take(tx: Transaction, link: LinkRow, found: Found) -> Result:
    if not found.sender:
        raise Invalid("It does not say who sent it.", 'Give it a "from".', code="invalid_name")
    place = (link.id, found.box, found.name, found.digest)
    if fold(found.sender) == POSTMASTER and _is_history(link, found):
        # A notice from an earlier link. It is no agent's mail, so its row names no message.
        file = SyncedFile(*place, "settled", 0, POSTMASTER, found.recipient, tx.now)
        synced_files.move(tx, file, "settled")
        return "known"
    draft = _draft(found)
    validation.draft(draft, tx.rules)
    recipient = tx.agent(found.recipient)
    sender = links.register(tx, link.path, found.sender)
    key = f"folder:{found.identity}"
    step: Step
    if used := idempotency.find(tx, sender.name, key):
        # The same mail again: a renamed copy in the archive, or an edit that was undone.
        result: Result = "known"
        message, step = used.message, "settled"
    else:
        result, message, step = _store(tx, link, found, draft, sender, recipient)
        idempotency.use(tx, sender.name, key, idempotency.Key("", message, message, tx.now))
    if before := synced_files.find(tx, link.id, found.box, found.name):
        _supersede(tx, before, draft if result == "posted" else None)
    synced_files.move(
        tx, SyncedFile(*place, step, message, sender.name, recipient.name, tx.now), step
    )
    if step == "unread" and found.progress != "unread":
        stored = synced_files.find(tx, link.id, found.box, found.name)
        synced_files.follow(tx, [(stored, found.progress)] if stored else [])
    return result


def _supersede(tx: Transaction, before: SyncedFile, posted: Draft | None) -> None:
    """The file has been overwritten. If it was only continued, no one need read its first part."""
    if before.step in FOLLOWED:
        synced_files.finish(tx, before)
        return
    delivery, message = tx.delivery(before.message, before.agent), tx.find_message(before.message)
    unseen = delivery and delivery.state == "unread" and not delivery.claims
    part = posted and message and not message.reply_to and posted.body.startswith(message.body)
    if delivery and unseen and part:
        deliveries.cancel(tx, delivery)
        tx.record("cancelled", before.agent, before.message, "its writer had not finished it")


def _store(
    tx: Transaction, link: LinkRow, found: Found, draft: Draft, sender: AgentRow, to: AgentRow
) -> tuple[Result, int, Step]:
    unread = found.progress == "unread"
    if _is_history(link, found) and not (unread and link.deliver):
        message = _record(tx, link, found, draft, sender, to, followed=False)
        if unread and to.folder != link.path:
            return "left_unread", message, "skipped"
        return "imported", message, "skipped" if unread else "history"
    if to.folder == link.path:
        return "recorded", _record(tx, link, found, draft, sender, to, followed=True), "unread"
    if not unread:  # Someone has read it in the folder before the courier came.
        return "recorded", _record(tx, link, found, draft, sender, to, followed=False), "settled"
    return "posted", _post(tx, link, found, draft, sender, to), "to_mark"


def _is_history(link: LinkRow, found: Found) -> bool:
    """Only what was written while the import ran is new; a time in the future proves nothing."""
    until = link.history_until
    return until is not None and not until / 1000 < found.written_at <= time.time()


def _draft(found: Found) -> Draft:
    subject, body = found.subject, found.body
    if len(subject) > _LONGEST_SUBJECT:
        subject, body = (
            subject[:_LONGEST_SUBJECT],
            body if body == subject else f"{subject}\n\n{body}",
        )
    kind = _KINDS.get(found.intent, "notify")
    # A type is no content: with it as data, a silence marker would be delivered.
    data = None if silence.is_silent(body) else found.data
    return Draft(to=(found.recipient,), body=body, subject=subject, kind=kind, data=data)


def _post(
    tx: Transaction, link: LinkRow, found: Found, draft: Draft, sender: AgentRow, to: AgentRow
) -> int:
    """Sends it as the agent would have through any other door, under all the rules."""
    if request := matching.request_for(tx, link.id, found, sender.name, to.name):
        delivery, original = request
        if delivery.state == "done":
            delivery = deliveries.take_outside(tx, delivery, claimed=False)
        return ids.parse(replies.answer(tx, delivery, original, draft).id)
    if found.intent == "unknown" and (thread := matching.thread_for(tx, sender.name, to.name)):
        draft = replace(draft, thread=ids.show(thread))
    return ids.parse(sending.post(tx, sender, draft).id)


def _record(
    tx: Transaction,
    link: LinkRow,
    found: Found,
    draft: Draft,
    sender: AgentRow,
    to: AgentRow,
    *,
    followed: bool,
) -> int:
    """Enters mail that has reached its reader without us: no rule applies, and no one is woken."""
    request = matching.request_for(tx, link.id, found, sender.name, to.name)
    purpose: Purpose = "message"
    if request:
        turn = request[1].kind == "collaborate"
        draft = replace(draft, kind="collaborate" if turn else "notify")
        purpose = "message" if turn else "answer"
    message = envelope.compose(tx, draft, sender.name, [to.name], purpose)
    if _is_history(link, found):
        message = message._replace(sent_at=_sent_at(found, tx.now))
    if request:
        message = message._replace(thread=request[1].thread, reply_to=request[1].id)
        claims.finish(tx, request[0], answer=message.id)
    elif found.intent == "unknown" and (thread := matching.thread_for(tx, sender.name, to.name)):
        message = message._replace(thread=thread)
    half_turn = turns.next_half_turn(tx, message, to.name)
    envelope.store(tx, message, draft)
    state: State = "unread" if followed else "done"
    deliveries.add(tx, message, to.name, state, half_turn=half_turn, due_at=None)
    return message.id


def _sent_at(found: Found, now: int) -> int:
    seconds = found.written_at
    with suppress(OverflowError, OSError, ValueError):
        seconds = found.dated.timestamp() if found.dated else seconds
    return min(int(seconds * 1000), now) if seconds > 0 else now
