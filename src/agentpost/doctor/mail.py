"""Checks for mail that is stuck. Each problem comes with the command that fixes it."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from agentpost.doctor.report import Problems
from agentpost.office.admin.health import Stuck
from agentpost.office.agents import cap_use
from agentpost.office.values.model import AgentInfo


def listeners(stuck: Stuck, connected: Collection[str]) -> Problems:
    """Report the agents that have mail and no reader.

    Those that are `connected` to a host or to alerts are left to the checks of those.
    """
    for each in stuck.unheard:
        if each.agent not in connected:
            how = (
                f"Have alerts sent, with `agentpost alerts add URL --as {each.agent}`"
                if each.person
                else f"Start the agent, as with `agentpost run --as {each.agent} -- COMMAND`"
            )
            yield (
                f"{each.agent} has {_messages(each.due)} waiting, and no one is listening.",
                f"{how}, or read its mail: agentpost inbox --as {each.agent}",
            )


def breakers(stuck: Stuck) -> Problems:
    """Report the agents whose circuit breaker is open."""
    for name in stuck.paused:
        yield (
            f"{name} keeps failing, so its circuit breaker is open.",
            f"`agentpost log --agent {name}` shows why. Once it is fixed: agentpost resume {name}",
        )


def caps(agents: Iterable[AgentInfo]) -> Problems:
    """Agents that have daily caps, none of which can stop them."""
    for agent in agents:
        yield from ((problem, fix) for problem, fix in cap_use.warnings(agent) if fix)


def stopped(stuck: Stuck, state: str) -> Problems:
    """Report the mail in this `state`, which is "dead" or "held"."""
    verb = "retry" if state == "dead" else "release"
    for each in stuck.stopped:
        if each.state == state:
            yield (
                f"{_messages(each.count)} {'is' if each.count == 1 else 'are'} {state}.",
                f"`agentpost {state}` shows why. Drop one with `agentpost cancel ID`, "
                f"or send it on: agentpost {verb} {each.oldest}",
            )


def _messages(count: int) -> str:
    return "1 message" if count == 1 else f"{count:,} messages"
