"""Who is waiting at this moment: readers for mail, and askers for an answer."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Collection, Iterable

from agentpost.errors import Refused
from agentpost.office.agents import caps
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, ListenerRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import validation
from agentpost.office.values.units import say_duration

LIFETIME = 30.0
"""Seconds for which a listener counts after it was last renewed."""

_MOST_WORKERS = 1000
"""Of one agent through its tokens. Whoever writes to it reads their rows."""

LONG_OUTAGE = 300_000
"""Milliseconds after which an outage is no passing one, and people are told of it."""


@operation("write", access="agent", is_light=True)
def listen(tx: Transaction, listener: str, slots: int = 1) -> None:
    """Show the agent as listening for 30 s, with a reader that takes `slots` messages at once."""
    listener = validation.text(listener, "A listener's id", 64)
    if not tx.caller.operator:
        stop_waiting(tx, "")  # Clears away those that no longer count.
        others = [each for each in listeners(tx, tx.me.name) if each.slots and each.id != listener]
        if len(others) >= _MOST_WORKERS:
            raise Refused(
                f"{tx.me.name} has {_MOST_WORKERS:,} workers already.",
                "Run fewer, each with more at a time: agentpost run --workers N",
                code="too_many_requests",
            )
    register(tx, listener, slots=validation.count(slots, "slots"))


@operation("write", access="agent")
def leave(tx: Transaction, listener: str) -> None:
    """Take back `listen`."""
    listener = validation.text(listener, "A listener's id", 64)
    tx.rows("agents.leave", agent=tx.me.name, id=listener, now=tx.now)
    tx.snapshot.listeners.clear()


def stop_waiting(tx: Transaction, id: str) -> None:
    """Take back `register`, for a reader that has waited for mail."""
    tx.rows("agents.stop_waiting", agent=tx.me.name, id=id, now=tx.now)
    tx.snapshot.listeners.clear()


def note_asked_back(tx: Transaction, ask: ListenerRow, question: int) -> None:
    """This question ends the wait of that `ask`."""
    tx.rows("agents.ask_back", agent=ask.agent, id=ask.id, message=question)
    tx.snapshot.listeners.clear()


def renew_waiters(tx: Transaction, agents: Iterable[str]) -> None:
    """This process's waiters for mail under these folded names go on listening."""
    row = {"until": tx.now + int(LIFETIME * 1000), "pid": os.getpid()}
    tx.session.run_many("poll.renew", [row | {"folded": name} for name in sorted(agents)])
    tx.snapshot.listeners.clear()


def register(
    tx: Transaction,
    id: str,
    *,
    slots: int = 0,
    question: int | None = None,
    busy: bool = False,
    yields: bool = False,
) -> int:
    """Add or renew one of the caller's listeners, and return until when it counts."""
    until = tx.now + int(LIFETIME * 1000)
    row = ListenerRow(
        tx.me.name, id, slots, int(busy), question, this_machine(), os.getpid(), until, int(yields)
    )
    tx.session.put("agents.listen", row)
    tx.snapshot.listeners.clear()
    return until


def load(tx: Transaction, agents: Iterable[str]) -> None:
    """Read the listeners of these agents together."""
    known = tx.snapshot.listeners
    if missing := [name for name in dict.fromkeys(agents) if name not in known]:
        rows = tx.rows("agents.listeners", names=missing)
        known.update({name: [] for name in missing})
        for row in rows:
            known[row[0]].append(row)


def listeners(tx: Transaction, agent: str) -> list[ListenerRow]:
    """The agent's listeners, less those whose process is known to have died."""
    if agent not in tx.snapshot.listeners:
        load(tx, (agent,))
    if not (rows := tx.snapshot.listeners[agent]):
        return []
    return [each for each in map(ListenerRow._make, rows) if each.until > tx.now and is_alive(each)]


def waiting_ask(tx: Transaction, agent: str, question: int) -> ListenerRow | None:
    """The agent's `ask` that waits for the answers to this question, if one does."""
    return next((each for each in listeners(tx, agent) if each.question == question), None)


