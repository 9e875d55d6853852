"""Turns an exported message into rows, with the checks that it would pass if it were sent."""

from __future__ import annotations

import json
from datetime import datetime
from typing import NamedTuple

from agentpost.errors import Invalid
from agentpost.office.admin import records, tables
from agentpost.office.engine import deliveries, envelope
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, names, reasons, validation
from agentpost.office.values.model import Draft, File

_HIGHEST_ID = ids.END - ids.END // 16
"""The ids of the year 2100 begin here. New ids follow the highest, so a later one is refused."""


class Rows(NamedTuple):
    """All that is stored of one message."""

    message: MessageRow
    files: tuple[File, ...]
    copies: list[DeliveryRow]


def checked(tx: Transaction, record: records.Message) -> Rows:
    """The rows of an exported message. Raises `Invalid` if it cannot be."""
    message, draft = _compose(tx, record)
    copies = [_delivery(tx, message, each) for each in record.deliveries]
    recipients = sorted(set(message.recipients.split(",")) - {names.POSTMASTER})
    if sorted(each.agent for each in copies) != recipients:
        raise Invalid("Its deliveries are not one for each recipient.")
    return Rows(message, draft.files, copies)


def store(tx: Transaction, rows: Rows) -> None:
    """Store the message as it stands. Nothing follows from it, and no one is told."""
    tx.session.put("messages.add", rows.message)
    for file in rows.files:
        tx.rows("messages.attach", message=rows.message.id, name=file.name, content=file.content)
    for delivery in rows.copies:
        deliveries.restore(tx, delivery)


def _compose(tx: Transaction, record: records.Message) -> tuple[MessageRow, Draft]:
    """Build the message as if it were being sent, so that it passes the same checks."""
    draft = Draft(
        body=record.body,
        subject=record.subject,
        kind=record.kind,
        priority=record.priority,
        data=tables.json_of(record.data),
        files=tuple(
            File(name=file.name, media_type=file.media_type, content=file.content)
            for file in record.attachments
        ),
    )
    validation.draft(draft, tx.rules)
    sender, *recipients = (_party(tx, name) for name in (record.sender, *record.recipients))
    message = envelope.compose(tx, draft, sender, recipients, record.purpose)
    return message._replace(
        id=checked_id(record.id),
        origin=record.origin,
        expects_reply=int(record.expects_reply),
        thread=ids.parse(record.thread),
        reply_to=_number(record.reply_to),
        cause=_number(record.cause),
        chain=ids.parse(record.chain),
        depth=record.depth,
        sent_at=tables.time_of(record.sent_at),
        expires_at=_stamp(record.expires_at),
        deadline=_stamp(record.deadline),
        parent=_number(record.parent),
        follows=" ".join(str(ids.parse(id)) for id in record.follows),
        guessed=int(record.guessed),
        counted=int(record.counted),
        by_model=int(record.by_model),
        by_person=int(record.by_person),
        typed=int(record.typed),
    ), draft


def _delivery(tx: Transaction, message: MessageRow, record: records.Delivery) -> DeliveryRow:
    refuse_impossible(record, records.FORMAT)
    agent = tx.agent(record.recipient).name
    asker = agent if message.purpose == "turn" else message.sender
    return DeliveryRow(
        message=message.id,
        agent=agent,
        state=record.state,
        priority=message.priority,
        due_at=0 if record.ready else _stamp(record.due_at),
        expires_at=_stamp(record.expires_at),
        report_at=_stamp(record.report_at),
        asker=asker if message.expects_reply or record.owes_report else None,
        half_turn=record.half_turn,
        attempts=record.attempts,
        claims=record.claims,
        token=record.token,
        lease=record.lease_ms,
        answer=_number(record.answer),
        changed_at=tables.time_of(record.changed_at),
        code=record.code,
        details=_details(record),
        words=validation.text(record.reason, "The reason"),
        told=_number(record.told),
        parent=message.parent,
        not_before=_stamp(record.not_before),
        serves=_number(record.serves),
        for_any=int(record.for_any),
    )


def _details(record: records.Delivery) -> str:
    """The values of its code, which must be those that the code's sentence names."""
    unknown = Invalid(f"The code {record.code[:40]!r} is unknown, or lacks a value.")
    if record.code and record.code not in reasons.SENTENCES:
        raise unknown
    try:
        validation.text(reasons.Reason(record.code, record.values).sentence, "A value")
    except KeyError:
        raise unknown from None
    return json.dumps(record.values, ensure_ascii=False) if record.values else ""


def _party(tx: Transaction, name: str) -> str:
    return name if name == names.POSTMASTER else tx.agent(name).name


def refuse_impossible(copy: records.Delivery, format: int) -> None:
    """Refuse what the store's constraint `possible_delivery` would, since that names no line.

    Format 1 had no constraint, and its upgrade clears some fields that make no sense.
    """
    is_open, is_strict = copy.state in ("unread", "in_progress"), format > 1
    if copy.ready and copy.state != "unread" and (is_strict or not is_open):
        fault = "so it cannot be ready"
    elif not is_open and (copy.due_at or copy.report_at):
        fault = "so it cannot be ready or due"
    elif is_strict and copy.answer is not None and copy.state != "done":
        fault = "so it cannot have an answer"
    elif is_strict and copy.token is not None and not copy.claims:
        fault = "and was never claimed, so it cannot have a token"
    else:
        return
    raise Invalid(f"The delivery to {copy.recipient[:80]} is {copy.state}, {fault}.")


def checked_id(id: str) -> int:
    """The number of a message's or an event's id."""
    if not 0 < (number := ids.parse(id)) < _HIGHEST_ID:
        raise Invalid(f"{id} cannot be an id that was given out.")
    return number


def _number(id: str | None) -> int | None:
    return None if id is None else ids.parse(id)


def _stamp(when: datetime | None) -> int | None:
    return None if when is None else tables.time_of(when)
