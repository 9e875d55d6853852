"""Tracking: a sender's own list of what it has sent. The status of mail is read from the mail."""

from __future__ import annotations

import functools
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from agentpost.errors import Invalid
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import control
from agentpost.office.mail.status import status_name
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Message, State, StatusName
from agentpost.office.values.units import moment
from agentpost.value import Value

TrackerStatus = Literal["pending", "delivered", "replied", "failed", "timeout", "cancelled"]

_BY_MAIL_STATUS: dict[StatusName, TrackerStatus] = {
    "pending": "pending",
    "delivered": "delivered",
    "done": "delivered",
    "replied": "replied",
    "failed": "failed",
    "held": "failed",
    "timeout": "timeout",
    "expired": "timeout",
    "cancelled": "cancelled",
}
_SCAN = 1000


class Tracked(Value):
    """A tracked message, which is `open` until it ends.

    If sent by other means, it has no `message`.
    """

    number: int
    run_id: str
    message: str | None
    target: str
    session_key: str
    body: str
    status: TrackerStatus
    open: bool
    sent_at: datetime
    delivered_at: datetime | None
    replied_at: datetime | None
    reply: str | None
    error: str | None
    retries: int


class StatusCount(Value):
    """How many tracked messages have one status, and when the oldest of them was sent."""

    status: TrackerStatus
    open: bool
    count: int
    oldest: datetime


class TrackedRow(NamedTuple):
    """A row of `tracked`."""

    number: int
    agent: str
    run_id: str
    target: str
    session_key: str
    message: int | None
    conversation: str | None
    carried: int
    sent_at: int
    retries: int = 0
    body: str | None = None
    status: TrackerStatus | None = None
    delivered_at: int | None = None
    replied_at: int | None = None
    reply: str | None = None
    error: str | None = None


class RowWithStatus(NamedTuple):
    """A row, with its present status."""

    row: TrackedRow
    status: TrackerStatus
    open: bool


@operation("synced", access="agent")
def track(tx: Transaction, run_id: str, session_key: str, body: str, target: str) -> Tracked:
    """Follow something that was sent by other means. What is followed already stays as it is."""
    found = _by_run(tx, run_id)
    if not (found and (found.open or found.row.message)):
        row = new_row(tx, run_id, validation.text(target, "The target", 500), session_key)
        body = validation.text(body, "The message", tx.rules.max_body)
        save(tx, row._replace(body=body, status="pending"))
        tx.record("tracked", row.agent, None, f"{len(body):,} characters, sent by other means")
    return describe(tx, find_rows(tx, "tracking.by_run", run_id=run_id)[0])


@operation("synced", access="agent")
def update_tracked(
    tx: Transaction,
    run_id: str,
    status: TrackerStatus | None = None,
    reply: str | None = None,
    error: str | None = None,
    retried: bool = False,
) -> Tracked | None:
    """Set an open message's status, or return None if there is none. `cancelled` withdraws it."""
    if status is not None and status not in get_args(TrackerStatus):
        raise Invalid(
            f"There is no status {status!r}.", f"Use {', '.join(get_args(TrackerStatus))}."
        )
    found = _by_run(tx, run_id)
    if not (found and found.open):
        return None
    row = found.row
    if retried:
        row = row._replace(retries=row.retries + 1)
    if status == "delivered":
        row = row._replace(delivered_at=tx.now)
    elif status == "replied":
        reply = reply and validation.text(reply, "The reply", tx.rules.max_body)
        row = row._replace(replied_at=tx.now, reply=reply)
    elif status is not None:
        row = row._replace(error=error and validation.note(error))
    if row.message and status == "cancelled":
        control.cancel(tx, ids.show(row.message), row.target)
    # Whether mail is pending or delivered is read from its delivery, and is not stored here.
    if status and not (row.message and status in ("pending", "delivered")):
        row = row._replace(status=status)
    save(tx, row)
    return tracked(tx, run_id)


@operation("read", access="agent")
def tracked(tx: Transaction, run_id: str) -> Tracked | None:
    """Return the caller's newest tracked message with this id."""
    found = _by_run(tx, run_id)
    return describe(tx, found) if found else None


@operation("read", access="agent")
def list_tracked(
    tx: Transaction, open: bool, before: int | None = None, limit: int = 100
) -> tuple[Tracked, ...]:
    """List the open messages or the ended ones, newest first.

    Page with `before` the last number.
    """
    before = ids.END if before is None else validation.count(before, "The number", ids.END)
    limit = validation.count(limit, "The limit")
    numbers: list[int] = []
    while len(numbers) < limit and (
        page := tx.rows("tracking.page", agent=tx.me.name, now=tx.now, before=before, limit=_SCAN)
    ):
        numbers += [row[0] for row in page if _status(*row[1:])[1] == open]
        before = page[-1][0]
    found = (find_rows(tx, "tracking.by_number", number=number)[0] for number in numbers[:limit])
    return tuple(describe(tx, each) for each in found)


