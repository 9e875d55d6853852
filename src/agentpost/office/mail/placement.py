"""Where a new message belongs: its thread, its chain, and the request that it is a part of.

Its cause may be guessed, since that only counts toward the loop rules. Its parent is never guessed,
since cancelling the parent cancels it.
"""

from typing import NamedTuple

from agentpost.errors import NotFound, Refused
from agentpost.office.agents import directory
from agentpost.office.engine import idempotency
from agentpost.office.engine.rows import AgentRow, DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import budgets, causes
from agentpost.office.tasks import subtasks
from agentpost.office.values import ids
from agentpost.office.values.model import ANSWERS, Draft


class Work(NamedTuple):
    """What a sender is working on, as far as that bears on what it sends."""

    cause: MessageRow | None = None
    parent: int | None = None
    warning: str = ""
    called_off: int | None = None
    """The request on whose behalf it writes, if nothing more is to be done for that."""


NO_WORK = Work()


def work_in_hand(
    tx: Transaction, sender: AgentRow, named: str | None, *, by_model: bool, is_request: bool
) -> Work:
    """Find the sender's work by the claim that it has `named`, or else by the claims it holds."""
    handled = causes.handled_by(tx, sender, named, by_model=by_model)
    if handled and named and ids.parse(named) == handled.message:
        return _as_stated(tx, handled, is_request)
    work = _only_request_held(tx, sender, handled) if is_request else NO_WORK
    cause = tx.find_outline(handled.message) if handled else None
    if handled and cause and not by_model and cause.purpose in ANSWERS and handled.state == "done":
        # A program that has its answer goes on with what it was doing, as after an `ask`.
        held = causes.newest_open_claim(tx, sender)
        cause = tx.find_outline(held.message) if held else None
    return work._replace(cause=cause)


def as_fresh(tx: Transaction, message: MessageRow, draft: Draft, work: Work) -> MessageRow:
    """Place a message that is no reply: one step deeper than what its sender was handling."""
    if draft.thread is not None:
        message = message._replace(thread=_thread_named(tx, draft.thread, message.sender, draft))
    if work.parent:
        message = message._replace(parent=work.parent)
    if work.cause is None or draft.new_chain or draft.budget:
        return message
    return message._replace(cause=work.cause.id, chain=work.cause.chain, depth=work.cause.depth + 1)


def as_reply(tx: Transaction, message: MessageRow, original: MessageRow) -> MessageRow:
    """Place a reply.

    A conversation's next turn is a part of the request that the last one served.
    """
    handled = tx.delivery(original.id, message.sender) if message.expects_reply else None
    served = subtasks.served_by(tx, handled) if handled else None
    parent = served.message if served and served.is_open else None
    return message.replying_to(original)._replace(parent=parent)


def refusal(called_off: int) -> Refused:
    """Return the error for mail on behalf of a request that was cancelled or has failed."""
    id = ids.show(called_off)
    return Refused(
        f"The request {id}, on whose behalf this would be sent, was cancelled or has failed.",
        "Nothing was sent. Stop working on it.",
        code="request_cancelled",
        values={"id": id},
    )


def _as_stated(tx: Transaction, handled: DeliveryRow, is_request: bool) -> Work:
    cause, served = tx.outline(handled.message), subtasks.request_served(tx, handled)
    if handled.state == "cancelled":
        return Work(cause, called_off=(served or handled).message)
    if cause.id <= budgets.chain_row(tx, cause.chain).cancelled:
        return Work(cause, called_off=cause.chain)
    if served is None:
        return Work(cause)
    over = served if served.stepped_aside else subtasks.called_off(tx, served)
    # Who has given a bad result may still tell others of it, but can hand none of it on.
    if over and (is_request or over.key != served.key or over.state != "done"):
        return Work(cause, called_off=over.message)
    return Work(cause, served.message if is_request else None)


def _only_request_held(tx: Transaction, sender: AgentRow, newest: DeliveryRow | None) -> Work:
    if sender.handling is None or directory.counts_as_person(tx, sender):
        return NO_WORK
    rows = tx.rows("tasks.requests_held", agent=sender.name) if sender.in_progress else []
    held = [id for (id,) in rows]
    if len(held) > 1:
        return Work(
            warning=f"It is a part of no request, since {sender.name} is working on several. "
            "To make such mail a subtask, name the claim that it is for as its cause."
        )
    if held:
        # A question that was added to a deferred request is a request of its own.
        is_own = newest and newest.asker and newest.serves == held[0] and newest.lease
        served = subtasks.open_request_served(tx, newest) if newest and is_own else None
        return Work(parent=served.message if served else held[0])
    if newest and newest.state == "cancelled" and not newest.stepped_aside:
        id = ids.show(newest.message)
        return Work(warning=f"Message {id} was cancelled. If this was for it, cancel this too.")
    return NO_WORK


def _thread_named(tx: Transaction, id: str, sender: str, draft: Draft) -> int:
    try:
        return tx.message(id).thread
    except NotFound:
        # Keys outlive pruning, which may have taken the thread that a repeated send names.
        used = None if draft.key is None else idempotency.find(tx, sender, draft.key)
        if used is None or (thread := idempotency.pruned_thread(tx, used)) is None:
            raise
        return thread
