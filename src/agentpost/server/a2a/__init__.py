"""The A2A door: each agent has a card, and a task is a `delegate` with what came of it."""

from agentpost.server.a2a.routes import door

__all__ = ["door"]
