"""The tree of requests: which request mail belongs to, and what a request waits for.

A request waits for each of its parts until that has ended, and then for its own reader to finish
the answer or the notice, which `serves` it. Both follow from the deliveries, so nothing else is
stored. A request that was deferred returns to the inbox once it waits for nothing.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentpost.office.engine import deliveries
from agentpost.office.engine.rows import AgentRow, CopyKey, DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import budgets
from agentpost.office.values.reasons import Reason

_MOST_ABOVE = 1000


class Wait(NamedTuple):
    """`holder`'s copy of `parent` waits for `request`, or else for its `ending` to be read."""

    parent: int
    holder: str
    request: int
    recipient: str
    """Empty if it is not known, or if any one will do."""
    ending: int


def request_served(tx: Transaction, handled: DeliveryRow) -> DeliveryRow | None:
    """The reader's copy of the request for which it handles this mail, whether open or not.

    That is the mail itself, or the request that it serves. Else it is the parent of the reader's
    own subtask that the mail is news of.
    """
    mail, served = tx.outline(handled.message), served_by(tx, handled)
    is_turn_for_another = mail.kind == "collaborate" and served is not None and served.is_open
    if handled.asker and not is_turn_for_another:
        return handled
    if served:
        return served
    asked = tx.find_outline(mail.cause) if mail.cause else None
    if asked and asked.parent and asked.sender == handled.agent:
        return tx.delivery(asked.parent, handled.agent)
    return None


def open_request_served(tx: Transaction, handled: DeliveryRow) -> DeliveryRow | None:
    """Return `request_served` if that request is still open, and else None."""
    served = request_served(tx, handled)
    return served if served and served.is_open else None


def is_request(tx: Transaction, mail: MessageRow) -> bool:
    """Whether it expects an answer, or is a person's and has become a request by waking a model."""
    if mail.expects_reply or not mail.by_person:
        return bool(mail.expects_reply)
    return any(copy.asker for copy in tx.copies(mail.id))


def served_by(tx: Transaction, mail: DeliveryRow) -> DeliveryRow | None:
    """The reader's copy of the request that this mail `serves`, whether open or not."""
    return tx.delivery(mail.serves, mail.agent) if mail.serves else None


def parent_of(tx: Transaction, part: DeliveryRow) -> DeliveryRow | None:
    """The copy of the request that this is a part of."""
    return tx.delivery(part.parent, part.asker) if part.parent and part.asker else None


def load_parents(tx: Transaction, parts: Iterable[DeliveryRow]) -> None:
    """Read the parents of these copies together."""
    tx.load_copies((each.parent, each.asker) for each in parts if each.parent and each.asker)


def lineage(tx: Transaction, request: DeliveryRow) -> list[DeliveryRow]:
    """A copy of a request and those of which it is a part, nearest first."""
    if request.parent is None:
        return [request]
    where = {"message": request.message, "agent": request.agent}
    return tx.deliveries("tasks.above", hops=_MOST_ABOVE, **where)


def called_off(tx: Transaction, request: DeliveryRow) -> DeliveryRow | None:
    """The request at or above this one that was cancelled or has a bad result, if any."""
    if request.state in deliveries.CANCELLABLE:  # It would have been cancelled with that one.
        return None
    return next((each for each in lineage(tx, request) if is_over(tx, each)), None)


def is_over(tx: Transaction, copy: DeliveryRow) -> bool:
    """Whether the subtasks of this copy are no longer wanted.

    A copy that has stepped aside for another recipient keeps its subtasks until that one fails.
    """
    if not copy.stepped_aside:
        return copy.is_called_off
    others = [each for each in tx.copies(copy.message) if not each.stepped_aside]
    finished = [each for each in others if each.state == "done"]
    return all(each.is_called_off for each in finished or others)


def is_orphaned(tx: Transaction, part: DeliveryRow) -> bool:
    """Whether this is a part of a request that has been called off."""
    parent = parent_of(tx, part)
    return parent is not None and called_off(tx, parent) is not None


def cancel_below(tx: Transaction, roots: Sequence[DeliveryRow], why: Reason) -> None:
    """Cancel all that is unfinished below these copies, and the mail whose turns work for it."""
    # Who has given a bad result may be handling the answer that made it do so.
    still_read = {root.key for root in roots if root.state == "done" and root.is_called_off}
    rows = tx.rows_for("tasks.unfinished_below", (root.key for root in roots))
    found = {copy.key: copy for copy in map(DeliveryRow._make, rows)}
    tx.load_agents(copy.agent for copy in found.values())
    for _, copy in sorted(found.items()):
        if (copy.serves, copy.agent) not in still_read:
            deliveries.withdraw(tx, copy, why)


def waits(tx: Transaction, requests: Iterable[CopyKey], limit: int | None = None) -> list[Wait]:
    """What these copies wait for, or some of it, oldest first."""
    if limit is None:
        return sorted(map(Wait._make, tx.rows_for("tasks.waits", requests)))
    return sorted(map(Wait._make, tx.rows_for("tasks.first_waits", requests, limit=limit)))


def is_waiting(tx: Transaction, request: DeliveryRow, but: int = 0) -> bool:
    """Whether a request waits for anything, other than for the mail `but` to be read."""
    return bool(tx.rows_for("tasks.still_waiting", [request.key], but=but))


def resume(tx: Transaction, requests: set[CopyKey]) -> None:
    """Those of these copies that are deferred, and wait for nothing more, return to the inbox."""
    tx.load_copies(requests)
    copies = (tx.delivery(*key) for key in sorted(requests))
    deferred = {copy.key: copy for copy in copies if copy and copy.is_deferred}
    waiting = set(tx.rows_for("tasks.still_waiting", deferred, but=0))
    free = [copy for key, copy in deferred.items() if key not in waiting]
    tx.load_outlines(copy.message for copy in free)
    budgets.count_returns(tx, (tx.outline(copy.message) for copy in free))
    for copy in free:
        tx.record("returned", copy.agent, copy.message, deliveries.resume(tx, copy).reason)


def deferred_in_threads(
    tx: Transaction, agent: AgentRow, mail: Iterable[MessageRow]
) -> dict[int, int]:
    """For each of these messages' threads, the newest request that the agent has deferred there."""
    threads = {each.thread for each in mail if may_correct(each)}
    if not threads:
        return {}
    rows = tx.rows("tasks.deferred_in_threads", names=[agent.name], threads=threads)
    return dict(rows)


def may_correct(mail: MessageRow) -> bool:
    """Whether it is a note that was added to a thread, and so belongs to the request there."""
    return mail.thread != mail.id and mail.purpose == "message" and not mail.expects_reply
