"""Tasks or questions, sorted by how they stand."""

from __future__ import annotations

import operator
from collections import defaultdict
from typing import Literal

from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail.status import status_name
from agentpost.office.reports import windows
from agentpost.office.reports.windows import Copy, MailList
from agentpost.office.values import ids, validation
from agentpost.value import Value

_COLUMNS = {
    "pending": "waiting",
    "held": "waiting",
    "delivered": "in_progress",
    "done": "done",
    "replied": "done",
}


class Board(Value):
    """Each recipient's copy is a card. `failed` also has what expired or was cancelled."""

    waiting: MailList
    in_progress: MailList
    done: MailList
    failed: MailList


@operation("read", access="agent")
def task_board(
    tx: Transaction,
    kind: Literal["delegate", "query"] = "delegate",
    agent: str | None = None,
    limit: int = 10,
    skip: int = 0,
) -> Board:
    """A page of each column: what is overdue, then what changed last. Or only an `agent`'s."""
    name = agent and tx.agent(agent).name
    validation.count(limit, "The limit")
    floor, (found, more_owed) = windows.delivery_floor(tx), windows.owed(tx)
    dead, more_dead = windows.copies(tx, "windows.stopped", state="dead")
    found.update(dead, windows.copies(tx, "windows.settled", floor=floor, kind=kind)[0])
    if floor or more_owed:
        found.update(windows.copies(tx, "windows.touched", window=windows.WINDOW)[0])
    cards = [c for c in found if c.kind == kind and name in (None, c.sender, c.agent)]
    cards.sort(key=operator.attrgetter("changed_at", "message", "agent"), reverse=True)
    cards.sort(key=lambda card: (windows.is_late(tx, card) and card.deadline) or ids.END)
    columns: dict[str, list[Copy]] = defaultdict(list)
    for card in windows.distinct(cards):
        columns[_COLUMNS.get(status_name(card.state, card.code), "failed")].append(card)

    def column(which: str, partial: bool) -> MailList:
        return windows.mail_list(tx, columns[which], partial, limit, skip)

    return Board(
        waiting=column("waiting", more_owed),
        in_progress=column("in_progress", more_owed),
        done=column("done", bool(floor)),
        failed=column("failed", bool(floor) or more_dead),
    )
