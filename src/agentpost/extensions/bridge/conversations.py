"""Conversations: threads between two agents that are named and opened before anything is said."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any, NamedTuple

from agentpost.errors import NotFound, Refused
from agentpost.extensions.bridge import tracking
from agentpost.extensions.bridge.tracking import Tracked
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import ThreadRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import allowlist, thread_limits
from agentpost.office.mail import threads
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Draft
from agentpost.office.values.units import moment
from agentpost.value import Value, replace


class Conversation(Value):
    """A conversation, with the turns that its source took. Its first turn gives it a `thread`."""

    id: str
    source: str
    target: str
    thread: str | None
    max_turns: int
    context: dict[str, Any]
    started_at: datetime
    ended_at: datetime | None
    reason: str
    turns: tuple[Tracked, ...]


class ConversationRow(NamedTuple):
    """A row of `conversations`."""

    id: str
    source: str
    target: str
    max_turns: int
    context: str
    started_at: int
    ended_at: int | None = None
    reason: str = ""
    thread: int | None = None


@operation("read", access="agent")
def may_write(tx: Transaction, sender: str, recipient: str) -> bool:
    """Whether the allow list lets `sender` write to `recipient`."""
    return allowlist.permits(tx, sender, recipient)


@operation("synced", access="agent")
def start_conversation(
    tx: Transaction, id: str, target: str, max_turns: int, context: dict[str, Any] | None = None
) -> Conversation:
    """Open a conversation under an id of the caller's choosing. Repeating it is harmless."""
    source, target = tx.me.name, tx.agent(target).name
    allowlist.enforce(tx, source, target)
    if not tx.one("tracking.conversation", id=validation.text(id, "The conversation's id", 200)):
        max_turns = validation.count(max_turns, "The turn limit", 100_000)
        data = validation.data(context, tx.rules)
        save(tx, ConversationRow(id, source, target, max_turns, data, tx.now))
    return conversation(tx, id)


@operation("read", access="agent")
def conversation(tx: Transaction, id: str) -> Conversation:
    """Return one conversation."""
    row = find(tx, id)
    thread = _thread(tx, row)
    taken = tracking.find_rows(tx, "tracking.turns", row.source, conversation=id)
    return Conversation(
        id=id,
        source=row.source,
        target=row.target,
        thread=ids.show(row.thread) if row.thread else None,
        max_turns=thread_limits.max_turns(tx, thread),
        context=json.loads(row.context),
        started_at=moment(row.started_at),
        ended_at=moment(thread.closed_at) if thread.closed_at else None,
        reason=thread.reason,
        turns=tuple(tracking.describe(tx, turn) for turn in taken),
    )


@operation("read", access="agent")
def conversations(tx: Transaction, closed: bool = True) -> tuple[Conversation, ...]:
    """List the caller's conversations, oldest first, with or without the `closed` ones."""
    rows = map(ConversationRow._make, tx.rows("tracking.conversations", agent=tx.me.name))
    return tuple(conversation(tx, r.id) for r in rows if closed or not _thread(tx, r).closed_at)


@operation("synced", access="agent")
def note_conversation(tx: Transaction, id: str, context: dict[str, Any]) -> None:
    """Replace the context that a conversation's source keeps with it."""
    save(tx, find(tx, id)._replace(context=validation.data(context, tx.rules)))


@operation("synced", access="agent")
def end_conversation(tx: Transaction, id: str, reason: str = "") -> Conversation:
    """Close a conversation, and its thread."""
    row = find(tx, id)
    if row.ended_at is None:
        save(tx, row._replace(ended_at=tx.now, reason=validation.text(reason, "The reason", 1000)))
    if row.thread and tx.find_message(row.thread):
        threads.close_thread(tx, ids.show(row.thread), reason)
    return conversation(tx, id)


@operation("synced", access="agent")
def forget_conversation(tx: Transaction, id: str) -> None:
    """Take a conversation off its source's list. Its mail stays."""
    tx.rows("tracking.forget_conversation", id=find(tx, id).id)


def find(tx: Transaction, id: str) -> ConversationRow:
    """Return the conversation, or raise `NotFound` if the caller may not see it."""
    found = tx.one("tracking.conversation", id=validation.text(id, "The conversation's id", 200))
    if found and tx.reader in (None, (row := ConversationRow._make(found)).source):
        return row
    raise NotFound(
        f"There is no conversation {id!r} at {tx.location}.",
        "Use the id that was returned when it was started.",
        code="unknown_conversation",
    )


def save(tx: Transaction, row: ConversationRow) -> None:
    """Store a conversation."""
    tx.session.put("tracking.save_conversation", row)


def as_turn(tx: Transaction, row: ConversationRow, draft: Draft) -> Draft:
    """Place a draft as the next turn. A turn that may not be taken is refused, and not held."""
    thread = _thread(tx, row)
    limit = thread_limits.max_turns(tx, thread)
    ((taken,),) = tx.rows("tracking.count_turns", conversation=row.id)
    if thread.closed_at or taken >= limit:
        fault = "is closed" if thread.closed_at else f"has used its {limit} turns"
        raise Refused(
            f"Conversation {row.id} {fault}.",
            "Nothing was sent. Start another.",
            code="closed" if thread.closed_at else "max_turns",
        )
    if row.thread and tx.find_message(row.thread):
        return replace(draft, thread=ids.show(row.thread), max_turns=None)
    return replace(draft, thread=None, max_turns=limit)


def _thread(tx: Transaction, row: ConversationRow) -> ThreadRow:
    """Return the conversation's limit and ending.

    Its thread decides, since anyone can close that.
    """
    if row.thread and tx.find_message(row.thread):
        return thread_limits.thread_row(tx, row.thread)
    return ThreadRow(0, row.max_turns, row.ended_at, None, row.reason)
