"""The agent-bridge module of this name, over the post office."""

from agentpost.compat.bridge.tracker import MessageStatus, MessageTracker, TrackedMessage

__all__ = ["MessageStatus", "MessageTracker", "TrackedMessage"]
