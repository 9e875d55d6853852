"""Which session of an agent a person has taken over with `attach`.

That is a fact about a process on this machine, which must end with it and outlast a laptop's
sleep. So it is a note under a file lock, and no row with a lease.
"""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path

from agentpost.client.live_notes import Board
from agentpost.errors import Refused
from agentpost.hosts.connection import Connection
from agentpost.hosts.program import Stopped


class TakenOver(Stopped):
    """The turn was ended because a person wants its session."""


class Takeover:
    """Of one connected agent. Sessions are named by their ids in the post office."""

    def __init__(self, connection: Connection) -> None:
        self._agent, self._board = connection.agent, Board(Path(connection.state, "attached"))

    def sessions(self) -> list[str]:
        """The sessions that no turn may use at this moment."""
        return self._board.read()

    def of(self, session: str) -> AbstractContextManager[None]:
        """Keeps turns out of the session for the length of a block."""
        return self._board.posting(session, self._refuse_second)

    def _refuse_second(self, others: list[str]) -> None:
        if others:
            raise Refused(
                f"{self._agent} is attached in another terminal.",
                "Go on there, or leave that first.",
                code="wrong_state",
            )
