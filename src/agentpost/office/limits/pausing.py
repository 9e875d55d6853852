"""Pauses that a person orders: the agent is handed no mail, and its mail is kept."""

from __future__ import annotations

from typing import Literal

from agentpost.errors import Invalid, Refused
from agentpost.office.agents import directory
from agentpost.office.engine import deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import breaker
from agentpost.office.values import ids
from agentpost.office.values.model import Outcome
from agentpost.value import Value


class Paused(Value):
    """The `agents` that are now paused, and those of them that were `working` on mail."""

    agents: tuple[str, ...]
    working: tuple[str, ...]


class PausePreview(Value):
    """The `agents` that `pause` would newly pause, and the `turns` that it would stop `now`."""

    agents: tuple[str, ...]
    turns: int


class Resumed(Value):
    """The `agents` that had been kept from their mail, and now get it again."""

    agents: tuple[str, ...]


class StopOrder(Outcome):
    """Why a turn must stop. The `reason` is empty while it may go on."""

    reason: Literal["", "cancelled", "paused"]

    @property
    def ready(self) -> bool:
        """Whether the turn must stop."""
        return bool(self.reason)


@operation("synced", access="operator")
def pause(
    tx: Transaction, agents: tuple[str, ...] = (), all: bool = False, now: bool = False
) -> Paused:
    """Hand these agents or @groups no mail until `resume`. Their mail is kept.

    `all` pauses every agent but persons and those who read in a linked folder. Turns that are under
    way go on to their end, unless `now` stops them. That costs their mail no attempt.
    """
    chosen = _chosen(tx, agents, all)
    for name in directory.distinct(agents):
        if name[0] not in "@*" and (why := _why_not(tx, tx.agent(name))):
            raise Refused(
                f"{name} cannot be paused: {why}.", "No one was paused.", code="wrong_state"
            )
    chosen = [agent for agent in chosen if not _why_not(tx, agent)]
    for agent in chosen:
        if agent.paused_at is None:
            agent.paused_at = tx.now
            tx.record("paused", agent.name, None, "by order")
        if now:
            agent.interrupted_at = tx.now
        tx.ring(agent.name)
    names = tuple(agent.name for agent in chosen)
    return Paused(agents=names, working=still_working(tx, names))


@operation("read", access="operator")
def preview_pause(tx: Transaction, agents: tuple[str, ...] = (), all: bool = False) -> PausePreview:
    """Say what `pause` would change, and change nothing."""
    chosen = [agent for agent in _chosen(tx, agents, all) if not _why_not(tx, agent)]
    ((turns,),) = tx.rows("activity.turns", names=[agent.name for agent in chosen])
    unpaused = tuple(agent.name for agent in chosen if agent.paused_at is None)
    return PausePreview(agents=unpaused, turns=turns)


@operation("read", access="operator")
def still_working(tx: Transaction, agents: tuple[str, ...]) -> tuple[str, ...]:
    """Those of these agents that have mail in hand, other than deferred requests."""
    names = [tx.agent(name).name for name in agents]
    rows = tx.rows("deliveries.at_work", names=names, limit=len(names))
    return tuple(sorted(name for (name,) in rows))


@operation("synced", access="operator")
def resume(tx: Transaction, agents: tuple[str, ...] = (), all: bool = False) -> Resumed:
    """Let these agents or @groups, or `all`, have their mail again.

    This ends a pause, closes the circuit breaker, and stops waiting for a provider's limit.
    """
    resumed = []
    for agent in _chosen(tx, agents, all):
        if agent.paused_at or agent.paused_until or agent.down_since:
            resumed.append(agent.name)
            tx.ring(agent.name)
        if agent.down_since:
            for copy in tx.deliveries("deliveries.after_outage", agent=agent.name):
                deliveries.schedule(tx, copy)
        if agent.paused_at and not agent.paused_until:  # The breaker records its own closing.
            tx.record("resumed", agent.name)
        agent.paused_at = None
        breaker.succeeded(tx, agent)
    return Resumed(agents=tuple(resumed))


@operation("read", access="agent", waits="news")
def must_stop(tx: Transaction, claim: str) -> StopOrder:
    """Whether the turn on a claim must stop. If it is for a pause, give the claim back."""
    agent = tx.me
    copy = tx.delivery(ids.parse(claim), agent.name)
    if copy and copy.state == "cancelled":
        return StopOrder(reason="cancelled")
    if order := agent.interrupted_at:
        is_in_force = agent.paused_at is not None and agent.paused_at <= order
        # The order holds for a turn that was under way, however soon the agent is resumed.
        if is_in_force or (copy and copy.changed_at <= order):
            return StopOrder(reason="paused")
    return StopOrder(reason="")


def explanation(agent: AgentRow) -> str:
    """What a paused agent's reader is told in place of mail."""
    return f"{agent.name} is paused, and its mail is kept. To go on: agentpost resume {agent.name}"


def _chosen(tx: Transaction, agents: tuple[str, ...], all: bool) -> list[AgentRow]:
    if bool(agents) == bool(all):
        raise Invalid(
            "This needs either agents or all.", "Name the agents, or ask for all of them."
        )
    if not all:
        return directory.resolve(tx, agents, sender="")
    everyone = [AgentRow(row).name for row in tx.rows("agents.all")]
    tx.load_agents(everyone)
    return [tx.agent(name) for name in everyone]


def _why_not(tx: Transaction, agent: AgentRow) -> str:
    if agent.folder:
        return "it reads in a linked folder, which the post office cannot keep it from"
    return "that is a person" if directory.counts_as_person(tx, agent) else ""