@operation("read", access="agent")
def count_tracked(tx: Transaction) -> tuple[StatusCount, ...]:
    """Count the caller's tracked messages by status."""
    totals: dict[tuple[TrackerStatus, bool], tuple[int, int]] = {}
    for *facts, count, oldest in tx.rows("tracking.counts", agent=tx.me.name, now=tx.now):
        so_far, earliest = totals.get(key := _status(*facts), (0, oldest))
        totals[key] = so_far + count, min(earliest, oldest)
    return tuple(
        StatusCount(status=status, open=open, count=count, oldest=moment(oldest))
        for (status, open), (count, oldest) in sorted(totals.items())
    )


@operation("read", access="agent")
def correspondence(tx: Transaction, agent: str, limit: int = 20) -> tuple[Message, ...]:
    """Return the latest messages between the caller and another agent, oldest first."""
    pair = {"reader": tx.me.name, "other": tx.agent(agent).name}
    rows = tx.rows("tracking.correspondence", limit=validation.count(limit, "The limit"), **pair)
    return tuple(MessageRow._make(row).message() for row in reversed(rows))


def new_row(tx: Transaction, run_id: str, target: str, session_key: str) -> TrackedRow:
    """Make the caller's next row."""
    ((last,),) = tx.rows("tracking.last_number")
    session_key = validation.text(session_key, "The session key", 500)
    return TrackedRow(last + 1, tx.me.name, run_id, target, session_key, None, None, 0, tx.now)


def save(tx: Transaction, row: TrackedRow) -> None:
    """Store a row."""
    tx.session.put("tracking.save", row)


def find_rows(
    tx: Transaction, query: str, agent: str | None = None, **where: object
) -> list[RowWithStatus]:
    """Run a query on an agent's rows, which are the caller's by default."""
    rows = tx.rows(query, agent=agent or tx.me.name, now=tx.now, **where)
    width = len(TrackedRow._fields)
    return [RowWithStatus(TrackedRow._make(row[:width]), *_status(*row[width:])) for row in rows]


def describe(tx: Transaction, found: RowWithStatus) -> Tracked:
    """Return a row as callers see it."""
    row = _with_mail(tx, found)
    return Tracked(
        number=row.number,
        run_id=row.run_id,
        message=ids.show(row.message) if row.message else None,
        target=row.target,
        session_key=row.session_key,
        body=row.body or "",
        status=found.status,
        open=found.open,
        sent_at=moment(row.sent_at),
        delivered_at=moment(row.delivered_at) if row.delivered_at else None,
        replied_at=moment(row.replied_at) if row.replied_at else None,
        reply=row.reply,
        error=row.error if found.status in ("failed", "timeout", "cancelled") else None,
        retries=row.retries,
    )


@functools.cache
def _status(
    own: TrackerStatus | None,
    state: State | None,
    code: str,
    late: bool,
    expects_reply: bool,
) -> tuple[TrackerStatus, bool]:
    """Return the status, and whether it is open. An answer overrules the sender's `own` status."""
    mail: StatusName = "pending"
    if state is not None:
        mail = status_name(state, code, late=late)
    if own is not None and mail != "replied":
        status = own
    else:
        status = "replied" if mail == "done" and expects_reply else _BY_MAIL_STATUS[mail]
    return status, status in ("pending", "delivered") and state != "done"


def _with_mail(tx: Transaction, found: RowWithStatus) -> TrackedRow:
    row = found.row
    if not (row.message and (delivery := tx.delivery(row.message, row.target))):
        return row
    ((claimed_at,),) = tx.rows("tracking.claimed_at", message=row.message)
    taken = delivery.state in ("in_progress", "done")
    answer = tx.find_message(delivery.answer, row.agent) if delivery.answer else None
    return row._replace(
        body=tx.message(row.message).body,
        delivered_at=row.delivered_at or claimed_at or (delivery.changed_at if taken else None),
        replied_at=row.replied_at or (delivery.changed_at if found.status == "replied" else None),
        reply=answer.body if answer else row.reply,
        error=row.error or delivery.reason or None,
    )


def _by_run(tx: Transaction, run_id: str) -> RowWithStatus | None:
    found = find_rows(tx, "tracking.by_run", run_id=validation.text(run_id, "The run's id", 500))
    return found[0] if found else None
