"""What agents are doing, and where a person can look over their shoulder."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from agentpost.errors import Invalid, Refused
from agentpost.office.agents import cap_use, caps
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, CopyKey, DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Activity, Job
from agentpost.office.values.units import moment
from agentpost.store.interface import Row

APPROVAL_LEASE = 30_000
"""Milliseconds for which an approval stays open after its turn has last asked how it stands."""


@operation("write", access="agent", for_turns=False)
def note_session(tx: Transaction, id: str, command: str) -> None:
    """Say by which command a person opens the host conversation that handles the caller's mail.

    The owner is told to run it, so it is kept only from a caller with an operator's rights.
    """
    message, agent = ids.parse(id), tx.me.name
    if not validation.text(command, "The command", 1000).isprintable():
        raise Invalid("The command is not one line of text.", "Leave out its control characters.")
    if not ((copy := tx.delivery(message, agent)) and copy.claims):
        raise Refused(f"{agent} has not claimed message {ids.show(message)}.", code="not_claimed")
    if tx.caller.operator and command != sessions(tx, [message]).get((message, agent), ""):
        tx.record("session", agent, message, command)


def sessions(tx: Transaction, messages: Collection[int]) -> dict[CopyKey, str]:
    """What `note_session` last said of each copy of these messages."""
    rows = tx.rows("events.sessions", ids=messages) if messages else []
    return {(message, agent): command for message, agent, command in rows}


def open_approvals(tx: Transaction) -> list[DeliveryRow]:
    """The deliveries of the approvals that wait, oldest first."""
    return sorted(tx.deliveries("approvals.waiting", soon=tx.now + APPROVAL_LEASE))


class Activities:
    """Reads once what these agents have in hand, up to so many `jobs`, and have deferred."""

    def __init__(self, tx: Transaction, agents: list[AgentRow], jobs: int) -> None:
        self._tx = tx
        self._in_hand: dict[str, list[Row]] = defaultdict(list)
        self._deferred: dict[str, set[int]] = defaultdict(set)
        self._awaited: dict[str, set[str]] = defaultdict(set)
        self._asking = {copy.asker for copy in open_approvals(tx)}
        self._capped = caps.reached_by(tx, [agent.name for agent in agents])
        self._caps = cap_use.of(tx, agents)
        if not (busy := [agent.name for agent in agents if agent.in_progress]):
            return
        rows = tx.rows("activity.in_hand", names=busy, reader=tx.reader, most=jobs)
        commands = sessions(tx, {row[1] for row in rows})
        for agent, message, *job in rows:
            self._in_hand[agent].append((message, *job, commands.get((message, agent))))
        for agent, request, recipient in tx.rows("tasks.deferred_on", names=busy):
            self._deferred[agent].add(request)
            if recipient:
                self._awaited[agent].add(recipient)

    def of(self, agent: AgentRow) -> dict[str, Any]:
        """The fields of `AgentInfo` that say what it is doing, as far as the caller may know."""
        tx, name = self._tx, agent.name
        activity: Activity = (
            "down" if agent.down_since else "waiting" if agent.in_progress else "idle"
        )
        # A try during an outage is no sign that it is over.
        if agent.in_progress > len(self._deferred[name]) and not agent.down_since:
            activity = "working"
        if agent.terminal == "working":
            activity = "working"
        elif agent.terminal == "idle" and activity == "working" and agent.is_terminal:
            activity = "waiting"  # It has mail in hand, and has ended its turn.
        if name in self._asking:
            activity = "needs_approval"
        cap = self._capped.get(name)
        own = tx.reader in (None, name)
        return {
            "activity": activity,
            "working_on": tuple(
                Job(
                    id=ids.show(id),
                    sender=sender,
                    summary=subject or opening,
                    since=moment(since),
                    session=command or "",
                )
                for id, since, sender, subject, opening, command in sorted(self._in_hand[name])
            ),
            "waiting_for": tuple(sorted(self._awaited[name])) if own else (),
            "down_since": moment(agent.down_since) if agent.down_since else None,
            "down_reason": agent.outage.text if own else "",
            "down_values": agent.outage.shown_values if own and agent.down_since else None,
            "down_until": moment(agent.down_until) if agent.down_until else None,
            "capped": cap.rule if cap else "",
            "capped_until": moment(cap.until) if cap and cap.until else None,
            "caps": self._caps.get(name, ()),
        }
