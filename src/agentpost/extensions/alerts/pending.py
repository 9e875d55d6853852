"""What waits for a person at this moment.

Alerts follow the mail's state rather than its history. So nothing is missed while no sender runs,
and what has been dealt with meanwhile is simply no longer there.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, Literal

from agentpost.errors import Refused
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids
from agentpost.value import Value

Sort = Literal["approval", "question", "task", "mail", "held", "dead", "notice"]

WINDOW = 2000
"""How many of the newest are read, separately for mail, notices, held mail and dead mail."""

_STOPPED: tuple[Sort, ...] = ("held", "dead")
_TRUE_WHILE = {
    "held": ("held",),
    "dead": ("dead",),
    "expired": ("expired",),
    "overdue": ("unread", "in_progress"),
}
"""The states of a delivery in which a notice about it still holds."""


class Item(Value):
    """A recipient's copy of a message. `stopped_at` tells one hold or death of it from the next."""

    sort: Sort
    message: str
    recipient: str
    stopped_at: int = 0

    @property
    def key(self) -> str:
        """A name that stays the same for as long as the item waits."""
        return f"{self.message}/{self.recipient}/{self.stopped_at}"


class Pending(Value):
    """What waits. `items` is None if nothing has changed. If `partial`, not all is listed."""

    items: tuple[Item, ...] | None = None
    partial: bool = False
    version: str = ""
    now: int = 0


@operation("read", access="agent")
def pending_alerts(tx: Transaction, agent: str, unless: str = "") -> Pending:
    """List an agent's due mail and, for the operator, all held and dead mail.

    If `unless` is the current version, nothing is listed.
    """
    person = tx.agent(agent)
    if tx.reader not in (None, person.name):
        raise Refused(
            f"Only {person.name} or an operator can see what waits for {person.name}.",
            "Use that agent's token.",
            code="forbidden",
        )
    version = f"{tx.last_id}/{tx.revision}/{person.ready}"
    if version == unless:
        return Pending(version=version, now=tx.now)
    name, oversees = person.name, oversees_all(tx, person.name)
    mail = tx.rows("alerts.mail", agent=name, window=WINDOW)
    notices = tx.rows("alerts.notices", agent=name, window=WINDOW)
    stopped = {s: tx.rows("alerts.stopped", state=s, window=WINDOW) for s in _STOPPED if oversees}

    def items() -> Iterator[Item]:
        for id, *what in reversed(mail):
            yield Item(sort=_sort(*what), message=ids.show(id), recipient=name)
        for sort, rows in stopped.items():
            for id, recipient, at in reversed(rows):
                yield Item(sort=sort, message=ids.show(id), recipient=recipient, stopped_at=at)
        for id, text in reversed(notices):
            data = json.loads(text)
            # The operator is alerted to the stopped mail itself, so its notice would be a repeat.
            if not (oversees and data.get("notice") in _STOPPED) and _still_true(tx, data):
                yield Item(sort="notice", message=ids.show(id), recipient=name)

    partial = any(len(rows) == WINDOW for rows in (mail, notices, *stopped.values()))
    return Pending(items=tuple(items()), partial=partial, version=version, now=tx.now)


def oversees_all(tx: Transaction, name: str) -> bool:
    """Whether this person is the operator, and the caller may see what an operator sees."""
    return tx.caller.operator and name == tx.rules.operator


def _sort(kind: str, purpose: str, expects_reply: int) -> Sort:
    if purpose == "approval":
        return "approval"
    return "mail" if not expects_reply else "task" if kind == "delegate" else "question"


def _still_true(tx: Transaction, notice: dict[str, Any]) -> bool:
    what, recipient = notice.get("notice", ""), notice.get("recipient", "")
    if what in ("paused", "down"):
        agent = tx.find_agent(recipient)
        return bool(agent and (agent.paused_until if what == "paused" else agent.down_since))
    # A notice about mail for any one of several names no single delivery.
    if what in _TRUE_WHILE and (copy := tx.delivery(ids.parse(notice["message"]), recipient)):
        return bool(copy.for_any) or copy.state in _TRUE_WHILE[what]
    return True
