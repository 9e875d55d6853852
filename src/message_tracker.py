"""The agent-bridge module of this name, over the post office."""

from agentpost.compat.bridge.command import message_tracker_main as main
from agentpost.compat.bridge.tracker import MessageStatus, MessageTracker, TrackedMessage

__all__ = ["MessageStatus", "MessageTracker", "TrackedMessage", "main"]

if __name__ == "__main__":
    raise SystemExit(main())
