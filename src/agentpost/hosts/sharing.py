"""Agents that share one set of a host's settings, and which of them a terminal is.

Claude Code has one set for a repository with all of its work trees, and Codex one for all folders.
So the settings name only the first connection, and the tools and hooks that they start look here.
"""

from __future__ import annotations

import os
from pathlib import Path

from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, load
from agentpost.office.values import names


def collide(one: Connection, other: Connection) -> bool:
    """Whether their host could not tell the two agents apart."""
    if one.host != other.host:
        return False
    if share(one, other):
        return one.folder == other.folder and one.url != other.url  # Their names could be the same.
    ours, theirs = host_of(one).scope(), host_of(other).scope()
    return ours.is_relative_to(theirs) or theirs.is_relative_to(ours)


def share(one: Connection, other: Connection) -> bool:
    """Whether the two have the same settings, of a kind that can serve several agents."""
    host = host_of(one)
    return (
        one.host == other.host and host.shares_settings and host.scope() == host_of(other).scope()
    )


def sharers(*connections: Connection) -> list[Connection]:
    """These connections and all that share their settings, the earliest first."""
    known = {each.state: each for each in connections}
    states = dict.fromkeys(state for each in connections for state in each.sharers or [each.state])
    return [found for state in states if (found := known.get(state) or load(Path(state)))]


def speaker(named: Connection) -> Connection:
    """The connection of the session that has started this process, whose settings say `named`.

    The nearest folder decides, and then AGENTPOST_AGENT. Codex's background server gives every
    terminal the variables of the first, so they must not count for more than the folder.
    """
    everyone, folder = sharers(named), host_of(named).session_folder()
    above = [each.folder for each in everyone if folder.is_relative_to(each.folder)]
    nearest = [each for each in everyone if each.folder == max(above, key=len, default=None)]
    candidates, name = nearest or everyone, names.fold(os.environ.get("AGENTPOST_AGENT", ""))
    return next((each for each in candidates if names.fold(each.agent) == name), candidates[0])
