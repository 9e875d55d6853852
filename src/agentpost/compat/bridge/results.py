"""What the bridge returns. Programs change these and build them by position, so none is frozen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

from agentpost.compat.bridge import openclaw
from agentpost.compat.bridge.errors import BridgeError


@dataclass
class SendResult:
    """The result of a send.

    `status` is ok, timeout or error. `delivery_status` is pending, delivered or failed.
    """

    run_id: str
    status: str
    reply: str | None = None
    session_key: str = ""
    delivery_status: str = "pending"
    error: BridgeError | None = None

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Make one from what OpenClaw's `sessions_send` returns."""
        delivery = (data.get("delivery") or {}).get("status", "pending")
        run_id, status = data.get("runId") or "", data.get("status", "error")
        return cls(run_id, status, data.get("reply"), data.get("sessionKey") or "", delivery)


@dataclass
class AgentInfo:
    """An agent. `is_active` means that it is listening."""

    id: str
    name: str
    emoji: str
    workspace: str
    model: Any
    is_allowed: bool
    is_active: bool = False

    @classmethod
    def from_config(cls, agent_config: dict[str, Any], is_allowed: bool) -> Self:
        """Make one from an entry of `agents.list` in openclaw.json."""
        agent = openclaw.agent_of(agent_config, agent_config.get("id", "unknown"))
        return cls(**vars(agent), is_allowed=is_allowed)


@dataclass
class MessageInfo:
    """A message of the history. `timestamp` is in milliseconds, as OpenClaw gives it."""

    role: str
    content: str
    timestamp: float
    sender: str | None = None
    provenance: dict[str, Any] | None = None

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Make one from a message that OpenClaw's `sessions_history` returns."""
        content = data.get("content") or ""
        if isinstance(content, list):
            content = next((p.get("text", "") for p in content if p.get("type") == "text"), "")
        role, timestamp = data.get("role", ""), data.get("timestamp", 0)
        return cls(role, content, timestamp, data.get("senderLabel"), data.get("provenance"))


def session_of(agent: str) -> str:
    """Return the key of an agent's main session."""
    return f"agent:{agent}:main"
