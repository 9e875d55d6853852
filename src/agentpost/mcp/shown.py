"""Answers and notices that a result shows, and that are finished without a call by the model."""

from __future__ import annotations

import contextlib

from agentpost.errors import Error
from agentpost.mcp.turn import Turn
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import claims
from agentpost.office.turns import acknowledging, deferring


class Shown:
    """The claims on such mail. They last until the client is known to have the result.

    `serves` is the claim on the reader's own request, if that waits for this mail. In a woken turn,
    the worker settles what is still claimed when the turn ends.
    """

    def __init__(
        self, desk: Desk, turn: Turn, held: tuple[str, ...], serves: str | None = None
    ) -> None:
        self._desk, self._turn, self._held, self._serves = desk, turn, held, serves
        self._is_finished = self._was_last = False
        for claim in held:
            turn.hold(claim)

    def finish(self) -> None:
        """Finish the mail, now that the client is known to have the result."""
        if self._is_finished:
            return
        if not self._serves:
            self._desk.call(claims.done, self._held)
        elif self._desk.call(acknowledging.acknowledge, self._held[0]):
            self._was_last = True
            self._turn.hold(self._serves)
        self._is_finished = True

    def put_back(self) -> None:
        """Return the mail to the inbox, even after `finish`, because the model never saw it."""
        for claim in self._held:
            self._turn.drop(claim)
            self._desk.call(acknowledging.take_back_acknowledgement, claim)
        if self._was_last and self._serves:
            with contextlib.suppress(Error):  # The request may have ended since.
                self._desk.call(deferring.defer, self._serves)
        self._desk.call(claims.give_back, self._held)
