"""Any agent that speaks ACP. Each session is given the mail tools, so no setting changes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from agentpost.errors import Invalid, Unavailable
from agentpost.hosts.acp.launch import Launch
from agentpost.hosts.driver import Driver
from agentpost.hosts.host import Host
from agentpost.hosts.program import TurnFailed
from agentpost.hosts.settings import Edit


class Acp(Host):
    """Started by the user's command or its usual one."""

    title = "an ACP agent"
    install = "see its own documentation"
    usual_command: ClassVar[tuple[str, ...]] = ()
    variables: ClassVar[tuple[str, ...]] = ()
    # Files and skills, as the programs behind most agents mention them.
    triggers: ClassVar[re.Pattern[str] | None] = re.compile(r"(?<![A-Za-z0-9])@(?=\S)|\$(?=[\w-])")
    several = ""
    no_terminals = "The protocol reaches only the sessions that agentpost itself has started."
    powers = "whatever its own settings allow without asking"
    least_powers = None
    how_to_limit = "Limit its tools in its own settings."
    unable = "By default it cannot do what it would ask you about. Grant that in its own settings."
    can_ask = True
    honours: ClassVar[tuple[str, ...]] = ("env",)
    cannot_honour: ClassVar[Mapping[str, str]] = {
        "model": "name the model in its command.",
        "may_edit": "the protocol cannot make an agent ask before it edits.",
        "may_run": "the protocol cannot make an agent ask before it runs a command.",
    }

    def profile(self) -> str:
        """It has none."""
        if self.connection.profile:
            raise Invalid(
                f"{self.name()} needs no profile: any number of agents can share a folder.",
                "Leave out --profile.",
                code="unknown_profile",
            )
        return ""

    def scope(self) -> Path:
        """Its own record, which it shares with no other agent."""
        return Path(self.connection.state)

    def edits(self) -> list[Edit]:
        """None are needed."""
        return []

    def has_tools(self) -> bool:
        """Each session is given them."""
        return True

    def verify(self) -> None:
        """Opens a session, which calls no model."""
        from agentpost.hosts.turns.trial import open_once

        try:
            open_once(self)
        except TurnFailed as error:
            words = self.without_secrets(error.message)
            hint = "Nothing was changed. Fix that, then connect again."
            raise Unavailable(words, hint, code="not_registered") from None

    def driver(self) -> Driver:
        """Keeps one process of the agent for each open session."""
        # Hooks load this module too, and must not pay for the drivers.
        from agentpost.hosts.acp.driver import AcpDriver

        return AcpDriver(self._launch())

    def opener(self, session: str) -> list[str]:
        """The protocol does not say."""
        return []

    def tools(self) -> str:
        """Agents name them in many ways."""
        return "The mail tools are send, ask, read and so on, of the MCP server agentpost."

    def name(self) -> str:
        """Its title if it is one that we know, and else the name of its program."""
        return self.title if self.usual_command else Path(self.connection.program).name

    def _launch(self) -> Launch:
        connection = self.connection
        command = (connection.program, *(connection.command or self.usual_command)[1:])
        return Launch(self.name(), command, self.process_environment(), connection)
