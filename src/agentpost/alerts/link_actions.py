"""What a genuine link shows, and the one thing that it can do.

A link is used up by its item's own state, in the transaction that changes it, so two taps cannot
both count. The second of two equal taps changes nothing, and is told what the first one did.
"""

from __future__ import annotations

import hashlib
from typing import Literal

from agentpost.alerts.links import Link
from agentpost.errors import Refused
from agentpost.extensions.alerts.pending import oversees_all
from agentpost.office.approvals import approvals, denials
from agentpost.office.engine import idempotency
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits.thread_limits import thread_row
from agentpost.office.mail import control, in_person, status
from agentpost.office.reports import windows
from agentpost.office.tasks import subtasks
from agentpost.office.values import ids
from agentpost.office.values.model import Approval, Delivery, Denial, Message
from agentpost.value import Value

_REQUEUED = ("unread", "in_progress", "done")
"""The states that held or dead mail can reach only by being released or retried."""


class Opened(Value):
    """What a link shows. `delivery` says why it stopped. An `approval` has `seconds_left`.

    `about` has the request that it belongs to, after the topmost request of which that one is a
    part. Each has only the opening of its body.
    """

    message: Message
    delivery: Delivery
    about: tuple[Message, ...]
    thread_closed: bool
    denied: tuple[Denial, ...]
    approval: Approval | None
    seconds_left: float


class Tap(Value):
    """What the page's form has sent. It was drawn for a thread that was open if `saw_open`."""

    body: str = ""
    approves: bool = False
    saw_open: bool = False


class Used(Value):
    """What a tap has done, and for which `agent`."""

    done: Literal[
        "sent", "held", "recorded", "approved", "refused", "released", "reopened", "retried"
    ]
    agent: str


@operation("read")
def open_alert_link(tx: Transaction, link: Link) -> Opened:
    """Show the link's message if it still waits. Else raise `Refused`, with a code for why."""
    copy = _copy(tx, link)
    _require_waiting(tx, link, copy)
    row = tx.message(link.item.message)
    asked = approvals.approval(tx, link.item.message) if link.item.sort == "approval" else None
    request = ids.parse(asked.request) if asked else _request_of(tx, row)
    return Opened(
        message=row.message(),
        delivery=status.describe(tx, copy),
        about=_about(tx, link.person, request),
        thread_closed=_is_closed(tx, row),
        denied=denials.of_result(tx, row),
        approval=asked,
        seconds_left=asked.deadline.timestamp() - tx.now / 1000 if asked else 0,
    )


@operation("synced")
def use_alert_link(tx: Transaction, link: Link, tap: Tap) -> Used:
    """Do the one thing that the link is for. The caller speaks as its person."""
    copy = _copy(tx, link)
    if link.item.sort == "approval":
        return _decide(tx, link, copy, tap)
    if link.item.sort == "notice":
        raise Refused("A notice takes no answer.", code="wrong_state")
    if link.item.stopped_at:
        return _requeue(tx, link, copy, tap)
    return _answer(tx, link, copy, tap.body)


def _decide(tx: Transaction, link: Link, copy: DeliveryRow, tap: Tap) -> Used:
    asked = approvals.approval(tx, link.item.message)
    verdict: Literal["approved", "refused"] = "approved" if tap.approves else "refused"
    if asked.state != verdict:
        _require_waiting(tx, link, copy)
        if tap.approves:
            approvals.approve(tx, asked.id)
        else:
            approvals.refuse(tx, asked.id, tap.body)
    return Used(done=verdict, agent=asked.agent)


def _requeue(tx: Transaction, link: Link, copy: DeliveryRow, tap: Tap) -> Used:
    item = link.item
    if copy.state in _REQUEUED:
        return Used(done="released" if item.sort == "held" else "retried", agent=copy.agent)
    _require_waiting(tx, link, copy)
    if item.sort == "dead":
        control.retry(tx, item.message, item.recipient)
        return Used(done="retried", agent=copy.agent)
    reopens = _is_closed(tx, tx.outline(copy.message))
    if reopens and tap.saw_open:
        raise Refused(
            "The thread has been closed since the page was loaded.",
            code="wrong_state",
            values={"thread": "closed"},
        )
    control.release(tx, item.message, item.recipient)
    return Used(done="reopened" if reopens else "released", agent=copy.agent)


def _answer(tx: Transaction, link: Link, copy: DeliveryRow, body: str) -> Used:
    key = f"alert:{link.item.message}:{hashlib.sha256(body.encode()).hexdigest()[:16]}"
    if first := idempotency.find(tx, tx.me.name, key):
        reply = first.message
    else:
        _require_waiting(tx, link, copy)
        reply = ids.parse(in_person.reply_in_person(tx, link.item.message, body, key).id)
    asker = tx.outline(copy.message).sender
    if tx.outline(reply).purpose == "silence":
        return Used(done="recorded", agent=asker)
    is_held = any(each.state == "held" for each in tx.copies(reply))
    return Used(done="held" if is_held else "sent", agent=asker)


def _copy(tx: Transaction, link: Link) -> DeliveryRow:
    """Return the delivery that the link is for, as long as the link is still good."""
    if tx.now >= link.until * 1000:
        raise Refused("The link has expired.", code="link_expired")
    if link.item.stopped_at and not oversees_all(tx, link.person):
        raise Refused(f"{link.person} is no longer the operator.", code="link_forbidden")
    copy = tx.delivery(ids.parse(link.item.message), link.item.recipient)
    if copy is None:
        raise Refused("The message has been deleted.", code="link_deleted")
    return copy


def _require_waiting(tx: Transaction, link: Link, copy: DeliveryRow) -> None:
    item = link.item
    state: str
    if item.sort == "approval":
        state = approvals.approval(tx, item.message).state
        waits = state == "waiting"
    elif item.stopped_at:
        state, waits = copy.state, (copy.state, copy.changed_at) == (item.sort, item.stopped_at)
    else:
        state, waits = "answered" if copy.answer else copy.state, copy.state == "unread"
    if not waits:
        raise Refused("The message no longer waits.", code="link_used", values={"state": state})


def _is_closed(tx: Transaction, message: MessageRow) -> bool:
    return thread_row(tx, message.thread).closed_at is not None


def _request_of(tx: Transaction, message: MessageRow) -> int | None:
    """Find the request that a message reports on, is a part of, answers, or is written under."""
    if message.purpose == "notice":
        return message.cause
    for id in (message.parent, message.reply_to, message.thread):
        found = tx.find_outline(id) if id and id != message.id else None
        if found and subtasks.is_request(tx, found):
            return found.id
    return None


def _about(tx: Transaction, person: str, request: int | None) -> tuple[Message, ...]:
    reader = None if oversees_all(tx, person) else person
    above: list[int] = []
    while request and (found := tx.find_message(request, reader)):
        above.insert(0, found.id)
        # A part is younger than its parent, which an edited export need not respect.
        request = found.parent if found.parent and found.parent < found.id else None
    return tuple(windows.brief(tx, id) for id in dict.fromkeys(above[:1] + above[-1:]))
