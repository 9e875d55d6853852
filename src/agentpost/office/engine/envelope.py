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
    """The row for a draft, as the first of its thread and of its chain."""
    data = "{}" if draft.data is None else validation.data(draft.data, tx.rules)
    attachments = validation.files(draft.files, tx.rules) if draft.files else "[]"
    id, now, kind, subject, body = tx.new_id(), tx.now, draft.kind, draft.subject, draft.body
    checksum = zlib.crc32(f"{subject}\0{attachments}\0{data}\0{body}".encode())
    for file in draft.files:
        checksum = zlib.crc32(file.content, checksum)
    columns = (
        id,
        sender,
        ",".join(recipients),
        kind,
        purpose,
        tx.caller.origin,
        PRIORITIES.index(draft.priority),
        1 if kind != "notify" and purpose == "message" else 0,  # expects_reply
        id,  # thread
        None,  # reply_to
        None,  # cause
        id,  # chain
        1,  # depth
        checksum,
        now,  # sent_at
        None if draft.expires is None else now + milliseconds(draft.expires),
        None if draft.deadline is None else now + milliseconds(draft.deadline),
        subject,
        attachments,
        data,
        body,
        None,  # parent
        "",  # follows
        0,  # guessed
        1 if draft.by_model else 0,  # counted
    )
    return tuple.__new__(MessageRow, columns)  # By name, it takes five times as long.


def store(tx: Transaction, message: MessageRow, draft: Draft) -> None:
    """Write the message, its attachments and its line of the history."""
    tx.session.put("messages.add", message)
    for file in draft.files:
        tx.rows("messages.attach", message=message.id, name=file.name, content=file.content)
    tx.record("sent", message.sender, message.id)
