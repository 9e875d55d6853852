"""Stepping in: cancelling mail, setting stopped mail going again, and muting."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from agentpost.errors import Refused
from agentpost.office.engine import deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction, retired
from agentpost.office.limits import budgets, thread_limits
from agentpost.office.mail import placement
from agentpost.office.mail.status import status
from agentpost.office.tasks import discussions, endings, prerequisites, subtasks, takeover
from agentpost.office.values import ids
from agentpost.office.values.model import ANSWERS, Cancellation, Status
from agentpost.office.values.reasons import BAD_RESULTS, Reason
from agentpost.value import Value


class ChainCancellation(Value):
    """The result of cancelling a chain.

    - `chain`: The id of the chain's first message.
    - `cancelled`: How many messages were cancelled.
    - `begun`: Work on some of them had begun. What was done is not undone.
    """

    chain: str
    cancelled: int
    begun: bool = False


@operation("synced", access="agent")
def cancel(tx: Transaction, id: str, recipient: str | None = None) -> Cancellation:
    """Cancel a message for every recipient who has not finished it, with all its open subtasks.

    Claims on those messages become stale. A finished request keeps its result, but its open
    subtasks are cancelled.
    """
    message = _own(tx, id)
    copies = _copies(tx, message, recipient)
    unfinished = [copy for copy in copies if copy.state in deliveries.CANCELLABLE]
    if any(_is_owed_ending(tx, message, copy) for copy in unfinished):
        raise Refused(
            f"Message {ids.show(message.id)} tells how a request ended. It cannot be withdrawn.",
            "To correct it, write in its thread.",
            code="wrong_state",
        )
    begun = _has_begun(tx, copies)
    for copy in unfinished:
        deliveries.withdraw(tx, copy)
        if recipient and copy.for_any:
            takeover.offer(tx, message.id)
    finished = [copy for copy in copies if copy.state == "done" and copy.asker and copy.claims]
    # Of mail for any one, those who tried it first may have handed parts on too.
    earlier = [copy for copy in copies if finished and copy.stepped_aside and copy.claims]
    subtasks.cancel_below(tx, finished + earlier, Reason("parent_cancelled"))
    if not tx.changed:
        raise _nothing_to("cancel", tx, message, "unread, in progress, held or dead")
    for copy in finished:
        deliveries.call_off(tx, copy)
    cancelled = endings.settle(tx) | {copy.message for copy in unfinished}
    return Cancellation(**vars(status(tx, id)), cancelled=len(cancelled), begun=begun)


@operation("synced", access="agent")
def cancel_chain(tx: Transaction, id: str) -> ChainCancellation:
    """Cancel all open, held and dead mail in this message's chain. Use it to end a loop.

    From then on, nothing can be sent with any of the chain's present mail as its cause.
    """
    chain = tx.message(id).chain
    first = tx.find_outline(chain)
    if tx.reader is not None and (first is None or first.sender != tx.reader):
        hint = "Only its starter or an operator can cancel it."
        raise Refused(f"The chain of {id} is not yours.", hint, code="forbidden")
    unfinished = tx.deliveries("tasks.unfinished_in_chain", chain=chain)
    begun = _has_begun(tx, unfinished)
    for copy in unfinished:
        deliveries.withdraw(tx, copy, Reason("chain_cancelled"))
    cancelled = endings.settle(tx)
    budgets.save(tx, budgets.chain_row(tx, chain)._replace(cancelled=tx.last_id))
    return ChainCancellation(chain=ids.show(chain), cancelled=len(cancelled), begun=begun)


def _has_begun(tx: Transaction, copies: Sequence[DeliveryRow]) -> bool:
    """Whether any of these was ever claimed. For a discussion, its turns are looked at."""
    topics = {copy.message for copy in copies if copy.code == "in_discussion"}
    turns = [turn for id in topics for turn in discussions.turns_of(tx, id)]
    return any(copy.claims for copy in (*copies, *turns))


@operation("synced", access="agent")
def retry(tx: Transaction, id: str, recipient: str | None = None) -> Status:
    """Give a dead or expired message fresh attempts, and revive the mail that was sent after it."""
    message = _own(tx, id)
    stopped = [copy for copy in _copies(tx, message, recipient) if _can_be_retried(copy)]
    if not stopped:
        error = _nothing_to("retry", tx, message, "dead or expired")
        error.hint += " To have anything else done again, send it anew, or reply to its result."
        raise error
    recipients = [tx.agent(copy.agent) for copy in stopped]
    if any(agent.terminal for agent in recipients):
        from agentpost.office.agents import terminals

        terminals.check_recipients(tx, recipients, is_reply=False)
    for above in subtasks.lineage(tx, stopped[0])[1:]:
        if subtasks.is_over(tx, above):
            raise placement.refusal(above.message)
    revive(tx, stopped, recipient is None)
    endings.settle(tx)
    return status(tx, id)


@operation("synced", access="operator")
def release(tx: Transaction, id: str, recipient: str | None = None) -> Status:
    """Deliver a held message, and renew the budgets of its thread and its chain."""
    message = tx.message(id)
    held = [copy for copy in _copies(tx, message, recipient) if copy.state == "held"]
    if not held:
        raise _nothing_to("release", tx, message, "held")
    for turn in dict.fromkeys(delivery.turn for delivery in held):
        budgets.renew(tx, message, turn)
    _requeue(tx, held, "released")
    endings.settle(tx)
    return status(tx, id)


@operation("synced", access="operator")
def mute_agent(tx: Transaction, agent: str, muted: bool = True) -> None:
    """Hold all that an agent sends from now on, but for answers that it owes; or stop doing so."""
    row = tx.agent(agent)
    row.muted_at = (row.muted_at or tx.now) if muted else None
    tx.record("muted" if muted else "unmuted", row.name)


@operation("synced", access="operator")
def mute_thread(tx: Transaction, id: str, muted: bool = True) -> None:
    """Hold all that is sent in a thread from now on, but for owed answers; or stop doing so."""
    message = tx.message(id)
    row = thread_limits.thread_row(tx, message.thread)
    thread_limits.save_thread(
        tx, row._replace(muted_at=(row.muted_at or tx.now) if muted else None)
    )
    tx.record("muted" if muted else "unmuted", None, message.id)


def revive(tx: Transaction, stopped: list[DeliveryRow], for_all: bool = True) -> None:
    """Open these copies again, and then the mail that was cancelled only because it followed them.

    If `for_all`, mail for any one is open to all its recipients again.
    """
    shared = {copy.message for copy in stopped if copy.for_any and for_all}
    tx.load_all_copies(shared)
    others = (copy for id in sorted(shared) for copy in tx.copies(id) if copy.code == "stands_by")
    _requeue(tx, stopped + _present(tx, others), "retried")
    while stopped:
        requests = {copy.message for copy in stopped}
        followers = tx.deliveries("prerequisites.cancelled_followers", ids=requests)
        stopped = _no_longer_doomed(tx, _present(tx, followers))
        _requeue(tx, stopped, "retried", may_expire=True)


def _no_longer_doomed(tx: Transaction, followers: list[DeliveryRow]) -> list[DeliveryRow]:
    tx.load_outlines(copy.message for copy in followers)
    subtasks.load_parents(tx, followers)
    mail = {copy.message: tx.outline(copy.message) for copy in followers}
    outcomes = prerequisites.outcomes(tx, list(mail.values()))
    return [
        copy
        for copy in followers
        if all(outcomes[request] != "bad" for request in mail[copy.message].prerequisites)
        and not subtasks.is_orphaned(tx, copy)
    ]


def _requeue(
    tx: Transaction, stopped: Sequence[DeliveryRow], event: str, *, may_expire: bool = False
) -> None:
    tx.load_outlines(copy.message for copy in stopped)
    mail = {copy.message: tx.outline(copy.message) for copy in stopped}
    for copy in stopped:
        if (agent := tx.agent(copy.agent)).left_at:
            raise retired(agent)
        deliveries.requeue(tx, copy, mail[copy.message], may_expire=may_expire)
        tx.record(event, copy.agent, copy.message)
    prerequisites.judge(tx, [message for message in mail.values() if message.follows])


def _present(tx: Transaction, copies: Iterable[DeliveryRow]) -> list[DeliveryRow]:
    return [copy for copy in copies if not tx.agent(copy.agent).left_at]


def _can_be_retried(copy: DeliveryRow) -> bool:
    return copy.state in ("dead", "expired") or copy.code == "prerequisite_failed"


def _is_owed_ending(tx: Transaction, message: MessageRow, copy: DeliveryRow) -> bool:
    """Whether this is how a sender is yet to learn what has come of its request."""
    if message.purpose not in (*ANSWERS, "notice") or not copy.is_open or copy.asker:
        return False
    ended = tx.copies(message.cause) if message.cause else ()
    return any(
        each.asker == copy.agent and message.id in (each.answer, each.told) for each in ended
    )


def _own(tx: Transaction, id: str) -> MessageRow:
    message = tx.message(id)
    if tx.reader not in (None, message.sender):
        raise Refused(
            f"Message {ids.show(message.id)} was sent by {message.sender}.",
            "Only its sender or an operator can do this.",
            code="forbidden",
        )
    return message


def _copies(tx: Transaction, message: MessageRow, recipient: str | None) -> list[DeliveryRow]:
    name = tx.agent(recipient).name if recipient else None
    return [copy for copy in tx.copies(message.id) if name in (None, copy.agent)]


def _nothing_to(verb: str, tx: Transaction, message: MessageRow, states: str) -> Refused:
    stands = ", ".join(
        f"{'failed' if copy.code in BAD_RESULTS else copy.state} for {copy.agent}"
        for copy in tx.copies(message.id)[:10]
    )
    id = ids.show(message.id)
    return Refused(
        f"There is nothing to {verb}: message {id} is {stands or 'only recorded'}.",
        f"This works only on mail that is {states}.",
        code="wrong_state",
    )
