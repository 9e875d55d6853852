"""Tells the post office what a connected agent runs in, for `agents` and the dashboard."""

from __future__ import annotations

from agentpost.hosts.connection import Connection
from agentpost.office.agents import profiles
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import validation


def publish(desk: Desk, connection: Connection) -> None:
    """States the connection's host, model, folder and role. Its variables may be secret."""
    role = profiles.Role(
        agent=connection.agent,
        instructions=connection.role.instructions,
        may_edit=connection.role.may_edit,
        may_run=connection.role.may_run,
        mail_tools_only=connection.mail_tools_only,
        approvals=connection.approvals,
    )
    desk.speaking_as(connection.agent).call(
        profiles.set_profile,
        connection.host,
        connection.role.model,
        validation.note(connection.folder),
        role,
    )


def withdraw(desk: Desk, connection: Connection) -> None:
    """Takes back what `publish` has stated."""
    desk.speaking_as(connection.agent).call(profiles.set_profile)
