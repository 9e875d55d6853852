"""What follows when a delivery ends, however that came about. The desk settles it before a commit.

The ending itself is the code in the delivery's row. From it follow, in this order: what becomes of
the other copies of mail for any one, the cancelling of all below it, the notice to its sender or
the next turn of its discussion, the mail that was sent after it, and the return of a deferred
request.
"""

from __future__ import annotations

from collections import defaultdict

from agentpost.office import notices
from agentpost.office.agents import directory, presence, terminals
from agentpost.office.engine import deliveries
from agentpost.office.engine.rows import DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.tasks import discussions, prerequisites, subtasks, takeover
from agentpost.office.values import names
from agentpost.office.values.model import State
from agentpost.office.values.reasons import Reason

FROM_ABOVE = ("parent_cancelled", "parent_failed")
_BY_CANCEL = ("cancelled", "chain_cancelled")


def settle(tx: Transaction) -> set[int]:
    """Follow up the transaction's changes, and then the changes that this makes.

    Returns the messages that were cancelled on the way, less answers and notices.
    """
    cancelled: set[int] = set()
    while tx.changed:
        terminals.follow_arrivals(tx)
        changed, tx.changed = tx.changed, {}
        moved = [(was, copy) for key, was in changed.items() if (copy := tx.delivery(*key))]
        ended = _ended(tx, moved)
        over = [copy for _, copy in moved if not (copy.is_pending or copy.stepped_aside)]
        withdrawn = {copy.message for copy in over if copy.state == "cancelled"}
        tx.load_outlines({*withdrawn, *(copy.message for copy in ended if not copy.answer)})
        cancelled.update(id for id in withdrawn if tx.outline(id).purpose == "message")
        _cancel_parts(tx, over, ended)
        turns = {copy.key: copy for copy in ended if discussions.is_turn(tx, copy)}
        # An answer speaks for itself, unless a request waits for it.
        to_tell = [copy for copy in ended if copy.parent or not copy.answer]
        if to_tell := [copy for copy in to_tell if copy.key not in turns]:
            _tell_senders(tx, to_tell)
        discussions.follow(tx, [tx.current(turn) for turn in turns.values()])
        prerequisites.follow(tx, [copy for copy in ended if copy.asker])
        waiting = {(copy.parent, copy.asker) for copy in over if copy.parent and copy.asker}
        waiting |= {(copy.serves, copy.agent) for copy in over if copy.serves}
        if waiting:
            subtasks.resume(tx, waiting)
    return cancelled


def is_missed(tx: Transaction, copy: DeliveryRow) -> bool:
    """Whether it is a task, a part of an open request, or what a person is to hear about.

    A person's note may be met with silence, but not once work has been handed on for it.
    """
    if copy.asker is None:
        return False
    if _is_awaited(tx, copy):
        return True
    request = tx.outline(copy.message)
    if request.kind == "notify":
        return bool(tx.rows("tasks.children", parent=request.id, reader=None, limit=1))
    return request.kind == "delegate" or (request.kind == "query" and bool(request.by_person))


def _ended(tx: Transaction, moved: list[tuple[State, DeliveryRow]]) -> list[DeliveryRow]:
    """The copies that have ended for their sender. Mail for any one ends only as a whole."""
    ended, shared = [], defaultdict(list)
    for was, copy in moved:
        has_stepped_in = was == "cancelled" and copy.state == "unread"
        if not copy.for_any and not copy.is_pending:
            ended.append(copy)
        elif copy.for_any and not (copy.stepped_aside or has_stepped_in):
            shared[copy.message].append((was, copy))
    tx.load_all_copies(shared)
    for message, copies in shared.items():
        ended += takeover.follow(tx, message, copies)
    return ended


def _cancel_parts(tx: Transaction, over: list[DeliveryRow], ended: list[DeliveryRow]) -> None:
    """Cancel the parts of each copy that is called off. For `any` mail, cancel everyone's parts."""
    roots = [copy for copy in over if copy.is_called_off and copy.code not in FROM_ABOVE]
    failed = {copy.message for copy in roots if copy.state == "done"}
    for message in {copy.message for copy in ended if copy.for_any and copy.is_called_off}:
        roots += (copy for copy in tx.copies(message) if copy.stepped_aside)
    roots = [copy for copy in roots if copy.asker and (copy.claims or copy.for_any)]
    if not roots:
        return
    for code in FROM_ABOVE:
        chosen = [copy for copy in roots if (copy.message in failed) == (code == "parent_failed")]
        subtasks.cancel_below(tx, chosen, Reason(code))


