"""The A2A interface: each agent has a card, and a task is a `delegate` with what came of it."""

from agentpost.server.a2a.routes import create_app

__all__ = ["create_app"]
