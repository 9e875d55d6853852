"""The mail that an agent has had in a folder, and which of it still waits for a reply."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from agentpost.extensions.folders.files.letters import subject_for
from agentpost.extensions.folders.model import LATE_ANSWER_TIME, SyncedFile
from agentpost.office.engine.rows import DeliveryRow, MessageRow, with_message
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import thread_limits

_ACTIVE = 3_600_000
"""The milliseconds after its last message for which a pair's thread counts as active."""


class Request(NamedTuple):
    """Mail that the writer of a reply has had in the folder. Most of it expects an answer."""

    file: SyncedFile
    delivery: DeliveryRow
    message: MessageRow

    @property
    def id(self) -> int:
        """The id of its message."""
        return self.message.id

    @property
    def subject(self) -> str:
        """Its subject, as its reader saw it."""
        return subject_for(self.message.subject, self.message.body)

    @property
    def is_turn(self) -> bool:
        """Whether it is a turn in an exchange, and no question or task."""
        return self.message.kind == "collaborate"

    @property
    def is_small_talk(self) -> bool:
        """Whether it is a turn for whose answer no one waits, so that any letter may follow it."""
        message = self.message
        goes_on = bool(message.reply_to) or message.origin == "folder"
        return self.is_turn and goes_on and message.deadline is None and not message.parent

    @property
    def can_be_answered(self) -> bool:
        """Whether it expects an answer, and is open or was finished without one."""
        delivery = self.delivery
        done_without = delivery.state == "done" and not delivery.answer
        return bool(delivery.asker) and (delivery.is_open or done_without)

    def is_awaited(self, now: int) -> bool:
        """Whether it is open, or was put away so lately that its answer may be on the way."""
        late = self.file.step == "put_away" and now - self.file.since < LATE_ANSWER_TIME
        return self.can_be_answered and (self.delivery.is_open or late)


def load(tx: Transaction, query: str, sender: str, agent: str, **more: object) -> list[Request]:
    """Returns the mail from `sender` to `agent` that one of the queries finds, newest first."""
    width = len(SyncedFile._fields)
    rows = tx.rows(f"folders.{query}", sender=sender, agent=agent, **more)
    return unique(
        Request(SyncedFile._make(row[:width]), *with_message(row[width:])) for row in rows
    )


def unique(requests: Iterable[Request]) -> list[Request]:
    """Returns each request only one time, even if it has several files."""
    first: dict[int, Request] = {}
    for request in requests:
        first.setdefault(request.id, request)
    return list(first.values())


def settle_debt(tx: Transaction, request: Request) -> None:
    """Notes that a reply has followed the request, so that its reader no longer owes one."""
    file = request.file
    tx.rows("folders.settle_debt", sender=file.sender, agent=file.agent, message=request.id)


def is_active(tx: Transaction, message: MessageRow) -> bool:
    """Whether it was sent within the hour, in a thread that has not been closed."""
    return tx.now - message.sent_at < _ACTIVE and not is_closed(tx, message.thread)


def is_closed(tx: Transaction, thread: int) -> bool:
    """Whether the thread has been closed."""
    return bool(thread_limits.thread_row(tx, thread).closed_at)


def has_room_for_reply(tx: Transaction, request: Request) -> bool:
    """Whether the request's thread is open, and has turns left for a reply and a word on that."""
    thread = thread_limits.thread_row(tx, request.message.thread)
    reply = request.message._replace(id=0, sender=request.delivery.agent)
    half_turn = thread_limits.next_half_turn(tx, reply, request.message.sender)
    has_turns = half_turn <= 2 or half_turn < 2 * thread_limits.max_turns(tx, thread)
    return has_turns and not thread.closed_at
