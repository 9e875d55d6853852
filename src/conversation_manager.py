"""The agent-bridge module of this name, over the post office."""

from agentpost.compat.bridge.command import conversation_manager_main as main
from agentpost.compat.bridge.conversations import ConversationManager
from agentpost.compat.bridge.core import BridgeCore
from agentpost.compat.bridge.errors import BridgeError, BridgeErrorCode
from agentpost.compat.bridge.tracker import MessageStatus, MessageTracker
from agentpost.compat.bridge.turns import ConversationThread, ConversationTurn

__all__ = [
    "BridgeCore",
    "BridgeError",
    "BridgeErrorCode",
    "ConversationManager",
    "ConversationThread",
    "ConversationTurn",
    "MessageStatus",
    "MessageTracker",
    "main",
]

if __name__ == "__main__":
    raise SystemExit(main())
