"""How mail stands, as its sender sees it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, get_args

from agentpost.errors import NotFound
from agentpost.office.agents import activity
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import CopyKey, DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.tasks import prerequisites, subtasks
from agentpost.office.values import ids, names, reasons, validation
from agentpost.office.values.model import Delivery, Mail, Message, State, Status, StatusName
from agentpost.office.values.units import moment
from agentpost.value import replace

_BY_URGENCY: tuple[StatusName, ...] = (
    *(name for name in get_args(StatusName) if name != "cancelled"),
    "cancelled",  # Only if it is so for all: the others' copies say what came of the message.
)
_BY_STATE: dict[str, StatusName] = {
    "unread": "pending",
    "in_progress": "delivered",
    "done": "done",
    "held": "held",
    "dead": "failed",
    "expired": "expired",
    "cancelled": "cancelled",
}
_ROOM_FOR_REPEATS = 8 * 2**20
"""About how many bytes a list may spend on repeating a message for its further recipients."""
_BYTES_OF_A_NAME = 60
_ABRIDGED_BODY = 200


@operation("read", access="agent")
def message(tx: Transaction, id: str) -> Message:
    """Return one message."""
    return prerequisites.readable(tx, id).message()


@operation("read", access="agent")
def attachment(tx: Transaction, id: str, name: str) -> bytes:
    """The content of one of a message's attachments."""
    found = prerequisites.readable(tx, id)
    if row := tx.one(
        "messages.attachment", message=found.id, name=validation.text(name, "The name")
    ):
        return bytes(row[0])
    raise NotFound(
        f"Message {ids.show(found.id)} has no attachment {name[:80]!r}.",
        names.suggest(name, (each.name for each in found.message().attachments)).strip(),
        code="unknown_attachment",
    )


@operation("read", access="agent")
def status(tx: Transaction, id: str) -> Status:
    """Return what each recipient has done with a message. A recipient sees only its own copy."""
    found = tx.message(id)
    copies = [c for c in tx.copies(found.id) if tx.reader in (None, found.sender, c.agent)]
    deliveries = tuple(describe_all(tx, copies))
    present = {delivery.status for delivery in deliveries}
    overall: StatusName = next((name for name in _BY_URGENCY if name in present), "done")
    return Status(id=ids.show(found.id), status=overall, deliveries=deliveries)


@operation("read", access="agent")
def stopped(
    tx: Transaction, state: Literal["held", "dead"], after: str | None = None, limit: int = 50
) -> tuple[Mail, ...]:
    """List held or dead mail, oldest first. For the next page, pass the last id as `after`."""
    return as_mail(tx, _page(tx, "deliveries.stopped", after, limit, state=state, reader=tx.reader))


@operation("read", access="agent")
def tasks(tx: Transaction, after: str | None = None, limit: int = 50) -> tuple[Mail, ...]:
    """List the open requests that the caller owes or waits for. With no agent, list everyone's."""
    agent = tx.reader if tx.caller.agent is None else tx.me.name
    starter = agent if tx.reader is None else None  # A token may not read those parts.
    return as_mail(tx, _page(tx, "deliveries.owed", after, limit, agent=agent, starter=starter))


def page(after: str | None, limit: int) -> dict[str, int]:
    """The parameters of a query for one page."""
    return {
        "after": ids.parse(after) if after else 0,
        "limit": validation.count(limit, "The limit"),
    }


def _page(
    tx: Transaction, query: str, after: str | None, limit: int, **filters: object
) -> list[DeliveryRow]:
    """Read `limit` deliveries, and the rest of the last message's, so no page splits a message."""
    found = tx.deliveries(query, until=ids.END, **page(after, limit), **filters)
    if len(found) == limit:
        last = found[-1].message
        found = [copy for copy in found if copy.message != last]
        found += tx.deliveries(query, after=last - 1, until=last, limit=ids.END, **filters)
    return found


def status_name(state: State, code: str, *, late: bool = False) -> StatusName:
    """What a delivery means to its sender. It is `late` once its deadline has passed."""
    if code in reasons.BAD_RESULTS:
        return "failed"
    if code in ("answered", "approved", "refused"):
        return "replied"
    if code == "took_part":
        return "done"
    return "timeout" if late and state in ("unread", "in_progress") else _BY_STATE[state]


