"""What an agent is doing, in words."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from agentpost.cli import output, views
from agentpost.office.agents import cap_use
from agentpost.office.values.model import AgentInfo


def is_worth_telling(agent: AgentInfo) -> bool:
    """Whether the agent has mail in hand, or is kept from its mail."""
    return agent.activity != "idle" or bool(agent.capped or agent.paused_since)


def lines(agent: AgentInfo, leave_out: Collection[str] = ()) -> list[str]:
    """A sentence, and under it the agent's jobs, but for those whose ids are in `leave_out`."""
    found = [output.wrapped(_sentence(agent), "", "    ")]
    for job in agent.working_on:
        if job.id not in leave_out:
            what = f"{job.id} from {job.sender}, {output.since(job.since)}"
            found.append(output.wrapped(f"{what}: {output.line(job.summary, 80)}", "  ", "    "))
            if job.session:
                found.append(f"    {how_to_open(job.session)}")
    if agent.paused_since:
        found += [
            f"  It has been paused {output.since(agent.paused_since)}, and its mail is kept.",
            f"  To go on: agentpost resume {agent.name}",
        ]
    if agent.capped:
        until = f", until {output.clock(agent.capped_until)}" if agent.capped_until else ""
        found += [
            output.wrapped(f"It has reached {agent.capped}, so it is not woken{until}.", "  "),
            f"  To raise that: agentpost config {agent.capped} N --agent {agent.name}",
        ]
    return found


def cap_warnings(agents: Iterable[AgentInfo]) -> str:
    """A paragraph on the caps that cannot stop these agents, after a blank line; or nothing."""
    found = []
    for agent in agents:
        for problem, fix in cap_use.warnings(agent):
            found.append(output.wrapped(problem, "", "  "))
            if fix:
                found.append(f"  {fix}")
    return "\n\n" + "\n".join(found) if found else ""


def how_to_open(session: str) -> str:
    """The command that opens a host's conversation. It is never wrapped, so it can be copied."""
    return f"To open its conversation: {output.safe(session)}"


def _sentence(agent: AgentInfo) -> str:
    awaited = f" for {views.some(agent.waiting_for)}" if agent.waiting_for else ""
    if agent.activity == "needs_approval":
        return f"{agent.name} waits for approval of a tool call. To see it: agentpost approvals"
    if agent.down_since:
        why = output.line(agent.down_reason)
        since = f"{agent.name} has been down {output.since(agent.down_since)}"
        return f"{since}. Its mail is kept.{f' The last failure: {why}' if why else ''}"
    if agent.activity == "working":
        return f"{agent.name} is working{awaited and f', and waiting{awaited}'}."
    return f"{agent.name} is {agent.activity}{awaited}."
