"""The terminals' table, as it is backed up. It means nothing in an export."""

from __future__ import annotations

from agentpost.office.admin.tables import Count, Name, Short, TableRecord, Time


class Terminal(TableRecord, frozen=True, tag="terminal"):
    """A terminal that a person has open, or whose session may be resumed."""

    table = "terminals"
    backup_only = True

    agent: Name
    machine: Short
    handle: Short
    pid: Count
    session: Short | None
    project: str
    senders: str
    wakeable: bool
    seen_at: Time
    watcher: Short
    claims: str
    turn: Short | None
    reminded: Count
    corrected: int
    failures: Count
    quiet_until: int
    introduced: Short