def _tell_senders(tx: Transaction, ended: list[DeliveryRow]) -> None:
    """Tell the sender of each ending by its answer or one notice, which serves the parent."""
    subtasks.load_parents(tx, ended)
    answered = [copy for copy in ended if copy.answer and copy.parent and copy.asker]
    tx.load_copies((copy.answer or 0, copy.asker or "") for copy in answered)
    untold: dict[tuple[int, str, str], list[DeliveryRow]] = defaultdict(list)
    for copy in answered:
        answer = tx.delivery(copy.answer or 0, copy.asker or "")
        if answer and answer.state == "held" and _is_awaited(tx, copy):
            # The next turn of a conversation may be held, and then nothing would come.
            untold[copy.message, copy.agent, "no_result"].append(copy)
        else:
            _serve(tx, copy, answer)
    for copy in ended:
        if not copy.answer and copy.told is None and (notice := _notice_for(tx, copy)):
            is_one_for_all = copy.for_any or notice == "cancelled"
            untold[copy.message, "" if is_one_for_all else copy.agent, notice].append(copy)
    tx.load_outlines(message for message, _, _ in untold)
    senders = {tx.outline(message).sender for message, _, _ in untold}
    tx.load_agents(senders)
    presence.load(tx, senders)
    for (_, _, notice), copies in untold.items():
        _tell(tx, notice, copies)


def _notice_for(tx: Transaction, copy: DeliveryRow) -> str | None:
    """The notice that an ending without an answer calls for, if any."""
    if copy.code == "terminal_closed":
        return copy.code
    if copy.state in ("dead", "expired"):
        return copy.state
    if copy.code == "prerequisite_failed":
        return "cancelled"
    if copy.code == "unconfirmed":
        return "unconfirmed"
    if copy.code == "completed":
        return "completed" if _is_awaited(tx, copy) else None
    if not is_missed(tx, copy):
        return None
    if _is_own_doing(tx, copy) and copy.code not in FROM_ABOVE:
        return None
    return "cancelled" if copy.state == "cancelled" else "no_result"


def _is_own_doing(tx: Transaction, copy: DeliveryRow) -> bool:
    """Whether the sender itself ended this. A caller with no name is taken to be the operator."""
    caller, operator = tx.caller.agent, tx.rules.operator
    is_nameless = caller is None and tx.caller.operator and copy.code in _BY_CANCEL
    if is_nameless and operator and directory.is_person(tx, operator):
        caller = operator
    return names.fold(copy.asker or "") == names.fold(caller or "")


def _tell(tx: Transaction, notice: str, copies: list[DeliveryRow]) -> None:
    first = copies[0]
    request, why = tx.outline(first.message), first.why
    if first.answer and (held := tx.delivery(first.answer, request.sender)):
        why = held.why
    who = notices.some_names(copy.agent for copy in copies)
    if notice in ("dead", "expired"):
        told = notices.tell(tx, notice, request, first.agent, why=why)
    else:
        # A waiting `ask` takes the notice as it would an answer. If it dies, the inbox gets it.
        ask = presence.waiting_ask(tx, request.sender, request.id)
        told = notices.tell(
            tx,
            notice,
            request,
            who,
            why=why,
            to=(request.sender,),
            due_at=ask.until if ask else deliveries.READY,
            remedy="Do not send it again." if first.code in FROM_ABOVE else "",
        )
    for copy in copies:
        deliveries.mark_told(tx, tx.current(copy), told or 0)
    _serve(tx, first, tx.delivery(told, request.sender) if told else None)


def _serve(tx: Transaction, part: DeliveryRow, ending: DeliveryRow | None) -> None:
    if part.parent and ending and ending.is_open:
        deliveries.serve(tx, ending, part.parent)


def _is_awaited(tx: Transaction, copy: DeliveryRow) -> bool:
    parent = subtasks.parent_of(tx, copy)
    return parent is not None and parent.is_open
