"""Refuses an `ask` that could only end in a timeout, because all concerned wait for each other."""

from __future__ import annotations

from agentpost.errors import Refused
from agentpost.office.agents import presence
from agentpost.office.engine.transaction import Transaction


def refuse_cycle(tx: Transaction, asker: str, question: int) -> None:
    """Raise if this question closes a circle of waiting agents.

    Call it once the question and its listener are stored. Raising undoes both.
    """
    waits: dict[str, list[set[str]]] = {}
    pending = {asker}
    while pending:
        presence.load(tx, pending)
        asks = (each for agent in pending for each in presence.listeners(tx, agent))
        tx.load_all_copies(ask.question for ask in asks if ask.question)
        waits |= {agent: _blocking_asks(tx, agent) for agent in pending}
        pending = {other for agent in pending for ask in waits[agent] for other in ask} - {*waits}
    # An agent stays stuck only while each of its asks waits for one that is stuck too.
    stuck = {agent for agent, asks in waits.items() if asks}
    while freed := {agent for agent in stuck if any(not ask & stuck for ask in waits[agent])}:
        stuck -= freed
    if asker in stuck and (cycle := _path_back(asker, _awaited(tx, question), waits, stuck)):
        raise Refused(
            f"This would deadlock: {' waits for '.join([asker, *cycle])}, "
            "and none has a reader free to answer.",
            "Nothing was sent. Answer the question that you were asked first, or use `send`, "
            "whose answer comes to your inbox.",
            code="deadlock",
        )


def _blocking_asks(tx: Transaction, agent: str) -> list[set[str]]:
    """For each ask that blocks one of the agent's readers, whom it awaits. Empty if one is free."""
    listeners = presence.listeners(tx, agent)
    if any(not each.slots and not each.question for each in listeners):
        return []  # Someone is waiting for mail.
    readers = sum(listener.slots for listener in listeners)
    # With no reader that we know of, whoever asks under this name is the only one there is.
    questions = [
        each.question
        for each in listeners
        if each.question and not each.asked_back and (each.busy or not readers)
    ]
    asks = [awaited for question in questions if (awaited := _awaited(tx, question))]
    return asks if len(asks) >= readers else []


def _awaited(tx: Transaction, question: int) -> set[str]:
    return {d.agent for d in tx.copies(question) if d.is_open}


def _path_back(
    asker: str, asked: set[str], waits: dict[str, list[set[str]]], stuck: set[str]
) -> list[str] | None:
    paths = [[agent] for agent in sorted(asked & stuck)]
    seen = set(asked)
    for path in paths:
        if path[-1] == asker:
            return path
        following = (set().union(*waits[path[-1]]) & stuck) - seen
        seen |= following
        paths += [[*path, agent] for agent in sorted(following)]
    return None
