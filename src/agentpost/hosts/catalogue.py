"""The hosts that agentpost knows, by the name of their command."""

from __future__ import annotations

from agentpost.hosts.adapters.claude import Claude
from agentpost.hosts.adapters.codex import Codex
from agentpost.hosts.adapters.hermes import Hermes
from agentpost.hosts.adapters.openclaw import OpenClaw
from agentpost.hosts.connection import Connection
from agentpost.hosts.host import Host

HOSTS: dict[str, type[Host]] = {
    "openclaw": OpenClaw,
    "hermes": Hermes,
    "claude": Claude,
    "codex": Codex,
}


def host_of(connection: Connection) -> Host:
    """The host in which the connected agent lives."""
    return HOSTS[connection.host](connection)
