"""Decides which post office a terminal belongs to, and whether it is a named agent there."""

from __future__ import annotations

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from agentpost.client import address, project, repository
from agentpost.errors import Refused
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, all_connections, load
from agentpost.hosts.host import ATTACH, Host
from agentpost.office.values import marks, names
from agentpost.text import decode


@dataclass(frozen=True)
class Place:
    """A terminal's post office, and the `named` agent that it is if that has no terminal yet.

    It `takes_over` from one that the agent has. Otherwise it may have an `own_address`, which
    `senders` may wake. The `colleagues` are a team's agents, whose sessions it may have resumed.
    A session here that is no terminal, such as `claude -p`, speaks as the agent `speaker`.
    """

    url: str
    token: str = ""
    named: Connection | None = None
    speaker: Connection | None = None
    takes_over: bool = False
    own_address: bool = True
    senders: tuple[str, ...] = ()
    colleagues: tuple[Connection, ...] = ()


def host_at(settings: str | Path) -> Host | None:
    """Return the host whose hooks and tools name this folder, unless it has been disconnected."""
    if found := load(Path(settings)):
        return host_of(found)
    hosts = map(host_of, all_connections(Path(settings).parent))
    return next((host for host in hosts if host.terminal_settings == str(settings)), None)


def is_ours() -> bool:
    """Return whether a post office has started this process, which then is in no terminal."""
    return bool(os.environ.get("AGENTPOST_WOKEN") or marks.of_this_process())


def place_of(host: Host, folder: Path, profile: str = "") -> Place:
    """Return the place of a terminal in this folder, or raise if it has none.

    The nearest connected folder decides, and then AGENTPOST_AGENT. Codex's background server gives
    every terminal the variables of the first, so they must not count for more than the folder.
    """
    attached = load(Path(state)) if (state := os.environ.get(ATTACH)) else None
    if attached and attached.host == host.connection.host:
        return Place(attached.url, attached.token, attached, attached, takes_over=True)
    everyone = [
        each
        for each in all_connections(Path(host.terminal_settings).parent)
        if each.host == host.connection.host
        and host_of(each).terminal_settings == host.terminal_settings
    ]
    unnamed = next((each for each in everyone if not each.agent), None)
    named = [each for each in everyone if each.agent and host_of(each).covers(folder, profile)]
    above = [each.folder for each in named if profile or folder.is_relative_to(each.folder)]
    nearest = [each for each in named if each.folder == max(above, key=len, default=None)]
    if agent := _agent_among(nearest or ([] if unnamed else named)):
        # Settings that hold for every folder must not draw an agent's work into another project.
        is_there = bool(nearest) or not host.shares_settings
        return Place(
            agent.url,
            agent.token,
            named=agent if is_there else None,
            speaker=agent,
            own_address=unnamed is not None,
            senders=unnamed.senders if unnamed else (),
        )
    url = os.environ.get("AGENTPOST_URL") or (unnamed.url if unnamed else "")
    url = url or project.post_office(str(folder)) or (nearest[0].url if nearest else "")
    if not (unnamed or any(each.url == address.resolve(url) for each in named if url)):
        raise Refused(
            f"This terminal is not one of the agents that are connected to {host.title}.",
            f"To give every terminal an address: agentpost connect {host.connection.host}",
            code="no_address",
        )
    url = address.resolve(url or address.DEFAULT)
    return Place(
        url,
        own_address=unnamed is not None,
        token=unnamed.token if unnamed and unnamed.url == url else "",
        senders=unnamed.senders if unnamed else (),
        colleagues=tuple(each for each in named if each.url == url and not is_narrowed(each)),
    )


def before_team(host: Host, folder: Path) -> Place | None:
    """Return where the folder's terminals were before it had a team file, if it has one now."""
    unnamed = load(Path(host.terminal_settings))
    if not unnamed or unnamed.url or os.environ.get("AGENTPOST_URL"):
        return None
    if project.folder_of(str(folder)) is None:
        return None
    return Place(address.resolve(address.DEFAULT), senders=unnamed.senders)


def _agent_among(candidates: list[Connection]) -> Connection | None:
    """Return the agent that a terminal is taken for. A team's agent must be asked for by name."""
    wanted = names.fold(os.environ.get("AGENTPOST_AGENT", ""))
    chosen = next((each for each in candidates if names.fold(each.agent) == wanted), None)
    if chosen:
        return None if is_narrowed(chosen) else chosen
    in_order = sorted(candidates, key=lambda each: (*each.sharers, each.state).index(each.state))
    return next((each for each in in_order if not (is_narrowed(each) or is_of_team(each))), None)


def is_narrowed(connection: Connection) -> bool:
    """Return whether the agent has fewer rights than a terminal would give it."""
    return connection.mail_tools_only or connection.role.limits_rights()


def is_of_team(connection: Connection) -> bool:
    """Return whether the agent is in a team file that `up` has accepted."""
    for team in project.accepted_teams():
        if team.url == connection.url:
            listed = tomllib.loads(decode(team.content, project.FILE)).get("agents", {})
            if names.fold(connection.agent) in map(names.fold, listed):
                return True
    return False


def project_of(folder: Path) -> str:
    """Return what all work trees of the folder's repository have in common, or else the folder."""
    tree = next(repository.work_trees(str(folder)), None)
    return tree.shared if tree else str(folder)
