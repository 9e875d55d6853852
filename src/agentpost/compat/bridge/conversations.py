"""`ConversationManager`: conversations of several turns, which the post office keeps."""

from __future__ import annotations

import contextlib
import json
import os
from datetime import datetime, timedelta
from typing import Any

from agentpost.compat.bridge.agent_client import AgentClient
from agentpost.compat.bridge.core import BridgeCore
from agentpost.compat.bridge.errors import BridgeError
from agentpost.compat.bridge.outgoing import DEFAULT_TIMEOUT, ENDINGS
from agentpost.compat.bridge.tracker import MessageTracker
from agentpost.compat.bridge.turns import ConversationThread, ConversationTurn, thread_of
from agentpost.errors import Invalid
from agentpost.extensions.bridge import conversations
from agentpost.extensions.bridge.conversations import Conversation
from agentpost.office.desk.threads import to_the_end
from agentpost.office.values import headers, names, validation
from agentpost.office.values.settings import Rules

_SUMMARY = (
    *("thread_id", "source_agent", "target_agent", "status"),
    *("turn_count", "max_turns", "created_at", "last_activity_at"),
)


class ConversationManager:
    """Manages the conversations of its core's agent, and of any other that it has spoken for."""

    def __init__(
        self,
        core: BridgeCore | None = None,
        tracker: MessageTracker | None = None,
        default_max_turns: int = 10,
        default_timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self.core = core or BridgeCore()
        self.tracker = tracker or MessageTracker()
        self.default_max_turns = default_max_turns
        self.default_timeout = default_timeout
        self.tracker._given_client = self.core._client
        self.core._on_result.append(self.tracker._on_sent)
        self._clients = {self.core._client.name: self.core._client}
        # Programs hold on to a thread, and expect it to change.
        self._shown: dict[str, ConversationThread] = {}

    async def start(
        self,
        source_agent: str,
        target_agent: str,
        max_turns: int | None = None,
        context: dict[str, Any] | None = None,
    ) -> ConversationThread:
        """Open a conversation. Nothing is sent yet."""

        def begin() -> Conversation:
            self.core._directory.enforce(source_agent, target_agent)
            target = self.core._directory.admit(source_agent, target_agent)
            id = f"conv_{target}_{datetime.now():%Y%m%d_%H%M%S}_{os.urandom(4).hex()}"
            limit, storable = max_turns or self.default_max_turns, _storable(context or {})
            client = self._client(source_agent)
            return client.call(conversations.start_conversation, id, target, limit, storable)

        thread = self._show(await to_the_end(begin))
        thread.context = context or {}
        return thread

    async def send_turn(
        self, thread_id: str, message: str, timeout: float | None = None
    ) -> ConversationTurn:
        """Say something, and wait for the answer. If that is late, the turn is still `pending`."""
        stored = await to_the_end(lambda: self._saved(thread_id))
        client, timeout = self._client(stored.source), timeout or self.default_timeout
        try:
            result = await self.core._send(
                client, stored.target, message, timeout, conversation=thread_id
            )
            for said in (message, result.reply):
                if isinstance(said, str) and (end := headers.read(said).body.strip()) in ENDINGS:
                    await client.run(conversations.end_conversation, thread_id, end)
        finally:
            stored = await client.run(conversations.conversation, thread_id)
            thread = self._show(stored)
        if result.error and result.status != "timeout":
            raise result.error
        turn = next((t for t in reversed(thread.turns) if t.run_id == result.run_id), None)
        # A MSG_ID that was used outside this conversation adds no turn to it.
        turn = turn or ConversationTurn(thread.turn_count, stored.source, stored.target, message)
        turn.run_id, turn.reply = result.run_id, result.reply
        turn.status = "pending" if result.error else "completed"
        turn.error = str(result.error) if result.error else None
        return turn

    async def end(
        self, thread_id: str, reason: str | None = None, send_notification: bool = False
    ) -> None:
        """Close a conversation. The notification is REPLY_SKIP, which wakes no one here."""
        thread = await to_the_end(lambda: self.get_thread(thread_id))
        if thread is None:
            return
        stored = await to_the_end(lambda: self._saved(thread_id))
        client = self._client(stored.source)
        if send_notification and thread.is_active:
            with contextlib.suppress(BridgeError):
                await self.core._send(client, stored.target, "REPLY_SKIP", 0, thread=stored.thread)
        reason = validation.note(reason or "")[:1000]
        self._show(await client.run(conversations.end_conversation, thread_id, reason))

    def get_thread(self, thread_id: str) -> ConversationThread | None:
        """Return a conversation as it is now, or None if it does not exist."""
        try:
            return self._show(self.core._client.call(conversations.conversation, thread_id))
        except BridgeError as error:
            if error.details.get("reason") == "unknown_conversation":
                return None
            raise

    def list_active_threads(self) -> list[ConversationThread]:
        """List the conversations that are not closed."""
        return self._all(closed=False)

    def list_threads_by_agent(self, agent_id: str) -> list[ConversationThread]:
        """List the conversations in which an agent takes part."""
        name = names.fold(agent_id)
        return [t for t in self._all() if name in map(names.fold, (t.source_agent, t.target_agent))]

    def get_thread_summary(self, thread_id: str) -> dict[str, Any] | None:
        """Return a conversation's status, with its first and last messages."""
        if not (thread := self.get_thread(thread_id)):
            return None
        return {name: getattr(thread, name) for name in _SUMMARY} | {
            "first_message": thread.turns[0].message if thread.turns else None,
            "last_message": thread.turns[-1].message if thread.turns else None,
            "last_reply": thread.get_last_reply(),
        }

    async def end_all_for_agent(self, agent_id: str, reason: str | None = None) -> int:
        """Close every conversation of an agent. Returns how many."""
        threads = await to_the_end(lambda: self.list_threads_by_agent(agent_id))
        active = [thread for thread in threads if thread.status == "active"]
        for thread in active:
            await self.end(thread.thread_id, reason)
        return len(active)

    def cleanup_closed(self, max_age_hours: float = 24) -> int:
        """Forget the conversations that were closed that long ago, and return how many.

        Their mail stays.
        """
        before = datetime.now() - timedelta(hours=max_age_hours)
        old = [
            thread.thread_id
            for thread in self._all()
            if thread.status == "closed"
            and datetime.fromisoformat(thread.last_activity_at) < before
        ]
        for id in old:
            self.core._client.call(conversations.forget_conversation, id)
            del self._shown[id]
        return len(old)

    async def quick_conversation(
        self,
        source_agent: str,
        target_agent: str,
        messages: list[str],
        timeout_per_turn: float | None = None,
    ) -> ConversationThread:
        """Say each message in turn, until the conversation ends, and close it."""
        thread = await self.start(source_agent, target_agent, len(messages))
        try:
            for message in messages:
                if thread.is_active:
                    await self.send_turn(thread.thread_id, message, timeout_per_turn)
        finally:
            await self.end(thread.thread_id)
        return thread

    def _client(self, agent: str) -> AgentClient:
        if agent in self._clients:
            return self._clients[agent]
        client = self.core._client.of(agent)
        return self._clients.setdefault(client.name, client)

    def _all(self, *, closed: bool = True) -> list[ConversationThread]:
        clients = list(self._clients.values())
        lists = [client.call(conversations.conversations, closed) for client in clients]
        return [self._show(stored) for each in lists for stored in each]

    def _saved(self, thread_id: str) -> Conversation:
        """Store the program's changes to the context, and return the conversation."""
        stored = self.core._client.call(conversations.conversation, thread_id)
        shown = self._shown.get(thread_id)
        if shown and (context := _storable(shown.context)) != stored.context:
            self.core._client.call(conversations.note_conversation, thread_id, context)
        return stored

    def _show(self, stored: Conversation) -> ConversationThread:
        latest = thread_of(stored)
        shown = self._shown.setdefault(stored.id, latest)
        if stored.reason:
            shown.context["end_reason"] = stored.reason
        for old, new in zip(shown.turns, latest.turns, strict=False):
            vars(old).update(vars(new))
        del shown.turns[len(latest.turns) :]
        shown.turns += latest.turns[len(shown.turns) :]
        vars(shown).update(vars(latest), turns=shown.turns, context=shown.context)
        return shown


def _storable(context: dict[str, Any]) -> dict[str, Any]:
    """Return the entries that JSON can hold. The others last only as long as the program."""
    storable: dict[str, Any] = {}
    for key, value in context.items():
        with contextlib.suppress(Invalid):
            storable |= json.loads(validation.data({key: value}, Rules()))
    return storable
