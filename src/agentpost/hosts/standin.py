"""Wakes an OpenClaw agent for one message when nothing listens, whether it is connected or not."""

from __future__ import annotations

from pathlib import Path

from agentpost.client import address
from agentpost.hosts import connecting, connection
from agentpost.hosts.waker import Options, Waker


def wake_once(url: str, agent: str, message_id: str) -> None:
    """Claims the message if it is due, runs one turn, and posts the answer or fails the claim.

    Mail that comes meanwhile is handled too. OpenClaw's settings are not changed. Raises
    `Unavailable` if OpenClaw is not installed.
    """
    url = address.resolve(url)
    found = connection.load(connection.state_of(url, agent)) or connecting.describe(
        "openclaw", url, agent, folder=Path.cwd(), profile=agent
    )
    Waker(found, Options(once=True, only=message_id)).run()
