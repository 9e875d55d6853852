"""The mail tools as a terminal has them. Each call speaks for the terminal that makes it."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from agentpost.errors import Error, Refused
from agentpost.hosts.terminal_host import TerminalHost
from agentpost.hosts.terminals import places
from agentpost.hosts.terminals.terminal import Terminal, agents_desk, locate
from agentpost.mcp.results import Result
from agentpost.mcp.sdk import Origin
from agentpost.mcp.tools import Tools
from agentpost.mcp.turn import Turn
from agentpost.office.desk.protocol import Desk

Speaker = Terminal | Desk
"""Who makes a call: a terminal, or else a named agent's desk."""

_WRITING = ("send", "ask", "reply")


class TerminalTools(Tools):
    """The tools for whichever speaker `speaker_of` finds behind a call."""

    def __init__(
        self,
        speaker_of: Callable[[Origin], Speaker],
        on_error: Callable[[Error], None] = lambda _: None,
    ) -> None:
        super().__init__(lambda origin: self._find(origin)[0], on_error)
        self._speaker_of, self._turn = speaker_of, Turn.of_environment()
        self._turns: dict[tuple[str, str], Turn] = {}

    async def speaker(self, origin: Origin) -> tuple[Desk, Turn]:
        return await asyncio.to_thread(self._find, origin)

    async def call_tool(
        self, origin: Origin, id: object, name: str, arguments: Mapping[str, Any]
    ) -> Result:
        result = await super().call_tool(origin, id, name, arguments)
        if name in _WRITING and not result["isError"]:
            sent = json.loads(result["content"][0]["text"])["id"]
            await asyncio.to_thread(self._note_thread, origin, sent)
        return result

    def _find(self, origin: Origin) -> tuple[Desk, Turn]:
        terminal = self._speaker_of(origin)
        if not isinstance(terminal, Terminal):
            return terminal, self._turn
        found = terminal.refresh()
        if not (found and found.watcher):  # Nothing reports its turns, so leases are as usual.
            return terminal.desk, self._turn
        whose = terminal.desk.location, terminal.address
        turn = self._turns.get(whose)
        if turn is None or turn.claim != found.turn:
            turn = Turn(found.turn, on_hold=lambda claim: _hold(terminal, claim), in_terminal=True)
            self._turns[whose] = turn
        return terminal.desk, turn

    def _note_thread(self, origin: Origin, id: str) -> None:
        with contextlib.suppress(Error):  # The mail is sent, and must not be sent again.
            if isinstance(terminal := self._speaker_of(origin), Terminal):
                terminal.note_thread(id)


def _hold(terminal: Terminal, claim: str) -> None:
    with contextlib.suppress(Error):  # Then the claim has an ordinary lease.
        terminal.hold(claim)
        terminal.note_thread(claim)


class Callers:
    """Finds who calls the MCP server that a host has started with these `settings`.

    A terminal is opened by its host's hooks. If they have not done so, as in `claude -p`, the
    session is its folder's named agent, or else gets an address that cannot be woken.
    """

    def __init__(self, settings: str, pid: int) -> None:
        self._settings, self._pid = settings, pid
        self._opened: list[Terminal] = []

    def __call__(self, origin: Origin) -> Speaker:
        """Return the speaker, or raise an error that says why the session has no address."""
        host = places.host_at(self._settings)
        if places.is_ours() and (agent := os.environ.get("AGENTPOST_AGENT")):
            return agents_desk(os.environ.get("AGENTPOST_URL", ""), "", agent)
        if not isinstance(host, TerminalHost) or places.is_ours():
            raise Refused(
                "This session has no address.",
                "Its host is no longer connected, or `agentpost run` has started it.",
                code="no_address",
            )
        session, folder = host.calling_session(origin.meta), host.session_folder()
        key = host.terminal_key(session, self._pid)
        place = locate(host, key, folder)
        if terminal := Terminal.find(host, key, place):
            return terminal
        if place.speaker:
            return agents_desk(place.url, place.token, place.speaker.agent)
        terminal = Terminal.open(
            host, key, folder=folder, pid=self._pid, session=session, wakeable=False, place=place
        )
        self._opened.append(terminal)
        return terminal

    def close(self) -> None:
        """Close the terminals that only the tools have known of."""
        for terminal in self._opened:
            with contextlib.suppress(Error):
                if (found := terminal.refresh()) and not found.watcher:
                    terminal.close()
