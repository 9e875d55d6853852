"""Which agents exist and which may talk, by openclaw.json if there is one."""

from __future__ import annotations

import os

from agentpost.compat.bridge import openclaw
from agentpost.compat.bridge.agent_client import AgentClient
from agentpost.compat.bridge.errors import BridgeError, BridgeErrorCode
from agentpost.compat.bridge.openclaw import OpenClawAgent, OpenClawConfig
from agentpost.compat.bridge.results import AgentInfo
from agentpost.errors import Error
from agentpost.extensions.bridge import conversations
from agentpost.office.agents import directory
from agentpost.office.values import names

_ONLY_MAIN = (OpenClawAgent(id="main", name="main"),)


def load_config(path: str | None) -> OpenClawConfig | None:
    """Read the file at `path`. With no path, read OpenClaw's own, or return None if it has none."""
    if path is None and not os.path.lexists(openclaw.locate()):
        return None
    try:
        return openclaw.read(path or openclaw.locate())
    except Error as error:
        raise BridgeError(BridgeErrorCode.CONFIG_ERROR, str(error)) from error


def how_to_start(agent: str) -> str:
    """Return a hint with the commands that make an agent listen."""
    return (
        f"To start it: agentpost run --as {agent} -- COMMAND; or, if it lives in OpenClaw: "
        f"agentpost connect openclaw --as {agent}, then agentpost run --as {agent}"
    )


class Directory:
    """The agents of OpenClaw and of the post office.

    If openclaw.json lists agents, one of the post office counts only if the allow list names it.
    """

    def __init__(self, client: AgentClient, config: OpenClawConfig | None) -> None:
        self._client, self.config = client, config

    def agents(self) -> list[AgentInfo]:
        """List OpenClaw's agents, and then the post office's."""
        return [self._describe(agent, listening) for agent, listening in self._known().values()]

    def agent(self, name: str) -> AgentInfo | None:
        """Return the agent of that name, in whatever letter case it is given."""
        found = self._known().get(names.fold(str(name)))
        return self._describe(*found) if found else None

    def in_openclaw(self, name: str) -> bool:
        """Whether OpenClaw has an agent of that name."""
        return any(names.fold(agent.id) == names.fold(name) for agent in self._listed())

    def permits(self, sender: str, recipient: str) -> bool:
        """Whether `sender` may write to `recipient`, by openclaw.json and by the post office."""
        if self.config and not (self.config.allows(sender) and self.config.allows(recipient)):
            return False
        return self._client.call(conversations.may_write, sender, recipient)

    def enforce(self, sender: str, recipient: str) -> None:
        """Refuse a pair that openclaw.json does not allow."""
        for name in (sender, recipient):
            if self.config and not self.config.allows(name):
                raise BridgeError(
                    BridgeErrorCode.PERMISSION_DENIED,
                    f"{sender} may not talk to {recipient}. In openclaw.json, both must be in "
                    f'tools.agentToAgent.allow, and "{name}" is not.',
                )

    def find(self, name: str) -> str:
        """Return an agent's id. An unknown name is refused, so that no mail is lost to a typo."""
        known = self._known()
        if found := known.get(names.fold(str(name))):
            return found[0].id
        ids = [agent.id for agent, _ in known.values()]
        fix = how_to_start(name)
        if self.config and self.config.agents and not self.config.names(name):
            fix = "An agent outside OpenClaw must be in tools.agentToAgent.allow in openclaw.json."
        raise BridgeError(
            BridgeErrorCode.AGENT_NOT_FOUND,
            f'No agent named "{name}". {names.suggest(str(name), ids)}{fix}',
            {"available_agents": ids},
        )

    def admit(self, sender: str, name: str) -> str:
        """Check that a recipient exists and is allowed, register it, and return its id."""
        recipient = self.find(name)
        self.enforce(sender, recipient)
        if self.in_openclaw(recipient) and names.fold(recipient) not in self._registered():
            self._client.call(directory.join, recipient)
        return recipient

    def _listed(self) -> tuple[OpenClawAgent, ...]:
        return (self.config.agents or _ONLY_MAIN) if self.config else ()

    def _registered(self) -> dict[str, tuple[OpenClawAgent, bool]]:
        return {
            names.fold(each.name): (OpenClawAgent(id=each.name, name=each.name), each.listening)
            for each in self._client.call(directory.agents)
        }

    def _known(self) -> dict[str, tuple[OpenClawAgent, bool]]:
        registered, known = self._registered(), {}
        for agent in self._listed():
            _, listening = registered.get(names.fold(agent.id), (None, False))
            known[names.fold(agent.id)] = (agent, listening)
        for folded, found in registered.items():
            if not (self.config and self.config.agents) or self.config.names(found[0].id):
                known.setdefault(folded, found)
        return known

    def _describe(self, agent: OpenClawAgent, listening: bool) -> AgentInfo:
        if self.config:
            allowed = self.config.allows(agent.id)
        else:
            allowed = agent.id == self._client.name or self.permits(self._client.name, agent.id)
        return AgentInfo(**vars(agent), is_allowed=allowed, is_active=listening)
