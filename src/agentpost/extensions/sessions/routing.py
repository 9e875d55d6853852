"""Which session a message belongs to, and what a new session must be shown of the past."""

from __future__ import annotations

from typing import NamedTuple

from agentpost.extensions.sessions import rows
from agentpost.extensions.sessions.rows import SessionRow
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import causes
from agentpost.office.values.model import Message
from agentpost.office.values.names import POSTMASTER

_HOPS = 8
_RECAP = 10


class Place(NamedTuple):
    """A session if there is one, and the thread from which a message has it or would have it."""

    session: SessionRow | None
    thread: int


@operation("read", access="agent")
def has_session(tx: Transaction, connection: str, host_id: str) -> bool:
    """Return whether the session that the host calls `host_id` is one of the caller's."""
    where = {"connection": rows.short(connection), "host_id": rows.short(host_id)}
    return rows.find(tx, "named", **where) is not None


@operation("write", access="agent", for_turns=False)
def bind_session(tx: Transaction, connection: str, id: str, host_id: str) -> None:
    """Say that the thread of this message goes on in a session that a person has opened."""
    mail, connection, host_id = tx.message(id), rows.short(connection), rows.short(host_id)
    if not (session := rows.find(tx, "named", connection=connection, host_id=host_id)):
        rows.save(tx, session := rows.new(tx, connection, host_id))
    rows.bind(tx, mail.thread, session, latest=mail.id)


@operation("read", access="agent")
def session_recap(tx: Transaction, id: str) -> tuple[Message, ...]:
    """Return the earlier mail that a message belongs to, oldest first, for a new session.

    That is the start and the end of its thread, and the caller's own request that it comes of,
    with the request for which that one was sent.
    """
    mail = tx.message(id)
    where = {"thread": mail.thread, "agent": tx.me.name}
    found = tx.rows("sessions.first_seen", **where)
    found += tx.rows("sessions.latest_seen", limit=_RECAP, **where)
    earlier = [MessageRow._make(row) for row in found]
    if own := _own_request_behind(tx, mail):
        served = tx.find_message(own.parent, tx.me.name) if own.parent else None
        earlier += filter(None, (own, served))
    by_id = {each.id: each for each in earlier if each.id != mail.id}
    return tuple(by_id[each].message() for each in sorted(by_id))


def place_of(tx: Transaction, connection: str, mail: MessageRow) -> Place:
    """Return the session in which a message belongs.

    All that others send the agent for one request, or for its follow-ups in that request's thread,
    goes to one session.
    """
    found = _place_by_own_requests(tx, connection, mail)
    if found.session or found.thread != mail.thread or not (request := _sent_for(tx, mail)):
        return found
    session = rows.find(tx, "of_thread", thread=request.thread, connection=connection)
    return Place(session, request.thread)


def _sent_for(tx: Transaction, mail: MessageRow) -> MessageRow | None:
    """Return the request on which the sender was at work."""
    if mail.parent:
        return tx.find_outline(mail.parent)
    handled = tx.delivery(mail.cause, mail.sender) if mail.cause else None
    if handled is None or (not handled.is_open and handled.changed_at <= mail.sent_at):
        return None
    request = handled.message if handled.asker else handled.serves
    return tx.find_outline(request) if request else None


def _place_by_own_requests(tx: Transaction, connection: str, mail: MessageRow) -> Place:
    """Return the session of the message's thread, unless it comes of a request of the agent's own.

    What comes of a subtask goes where the request that it serves is known, even in a thread that
    other requests have used. So does a question back in a thread of its own.
    """
    found = _place_of_thread(tx, connection, mail.thread)
    if not (own := _own_request_behind(tx, mail)):
        return found
    # What a program writes just after its answer has the request as its cause, whatever it is.
    if mail.purpose == "message" and not mail.reply_to and not _is_under_way(tx, own):
        return found
    asked = _place_of_thread(tx, connection, own.thread)
    follows_parent = own.id == mail.cause or not found.session
    if follows_parent and own.parent and (parent := tx.find_outline(own.parent)):
        served = _place_of_thread(tx, connection, parent.thread)
        if served.session or not (found.session or asked.session):
            return served
    return found if found.session or not asked.session else asked


def _place_of_thread(tx: Transaction, connection: str, thread: int) -> Place:
    """Return the thread's place. One that the agent began while handling another is that one's."""
    for _ in range(_HOPS):
        if session := rows.find(tx, "of_thread", thread=thread, connection=connection):
            return Place(session, thread)
        first = tx.find_outline(thread)
        if not (first and first.cause and first.sender in (tx.me.name, POSTMASTER)):
            break
        if not (cause := tx.find_outline(first.cause)):
            break
        thread = cause.thread
    return Place(None, thread)


def _own_request_behind(tx: Transaction, mail: MessageRow) -> MessageRow | None:
    return causes.request_behind(tx, mail, tx.me.name)


def _is_under_way(tx: Transaction, request: MessageRow) -> bool:
    copies = tx.deliveries("deliveries.of", message=request.id)
    return any(copy.state in ("unread", "in_progress") for copy in copies)
