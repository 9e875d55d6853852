"""Puts a message into the store. Whether it may be sent is decided elsewhere."""

from __future__ import annotations

import zlib

from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import validation
from agentpost.office.values.model import PRIORITIES, Draft, Purpose
from agentpost.office.values.units import milliseconds


def compose(
    tx: Transaction, draft: Draft, sender: str, recipients: list[str], purpose: Purpose
) -> MessageRow:
    """Return the row for a draft, as the first of its thread and of its chain."""
    data = "{}" if draft.data is None else validation.data(draft.data, tx.rules)
    attachments = validation.files(draft.files, tx.rules) if draft.files else "[]"
    id, now = tx.new_id(), tx.now
    checksum = zlib.crc32(f"{draft.subject}\0{attachments}\0{data}\0{draft.body}".encode())
    for file in draft.files:
        checksum = zlib.crc32(file.content, checksum)
    by_model = 1 if draft.by_model else 0
    return MessageRow(  # To pass so many by name would take twice as long.
        id,
        sender,
        ",".join(recipients),
        draft.kind,
        purpose,
        tx.caller.origin,
        PRIORITIES.index(draft.priority),
        1 if draft.kind != "notify" and purpose == "message" else 0,  # expects_reply
        id,  # thread
        None,  # reply_to
        None,  # cause
        id,  # chain
        1,  # depth
        checksum,
        now,  # sent_at
        None if draft.expires is None else now + milliseconds(draft.expires),
        None if draft.deadline is None else now + milliseconds(draft.deadline),
        draft.subject,
        attachments,
        data,
        draft.body,
        counted=by_model,
        by_model=by_model,
    )


def store(tx: Transaction, message: MessageRow, draft: Draft) -> None:
    """Write the message, its attachments and its line of the history."""
    tx.session.put("messages.add", message)
    tx.known_messages[message.id] = message
    for file in draft.files:
        tx.rows("messages.attach", message=message.id, name=file.name, content=file.content)
    tx.record("sent", message.sender, message.id)
