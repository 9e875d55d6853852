"""The history: every change, in the order in which it was committed."""

from __future__ import annotations

from datetime import datetime

from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Event, Events
from agentpost.office.values.units import moment, stamp
from agentpost.store.interface import Row


@operation("read", access="agent", waits="events")
def log(
    tx: Transaction,
    after: str | None = None,
    before: str | None = None,
    agent: str | None = None,
    thread: str | None = None,
    type: str | None = None,
    since: datetime | None = None,
    limit: int = 50,
) -> Events:
    """List the events that follow the cursor `after`, or else the latest ones.

    `before` gives the page that ends just before an event.
    """
    start = stamp(since) if since else 0
    if agent is not None:
        agent = tx.name_of(agent)
    query = "events.oldest" if after else "events.newest"
    rows = tx.rows(
        f"{query}_of_thread" if thread else query,
        after=max(ids.parse(after) if after else 0, ids.earliest(start)),
        before=ids.parse(before) if before else ids.END,
        since=start,
        agent=agent,
        thread=tx.message(thread).thread if thread else None,
        type=type and validation.text(type, "The type"),
        reader=tx.reader,
        limit=validation.count(limit, "The limit"),
    )
    # Ids are given out in the order of commits, so nothing can turn up behind a cursor.
    cursor = rows[-1][0] if after and len(rows) == limit else tx.last_id
    return Events(events=tuple(map(_event, sorted(rows))), cursor=ids.show(cursor))


def _event(row: Row) -> Event:
    id, at, type, agent, message, detail = row[:6]
    thread, sender, recipients, kind, subject, opening, guessed = row[6:]
    return Event(
        id=ids.show(id),
        at=moment(at),
        type=type,
        agent=agent,
        detail=detail,
        message=message and ids.show(message),
        thread=thread and ids.show(thread),
        sender=sender,
        recipients=tuple(recipients.split(",")) if recipients else (),
        kind=kind,
        summary=subject or opening or "",
        guessed=bool(guessed),
    )
