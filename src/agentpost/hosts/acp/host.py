"""Any agent that speaks ACP. Each session is given the mail tools, so no setting changes."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import tempfile
import threading
from dataclasses import astuple
from pathlib import Path
from typing import ClassVar

from agentpost.client.address import open_desk
from agentpost.errors import Invalid, Unavailable
from agentpost.hosts import settings
from agentpost.hosts.acp.transcript import Transcript
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host
from agentpost.hosts.program import Cutoff, Interrupted, Outage, TurnFailed
from agentpost.hosts.settings import Edit
from agentpost.hosts.turn import Turn, Usage
from agentpost.worker import approvals, woken


class Acp(Host):
    """Started anew for each turn, by the user's command or its usual one."""

    title = "an ACP agent"
    install = "see its own documentation"
    usual_command: ClassVar[tuple[str, ...]] = ()
    variables: ClassVar[tuple[str, ...]] = ()
    # Files and skills, as the programs behind most agents mention them.
    triggers: ClassVar[re.Pattern[str] | None] = re.compile(r"(?<![A-Za-z0-9])@(?=\S)|\$(?=[\w-])")
    several = ""
    powers = "whatever its own settings allow without asking"
    least_powers = None
    how_to_limit = "Limit its tools in its own settings."
    unable = "By default it cannot do what it would ask you about. Grant that in its own settings."
    can_ask = True
    #: What to check if it opens a session without the mail tools.
    without_tools: ClassVar[str] = "It must start the MCP servers that a session is given."
    #: Whether a turn is cancelled over the protocol before the program is ended.
    takes_cancel: ClassVar[bool] = True
    #: What its environment must hold.
    environment: ClassVar[dict[str, str]] = {}
    transcript: ClassVar[type[Transcript]] = Transcript

    def profile(self) -> str:
        """It has none."""
        if self.connection.profile:
            raise Invalid(
                f"{self._name()} needs no profile: any number of agents can share a folder.",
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
        with (
            tempfile.TemporaryDirectory(prefix="agentpost-") as scratch,
            woken.begin(Path(scratch, "turn"), "", ()) as trial,
        ):
            try:
                self.turn(Turn("", None, True, Cutoff(), trial))
            except TurnFailed as error:
                hint = "Nothing was changed. Mend that, then connect again."
                raise Unavailable(error.message, hint, code="not_registered") from None

    def turn(self, turn: Turn) -> str:
        """Runs the agent for one prompt."""
        from agentpost.hosts.acp.conversation import Conversation, Setup

        connection = self.connection
        transcript = self.transcript(self._stated(turn.session) if turn.session else None)
        setup = Setup(
            title=self._name(),
            folder=connection.folder,
            server=self.server,
            without_tools=self.without_tools,
            triggers=self.triggers,
            takes_cancel=self.takes_cancel,
            transcript=transcript,
            decide=lambda tool, action, stop: self._decide(turn, tool, action, stop),
            on_total=self._note_total,
        )
        conversation = Conversation(setup, turn)
        command = (connection.program, *(connection.command or self.usual_command)[1:])
        try:
            output = self._run_turn(
                turn, *command, input=conversation.talk, session_in=None, **self.environment
            )
            return conversation.answer(output.status, self._without_secrets(output.err))
        except TurnFailed as error:
            if transcript.has_begun:
                raise
            if turn.is_new and turn.session:
                turn.reported = Usage(0)
            if isinstance(error, Interrupted) and not isinstance(error, Outage):
                words = "It was stopped at the timeout, and its model had not said a word."
                raise failure(self._name(), words, is_outage=True) from None
            raise

    def opener(self, session: str) -> list[str]:
        """The protocol does not say."""
        return []

    def used_by(self, session: str) -> Usage | None:
        """What the agent has stated in all of the session's turns."""
        return self._stated(session)

    def tools(self) -> str:
        """Agents name them in many ways."""
        return "The mail tools are send, ask, read and so on, of the MCP server agentpost."

    def _name(self) -> str:
        return self.title if self.usual_command else Path(self.connection.program).name

    def _decide(
        self, turn: Turn, tool: str, action: approvals.Action, stop: threading.Event
    ) -> approvals.Decision:
        connection = self.connection
        with contextlib.closing(open_desk(connection.url, connection.token)) as desk:
            own = desk.speaking_as(connection.agent)
            return approvals.decide(own, turn.woken, tool, action, stop)

    def _stated(self, session: str) -> Usage | None:
        try:
            return Usage(*json.loads(self._total_file(session).read_bytes()))
        except FileNotFoundError:
            return None

    def _note_total(self, session: str, total: Usage) -> None:
        settings.write(self._total_file(session), json.dumps(astuple(total)).encode())

    def _total_file(self, session: str) -> Path:
        return Path(
            self.connection.state, "usage", hashlib.sha256(session.encode()).hexdigest()[:24]
        )
