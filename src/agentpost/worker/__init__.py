"""Serves an agent's mail with a handler, and runs child processes for it."""
