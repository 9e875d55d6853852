"""One agent's client of the post office, which the parts of the bridge share."""

from __future__ import annotations

import contextlib
import copy
import os
from collections.abc import Callable
from typing import Concatenate, Self

from agentpost.client import address
from agentpost.compat.bridge.errors import translating
from agentpost.errors import Invalid, Refused
from agentpost.office.agents import directory
from agentpost.office.desk.protocol import P, R
from agentpost.office.desk.threads import to_the_end
from agentpost.office.engine.transaction import Transaction


class AgentClient:
    """Speaks as one agent, and raises only the bridge's errors.

    Making one registers the agent, and creates the post office if there is none.
    """

    def __init__(self, agent: str | None = None) -> None:
        with translating():
            self.url = address.resolve()
            self.desk = address.open_desk(self.url)
            agent = agent or os.environ.get("AGENTPOST_AGENT") or self._agent_of_token()
        self._join(agent or "main")

    def of(self, agent: str) -> Self:
        """Return the client of another agent in the same post office."""
        if agent == self.name:
            return self
        other = copy.copy(self)
        other._join(agent)
        return other

    def call(
        self, operation: Callable[Concatenate[Transaction, P], R], /, *a: P.args, **k: P.kwargs
    ) -> R:
        """Run an operation as this agent."""
        with translating():
            return self.desk.call(operation, *a, **k)

    async def run(
        self, operation: Callable[Concatenate[Transaction, P], R], /, *a: P.args, **k: P.kwargs
    ) -> R:
        """Run an operation as this agent, without blocking the event loop."""
        return await to_the_end(lambda: self.call(operation, *a, **k))

    def _agent_of_token(self) -> str | None:
        if address.is_remote(self.url):
            with contextlib.suppress(Invalid):  # An operator's token may name no one.
                return self.desk.speaking_as(None).call(directory.whoami).name
        return None

    def _join(self, agent: str) -> None:
        with translating():
            name = directory.joinable(agent)
            try:
                self.name = self.desk.speaking_as(None).call(directory.join, name).name
            except Refused as refusal:
                if (owner := self._agent_of_token()) is None:
                    raise
                raise Refused(
                    f"The token is {owner}'s, and cannot speak as {name}.",
                    f"Speak as {owner}, or set AGENTPOST_TOKEN to a token for {name}.",
                    code=refusal.code,
                ) from None
        self.desk = self.desk.speaking_as(self.name)
