"""The agent-bridge module of this name, over the post office."""

from agentpost.compat.bridge.api import (
    AgentBridge,
    ConversationResult,
    ask,
    get_bridge,
    notify,
    ping,
)
from agentpost.compat.bridge.command import main
from agentpost.compat.bridge.conversations import ConversationManager
from agentpost.compat.bridge.core import BridgeCore
from agentpost.compat.bridge.errors import BridgeError, BridgeErrorCode
from agentpost.compat.bridge.results import SendResult
from agentpost.compat.bridge.tracker import MessageTracker
from agentpost.compat.bridge.turns import ConversationThread, ConversationTurn

__all__ = [
    "AgentBridge",
    "BridgeCore",
    "BridgeError",
    "BridgeErrorCode",
    "ConversationManager",
    "ConversationResult",
    "ConversationThread",
    "ConversationTurn",
    "MessageTracker",
    "SendResult",
    "ask",
    "get_bridge",
    "main",
    "notify",
    "ping",
]

if __name__ == "__main__":
    raise SystemExit(main())
