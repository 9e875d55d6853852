"""What the post office knows that belongs in a session's brief."""

from __future__ import annotations

from typing import Literal

from agentpost.office.agents import pins
from agentpost.office.agents.colleagues import Colleague, as_colleague
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail.status import status_name
from agentpost.office.values import ids
from agentpost.office.values.model import StatusName
from agentpost.value import Value

MOST_COLLEAGUES = 30
MOST_EXCHANGES = 5
_LONGEST_ABOUT = 200
_LONGEST_SUMMARY = 80

Outcome = Literal["answered", "failed", "cancelled", "still open", "finished with no answer"]
_BY_STATUS: dict[StatusName, Outcome] = {
    "replied": "answered",
    "failed": "failed",
    "cancelled": "cancelled",
    "expired": "cancelled",
    "done": "finished with no answer",
}


class Surroundings(Value):
    """The caller's own `about`, who else there is, and the rules that are pinned for it.

    Of many colleagues, the operator, persons and those with an `about` come first, and there are
    `more`. The `owner` is the first person among them.
    """

    about: str = ""
    owner: str = ""
    colleagues: tuple[Colleague, ...] = ()
    more: bool = False
    pins: tuple[str, ...] = ()


class PastExchange(Value):
    """The request that the caller has served in a thread, and the start of its `answer`."""

    id: str
    sender: str
    summary: str
    outcome: Outcome
    answer: str


@operation("read", access="agent")
def surroundings(tx: Transaction) -> Surroundings:
    """What every session of the caller must know before its next turn."""
    me, operator = tx.me, tx.rules.operator or ""
    where = {"agent": me.name, "operator": operator, "limit": MOST_COLLEAGUES + 1}
    found = [AgentRow(row) for row in tx.rows("sessions.colleagues", **where)]
    colleagues = tuple(as_colleague(tx, each, _LONGEST_ABOUT) for each in found[:MOST_COLLEAGUES])
    return Surroundings(
        about=me.about,
        owner=next((each.name for each in colleagues if each.is_person), ""),
        colleagues=colleagues,
        more=len(found) > MOST_COLLEAGUES,
        pins=tuple(each.text for each in pins.pinned_for(tx, me.name)),
    )


@operation("read", access="agent")
def past_exchanges(tx: Transaction, id: str) -> tuple[PastExchange, ...]:
    """The caller's last few exchanges outside the thread of this message, oldest first."""
    found = tx.rows(
        "sessions.past_exchanges",
        agent=tx.me.name,
        thread=tx.message(id).thread,
        length=_LONGEST_SUMMARY,
        limit=MOST_EXCHANGES,
    )
    return tuple(
        PastExchange(
            id=ids.show(number),
            sender=sender,
            summary=subject[:_LONGEST_SUMMARY] or opening,
            outcome=_BY_STATUS.get(status_name(state, code), "still open"),
            answer=answer or "",
        )
        for number, sender, subject, opening, answer, state, code in reversed(found)
    )
