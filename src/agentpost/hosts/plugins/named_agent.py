"""The mail tools for a named agent's conversations in OpenClaw that are no terminals."""

from __future__ import annotations

import asyncio
import contextlib
import json

from agentpost.errors import Error
from agentpost.extensions.sessions import routing
from agentpost.hosts import sessions
from agentpost.hosts.connection import Connection
from agentpost.hosts.json_lines import Json
from agentpost.hosts.plugins.link import ORIGIN
from agentpost.hosts.terminals.terminal import agents_desk
from agentpost.mcp.tools import Tools
from agentpost.office.limits import causes

_WRITING_TOOLS = ("send", "ask", "reply")


class NamedAgent:
    """An agent that was connected by name. Its groups and its scheduled jobs speak as it too."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._desk = agents_desk(connection.url, connection.token, connection.agent)
        self._tools = Tools(lambda _: self._desk)

    async def call_tool(self, conversation: str, id: int, name: str, arguments: Json) -> Json:
        """Runs a tool. `agentpost run` then takes the answers to that conversation."""
        result = await self._tools.call_tool(ORIGIN, id, name, arguments)
        sent = json.loads(result["content"][0]["text"]).get("id")
        if sent and conversation and name in _WRITING_TOOLS:
            with contextlib.suppress(Error):  # The mail is sent, and must not be sent again.
                await asyncio.to_thread(self._bind, sent, conversation)
        return result

    def person_spoke(self) -> None:
        """Says that what the agent writes next is not caused by mail that it has handled."""
        self._desk.call(causes.person_spoke)

    def _bind(self, sent: str, conversation: str) -> None:
        key = sessions.key_of(self._connection, self._desk)
        self._desk.call(routing.bind_session, key, sent, conversation)
