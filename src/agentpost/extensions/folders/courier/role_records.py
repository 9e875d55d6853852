"""Converts a record of a role file to mail for the post office, and a message to a record."""

from __future__ import annotations

import json
import uuid
from collections import Counter

from agentpost.extensions.folders import wording
from agentpost.extensions.folders.files.portable import roles
from agentpost.extensions.folders.model import (
    Found,
    Intent,
    Outgoing,
    ReadState,
    milliseconds,
)
from agentpost.extensions.folders.notes import Notes
from agentpost.office.values.names import fold

_INTENTS: dict[str, Intent] = {
    "task_assign": "delegate",
    "task_done": "reply",
    "task_result": "reply",
}
_TAKEN = (
    *(roles.IN_PROGRESS, roles.DONE, "read", "processing", "processed", "completed", "finished"),
    *("handled", "archived", "closed", "failed", "cancelled", "已读", "已完成", "处理中"),
)
_STANDARD_FIELDS = {
    *("id", "from", "to", "type", "subject", "content", "timestamp", "status", "processing_since"),
    *("read", "claimed_by", "data", "message_id", "guessed"),
}


def named(content: roles.RoleFile) -> dict[str, roles.Record]:
    """Returns the records by id. Orchestrators may leave an id out, or use one twice."""
    by_id = {}
    times: Counter[str] = Counter()
    for record in content.records:
        id = _text(record.get("id"))
        if not (id and id.isprintable() and len(id) < 200):
            id = digest_of(record)
        times[id] += 1
        by_id[id if times[id] == 1 else f"{id} ({times[id]})"] = record
    return by_id


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def sender_of(record: roles.Record) -> str:
    """Returns the sender that the record names."""
    return fold(_text(record.get("from")))


def digest_of(record: roles.Record) -> str:
    """Returns a digest of what the record says, which its status does not change."""
    fields = ("from", "type", "subject", "content", "timestamp")
    return wording.digest(*(_text(record.get(field)) for field in fields))


def progress_of(record: roles.Record | None) -> ReadState:
    """Returns how far its reader has got. None stands for a record that is no longer there."""
    if record is None:
        return "gone"
    status = _status(record)
    if status == roles.UNREAD and record.get("read") is True:
        # The flag is set as a task is picked up, and so does not show that it has been dealt with.
        return "read" if record.get("type") == "task_assign" else "handled"
    return "unread" if status == roles.UNREAD else "handled" if status == roles.DONE else "read"


def _status(record: roles.Record) -> str:
    return fold(_text(record.get("status"))) or roles.UNREAD


def _odd_status(record: roles.Record) -> str:
    """Returns its status in quotes if that does not say whether it was read, and else ""."""
    status = _status(record)
    is_clear = status in (roles.UNREAD, *_TAKEN) or record.get("read") is True
    return "" if is_clear else json.dumps(_text(record["status"])[:40], ensure_ascii=False)


def _field(record: roles.Record, *names: str) -> str:
    return next(filter(None, (_text(record.get(name)) for name in names)), "")


def learn(notes: Notes, role: str, records: dict[str, roles.Record]) -> None:
    """Notes the conventions of those who write this file, in order to write to them in the same."""
    latest = list(records.values())[-20:]
    if role not in notes.read_flags and any("read" in record for record in latest):
        notes.read_flags.append(role)
    for record in latest:
        if record.get("type") == "task_assign" and "read" in record and "status" not in record:
            notes.result_types[sender_of(record)] = "task_result"


def found(role: str, place: str, name: str, record: roles.Record, changed: int) -> Found:
    """Returns the record as mail for the post office."""
    type, subject = _text(record.get("type")), _text(record.get("subject"))
    intent = _INTENTS.get(fold(type), "notify")
    time, digest = roles.parse_time(record.get("timestamp")), digest_of(record)
    written = time.timestamp() if time else 0.0
    nested = record.get("data")
    data = dict(nested) if isinstance(nested, dict) else {} if nested is None else {"data": nested}
    data |= {field: value for field, value in record.items() if field not in _STANDARD_FIELDS}
    if type and intent == "notify":
        data["type"] = type
    return Found(
        box=role,
        name=name,
        place=place,
        digest=digest,
        former_digest=digest,
        identity=wording.digest(role, name, digest),
        sender=sender_of(record),
        recipient=role,
        intent=intent,
        subject=subject,
        body=_text(record.get("content")) or subject,
        data=data or None,
        text="\n".join(["", *(_text(value) for field, value in record.items() if field != "id")]),
        thread=_field(record, "thread", "thread_id"),
        in_reply_to=_field(record, "in_reply_to", "reply_to"),
        odd_status=_odd_status(record),
        written_at=written,
        dated=milliseconds(written),
        changed=changed,
        progress=progress_of(record),
    )


def record_for(mail: Outgoing, notes: Notes) -> roles.Record:
    """Returns the mail as a record, in its reader's conventions."""
    message, data, role = mail.message, dict(mail.message.data), mail.recipient.lower()
    if message.expects_reply:
        type = "task_assign"
    elif message.purpose in ("answer", "failure"):
        type = notes.result_types.get(role, "task_done")
    else:
        type = data.pop("type") if isinstance(data.get("type"), str) else "broadcast"
    name = f"{message.id}/cancelled" if mail.is_cancellation else message.id
    record = roles.new_record(
        # The same id each time, so a record that a crashed sync has written is known again.
        str(uuid.uuid5(uuid.NAMESPACE_URL, f"agentpost:{name}/{mail.recipient}")),
        message.sender.lower(),
        role,
        type,
        wording.subject_of(message),
        wording.body_of(mail),
        message.sent_at.isoformat(),
    )
    if role in notes.read_flags or role in notes.result_types:
        record["read"] = False
    own = wording.references(mail.request.data if mail.request else {}) | data
    added = {
        "message_id": message.expects_reply and message.id,
        "guessed": message.guessed,
        "data": data,
        "attachments": [wording.attachment_place(message, a.name) for a in message.attachments],
    }
    record |= {field: value for field, value in own.items() if field not in _STANDARD_FIELDS}
    return record | {field: value for field, value in added.items() if value}
