"""The hosts that agentpost knows, by the name of their command."""

from __future__ import annotations

from agentpost.hosts.acp.host import Acp
from agentpost.hosts.adapters.claude import Claude
from agentpost.hosts.adapters.codex import Codex
from agentpost.hosts.adapters.gemini import Gemini
from agentpost.hosts.adapters.hermes import Hermes
from agentpost.hosts.adapters.openclaw import OpenClaw
from agentpost.hosts.adapters.opencode import OpenCode
from agentpost.hosts.adapters.qwen import Qwen
from agentpost.hosts.connection import Connection
from agentpost.hosts.host import Host

HOSTS: dict[str, type[Host]] = {
    "openclaw": OpenClaw,
    "hermes": Hermes,
    "claude": Claude,
    "codex": Codex,
    "opencode": OpenCode,
    "gemini": Gemini,
    "qwen": Qwen,
    "acp": Acp,
}


def canonical(name: str) -> str:
    """A host's name as a user typed it, in the form that `HOSTS` would have."""
    name = name.lower()
    return next((known for known, host in HOSTS.items() if name in host.aliases), name)


def host_of(connection: Connection) -> Host:
    """The host in which the connected agent lives."""
    return HOSTS[connection.host](connection)
