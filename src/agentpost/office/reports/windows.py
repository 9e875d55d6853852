"""What the views over much mail share: a window that bounds their work, and mail in brief."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import status
from agentpost.office.reports.receipts import Entry, Waits, receipts
from agentpost.office.values import ids, reasons, validation
from agentpost.office.values.model import Kind, Message, Purpose, State
from agentpost.store.interface import Row
from agentpost.value import Value

WINDOW = 10_000
"""A view of recent mail reads this many of the newest rows, however many there are."""

OPEN_WINDOW = 1_000
"""The same for each sort of unfinished mail: dead, held, owed, or waiting for one agent."""

_LONGEST_NOTE = 400


class MailList(Value):
    """The first of `count` deliveries, in brief. If `partial`, there may be others.

    So many of the `count` are `unlisted`: they are known of, but lie outside the window.
    """

    mail: tuple[Entry, ...]
    count: int
    partial: bool
    unlisted: int = 0


class Copy(NamedTuple):
    """As much of a delivery and its message as it takes to sort and count them."""

    message: int
    agent: str
    state: State
    changed_at: int
    code: str
    due_at: int | None
    for_any: int
    sender: str
    kind: Kind
    purpose: Purpose
    expects_reply: int
    deadline: int | None
    visible: int


def copies(tx: Transaction, query: str, **parameters: object) -> tuple[list[Copy], bool]:
    """The deliveries of a query that the caller may see, and whether they filled its window."""
    given = {"reader": tx.reader, "window": OPEN_WINDOW} | parameters
    rows = tx.rows(query, **given)
    return [Copy._make(row) for row in rows if row[-1]], len(rows) >= OPEN_WINDOW


def owed(tx: Transaction) -> tuple[set[Copy], bool]:
    """The open requests. Of too many: the latest, and the oldest, which are next and most late."""
    newest, full = copies(tx, "windows.newest_owed")
    if not full:
        return set(newest), False
    oldest, _ = copies(tx, "windows.oldest_owed")
    return {*newest, *oldest}, set(newest).isdisjoint(oldest)


def distinct(found: Iterable[Copy]) -> list[Copy]:
    """Mail for any one recipient is one piece of work, so only one of its copies is kept."""
    kept: dict[tuple[int, str], Copy] = {}
    for copy in found:
        if copy.code not in reasons.STEPPED_ASIDE:
            key = (copy.message, "" if copy.for_any else copy.agent)
            if key not in kept or (kept[key].state != "unread" and copy.state == "unread"):
                kept[key] = copy
    return list(kept.values())


def is_late(tx: Transaction, copy: Copy) -> bool:
    """Whether it is overdue."""
    return copy.state in ("unread", "in_progress") and (copy.deadline or ids.END) <= tx.now


def mail_list(
    tx: Transaction, found: Sequence[Copy], partial: bool, limit: int, skip: int = 0
) -> MailList:
    """A page of these deliveries, with their messages. All of them are counted."""
    shown = entries(tx, page(tx, found, limit, skip))
    return MailList(mail=shown, count=len(found), partial=partial)


def page(tx: Transaction, found: Sequence[Copy], limit: int, skip: int) -> list[DeliveryRow]:
    """Read the whole rows of one page of these deliveries."""
    validation.count(limit, "The limit", least=0)
    validation.count(skip, "The offset", 2 * WINDOW, least=0)
    keys = [(copy.message, copy.agent) for copy in found[skip : skip + limit]]
    tx.load_copies(keys)
    return [copy for key in keys if (copy := tx.delivery(*key))]


def brief(tx: Transaction, id: int) -> Message:
    """Read a message that is known to exist and to be readable, with the opening of its body."""
    return briefs(tx, {id})[id]


def briefs(tx: Transaction, numbers: set[int]) -> dict[int, Message]:
    """Do the same for several, leaving out any that has been pruned."""
    rows = tx.rows("windows.messages", ids=numbers) if numbers else []
    return {row[0]: brief_of(row) for row in rows}


def brief_of(row: Row) -> Message:
    """The message in a row of `windows.brief`."""
    found = MessageRow._make(row)
    return found._replace(data=found.data or "{}").message()


def delivery_floor(tx: Transaction) -> int:
    """The newest message whose deliveries lie outside the window; 0 if all fit."""
    return int((tx.one("windows.delivery_floor", window=WINDOW) or (0,))[0])


def entries(
    tx: Transaction, copies: Sequence[DeliveryRow], waits: Waits | None = None
) -> tuple[Entry, ...]:
    """These copies with their messages in brief, and the latest note on those that are open."""
    messages = briefs(tx, {copy.message for copy in copies})
    notes = status.latest_progress(tx, [copy for copy in copies if copy.is_open])
    return tuple(
        Entry(
            message=messages[copy.message],
            delivery=receipt,
            progress=notes.get(copy.key, "")[:_LONGEST_NOTE] if copy.is_open else "",
        )
        for copy, receipt in zip(copies, receipts(tx, copies, waits), strict=True)
    )
