"""Connects agents that live in OpenClaw, Hermes Agent, Claude Code or Codex, and wakes them.

Nothing here is public: the commands `connect`, `disconnect` and `run` are the interface.
"""