def describe(tx: Transaction, copy: DeliveryRow, most_waits: int | None = None) -> Delivery:
    """A delivery as callers see it."""
    return describe_all(tx, [copy], most_waits)[0]


def describe_all(
    tx: Transaction, copies: Sequence[DeliveryRow], most_waits: int | None = None
) -> list[Delivery]:
    """Describe many deliveries with a fixed number of queries."""
    tx.load_outlines(copy.message for copy in copies if copy.is_open)
    answers = [copy.answer for copy in copies if copy.answer]
    guessed = {id for (id,) in tx.rows("messages.guessed", ids=answers)} if answers else set()
    sessions = activity.sessions(tx, {copy.message for copy in copies if copy.claims})
    waiting_for = _waiting_for(tx, copies, most_waits)
    described = []
    for copy in copies:
        deadline = tx.outline(copy.message).deadline if copy.is_open else None
        late = deadline is not None and deadline <= tx.now
        described.append(
            Delivery(
                recipient=copy.agent,
                status=status_name(copy.state, copy.code, late=late),
                state=copy.state,
                attempts=copy.attempts,
                reason=copy.reason,
                code=copy.code,
                values=copy.why.shown_values,
                answer=ids.show(copy.answer) if copy.answer else None,
                changed_at=moment(copy.changed_at),
                deferred=copy.is_deferred,
                waiting_for=waiting_for.get(copy.key, ()),
                session=sessions.get(copy.key, ""),
                any=bool(copy.for_any),
                guessed=copy.answer in guessed,
            )
        )
    return described


def as_mail(tx: Transaction, copies: Sequence[DeliveryRow]) -> tuple[Mail, ...]:
    """These copies with their messages, each of which is read once."""
    from agentpost.office.tasks import waiting

    tx.load_messages(copy.message for copy in copies)
    waits = waiting.reasons(tx, copies)
    notes, room = latest_progress(tx, copies), _ROOM_FOR_REPEATS
    shown: dict[int, Message] = {}
    found = []
    for copy, delivery in zip(copies, describe_all(tx, copies), strict=True):
        row = tx.known_messages[copy.message]
        if is_repeat := row.id in shown:
            room -= len(row.body) + len(row.data)
            room -= len(shown[row.id].recipients) * _BYTES_OF_A_NAME
        else:
            shown[row.id] = row.message()
        message, abridged = shown[row.id], is_repeat and room < 0
        if abridged:
            opening = row.body[:_ABRIDGED_BODY]
            message = replace(message, body=opening, data={}, recipients=(copy.agent,))
        found.append(
            Mail(
                message=message,
                delivery=delivery,
                progress=notes.get(copy.key, ""),
                abridged=abridged,
                wait=waits.get(copy.key),
            )
        )
    return tuple(found)


def latest_progress(tx: Transaction, copies: Sequence[DeliveryRow]) -> dict[CopyKey, str]:
    """The latest note on each of these copies that has one."""
    if not (taken := {copy.message for copy in copies if copy.claims}):
        return {}
    rows = tx.rows("tasks.latest_progress", ids=taken)
    return {(request, agent): note for request, agent, note in rows}


def _waiting_for(
    tx: Transaction, copies: Sequence[DeliveryRow], most: int | None
) -> dict[CopyKey, tuple[str, ...]]:
    """The subtasks of those that have been claimed, and the prerequisites of those kept back."""
    parts: dict[CopyKey, dict[str, None]] = defaultdict(dict)
    taken = [copy.key for copy in copies if copy.is_open and copy.asker and copy.claims]
    for wait in subtasks.waits(tx, taken, most):
        parts[wait.parent, wait.holder][ids.show(wait.request)] = None
    found = {key: tuple(requests) for key, requests in parts.items()}
    kept = [copy for copy in copies if copy.state == "unread" and copy.due_at is None]
    followers = {copy.message: tx.outline(copy.message) for copy in kept}
    outcomes = prerequisites.outcomes(tx, list(followers.values()))
    for copy in kept:
        requests = followers[copy.message].prerequisites
        found.setdefault(copy.key, tuple(ids.show(r) for r in requests if outcomes[r] == "open"))
    return found
