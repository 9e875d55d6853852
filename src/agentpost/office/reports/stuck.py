"""What is stuck, and who waits for whom."""

from __future__ import annotations

from typing import Literal

from agentpost.office.agents import presence
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import windows
from agentpost.office.reports.windows import Copy, Pile
from agentpost.office.values import validation
from agentpost.office.values.model import Message
from agentpost.value import Value

Trouble = Literal["dead", "held", "overdue"]


class Wait(Value):
    """`agent` owes `count` answers to the sender of `oldest`, which is in brief."""

    oldest: Message
    agent: str
    count: int


class Attention(Value):
    """All that is stuck. `unheard` names the agents whose mail no one is going to look at soon."""

    dead: Pile
    held: Pile
    overdue: Pile
    unheard: tuple[str, ...]
    waits: tuple[Wait, ...]
    waiting_pairs: frozenset[tuple[str, str]]


@operation("read", access="agent")
def attention(tx: Transaction, limit: int = 3, waits: int = 6) -> Attention:
    """The newest `limit` of each sort of stuck mail, and the longest `waits` for an answer."""
    owed, partial = _owed(tx)
    pairs: dict[tuple[str, str], list[Copy]] = {}
    for copy in reversed(owed):
        pairs.setdefault((copy.sender, copy.agent), []).append(copy)
    return Attention(
        dead=troubled(tx, "dead", limit),
        held=troubled(tx, "held", limit),
        overdue=windows.pile(tx, _late(tx, owed), partial, limit),
        unheard=tuple(a.name for a in map(AgentRow, tx.rows("agents.all")) if _is_unheard(tx, a)),
        waits=tuple(_wait(tx, each) for each in list(pairs.values())[:waits]),
        waiting_pairs=frozenset(pairs),
    )


@operation("read", access="agent")
def troubled(tx: Transaction, trouble: Trouble, limit: int = 50, skip: int = 0) -> Pile:
    """A page of the dead, held or overdue mail, newest first."""
    if trouble == "overdue":
        owed, partial = _owed(tx)
        found = _late(tx, owed)
    else:
        found, partial = windows.copies(tx, "windows.stopped", state=trouble)
        found.sort(reverse=True)
    return _page(tx, found, partial, limit, skip)


@operation("read", access="agent")
def backlog(tx: Transaction, agent: str, limit: int = 50, skip: int = 0) -> Pile:
    """A page of the mail that waits for an agent: what expects an answer first, notices last."""
    found, partial = windows.copies(tx, "windows.ready", agent=tx.agent(agent).name)
    found.sort(key=lambda copy: (copy.purpose == "notice", copy.kind == "notify", -copy.message))
    return _page(tx, found, partial, limit, skip)


def _page(tx: Transaction, found: list[Copy], partial: bool, limit: int, skip: int) -> Pile:
    rest = found[validation.count(skip, "The offset", windows.OPEN_WINDOW, least=0) :]
    return Pile(mail=windows.pile(tx, rest, partial, limit).mail, count=len(found), partial=partial)


def _owed(tx: Transaction) -> tuple[list[Copy], bool]:
    found, partial = windows.owed(tx)
    return sorted((copy for copy in found if copy.state != "held"), reverse=True), partial


def _late(tx: Transaction, owed: list[Copy]) -> list[Copy]:
    return windows.distinct(c for c in owed if c.deadline is not None and c.deadline <= tx.now)


def _wait(tx: Transaction, owed: list[Copy]) -> Wait:
    return Wait(oldest=windows.brief(tx, owed[0].message), agent=owed[0].agent, count=len(owed))


def _is_unheard(tx: Transaction, agent: AgentRow) -> bool:
    # This view is live, so it leaves out an agent that is merely between two looks.
    lately = tx.now - (agent.seen_at or 0) < presence.LIFETIME * 1000
    return not lately and tx.reader in (None, agent.name) and presence.has_unheard_mail(tx, agent)