def is_listening(tx: Transaction, agent: str) -> bool:
    """Whether a reader waits for the agent's mail at this moment."""
    found = listeners(tx, agent)
    return bool(found) and any(each.question is None for each in found)


def is_reached(tx: Transaction, agent: AgentRow) -> bool:
    """Whether new mail gets to the agent at once: in a folder or terminal, or by a reader."""
    return agent.folder is not None or agent.has_terminal or is_listening(tx, agent.name)


def unheard(tx: Transaction, agents: Collection[AgentRow]) -> list[AgentRow]:
    """Those whose mail no one is going to look at soon. One who is at work will."""
    if len(agents) > 1:
        load(tx, (agent.name for agent in agents))
    absent = [agent for agent in agents if not is_reached(tx, agent)]
    if not (busy := [agent.name for agent in absent if agent.in_progress]):
        return absent
    at_work = {name for (name,) in tx.rows("deliveries.at_work", names=busy, limit=len(busy))}
    return [agent for agent in absent if agent.name not in at_work]


def has_unheard_mail(tx: Transaction, agent: AgentRow) -> bool:
    """Whether mail is due for an unheard agent. A paused one is reported as such instead."""
    return bool(
        agent.ready and not (agent.paused_at or agent.paused_until) and unheard(tx, (agent,))
    )


def has_stayed_down(tx: Transaction, agent: AgentRow) -> bool:
    """Whether an outage of the agent's host or model has lasted long, or has said that it will."""
    if agent.down_since is None:
        return False
    return max(tx.now, agent.down_until or 0) - agent.down_since >= LONG_OUTAGE


def absences(
    tx: Transaction, agents: Collection[AgentRow], *, lenient: bool = False
) -> dict[str, str]:
    """Warnings for whoever writes to these agents, about those who are not going to look soon.

    If `lenient`, one that was seen within a minute counts as there, as a model between calls is.
    """
    warnings = {}
    for agent in unheard(tx, agents):
        if agent.terminal:  # Whoever knows the message says why a terminal does not get it.
            continue
        if agent.seen_at is None:
            seen = "never seen"
        elif lenient and tx.now - agent.seen_at < 60_000:
            continue
        else:
            seen = f"last seen {say_duration((tx.now - agent.seen_at) / 1000)} ago"
        warnings[agent.name] = f"No one is listening as {agent.name} ({seen}); the mail will wait."
    if tx.snapshot.chosen_rules:
        for name, cap in caps.reached_by(tx, [agent.name for agent in agents]).items():
            warnings[name] = (
                f"{name} is at its cap ({cap.rule}), so this is kept, and wakes it later."
            )
    for agent in agents:
        name = agent.name
        if agent.paused_at:
            warnings[name] = f"{name} is paused, so this is kept until it is resumed."
        elif agent.paused_until is not None and agent.paused_until > tx.now:
            wait = say_duration((agent.paused_until - tx.now) / 1000)
            warnings[name] = f"{name} keeps failing, so its mail is kept and tried again in {wait}."
        elif agent.down_since and has_stayed_down(tx, agent):
            warnings[name] = f"{name} is down, so this is kept until it is back."
    return warnings


@functools.cache
def this_machine() -> str:
    """Equal for two processes only if each can look up the other's process id."""
    try:
        with open("/proc/sys/kernel/random/boot_id") as boot:
            return f"{boot.read(8)}/{os.stat('/proc/self/ns/pid').st_ino}"
    except OSError:
        import socket

        return _macos_boot_id() or socket.gethostname()


def _macos_boot_id() -> str:
    """A Mac's name changes with its network, and two Macs can have the same one."""
    if sys.platform != "darwin":
        return ""
    import subprocess

    ask = ["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"]
    return subprocess.run(ask, capture_output=True, text=True, check=False).stdout.strip()


def is_alive(listener: ListenerRow) -> bool:
    """Return False only if its process is known to have died."""
    return listener.machine != this_machine() or process_lives(listener.pid)


def process_lives(pid: int) -> bool:
    """Return whether a process of this machine still exists."""
    if sys.platform == "win32":  # There, signal 0 is not a mere question.
        import psutil

        return psutil.pid_exists(pid)
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
