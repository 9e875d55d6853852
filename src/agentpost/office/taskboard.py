"""Tasks or questions, sorted by how they stand."""

from __future__ import annotations

from typing import Literal

from agentpost.office import checks, glance
from agentpost.office.glance import Copy, Pile
from agentpost.office.operation import operation
from agentpost.office.transaction import Transaction
from agentpost.value import Value


class Board(Value):
    """Each recipient's copy is a card. `failed` also has what expired or was cancelled."""

    waiting: Pile
    in_progress: Pile
    done: Pile
    failed: Pile


@operation("read")
def task_board(
    tx: Transaction,
    kind: Literal["delegate", "query"] = "delegate",
    agent: str | None = None,
    limit: int = 10,
) -> Board:
    """The `limit` cards of each column that changed last; with `agent`, those from or for it."""
    name = agent and tx.agent(agent).name
    checks.count(limit, "The limit")
    floor = glance.delivery_floor(tx)
    owed, more_owed = glance.copies(tx, "glance.owed")
    dead, more_dead = glance.copies(tx, "glance.stopped", state="dead")
    settled, _ = glance.copies(tx, "glance.settled", floor=floor, kind=kind)

    def column(found: list[Copy], partial: bool) -> Pile:
        cards = [c for c in found if c.kind == kind and name in (None, c.sender, c.agent)]
        cards.sort(key=lambda card: (card.changed_at, card.message), reverse=True)
        return glance.pile(tx, cards, partial, limit)

    return Board(
        waiting=column([c for c in owed if c.state != "in_progress"], more_owed),
        in_progress=column([c for c in owed if c.state == "in_progress"], more_owed),
        done=column([c for c in settled if _succeeded(c)], bool(floor)),
        failed=column([c for c in settled if not _succeeded(c)] + dead, bool(floor) or more_dead),
    )


def _succeeded(copy: Copy) -> bool:
    return copy.state == "done" and not copy.has_reason
