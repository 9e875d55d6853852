"""Follows what turns say and do, and reads what is kept of those that are over."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from agentpost.errors import Invalid, Refused
from agentpost.extensions.tails.model import STREAMED, TurnEvent, TurnEvents
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, validation
from agentpost.office.values.units import moment
from agentpost.store.interface import Row
from agentpost.value import replace

_MOST_TURNS = 20


@operation("read", access="agent", waits="turns")
def watch(
    tx: Transaction, agent: str | None = None, after: str | None = None, limit: int = 200
) -> TurnEvents:
    """What agents have said and done since the cursor `after`, or without one most recently.

    An agent's token is shown only its own turns.
    """
    agent = _visible(tx, agent)
    query = "tails.after" if after else "tails.latest"
    start = ids.parse(after) if after else 0
    rows = sorted(
        tx.rows(
            f"{query}_of_agent" if agent else query,
            agent=agent,
            after=start,
            limit=validation.count(limit, "The limit"),
        )
    )
    # Ids are given out in the order of commits, so nothing can turn up behind a cursor.
    cursor = rows[-1][0] if rows else start
    return TurnEvents(events=tuple(map(_event, rows)), cursor=ids.show(cursor))


@operation("read", access="agent")
def tail(tx: Transaction, id: str | None = None, agent: str | None = None) -> tuple[TurnEvent, ...]:
    """What is kept of the latest 20 turns on the message `id`, or of an `agent`'s latest turn.

    The turns come oldest first, and pieces of text that follow each other are joined. An agent's
    token is shown only its own turns.
    """
    agent = _visible(tx, agent)
    if id is not None:
        turns = tx.rows("tails.turns_for", id=tx.message(id).id, agent=agent, limit=_MOST_TURNS)
    elif agent is not None:
        latest = tx.rows("tails.latest_of_agent", agent=agent, limit=1)
        turns = [(message, agent, token) for _, _, _, message, token, *_ in latest]
    else:
        raise Invalid("This needs a message or an agent.", "Give an id, or an agent's name.")
    found: list[TurnEvent] = []
    for message, name, token in reversed(turns):
        found += _joined(tx.rows("tails.of_turn", message=message, agent=name, token=token))
    return tuple(found)


def _visible(tx: Transaction, agent: str | None) -> str | None:
    """The agent to whose turns the caller is held, by its wish or by its token."""
    if agent is None:
        return tx.reader
    name = tx.agent(agent).name
    if tx.reader not in (None, name):
        hint = "Use the operator's token."
        raise Refused(f"Only {name} and an operator can see its turns.", hint, code="forbidden")
    return name


def _joined(rows: list[Row]) -> Iterator[TurnEvent]:
    for type, run in itertools.groupby(map(_event, rows), lambda event: event.type):
        if type in STREAMED:
            pieces = list(run)
            yield replace(pieces[0], text="".join(piece.text for piece in pieces))
        else:
            yield from run


def _event(row: Row) -> TurnEvent:
    id, at, agent, message, token, type, label, text = row
    return TurnEvent(
        id=ids.show(id),
        at=moment(at),
        agent=agent,
        message=ids.show(message),
        claim=f"{ids.show(message)}.{token}",
        type=type,
        label=label,
        text=text,
    )
