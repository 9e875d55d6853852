"""`connect` and `disconnect` with no name, which are about all terminals of a host."""

from __future__ import annotations

import contextlib
import os
from dataclasses import replace
from pathlib import Path

from agentpost.cli import changed_files, options, output, roles
from agentpost.cli.options import Arguments
from agentpost.client import address
from agentpost.errors import NotFound, Refused
from agentpost.hosts import connecting, connection
from agentpost.hosts.catalogue import HOSTS, host_of
from agentpost.hosts.connection import Connection
from agentpost.hosts.role import Role
from agentpost.office.desk.local import LocalDesk

_FOR_AN_AGENT = ("about", "mail_tools_only", "approvals", "approval_timeout")


def connect(arguments: Arguments) -> None:
    """Set the host up so that each of its terminals gets an address."""
    is_for_agent = any(getattr(arguments, name) is not None for name in _FOR_AN_AGENT)
    if is_for_agent or arguments.folder != Path() or roles.chosen(arguments, Role()) != Role():
        raise options.Usage(
            "These options are for a named agent. A terminal has your own folder and permissions.",
            "Add --as NAME, or leave them out.",
        )
    given = arguments.url or os.environ.get("AGENTPOST_URL")
    new = connecting.describe(
        arguments.host,
        address.resolve(given) if given else "",
        "",
        folder=Path.home(),
        profile=arguments.profile or "",
        command=arguments.command,
    )
    kept = connection.load(Path(new.state))
    senders = kept.senders if kept else ()
    new = replace(new, senders=senders if arguments.senders is None else tuple(arguments.senders))
    changes = connecting.connect(new, None, dry_run=True)
    if not arguments.dry_run:
        _open_post_office(new.url)
        changes = connecting.connect(new, None) + connecting.update_installation(new)
    will = "would have" if arguments.dry_run else "has"
    lines = [
        f"Every terminal of {connecting.place_of(new)} that you open from now on {will} an "
        f"address, such as {new.host}-shop.",
        "",
        *changed_files.lines(changes, arguments.dry_run),
        "",
        *filter(None, _advice(new)),
    ]
    output.show(arguments.json, changed_files.as_json(new, changes, arguments), "\n".join(lines))


def disconnect(arguments: Arguments) -> None:
    """Take back `connect`."""
    old = _connected(arguments.host, arguments.profile)
    changes = connecting.remove(old, dry_run=arguments.dry_run)
    verb = "would get" if arguments.dry_run else "get"
    lines = [f"Terminals of {connecting.place_of(old)} {verb} no more addresses. Mail stays.", ""]
    lines += changed_files.lines(changes, arguments.dry_run, removes=True)
    output.show(arguments.json, changed_files.as_json(old, changes, arguments), "\n".join(lines))


def _open_post_office(url: str) -> None:
    """Make this folder's post office, so that `agents` and `doctor` work before any terminal."""
    try:
        desk = address.open_desk(url or None)
    except Refused:  # The folder's team is not set up, and `up` will make its post office.
        return
    with contextlib.closing(desk):
        if isinstance(desk, LocalDesk):
            desk.store.create()


def _connected(host: str, profile: str | None) -> Connection:
    """Return the host's connection. Of several, that is the one which this environment means."""
    everyone = [each for each in connection.all_connections() if each.host == host]
    found = [each for each in everyone if not each.agent and profile in (None, each.profile)]
    if len(found) > 1:
        meant = connecting.describe(host, "", "", folder=Path.home(), profile=profile or "")
        found = [each for each in found if each.state == meant.state]
    if found:
        return found[0]
    named = next((each.agent for each in everyone if each.agent), "NAME")
    raise NotFound(
        f"The terminals of {HOSTS[host].title if host in HOSTS else host} are not connected.",
        f"To disconnect a named agent: agentpost disconnect --as {named}",
        code="not_connected",
    )


def _advice(new: Connection) -> list[str]:
    senders = ", ".join("anyone" if name == "*" else name for name in new.senders)
    where = f"the post office at {address.open_desk(new.url).location}" if new.url else ""
    return [
        f"Each one uses {where or 'the post office of its folder'}, and needs no `run`.",
        "A terminal has your permissions, so only these wake it: persons, other terminals, and "
        "the answers to its own requests.",
        f"Also: {senders}." if senders else "To let other agents wake it, add --from NAMES.",
        *host_of(new).advice(),
        'Open two terminals, and tell one: "ask the other terminal …"',
    ]
