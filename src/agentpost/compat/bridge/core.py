"""`BridgeCore`: finding agents, sending to one, and reading the history."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

from agentpost.compat.bridge import answers, openclaw, outgoing
from agentpost.compat.bridge.agent_client import AgentClient
from agentpost.compat.bridge.directory import Directory, load_config
from agentpost.compat.bridge.errors import BridgeError, BridgeErrorCode
from agentpost.compat.bridge.outgoing import DEFAULT_TIMEOUT
from agentpost.compat.bridge.results import AgentInfo, MessageInfo, SendResult, session_of
from agentpost.compat.bridge.tools import Tool, Tools
from agentpost.compat.bridge.waking import RecipientWatch
from agentpost.extensions.bridge import tracking
from agentpost.office.agents import directory
from agentpost.office.desk.threads import to_the_end
from agentpost.office.values import headers, names, validation

DEFAULT_MAX_RETRIES = 3
DEFAULT_RETRY_DELAY = 2.0


class BridgeCore:
    """Speaks as `source_agent`. The default is AGENTPOST_AGENT, the token's agent, or `main`."""

    def __init__(
        self, config_path: str | os.PathLike[str] | None = None, *, source_agent: str | None = None
    ) -> None:
        self._named_config = os.fspath(config_path) if config_path else None
        self.config_path = self._named_config or openclaw.locate()
        config = self._usable_config()
        self._client = AgentClient(source_agent)
        self._directory = Directory(self._client, config)
        self._tools = Tools()
        self._on_result: list[Callable[[str], None]] = []

    @property
    def config(self) -> dict[str, Any]:
        """The content of openclaw.json, which is empty if there is no such file."""
        return self._directory.config.settings if self._directory.config else {}

    def reload_config(self) -> None:
        """Read openclaw.json again."""
        self._directory.config = self._usable_config()

    def set_tools(
        self, sessions_send: Tool | None, sessions_history: Tool | None, sessions_list: Tool | None
    ) -> None:
        """Have OpenClaw's own tools deliver the mail. The post office still records it."""
        self._tools = Tools(sessions_send, sessions_history, sessions_list)

    def list_agents(self) -> list[AgentInfo]:
        """List every agent, and whether it is allowed to talk."""
        return self._directory.agents()

    def get_agent_info(self, agent_id: str) -> AgentInfo | None:
        """Return one agent, or None if there is none of that name."""
        return self._directory.agent(agent_id)

    def check_permission(self, from_agent: str, to_agent: str) -> bool:
        """Whether `from_agent` may write to `to_agent`."""
        return self._directory.permits(from_agent, to_agent)

    def get_allowed_agents(self) -> list[str]:
        """Return the allow list of openclaw.json, or else the agents that are allowed."""
        if self._directory.config and self._directory.config.allow:
            return list(self._directory.config.allow)
        return [agent.id for agent in self.list_agents() if agent.is_allowed]

    async def send(
        self,
        target_agent: str,
        message: str,
        timeout_seconds: float = DEFAULT_TIMEOUT,
        session_key: str | None = None,
    ) -> SendResult:
        """Send, and wait for the answer unless the timeout is 0. See the result's `status`."""
        return await self._send(self._client, target_agent, message, timeout_seconds, session_key)

    async def send_with_retry(
        self,
        target_agent: str,
        message: str,
        timeout_seconds: float = DEFAULT_TIMEOUT,
        max_retries: int = DEFAULT_MAX_RETRIES,
        retry_delay: float = DEFAULT_RETRY_DELAY,
    ) -> SendResult:
        """Send once, wait up to `max_retries` timeouts, and raise unless it went well."""
        result = await self._send(
            self._client,
            target_agent,
            message,
            timeout_seconds,
            tries=max_retries,
            pause=retry_delay,
        )
        if result.error:
            raise result.error
        return result

    async def get_history(
        self, session_key: str, limit: int = 20, include_tools: bool = False
    ) -> list[MessageInfo]:
        """Return the latest messages with a session's agent, oldest first.

        Its role is `assistant`.
        """
        if self._tools.history:
            transcript = await self._tools.transcript(session_key, limit, include_tools)
            return [MessageInfo.from_dict(message) for message in transcript]
        prefix, _, rest = session_key.partition(":")
        name = rest.partition(":")[0]
        if prefix != "agent" or not name:
            fault = f"There is no session {session_key!r}. A key has the form agent:ID:main."
            raise BridgeError(BridgeErrorCode.SESSION_NOT_FOUND, fault)
        name = await to_the_end(lambda: self._directory.admit(self._client.name, name))
        if limit <= 0:
            return []
        found = await self._client.run(
            tracking.correspondence, name, min(limit, validation.LONGEST_PAGE)
        )
        mine = {"kind": "inter_session", "sourceSessionKey": session_of(self._client.name)}
        return [
            MessageInfo(
                "user" if message.sender == self._client.name else "assistant",
                headers.attested(message.body, message.sender),
                round(message.sent_at.timestamp() * 1000),
                message.sender,
                dict(mine) if message.sender == self._client.name else None,
            )
            for message in found
        ]

    async def list_sessions(
        self, agent_id: str | None = None, active_minutes: int = 60
    ) -> list[dict[str, Any]]:
        """List the sessions that were used lately.

        In the post office, each agent is one session.
        """
        if self._tools.sessions:
            found = await self._tools.active_sessions(active_minutes)
        else:
            since = time.time() - active_minutes * 60
            found = [
                {"key": session_of(each.name), "updatedAt": round(seen.timestamp() * 1000)}
                for each in await self._client.run(directory.agents)
                if (seen := each.last_seen) and (each.listening or seen.timestamp() >= since)
            ]
        wanted = f"agent:{names.fold(agent_id)}:" if agent_id else ""
        return [each for each in found if names.fold(each.get("key", "")).startswith(wanted)]

    async def _send(
        self,
        client: AgentClient,
        target: str,
        message: str,
        timeout: float,
        session_key: str | None = None,
        *,
        tries: int = 1,
        pause: float = DEFAULT_RETRY_DELAY,
        conversation: str | None = None,
        thread: str | None = None,
    ) -> SendResult:
        target = await to_the_end(lambda: self._directory.admit(client.name, target))
        mail = outgoing.prepare(
            client.name,
            target,
            message,
            timeout,
            tries=max(tries, 1),
            session_key=session_key or session_of(target),
            conversation=conversation,
            thread=thread,
        )
        tools = self._tools
        posted, fresh = await outgoing.post(client, mail, pause, carried=tools.send is not None)
        if tools.send and fresh and not posted.sent.held:
            result = await tools.carry(client, posted.sent.id, mail, pause)
        elif tools.send:
            result = answers.result_so_far(posted)
        else:
            in_openclaw = self._directory.in_openclaw(target)
            watch = RecipientWatch(client, posted, mail.total_wait, in_openclaw=in_openclaw)
            if mail.timeout:
                answer = await answers.wait(client, posted.sent.id, mail.total_wait)
                result = answers.result_of(posted.entry, answer, mail.total_wait, watch.advice)
            else:
                result = answers.result_so_far(posted)
        for notify in self._on_result:
            notify(result.run_id)
        return result

    def _usable_config(self) -> openclaw.OpenClawConfig | None:
        config = load_config(self._named_config)
        if config and not config.enabled:
            raise BridgeError(
                BridgeErrorCode.CONFIG_ERROR,
                f"{self.config_path} lets no agents talk: tools.agentToAgent.enabled is false.",
            )
        return config
