"""Shows what `connect` and `disconnect` have changed in a host's settings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from agentpost.cli.options import Arguments

if TYPE_CHECKING:
    from agentpost.hosts.connection import Connection
    from agentpost.hosts.settings import Change


def lines(changes: Sequence[Change], dry_run: bool, removes: bool = False) -> list[str]:
    """Return a line for each file, which says what it gets, or what the change `removes`."""
    if not changes:
        return ["Its settings need no change."]
    found = ["It would change:" if dry_run else "Changed:"]
    verb = ("takes out " if dry_run else "took out ") if removes else ""
    for change in changes:
        found.append(f"  {change.file}: {verb}{', '.join(change.what)}")
        if change.private:
            found.append(
                "    It holds the post office's token or password, so only you may read it."
            )
        if change.backup:
            found.append(f"    Your changes to it cannot stay. Backup: {change.backup}")
    return found


def as_json(
    connection: Connection, changes: Sequence[Change], arguments: Arguments
) -> dict[str, object]:
    """Return the connection and its changes as `--json` prints them."""
    shown = ("agent", "host", "profile", "folder", "mail_tools_only", "approvals", "senders")
    files = [
        {"file": str(each.file), "what": each.what, "backup": each.backup and str(each.backup)}
        for each in changes
    ]
    value = {name: getattr(connection, name) for name in (*shown, "command")}
    value |= asdict(connection.role) | {"env": sorted(connection.role.env)}  # Values may be keys.
    return value | {"changes": files, "dry_run": arguments.dry_run}
