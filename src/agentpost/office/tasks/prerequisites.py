"""Mail that is sent `after` other requests: it is due once they all have good results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from agentpost.errors import Invalid, NotFound, Refused
from agentpost.office.engine import deliveries
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Message
from agentpost.office.values.reasons import GOOD_RESULTS, Reason

Outcome = Literal["good", "bad", "open"]

_MOST = 100


def checked(tx: Transaction, message: MessageRow, after: tuple[str, ...]) -> MessageRow:
    """The message with its prerequisites, which must be its sender's own requests."""
    validation.count(len(after), "The number of requests to follow", _MOST)
    requests = {request.id: request for request in map(tx.message, after)}
    for request in requests.values():
        id = ids.show(request.id)
        if request.sender != message.sender:
            raise Refused(
                f"Message {id} was sent by {request.sender}.",
                "Nothing was sent. Mail can follow only its sender's own tasks and questions.",
                code="forbidden",
            )
        if not request.expects_reply:
            raise Invalid(
                f"Message {id} expects no answer, so it will have no result.",
                "Nothing was sent. Name a task or a question.",
                code="not_a_request",
            )
    if message.parent:
        for (number,) in tx.rows_once(
            "prerequisites.waits_for", request=message.parent, ids=tuple(requests)
        ):
            raise Refused(
                f"Message {ids.show(number)} cannot end before {ids.show(message.parent)}, which "
                "you are working on and which would wait for this message: they would wait in a "
                "circle.",
                "Nothing was sent. Send it once you have replied.",
                code="deadlock",
            )
    return message._replace(follows=" ".join(map(str, requests)))


def enter(tx: Transaction, message: MessageRow) -> None:
    """Record the requests that a new message follows, so that their endings can find it."""
    for request in message.prerequisites:
        tx.rows("prerequisites.add", message=message.id, request=request)


def judge(tx: Transaction, mail: Sequence[MessageRow]) -> dict[int, int]:
    """Deliver the waiting copies of this mail, cancel them, or let them go on waiting.

    Mail that follows other requests is never delivered in any other way. For each message that was
    cancelled, this returns the request that has ended badly.
    """
    tx.load_all_copies(message.id for message in mail)
    found, failed = outcomes(tx, mail), {}
    for message in mail:
        copies = tx.copies(message.id)
        bad = [request for request in message.prerequisites if found[request] == "bad"]
        # A claim shows that they were all good, also if they have been pruned since.
        is_due = any(copy.claims for copy in copies) or all(
            found[request] == "good" for request in message.prerequisites
        )
        for copy in copies:
            if copy.state != "unread" or copy.due_at is not None:
                continue
            if is_due:
                deliveries.schedule(tx, copy, deliveries.after_delay(tx, copy))
            elif bad:
                why = Reason("prerequisite_failed", {"id": ids.show(bad[0])})
                deliveries.withdraw(tx, copy, why)
                failed[message.id] = bad[0]
    return failed


def follow(tx: Transaction, ended: Sequence[DeliveryRow]) -> None:
    """These copies of requests have ended, so judge the mail that follows them."""
    one_of_each = {copy.message: copy.key for copy in ended}
    if not (
        waiting := sorted(tx.rows_for("prerequisites.waiting_followers", one_of_each.values()))
    ):
        return
    # One more good result from a large group decides nothing, and must not read all the others.
    undecided = {id for (id,) in tx.rows("prerequisites.unended", ids=set(one_of_each))}
    undecided -= {copy.message for copy in ended if copy.code not in GOOD_RESULTS}
    followers = dict.fromkeys(message for message, request in waiting if request not in undecided)
    tx.load_outlines(followers)
    judge(tx, [tx.outline(message) for message in followers])


def outcomes(tx: Transaction, mail: Sequence[MessageRow]) -> dict[int, Outcome]:
    """How each of the requests stands that this mail follows."""
    requests = {request for message in mail for request in message.prerequisites}
    tx.load_all_copies(requests)
    return {request: _outcome(tx.copies(request)) for request in requests}


def results(tx: Transaction, message: MessageRow) -> tuple[Message, ...]:
    """The answers to its prerequisites, which its sender passes on by naming them."""
    found = (tx.find_message(answer) for answer in load_results(tx, [message]))
    return tuple(answer.message() for answer in found if answer)


def load_results(tx: Transaction, mail: Sequence[MessageRow]) -> list[int]:
    """Read the answers to the requests that this mail follows together, and return their ids."""
    requests = dict.fromkeys(request for message in mail for request in message.prerequisites)
    tx.load_all_copies(requests)
    answers = [copy.answer for request in requests for copy in tx.copies(request) if copy.answer]
    tx.load_messages(answers)
    return answers


def readable(tx: Transaction, id: str) -> MessageRow:
    """A message that the caller may read, or a result that came with mail that it holds."""
    try:
        return tx.message(id)
    except NotFound:
        if tx.reader and (answer := tx.find_message(ids.parse(id))):
            in_hand = tx.rows("prerequisites.followed", agent=tx.reader)
            if any(str(answer.reply_to) in follows.split() for (follows,) in in_hand):
                copy = tx.delivery(answer.reply_to or 0, answer.sender)
                if copy and copy.answer == answer.id:
                    return answer
        raise


def _outcome(copies: list[DeliveryRow]) -> Outcome:
    """A request is good if all its recipients gave a good result, or one did for `any` mail."""
    good = [copy.code in GOOD_RESULTS for copy in copies if not copy.is_pending]
    is_open = len(good) < len(copies)
    if copies and copies[0].for_any:
        if any(good):
            return "good"
        return "open" if is_open else "bad"
    if not (copies and all(good)):
        return "bad"
    return "open" if is_open else "good"
