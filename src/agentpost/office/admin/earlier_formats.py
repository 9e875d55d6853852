"""Brings an export of an earlier format up to date, by the very steps that upgrade a store.

Its records are put into a scratch store of their own format, which is upgraded and read out again.
So the schema's steps are the only place that says how one format becomes the next.
"""

from __future__ import annotations

import contextlib
import itertools
import json
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from agentpost.errors import Invalid, NotFound
from agentpost.office.admin import export, export_lines, import_messages, records, tables
from agentpost.office.admin.export_lines import Page
from agentpost.office.admin.tables import Record, TableRecord
from agentpost.office.engine.snapshot import RulesCache
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, names
from agentpost.office.values.model import PRIORITIES, Caller

if TYPE_CHECKING:
    from agentpost.store.sqlite.scratch import Scratch


def upgraded(pages: Iterable[Page]) -> Generator[Page, None, None]:
    """The pages of one or more exports, in the present format. Upgraded records have line 0."""
    start = (0, records.Start(records.FORMAT))

    def start_of(page: Page) -> tuple[int, records.Start]:
        nonlocal start
        number, first = page[0]
        if isinstance(first, records.Start):
            start = (number, first)
        return start

    for (_, first), of_one_export in itertools.groupby(pages, start_of):
        if first.format == records.FORMAT:
            yield from of_one_export
        else:
            yield from _through_a_store(of_one_export, first.format)


def _through_a_store(pages: Iterable[Page], format: int) -> Iterator[Page]:
    from agentpost.store.sqlite.scratch import Scratch

    with contextlib.closing(Scratch(format)) as scratch:
        for number, record in itertools.chain.from_iterable(pages):
            try:
                _store(scratch, record, format)
            except (Invalid, NotFound) as error:
                raise export_lines.damaged(number, error.message) from None
        with contextlib.closing(scratch.upgraded()) as store:
            tx = Transaction(store, "read", Caller(), RulesCache())
            try:
                yield [(0, records.Start(records.FORMAT))]
                for found in export.everything(tx):
                    yield [(0, record) for record in found]
            finally:
                tx.session.rollback()


def _store(scratch: Scratch, record: Record, format: int) -> None:
    """Store a record as it is. The import checks it once it has been upgraded."""
    if isinstance(record, records.Message):
        _store_message(scratch, record, format)
    elif isinstance(record, records.Agent):
        derived = {"folded": names.fold(record.name), "unread": 0, "ready": 0, "in_progress": 0}
        scratch.add("agents", tables.unchecked(record) | derived)
    elif isinstance(record, TableRecord):
        scratch.add(record.table, tables.unchecked(record))


def _store_message(scratch: Scratch, record: records.Message, format: int) -> None:
    id, priority = ids.parse(record.id), PRIORITIES.index(record.priority)
    tables.json_of(record.data)
    files = [
        {"name": file.name, "size": len(file.content), "media_type": file.media_type}
        for file in record.attachments
    ]
    message = tables.unchecked(record) | {
        "recipients": ",".join(record.recipients),
        "priority": priority,
        "attachments": json.dumps(files),
        "checksum": 0,
    }
    if not scratch.add("messages", message):
        raise Invalid(f"An earlier line has a message with the id {record.id} too.")
    for file in record.attachments:
        scratch.add("attachments", {"message": id, "name": file.name, "content": file.content})
    asker = record.sender if record.expects_reply else None
    shared = {"message": id, "priority": priority, "asker": asker}
    for copy in record.deliveries:
        import_messages.refuse_impossible(copy, format)
        scratch.add("deliveries", _delivery(copy) | shared)


def _delivery(copy: records.Delivery) -> dict[str, Any]:
    """Its columns, under the names that formats 1 and 2 have had for them."""
    row = tables.unchecked(copy)
    return row | {
        "agent": copy.recipient,
        "due_at": 0 if copy.ready else row["due_at"],
        "lease": copy.lease_ms,
        "speech": copy.half_turn,
    }
