"""Plans the steps that connect a team's agents to their hosts, and disconnect the others."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from agentpost.errors import Invalid
from agentpost.hosts import connecting, connection, sharing
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection
from agentpost.hosts.role import Role, read_instructions
from agentpost.office.desk.protocol import Desk
from agentpost.team import agent_tokens
from agentpost.team.file import Agent, Team
from agentpost.team.step import Step
from agentpost.team.table import at


def plan(
    team: Team, old: Team | None, desk: Desk, tokenless: Collection[str]
) -> tuple[list[Step], list[Step]]:
    """Return the steps that disconnect hosts, and those that connect them."""
    wanted = [(agent, _describe(team, agent)) for agent in team.agents if agent.host]
    _refuse_shared_settings(wanted)
    places = {(each.state, each.host, each.folder, each.profile) for _, each in wanted}
    before = [connection.state_of(old.url, a.name) for a in old.agents if a.host] if old else []
    leaving = [
        each
        for each in map(connection.load, before)
        if each and (each.state, each.host, each.folder, each.profile) not in places
    ]
    connects = []
    for agent, new in wanted:
        # `connect` would refuse a name or settings that are not free yet.
        waits = any(each.state == new.state or each.host == new.host for each in leaving)
        with at(agent.key):
            changes = [] if waits else connecting.connect(new, desk, dry_run=True)
        now = connection.load(Path(new.state))
        if changes or agent.name in tokenless or not now or _comparable(now) != _comparable(new):
            what = f"connect {agent.name} to {connecting.place_of(new)}"
            files = tuple(str(change.file) for change in changes)
            connects.append(Step(agent.key, what, partial(_connect, team, new, desk), files))
    return [_disconnect(each) for each in leaving], connects


def _connect(team: Team, new: Connection, desk: Desk) -> None:
    """Connect an agent. Its token is looked up now, since an earlier step may have made it."""
    connecting.connect(replace(new, token=agent_tokens.token_of(team, new.agent)), desk)


def _describe(team: Team, agent: Agent) -> Connection:
    role = _role(agent)
    with at(agent.key):
        new = connecting.describe(
            agent.host,
            team.url,
            agent.name,
            folder=Path(agent.folder),
            profile=agent.profile,
            command=agent.host_command,
        )
    return replace(
        new,
        token=agent_tokens.token_of(team, agent.name),
        role=role,
        senders=agent.senders,
        mail_tools_only=agent.mail_tools_only,
        approvals=agent.approvals,
        approval_timeout=agent.approval_timeout or new.approval_timeout,
    )


def _role(agent: Agent) -> Role:
    """Return the agent's role with its instructions file read in.

    A key that its host cannot honour is refused.
    """
    for key in agent.role.host_keys():
        with at(f"{agent.key}.{key}"):
            connecting.refuse_role_key(agent.host, key, agent.role, agent.mail_tools_only)
    if not agent.instructions_file:
        return agent.role
    with at(f"{agent.key}.instructions_file"):
        return replace(agent.role, instructions=read_instructions(Path(agent.instructions_file)))


def _comparable(each: Connection) -> Connection:
    """Return the parts of a connection that call for connecting again if they change.

    PATH is not one of them, since it differs from shell to shell.
    """
    return replace(each, edits=(), env={**each.env, "PATH": ""})


def _refuse_shared_settings(wanted: list[tuple[Agent, Connection]]) -> None:
    """Refuse two new connections that would collide. `connect` sees only those that exist."""
    for (_, other), (agent, new) in itertools.combinations(wanted, 2):
        if sharing.collide(new, other):
            with at(agent.key):
                fault = f"{connecting.place_of(other)} would already speak as {other.agent}."
                raise Invalid(fault, host_of(new).several, code="seat_taken")


def _disconnect(old: Connection) -> Step:
    _, changes = connecting.disconnect(old.url, old.agent, dry_run=True)
    what = f"disconnect {old.agent} from {connecting.place_of(old)}"
    files = tuple(str(change.file) for change in changes)
    return Step("agents", what, partial(connecting.disconnect, old.url, old.agent), files)
