"""The `mailbox-ops` command: the very code that the skill's script runs."""

from importlib import import_module

__all__ = ["main"]

main = import_module("agentpost.skills.mailbox-ops.scripts.rolefiles.command").main
