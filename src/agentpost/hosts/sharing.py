"""Connections that share one set of a host's settings.

Claude Code has one set for a repository with all of its work trees, and Codex one for all folders.
What they have in common stays in those settings until the last of them is disconnected.
"""

from __future__ import annotations

from pathlib import Path

from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, load


def collide(one: Connection, other: Connection) -> bool:
    """Return whether their host could not tell the two agents apart."""
    if one.host != other.host or not (one.agent and other.agent):
        return False
    if share(one, other):
        # The names of two post offices' agents could be the same.
        is_alike = one.folder == other.folder and one.url != other.url
        return is_alike and bool(host_of(one).several)
    ours, theirs = host_of(one).scope(), host_of(other).scope()
    return ours.is_relative_to(theirs) or theirs.is_relative_to(ours)


def share(one: Connection, other: Connection) -> bool:
    """Return whether the two have the same settings, of a kind that can serve several agents."""
    host = host_of(one)
    can_share = host.shares_settings or not (one.agent and other.agent)
    return one.host == other.host and can_share and host.scope() == host_of(other).scope()


def sharers(*connections: Connection) -> list[Connection]:
    """Return these connections and all that share their settings, the earliest first."""
    known = {each.state: each for each in connections}
    states = dict.fromkeys(state for each in connections for state in each.sharers or [each.state])
    return [found for state in states if (found := known.get(state) or load(Path(state)))]
