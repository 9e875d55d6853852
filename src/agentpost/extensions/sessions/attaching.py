"""Finds the session that a person wants to take over, and says when its waker has let it go."""

from __future__ import annotations

from agentpost.errors import NotFound
from agentpost.extensions.sessions import rows
from agentpost.office.agents import presence
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids
from agentpost.value import Value


class SessionState(Value):
    """A session's id in its host, once it has one, and whether a waker has it open."""

    host_id: str | None
    is_open: bool


@operation("read", access="agent", for_turns=False)
def session_to_attach(tx: Transaction, connection: str, id: str | None = None) -> str:
    """The session that has handled this message. Without one, that in use or else the latest."""
    connection, agent = rows.short(connection), tx.me.name
    if id is None:
        found = rows.find(tx, "current", connection=connection)
    else:
        found = rows.find(tx, "of_thread", thread=tx.message(id).thread, connection=connection)
    if found is None:
        about = f" for message {id}" if id else ""
        raise NotFound(
            f"{agent} has no session{about} on this machine.",
            "One begins when mail first wakes it, under `agentpost run` or `agentpost up`.",
        )
    return found.id


@operation("read", access="agent", for_turns=False)
def session_state(tx: Transaction, id: str) -> SessionState:
    """How one of the caller's sessions stands."""
    session = rows.get(tx, id)
    is_served = any(each.id == session.waker for each in presence.listeners(tx, session.agent))
    handled = tx.delivery(ids.parse(session.claim), session.agent) if session.claim else None
    # A turn that is still opening the session has stored no secret yet.
    has_turn = bool(
        handled and handled.claim == session.claim and handled.lease and handled.is_open
    )
    is_open = is_served and (session.secret is not None or has_turn)
    return SessionState(host_id=session.host_id, is_open=is_open)
