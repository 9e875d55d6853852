"""Tells what one turn has used, from the running total that a host keeps for its session."""

from __future__ import annotations

import json

from agentpost.hosts.host import Host
from agentpost.hosts.turn import Turn, Usage


class Meter:
    """Made before a turn in the session `resumed`, or in a new one."""

    def __init__(self, host: Host, resumed: str | None) -> None:
        self._host, self._session = host, resumed
        self._before = self._total() if resumed else Usage(0)

    def used(self, turn: Turn) -> Usage | None:
        """What the turn has used, if the host has said."""
        self._session = self._session or turn.session
        after = self._total()
        added = after.since(self._before) if after and self._before else None
        # A host that is killed may not have brought its total up to date.
        stated = [each for each in (added, turn.reported) if each]
        return max(stated, key=lambda each: each.tokens, default=None)

    def note(self, session: str, claim: str) -> str:
        """What the next turn in `session` needs to account for this one, should we be killed."""
        self._session = self._session or session
        if session != self._session or not self._before:
            return ""
        return json.dumps([claim, self._before.tokens, self._before.usd])

    def since_note(self, note: str | None) -> tuple[str, Usage | None] | None:
        """The claim of the turn that left this note, and what has been used since it began."""
        if not (note and self._before):
            return None
        claim, tokens, usd = json.loads(note)
        return claim, self._before.since(Usage(tokens, usd))

    def _total(self) -> Usage | None:
        """Hosts keep it in files of their own, whose form may change with any release."""
        try:
            return self._host.used_by(self._session) if self._session else None
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None
