"""How a person deals with mail: in any order, and in one step, with no claim to keep alive."""

from __future__ import annotations

from collections import Counter
from datetime import datetime

from agentpost.errors import Invalid, Refused
from agentpost.office.agents import directory
from agentpost.office.engine import claim_lookup, deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import breaker
from agentpost.office.mail import claims, control, replies, threads
from agentpost.office.tasks import endings, subtasks
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Draft, File, Sent
from agentpost.office.values.reasons import Reason
from agentpost.office.values.units import moment
from agentpost.value import Value

_MOST_RETRIED = 2000


class Viewer(Value):
    """Describes who is looking at a page, and when. Later events come after `cursor`.

    `told` is the agent in the `operator` rule, who hears of all mail that is stopped. `agents` has
    every name, and `persons` the names of the persons. `max_body` and `max_attachments` are the
    rules of those names.
    """

    agent: str | None
    operator: bool
    now: datetime
    cursor: str
    told: str = ""
    agents: tuple[str, ...] = ()
    persons: tuple[str, ...] = ()
    max_body: int = 0
    max_attachments: int = 0


@operation("read", access="agent")
def viewer(tx: Transaction) -> Viewer:
    """Describe the caller. An operator with no name stands for the agent in the `operator` rule."""
    name = tx.me.name if tx.caller.agent else tx.rules.operator or None
    everyone = [AgentRow(row) for row in tx.rows("agents.all")]
    return Viewer(
        agent=name,
        operator=tx.caller.operator,
        now=moment(tx.now),
        cursor=ids.show(tx.last_id),
        told=tx.rules.operator,
        agents=tuple(each.name for each in everyone),
        persons=tuple(each.name for each in everyone if directory.counts_as_person(tx, each)),
        max_body=tx.rules.max_body,
        max_attachments=tx.rules.max_attachments,
    )


@operation("synced", access="agent")
def reply_in_person(
    tx: Transaction, id: str, body: str, key: str | None = None, files: tuple[File, ...] = ()
) -> Sent:
    """Claim one of the caller's messages and answer it."""
    message = tx.message(id)
    if not (validation.text(body, "The body").strip() or files):
        raise Invalid(
            "The reply is blank.", "Write something, or mark the message as read.", code="blank"
        )
    draft = Draft(body=body, subject=message.subject, files=files, key=key, typed=True)
    return replies.answer(tx, take(tx, message.id), message, draft)


@operation("write", access="agent")
def mark_read(tx: Transaction, messages: tuple[str, ...]) -> None:
    """Claim some of the caller's messages and finish them. Repeating it is harmless."""
    validation.count(len(messages), "The number of messages")
    numbers = [ids.parse(id) for id in messages]
    tx.load_copies((number, tx.me.name) for number in numbers)
    for number in numbers:
        delivery = take(tx, number)
        if delivery.state != "done":
            claims.finish(tx, delivery)


@operation("synced", access="agent")
def cancel_in_person(
    tx: Transaction,
    id: str,
    recipient: str | None = None,
    chain: bool = False,
    preview: bool = False,
) -> int:
    """Cancel a message with all that is open below it, or its whole `chain`, and count them.

    A `preview` changes nothing, and is refused with the count.
    """
    done = control.cancel_chain(tx, id) if chain else control.cancel(tx, id, recipient)
    if preview:
        raise _preview(done.cancelled, begun=done.begun)
    return done.cancelled


@operation("synced")
def stop_thread(tx: Transaction, id: str, preview: bool = False) -> int:
    """Close a thread, and cancel its open requests, with all below them, and its held mail.

    Returns how many messages were cancelled. A `preview` is refused with that count instead.
    """
    threads.close_thread(tx, id)
    copies = tx.deliveries("threads.to_stop", thread=tx.message(id).thread)
    # Requests take their subtasks with them first, so that those are told why.
    subtasks.cancel_below(tx, [copy for copy in copies if copy.claims], Reason("parent_cancelled"))
    for copy in map(tx.current, copies):
        if copy.state in deliveries.CANCELLABLE:
            deliveries.withdraw(tx, copy)
    cancelled = len(endings.settle(tx))
    if preview:
        raise _preview(cancelled, begun=any(copy.claims for copy in copies))
    return cancelled


@operation("synced")
def retry_dead(tx: Transaction, preview: bool = False) -> dict[str, int]:
    """Retry the latest 2,000 dead letters, but for agents that have left, and count them by agent.

    A `preview` is refused with their number instead.
    """
    latest = sorted(tx.deliveries("deliveries.latest_dead", limit=_MOST_RETRIED))
    subtasks.load_parents(tx, latest)
    dead = [c for c in latest if not (tx.agent(c.agent).left_at or subtasks.is_orphaned(tx, c))]
    if preview:
        raise _preview(len(dead), begun=False)
    control.revive(tx, dead)
    return dict(Counter(copy.agent for copy in dead))


def take(tx: Transaction, message: int) -> DeliveryRow:
    """The caller's copy, freshly claimed unless it is done."""
    agent, id = claims.reader(tx), ids.show(message)
    delivery = tx.delivery(message, agent.name)
    if delivery is None:
        raise claim_lookup.not_yours(tx, tx.message(message))
    if delivery.state == "done":
        return delivery
    if delivery.state != "unread" or delivery.due_at != deliveries.READY:
        if tx.message(message).purpose == "approval" and delivery.state == "cancelled":
            raise claim_lookup.lapsed(delivery)
        stands = "not due yet" if delivery.state == "unread" else delivery.state.replace("_", " ")
        raise Refused(
            f"Message {id} is {stands}.",
            "Only mail that waits in the inbox can be answered or marked as read.",
            code="wrong_state",
        )
    if breaker.is_open(tx, agent):
        raise Refused(claims.hand_out(tx, agent, (), None).note, code="paused")
    tx.record("claimed", agent.name, message)
    agent.handling = message
    return deliveries.claim(tx, delivery, claims.default_lease(tx))


def _preview(count: int, *, begun: bool) -> Refused:
    """The error that undoes a change once it has been counted, so that the count is exact."""
    return Refused(
        f"This would change {count:,} of the messages.",
        "Nothing was changed. Confirm it to go on.",
        code="needs_confirmation",
        values={"n": count, "begun": int(begun)},
    )
