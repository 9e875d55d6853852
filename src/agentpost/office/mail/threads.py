"""Threads: reading one, closing it, and letting it go on."""

from __future__ import annotations

from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import closing
from agentpost.office.limits.thread_limits import max_turns, save_thread, thread_row, turns_used
from agentpost.office.mail.status import page
from agentpost.office.tasks import discussions
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Message, Thread
from agentpost.value import Value


class ThreadPage(Value):
    """Some of a thread's messages. If there are `more`, ask for those after them."""

    messages: tuple[Message, ...]
    more: bool


@operation("read", access="agent")
def thread(tx: Transaction, id: str, after: str | None = None, limit: int = 200) -> Thread:
    """Return the thread that a message is in, with a page of its messages, oldest first."""
    row = thread_row(tx, tx.message(id).thread)
    found = _page(tx, row.id, after, limit)
    return Thread(
        id=ids.show(row.id),
        turn=min(turns_used(tx, row.id), max_turns(tx, row)),
        max_turns=max_turns(tx, row),
        closed=row.closed_at is not None,
        closed_by=row.closed_by,
        reason=row.reason,
        muted=row.muted_at is not None,
        messages=found.messages,
        more=found.more,
        discussion_turns=len(discussions.turns_of(tx, row.id)),
    )


@operation("read", access="agent")
def thread_page(tx: Transaction, id: str, after: str | None = None, limit: int = 200) -> ThreadPage:
    """Return a page of a thread's messages without counting its turns, which reads all of it."""
    return _page(tx, tx.message(id).thread, after, limit)


def _page(tx: Transaction, thread: int, after: str | None, limit: int) -> ThreadPage:
    paging = page(after, limit) | {"limit": limit + 1}
    found = tx.rows("threads.messages", thread=thread, reader=tx.reader, **paging)
    messages = tuple(MessageRow._make(each).message() for each in found[:limit])
    return ThreadPage(messages=messages, more=len(found) > limit)


@operation("read", access="agent")
def trace(tx: Transaction, id: str, limit: int = 200) -> tuple[Message, ...]:
    """List the messages that led to this one, oldest first, as far as the caller may read them."""
    chain = [tx.message(id)]
    validation.count(limit, "The limit")
    while len(chain) < limit and chain[-1].cause:
        if not (cause := tx.find_message(chain[-1].cause, tx.reader)):
            break
        chain.append(cause)
    return tuple(each.message() for each in reversed(chain))


@operation("synced", access="agent")
def close_thread(tx: Transaction, id: str, reason: str = "") -> None:
    """End a conversation. New mail in it is held, except for answers that are still owed."""
    message = tx.message(id)
    row, by = thread_row(tx, message.thread), tx.caller.agent and tx.me.name
    if row.closed_at is None:
        reason = validation.text(reason, "The reason", 1000)
        # A person who can do everything is not bound by the allow list.
        is_bound = by and (tx.me.muted_at or not tx.caller.operator)
        if is_bound and (objection := closing.objection(tx, tx.me, row)):
            raise objection
        save_thread(tx, row._replace(closed_at=tx.now, closed_by=by, reason=reason))
        tx.record("closed", by, message.id, reason)


@operation("synced", access="operator")
def reopen_thread(tx: Transaction, id: str, turns: int | None = None) -> None:
    """Open a thread again, with `turns` more turns; by default, more only if it has none left."""
    message = tx.message(id)
    row = thread_row(tx, message.thread)
    limit = max_turns(tx, row)
    if turns is not None:
        limit += validation.count(turns, "The number of turns", 100_000)
    elif turns_used(tx, row.id) >= limit:
        limit += tx.rules.max_turns
    save_thread(tx, row._replace(max_turns=limit, closed_at=None, closed_by=None, reason=""))
    tx.record("reopened", tx.caller.agent and tx.me.name, message.id, f"up to {limit} turns")
