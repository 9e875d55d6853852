"""Says in words what each agent of a team runs, and what it may do."""

from __future__ import annotations

import shlex

from agentpost.hosts.catalogue import HOSTS
from agentpost.team.file import Agent, Team


def of_agents(team: Team) -> str:
    """A line for each agent. People decide by it, so no word is cut or can pose as a line."""
    lines = []
    for agent in team.agents:
        place = "" if agent.folder == team.folder else f", in {agent.folder}"
        if agent.command:
            what = f"runs {shlex.join(agent.command)}{place}"
        elif agent.host:
            what = _woken_host(agent, place)
        else:
            what = f"reads its own mail: agentpost inbox --as {agent.name}"
        if agent.role.env:  # A variable can make a program run another.
            what += f"; with {', '.join(agent.role.env)} set"
        lines.append(f"  {agent.name} {what}".replace("\n", "\\n"))
        if caution := _caution(agent):
            lines.append(f"    {caution}")
    return "\n".join(lines)


def _woken_host(agent: Agent, place: str) -> str:
    host = HOSTS[agent.host]
    powers = host.least_powers if agent.mail_tools_only else host.powers
    start = f" by running {shlex.join(agent.host_command)}" if agent.host_command else ""
    rights = "" if agent.mail_tools_only else agent.role.rights_in_words()
    what = f"wakes {host.title}{start}{place}, which {rights or f'may use {powers}'}"
    if rights and None in (agent.role.may_edit, agent.role.may_run):
        what += f", and otherwise may use {powers}"
    if agent.approvals:
        what += ", and asks the operator for more"
    if agent.senders:
        senders = ", ".join("anyone" if name == "*" else name for name in agent.senders)
        what += f"; over HTTP or from a folder, for {senders}"
    return what


def _caution(agent: Agent) -> str:
    """What a woken host cannot do under its own settings, unless the file says what it may."""
    if not agent.host or agent.mail_tools_only or agent.approvals or agent.role.limits_rights():
        return ""
    host = HOSTS[agent.host]
    if host.unable and host.can_ask:
        return f"{host.unable} To be asked each time, set approvals = true."
    return host.unable
