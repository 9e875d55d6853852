"""Follows the updates of one turn: the agent's last words, its tool calls, and what it has used."""

from __future__ import annotations

from agentpost.hosts.acp.tool_calls import Json, dig
from agentpost.hosts.turn import Usage

_WORK = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan")


class Transcript:
    """What the protocol itself defines. A host that says more has a subclass."""

    def __init__(self, before: Usage | None) -> None:
        #: The session's running total, or None while the agent has stated nothing.
        self.total = before
        #: Whether the model has done anything.
        self.has_begun = False
        self._chunks: list[str] = []
        self._message: object = None
        self._calls: dict[str, Json] = {}
        self._is_counted = False

    def take(self, update: Json) -> None:
        """The next update. One that lacks what the protocol demands raises the usual errors."""
        kind = update["sessionUpdate"]
        self.has_begun |= kind in _WORK
        if kind == "agent_message_chunk" and update["content"]["type"] == "text":
            self._add_words(update)
        elif kind in ("tool_call", "tool_call_update"):
            if kind == "tool_call":
                self._calls.pop(update["toolCallId"], None)  # Some models use an id again.
            self.tool_call(update)
        elif kind == "usage_update":
            self._take_totals(update)

    def tool_call(self, update: Json) -> Json:
        """All that is known of the call, after this update of it."""
        id = update["toolCallId"]
        if id not in self._calls:
            self.forget_words()  # They were a remark on the way.
        known = self._calls.get(id, {})
        call = known | {name: value for name, value in update.items() if value is not None}
        for part in ("rawInput", "_meta"):
            if isinstance(known.get(part), dict) and isinstance(call[part], dict):
                call[part] = known[part] | call[part]
        is_over = call.get("status") in ("completed", "failed")
        self._calls[id] = {"status": call["status"]} if is_over else call
        return call

    def runs_a_tool(self) -> bool:
        """Whether a tool call is open, which may be silent for long."""
        return any(
            call.get("status") not in ("completed", "failed") for call in self._calls.values()
        )

    def end(self, response: Json) -> None:
        """The prompt has been answered. Its `usage` counts if no update has stated any tokens."""
        if not self._is_counted and (tokens := dig(response, "usage", "totalTokens")):
            self.count(tokens)
        self._is_counted = False

    def words(self) -> str:
        """What the agent has said since its last tool call began."""
        return "".join(self._chunks).strip()

    def fault(self) -> str:
        """Why the words are no answer, although the agent calls its turn complete."""
        return ""

    def forget_words(self) -> None:
        """What has been said so far is not the answer."""
        self._chunks.clear()

    def count(self, tokens: int) -> None:
        """Adds tokens to the total."""
        total = self.total or Usage(0)
        self.total, self._is_counted = Usage(total.tokens + int(tokens), total.usd), True

    def _add_words(self, chunk: Json) -> None:
        if dig(chunk, "_meta", "parentToolCallId"):  # A subagent speaks.
            return
        if self._message != (message := chunk.get("messageId")):
            self._message = message
            self._chunks.append("\n\n")
        self._chunks.append("" + chunk["content"]["text"])

    def _take_totals(self, update: Json) -> None:
        if (tokens := dig(update, "cumulativeUsage", "totalTokens")) is not None:
            self.count(tokens - (self.total.tokens if self.total else 0))
        if dig(update, "cost", "currency") == "USD":
            self.total = Usage((self.total or Usage(0)).tokens, float(update["cost"]["amount"]))
