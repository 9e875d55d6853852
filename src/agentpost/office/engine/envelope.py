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
    data, attachments = (
        validation.data(draft.data, tx.rules),
        validation.files(draft.files, tx.rules),
    )
    id = tx.new_id()
    checksum = zlib.crc32(f"{draft.subject}\0{attachments}\0{data}\0{draft.body}".encode())
    for file in draft.files:
        checksum = zlib.crc32(file.content, checksum)
    return MessageRow(
        id=id,
        sender=sender,
        recipients=",".join(recipients),
        kind=draft.kind,
        purpose=purpose,
        origin=tx.caller.origin,
        priority=PRIORITIES.index(draft.priority),
        expects_reply=int(draft.kind != "notify" and purpose == "message"),
        thread=id,
        reply_to=None,
        cause=None,
        chain=id,
        depth=1,
        checksum=checksum,
        sent_at=tx.now,
        expires_at=_from_now(tx, draft.expires),
        deadline=_from_now(tx, draft.deadline),
        subject=draft.subject,
        attachments=attachments,
        data=data,
        body=draft.body,
        counted=1 if draft.by_model else 0,
    )


def store(tx: Transaction, message: MessageRow, draft: Draft) -> None:
    """Write the message, its attachments and its line of the history."""
    tx.session.put("messages.add", message)
    for file in draft.files:
        tx.rows("messages.attach", message=message.id, name=file.name, content=file.content)
    tx.record("sent", message.sender, message.id)


def _from_now(tx: Transaction, seconds: float | None) -> int | None:
    return None if seconds is None else tx.now + milliseconds(seconds)
