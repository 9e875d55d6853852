"""Writes a post office as JSON Lines, a page at a time."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime

import msgspec

from agentpost.errors import Invalid
from agentpost.office.admin import records
from agentpost.office.admin.tables import Id, Name, Record, RowKey, TableRecord
from agentpost.office.engine import batches
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids
from agentpost.office.values.model import PRIORITIES
from agentpost.office.values.units import moment
from agentpost.value import Value, replace

_PAGE_BYTES = 1 << 20
# JSON allows these raw, but they steer terminals, or pass for line ends.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class Place(Value):
    """How far an export has got, and how many agents, messages and records it has written."""

    table: int = 0
    after: tuple[int | str, ...] = ()
    agents: int = 0
    messages: int = 0
    records: int = 0
    expected: int = 0


class Page(Value):
    """Whole lines of an export, and the position after them."""

    text: str
    place: Place
    last: bool


@operation("read", access="operator")
def export_page(tx: Transaction, place: Place | None = None) -> Page:
    """The lines that follow the position `place`. Each page shows the post office as it then is."""
    return _page(tx, place, records.tables())


@operation("read", access="local")
def export_all(tx: Transaction, write: Callable[[Page], None], with_tokens: bool = False) -> None:
    """Write every page of an export from one snapshot of the store."""
    wanted = records.tables(backup=with_tokens)
    write(page := _page(tx, None, wanted))
    while not page.last:
        write(page := _page(tx, page.place, wanted))


def everything(tx: Transaction) -> Iterator[Sequence[Record]]:
    """All records, those for a backup too, in pages of one kind."""
    for table in records.tables(backup=True):
        found, after = _read(tx, table, table.first_key())
        while found:
            yield found
            found, after = _read(tx, table, after)


def _page(tx: Transaction, place: Place | None, wanted: Sequence[type[TableRecord]]) -> Page:
    if place is None:
        ((expected,),) = tx.rows("export.sizes")
        text = _lines([records.Start(records.FORMAT)])
        return Page(text=text, place=Place(expected=expected), last=False)
    for number in range(max(place.table, 0), len(wanted)):
        table = wanted[number]
        first = table.first_key()
        after = place.after if number == place.table and place.after else first
        if list(map(type, after)) != list(map(type, first)):
            raise Invalid(
                "That is not a position in an export.", "Use the one that the previous page gave."
            )
        found, after = _read(tx, table, after)
        if found:
            break
    else:
        return Page(text=_lines([records.End(place.records)]), place=place, last=True)
    agents = place.agents
    messages = len(found) if table is records.Message else 0
    if table is records.Agent:
        agents += len(found)
    elif tx.rows("export.count_agents") != [(agents,)]:
        # Someone has joined between two pages, and must be known before being mentioned.
        everyone, _ = records.Agent.page(tx, records.Agent.first_key(), ids.END)
        found, agents = [*everyone, *found], len(everyone)
    place = replace(
        place,
        table=number,
        after=after,
        agents=agents,
        messages=place.messages + messages,
        records=place.records + len(found),
    )
    return Page(text=_lines(found), place=place, last=False)


def _read(
    tx: Transaction, table: type[TableRecord], after: RowKey
) -> tuple[Sequence[Record], RowKey]:
    """A table's next records, and the key of the last."""
    if table is not records.Message:
        return table.page(tx, after)
    batch = batches.messages_after(tx, int(after[0]), _PAGE_BYTES, with_files=True)
    return (_messages(tx, batch), (batch[-1].id,)) if batch else ([], after)


def _lines(found: Iterable[Record]) -> str:
    text = msgspec.json.Encoder().encode_lines(found).decode()
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE.sub(lambda unsafe: f"\\u{ord(unsafe[0]):04x}", text)


def _messages(tx: Transaction, batch: list[MessageRow]) -> list[records.Message]:
    deliveries: dict[int, list[records.Delivery]] = {}
    requests = {message.id for message in batch if message.expects_reply}
    for each in tx.deliveries("export.deliveries", after=batch[0].id - 1, last=batch[-1].id):
        deliveries.setdefault(each.message, []).append(_delivery(each, each.message in requests))
    return [
        records.Message(
            id=Id(ids.show(message.id)),
            sent_at=moment(message.sent_at),
            sender=Name(message.sender),
            recipients=tuple(map(Name, message.recipients.split(","))),
            kind=message.kind,
            subject=message.subject,
            body=message.body,
            data=msgspec.Raw(message.data),
            purpose=message.purpose,
            origin=message.origin,
            priority=PRIORITIES[message.priority],
            expects_reply=bool(message.expects_reply),
            thread=Id(ids.show(message.thread)),
            reply_to=_id(message.reply_to),
            cause=_id(message.cause),
            chain=Id(ids.show(message.chain)),
            depth=message.depth,
            expires_at=_time(message.expires_at),
            deadline=_time(message.deadline),
            deliveries=tuple(deliveries.get(message.id, ())),
            attachments=() if message.attachments == "[]" else _attachments(tx, message),
            parent=_id(message.parent),
            follows=tuple(Id(ids.show(id)) for id in message.prerequisites),
            guessed=bool(message.guessed),
            counted=bool(message.counted),
            by_model=bool(message.by_model),
            by_person=bool(message.by_person),
            typed=bool(message.typed),
        )
        for message in batch
    ]


def _delivery(row: DeliveryRow, is_request: bool) -> records.Delivery:
    return records.Delivery(
        recipient=Name(row.agent),
        state=row.state,
        ready=row.due_at == 0,
        due_at=_time(row.due_at),
        expires_at=_time(row.expires_at),
        report_at=_time(row.report_at),
        half_turn=row.half_turn,
        attempts=row.attempts,
        claims=row.claims,
        token=row.token,
        lease_ms=row.lease,
        answer=_id(row.answer),
        changed_at=moment(row.changed_at),
        reason=row.words,
        not_before=_time(row.not_before),
        serves=_id(row.serves),
        for_any=bool(row.for_any),
        code=row.code,
        values=dict(row.why.values),
        told=None if row.told is None else Id(ids.show(row.told)),
        owes_report=row.asker is not None and not is_request,
    )


def _attachments(tx: Transaction, message: MessageRow) -> tuple[records.Attachment, ...]:
    return tuple(
        records.Attachment(file["name"], file["media_type"], content)
        for file in json.loads(message.attachments)
        for (content,) in tx.rows("messages.attachment", message=message.id, name=file["name"])
    )


def _time(at: int | None) -> datetime | None:
    return moment(at) if at else None


def _id(number: int | None) -> Id | None:
    return Id(ids.show(number)) if number else None
