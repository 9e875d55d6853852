"""The A2A interface. Each agent has a card, and an A2A task is a `delegate` with its replies."""

from agentpost.server.a2a.routes import create_app

__all__ = ["create_app"]
