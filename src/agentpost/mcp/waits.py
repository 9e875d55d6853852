"""How long a tool may wait: less than its client does, or the model never sees the result."""

from __future__ import annotations

import re

from agentpost.mcp.sdk import Origin

LONGEST_WAIT = 50
"""Seconds. OpenClaw, and the official TypeScript client, give a tool 60."""
_UNKNOWN_CLIENTS_WAIT = 25
"""CrewAI gives a tool 30."""
_UNNAMED = (None, "mcp")
"""The official Python client is `mcp` to all servers, unless a framework names it. Few do."""
_SHARE = 0.8
_SHORTEST_WAIT = 1.0


class Waits:
    """The longest wait for each client of a server."""

    def __init__(self) -> None:
        self._longest = float(LONGEST_WAIT)

    def longest(self, origin: Origin, *, woken: bool) -> float:
        """Return how many seconds a tool may wait.

        A `woken` client is always a host that we know.
        """
        if origin.client in _UNNAMED and not (origin.modern or woken):
            # Version 1 of that client gives up in silence. Mail taken after that is never seen.
            return min(self._longest, _UNKNOWN_CLIENTS_WAIT)
        return self._longest

    def note_cancellation(self, origin: Origin, reason: str, waited: float) -> None:
        """Shorten the waits for a client that has timed out, as the OpenAI Agents SDK does at 5 s.

        This is not done over HTTP, where one client would shorten the waits of all.
        """
        if origin.http is None and re.search("timed? ?out", reason, re.IGNORECASE):
            self._longest = min(self._longest, max(round(waited * _SHARE), _SHORTEST_WAIT))
