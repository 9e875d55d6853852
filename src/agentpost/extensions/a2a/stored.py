"""A2A's table, as it is exported, imported and pruned."""

from __future__ import annotations

from agentpost.office.admin.tables import Id, Name, TableRecord


class A2ARequest(TableRecord, frozen=True, tag="a2a_request"):
    """A message that is part of an A2A task."""

    table = "a2a_requests"
    pruned_with = "message"

    message: Id
    task: Id
    client: Name
    agent: Name
    context: str
