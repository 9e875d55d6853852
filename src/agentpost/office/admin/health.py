"""What `doctor` asks of a post office: whether its store is sound, and what mail is stuck."""

from __future__ import annotations

from collections import Counter
from typing import Literal

from agentpost.office.agents import directory, presence
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids
from agentpost.value import Value


class Stopped(Value):
    """How many deliveries are held, or dead, and the message of the oldest."""

    state: Literal["held", "dead"]
    count: int
    oldest: str


class Unheard(Value):
    """An agent that has `due` messages, and no reader."""

    agent: str
    due: int
    person: bool = False


class Down(Value):
    """An agent whose host or model has not worked for so many `seconds`, and the last `reason`."""

    agent: str
    seconds: float
    reason: str


class Stuck(Value):
    """What will not move until someone acts. `paused` agents have an open circuit breaker."""

    unheard: tuple[Unheard, ...]
    paused: tuple[str, ...]
    stopped: tuple[Stopped, ...]
    down: tuple[Down, ...] = ()


@operation("read", access="operator")
def damage(tx: Transaction) -> tuple[str, ...]:
    """What is wrong in the store, if anything. It reads all of it, and holds up no writer."""
    if faults := [str(fault) for (fault,) in tx.rows("health.damage") if fault != "ok"]:
        return tuple(faults)
    ((orphans,),) = tx.rows("health.orphans")
    if orphans:
        faults.append(f"deliveries without their message: {orphans}")
    counted: Counter[tuple[str, str]] = Counter()
    for name, state, ready, count in tx.rows("health.open"):
        counted[name, state] += count
        counted[name, "ready"] += count * ready
    for agent in map(AgentRow, tx.rows("agents.all")):
        counts = ("unread", "ready", "in_progress")
        if any(getattr(agent, each) != counted[agent.name, each] for each in counts):
            faults.append(f"the counts of {agent.name}'s mail are wrong")
    return tuple(faults)


@operation("read", access="agent")
def stuck(tx: Transaction) -> Stuck:
    """Report the mail that is stuck. An operator sees all of it, and an agent only its own."""
    agents = [a for a in map(AgentRow, tx.rows("agents.all")) if tx.reader in (None, a.name)]
    return Stuck(
        unheard=tuple(
            Unheard(agent=agent.name, due=agent.ready, person=directory.counts_as_person(tx, agent))
            for agent in agents
            if presence.has_unheard_mail(tx, agent)
        ),
        paused=tuple(agent.name for agent in agents if agent.paused_until is not None),
        stopped=tuple(
            Stopped(state=state, count=count, oldest=ids.show(oldest))
            for state, count, oldest in tx.rows("health.stopped", reader=tx.reader)
        ),
        down=tuple(
            Down(agent=a.name, seconds=(tx.now - a.down_since) / 1000, reason=a.outage.text)
            for a in agents
            if a.down_since and not a.left_at and (a.unread or presence.has_stayed_down(tx, a))
        ),
    )
