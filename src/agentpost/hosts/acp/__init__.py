"""Wakes any agent that speaks the Agent Client Protocol. Only `conversation` imports its SDK."""
