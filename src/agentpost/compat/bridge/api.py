"""`AgentBridge`, and the functions that work on one shared instance of it."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import os
from dataclasses import dataclass
from typing import Any

import agentpost
from agentpost import aio
from agentpost.client import address
from agentpost.compat.bridge.agent_client import AgentClient
from agentpost.compat.bridge.conversations import ConversationManager
from agentpost.compat.bridge.core import DEFAULT_MAX_RETRIES, BridgeCore
from agentpost.compat.bridge.errors import BridgeError, translating
from agentpost.compat.bridge.outgoing import DEFAULT_TIMEOUT, log
from agentpost.compat.bridge.results import SendResult, session_of
from agentpost.compat.bridge.tools import Tool
from agentpost.compat.bridge.tracker import MessageTracker
from agentpost.compat.bridge.turns import ConversationThread, ConversationTurn
from agentpost.office.mail import control
from agentpost.office.values import headers

# Agents' prompts and callers' code match these.
_PING = "[PING] 通信测试"
_FAILED_ANSWER = "[错误: {}]"


@dataclass
class ConversationResult:
    """The outcome of a conversation. The bridge makes none, but programs import the class."""

    thread_id: str
    target_agent: str
    turn_count: int
    status: str
    messages: list[dict[str, str]]
    last_reply: str | None = None
    error: str | None = None


class AgentBridge:
    """Speaks as `source_agent` in the post office at AGENTPOST_URL, creating both if need be."""

    def __init__(
        self,
        source_agent: str = "main",
        default_timeout: float = DEFAULT_TIMEOUT,
        max_retries: int = DEFAULT_MAX_RETRIES,
    ) -> None:
        self.source_agent = source_agent
        self.default_timeout = default_timeout
        self.max_retries = max_retries
        self.core = BridgeCore(source_agent=source_agent)
        self.tracker = MessageTracker()
        self.conversations = ConversationManager(
            self.core, self.tracker, default_timeout=default_timeout
        )

    def set_tools(
        self, sessions_send: Tool | None, sessions_history: Tool | None, sessions_list: Tool | None
    ) -> None:
        """Have OpenClaw's own tools deliver the mail. The post office still records it."""
        self.core.set_tools(sessions_send, sessions_history, sessions_list)

    def list_agents(self) -> list[dict[str, Any]]:
        """List every agent, and whether it is allowed to talk."""
        shown = ("id", "name", "emoji", "is_allowed", "workspace", "model")
        return [{key: getattr(each, key) for key in shown} for each in self.core.list_agents()]

    def get_agent(self, agent_id: str) -> dict[str, Any] | None:
        """Return one agent, or None if there is none of that name."""
        agent, shown = self.core.get_agent_info(agent_id), ("id", "name", "emoji", "is_allowed")
        return {key: getattr(agent, key) for key in shown} if agent else None

    async def ping(self, target_agent: str, timeout: float = 10) -> bool:
        """Whether the agent answers in time. A ping that no one has picked up is withdrawn."""
        try:
            result = await self.core.send(target_agent, _PING, timeout)
        except BridgeError as error:
            log.warning("%s", error)
            return False
        if result.error and result.delivery_status == "pending" and not self.core._tools.send:
            with contextlib.suppress(BridgeError):
                await self.core._client.run(control.cancel, result.run_id)
        return result.status == "ok"

    async def notify(self, target_agent: str, message: str) -> bool:
        """Send without waiting. If that fails, the reason is logged."""
        result = await self._tell(target_agent, message)
        if result.error:
            log.warning("%s", result.error)
        return result.status == "ok"

    async def ask(self, target_agent: str, question: str, timeout: float | None = None) -> str:
        """Ask once, and return the answer, which is empty if the agent chose to give none."""
        timeout = timeout or self.default_timeout
        if timeout is DEFAULT_TIMEOUT and headers.read(str(question)).kind == "delegate":
            # A task is not waited for by default. As a plain int, the timeout no longer counts as
            # the default, so `ask` waits.
            timeout = int(timeout)
        return (await self.send(target_agent, question, timeout)).reply or ""

    async def send(
        self, target_agent: str, message: str, timeout: float | None = None
    ) -> SendResult:
        """Send, and wait as long as the header's TASK_TYPE calls for, or else as `ask` does."""
        timeout = timeout or self.default_timeout
        return await self.core.send_with_retry(target_agent, message, timeout, self.max_retries)

    async def receive(self, wait: float = 0, limit: int = 1) -> list[aio.Claim]:
        """Claim mail for this agent, as `agentpost.aio` does: then `await mail.reply(...)`."""
        client = self.core._client
        with translating():
            reader = aio.Agent(agentpost.Agent(client.desk, client.name))
            return await reader.receive(wait=wait, limit=limit)

    async def start_conversation(
        self, target_agent: str, max_turns: int = 10, opening_message: str | None = None
    ) -> ConversationThread:
        """Open a conversation, and take its first turn if there is an opening message."""
        thread = await self.conversations.start(self.source_agent, target_agent, max_turns)
        if opening_message:
            await self.continue_conversation(thread.thread_id, opening_message)
        return thread

    async def continue_conversation(
        self, thread_id: str, message: str, timeout: float | None = None
    ) -> ConversationTurn:
        """Take the next turn."""
        return await self.conversations.send_turn(thread_id, message, timeout)

    async def end_conversation(
        self, thread_id: str, reason: str | None = None, send_notification: bool = False
    ) -> None:
        """Close a conversation."""
        await self.conversations.end(thread_id, reason, send_notification)

    def get_conversation(self, thread_id: str) -> ConversationThread | None:
        """Return a conversation as it is now, or None if it does not exist."""
        return self.conversations.get_thread(thread_id)

    def list_active_conversations(self) -> list[ConversationThread]:
        """List the conversations that are not closed, including those of earlier runs."""
        return self.conversations.list_active_threads()

    async def broadcast(self, target_agents: list[str], message: str) -> dict[str, SendResult]:
        """Send to each agent without waiting. One that fails does not stop the others."""
        return {agent: await self._tell(agent, message) for agent in dict.fromkeys(target_agents)}

    async def batch_ask(
        self, questions: dict[str, str], timeout: float | None = None
    ) -> dict[str, str]:
        """Ask each agent its question. Where that fails, the answer is `[错误: the reason]`."""

        async def answer(agent: str) -> str:
            try:
                return await self.ask(agent, questions[agent], timeout)
            except BridgeError as error:
                return _FAILED_ANSWER.format(error.message)

        if self.core._tools.send:  # Injected tools were never called side by side.
            return {agent: await answer(agent) for agent in questions}
        return dict(zip(questions, await asyncio.gather(*map(answer, questions)), strict=True))

    async def get_history(self, target_agent: str, limit: int = 20) -> list[dict[str, Any]]:
        """Return the latest messages with an agent, oldest first."""
        return [
            {key: getattr(each, key) for key in ("role", "content", "timestamp", "sender")}
            | {"is_inter_session": each.provenance is not None}
            for each in await self.core.get_history(session_of(target_agent), limit)
        ]

    def get_stats(self) -> dict[str, Any]:
        """Return the counts of this agent's messages and conversations."""
        return {
            "source_agent": self.source_agent,
            "tracker": self.tracker.get_stats(),
            "active_conversations": len(self.list_active_conversations()),
            "allowed_agents": self.core.get_allowed_agents(),
        }

    async def _tell(self, agent: str, message: str) -> SendResult:
        try:
            return await self.core.send(agent, message, 0)
        except BridgeError as error:
            return SendResult("", "error", error=error)


def get_bridge() -> AgentBridge:
    """Return the shared bridge. It speaks as AGENTPOST_AGENT, the token's agent, or `main`."""
    return _shared(address.resolve(), *map(os.environ.get, ("AGENTPOST_AGENT", "AGENTPOST_TOKEN")))


@functools.cache
def _shared(*_environment: str | None) -> AgentBridge:
    with contextlib.closing((client := AgentClient()).desk):
        return AgentBridge(client.name)


async def ping(agent_id: str) -> bool:
    """Call `ping` on the shared bridge."""
    return await get_bridge().ping(agent_id)


async def notify(agent_id: str, message: str) -> bool:
    """Call `notify` on the shared bridge."""
    return await get_bridge().notify(agent_id, message)


async def ask(agent_id: str, question: str, timeout: float = 30) -> str:
    """Call `ask` on the shared bridge."""
    return await get_bridge().ask(agent_id, question, timeout)
