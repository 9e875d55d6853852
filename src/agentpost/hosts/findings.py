"""What `doctor` has to say about the connected hosts. No host is started for it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator

from agentpost.errors import Error
from agentpost.hosts import settings
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, all_connections
from agentpost.office.admin import health
from agentpost.office.desk.protocol import Desk
from agentpost.office.values.units import say_duration


def findings(desk: Desk, url: str) -> list[tuple[str, str]]:
    """Return each outage, and each problem of the connections to `url`, with its fix."""
    try:
        connected = [each for each in all_connections() if each.url == url or not each.agent]
    except Error as error:
        return [(error.message, error.hint)]
    stuck = desk.call(health.stuck)
    unheard = {each.agent for each in stuck.unheard}
    found = list(dict.fromkeys(fault for each in connected for fault in _faults(each)))
    found += map(_outage, stuck.down)
    for name in (each.agent for each in connected if each.agent in unheard):
        fix = f"Keep this running: agentpost run --as {name}"
        found.append((f"{name} is connected and has mail, but nothing wakes its host.", fix))
    return found


def _outage(down: health.Down) -> tuple[str, str]:
    why = f" The last failure: {down.reason}" if down.reason else ""
    return (
        f"{down.agent} has been down for {say_duration(down.seconds)}.{why}",
        "Its mail is kept, and is tried again by itself. If that is not enough, fix its host, as "
        f"by logging in again. To try it now: agentpost resume {down.agent}",
    )


def _faults(connection: Connection) -> Iterator[tuple[str, str]]:
    agent, host = connection.agent, host_of(connection)
    words = ["agentpost", "connect", connection.host]
    if agent:
        words += ["--as", agent, "--folder", connection.folder]
    who = agent or f"the terminals of {host.title}"
    again = shlex.join([*words, "--profile", connection.profile] if connection.profile else words)
    if agent and not os.path.isdir(connection.folder):
        fix = f"Put it back, or: agentpost disconnect --as {agent}"
        yield f"{agent} is woken in {connection.folder}, which is gone.", fix
    elif not os.access(connection.program, os.X_OK):
        fix = f"Install it ({host.install}), then: {again}"
        whose = f"{agent}'s " if agent else ""
        yield f"{whose}{host.title} is no longer at {connection.program}.", fix
    else:
        try:
            changes, _ = settings.plan(connection.edits, host.edits())
        except Error as error:
            yield f"{agent or host.title}: {error.message}", "Fix the file."
            return
        for change in changes:
            yield f"{change.file} is out of date for {who}.", f"Connect again: {again}"
        yield from host.problems()
