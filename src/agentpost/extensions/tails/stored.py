"""The table of turns' events, as it is backed up and pruned. An export leaves it out."""

from __future__ import annotations

from agentpost.office.admin.tables import Count, Id, Name, Short, TableRecord, Time


class TurnEventRecord(TableRecord, frozen=True, tag="turn_event"):
    """One thing that a turn has said or done."""

    table = "turn_events"
    pruned_with = "message"
    backup_only = True

    id: Id
    at: Time
    agent: Name
    message: Id
    token: Short
    request: Id
    upto: Count
    type: Short
    label: Short
    text: str
