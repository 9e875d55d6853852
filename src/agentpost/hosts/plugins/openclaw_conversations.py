"""The link of our plugin in OpenClaw. It decides how long a conversation counts as a terminal.

    python -m agentpost.hosts.plugins.openclaw_conversations CONNECTION

OpenClaw's conversations never end. One is open from when its owner speaks in it, until someone
else does, or until it has been silent for a while. It opens again when the owner next speaks.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import json
import os
import sys
import threading
import time
from collections.abc import Coroutine
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from agentpost.errors import Error, Refused
from agentpost.extensions.terminals.turns import How
from agentpost.hosts import settings
from agentpost.hosts.adapters.openclaw import OpenClaw, waking
from agentpost.hosts.json_lines import Json
from agentpost.hosts.plugins.link import ORIGIN, Link, main
from agentpost.hosts.plugins.named_agent import NamedAgent
from agentpost.hosts.terminals.terminal import Terminal
from agentpost.mcp import relay
from agentpost.mcp.tools import failure

_HOUR = 3600
OPEN_FOR = 24 * _HOUR
OPEN_FOR_NAMED_AGENT = _HOUR
"""Shorter, since all of that agent's mail goes to its owner's chat meanwhile, and not to `run`."""
OPEN_WHILE_WAITING = 7 * 24 * _HOUR
"""For a conversation that waits for an answer, or has mail that it has not read."""
MOST_OPEN = 8
"""Beyond this many, the longest silent are closed, unless they wait for something."""
_CHECK_EVERY = 60.0
_now = time.time
_NO_ADDRESS = (
    "This conversation has no address. Only a direct chat with OpenClaw's owner has one: not a "
    "group, a scheduled job, or a chat with someone else."
)
_HOW_TO_GET_ONE = (
    "The owner is whoever commands.ownerAllowFrom names in openclaw.json. To let all of an agent's "
    "conversations write mail, the owner runs: agentpost connect openclaw --as NAME"
)


class _Heard(NamedTuple):
    """When the owner last spoke in a conversation, and whether that was through a chat app."""

    terminal: Json
    at: float
    in_chat_app: bool


@dataclass
class _Wake:
    """A turn with mail that the gateway has been asked for, and has not begun."""

    text: str
    stop: threading.Event = field(default_factory=threading.Event)


class Conversations(Link):
    """The open conversations of one process of OpenClaw, and the mail tools of all its others."""

    calls = (
        *Link.calls,
        "serve_gateway",
        "stranger_spoke",
        "owner_spoke_in_group",
        "session_ended",
    )

    def __init__(self, state: str) -> None:
        super().__init__(state)
        self._file = Path(state, "conversations.json")
        self._can_wake = False
        self._heard: dict[str, _Heard] = {}  # for each conversation that should be open
        self._saved: list[_Heard] = []
        self._wakes: dict[str, _Wake] = {}

    def serve_gateway(self) -> None:
        """Says that this process is the gateway, and opens what was open when that last ran."""
        # OpenClaw lets nothing that one of its agents has started start a turn.
        self._can_wake = os.environ.get("OPENCLAW_SHELL") != "exec"
        with contextlib.suppress(FileNotFoundError):
            self._saved = [_Heard(*each) for each in json.loads(self._file.read_bytes())]
            self._heard = {each.terminal["key"]: each for each in self._saved}
        threading.Thread(target=self._keep_reviewing, daemon=True).start()

    def before_turn(
        self, terminal: Json, prompt: str, by_person: bool = True, in_chat_app: bool = False
    ) -> str:
        """Opens the conversation, and returns what to show the model beside the prompt."""
        key = terminal["key"]
        opened = self.opened(terminal).terminal
        opened.session_is(key)  # It is introduced in each turn, as OpenClaw keeps no added text.
        if wake := self._wakes.pop(key, None):
            if wake.text in prompt:
                return opened.introduction()
            wake.stop.set()  # The owner was first. Their turn is told of the mail.
            opened.turn_ended("interrupted")
        if by_person:
            self._heard[key] = _Heard(terminal, _now(), in_chat_app)
            self._review()
        return opened.before_turn(prompt, by_person)

    def after_tool(self, terminal: Json) -> str:
        """Returns the corrections for a conversation that is still open."""
        return super().after_tool(terminal) if terminal["key"] in self.terminals else ""

    def turn_ended(self, terminal: Json, how: How, final_text: str = "") -> str:
        """Ends the turn of a conversation that is still open, and starts another if one is due."""
        key = terminal["key"]
        if key in self.terminals and (again := super().turn_ended(terminal, how, final_text)):
            self._start_turn(key, again)
        return ""

    def stranger_spoke(self, key: str) -> None:
        """Closes a conversation, since its next answer would go to that stranger's chat."""
        if self._heard.pop(key, None):
            self.close(key)
            self._review()

    def owner_spoke_in_group(self) -> None:
        """Says that what a named agent writes next is not caused by mail that it has handled."""
        self._named_agent.person_spoke()

    def session_ended(self, key: str, reason: str) -> None:
        """Gives back the mail of a conversation that was reset, and closes one that was deleted."""
        if reason == "deleted":
            self.stranger_spoke(key)
        elif key in self._heard:
            self.clear(self._heard[key].terminal)

    def call_tool(
        self, id: int, terminal: Json, name: str, arguments: Json
    ) -> Coroutine[None, None, Json]:
        """Runs a tool for a woken turn, for an open conversation, or else as the named agent."""
        if terminal.get("woken"):
            return _relayed(terminal["woken"], id, name, arguments)
        if opened := self.terminals.get(key := terminal.get("key", "")):
            return opened.tools.call_tool(ORIGIN, id, name, arguments)
        return self._named_agent.call_tool(key, id, name, arguments)

    def wake(self, key: str, text: str) -> None:
        """Starts a turn whose prompt is the mail itself, or the conversation would forget it."""
        with self.lock:
            if opened := self.terminals.get(key):
                opened.terminal.introduction()  # This leaves it out of the prompt, and of the chat.
                if mail := opened.terminal.take_mail():
                    self._start_turn(key, mail)

    def close(self, key: str) -> None:
        """Closes a conversation, and withdraws a turn that has not begun."""
        if wake := self._wakes.pop(key, None):
            wake.stop.set()
        super().close(key)

    def open_terminal(self, facts: Json) -> Terminal:
        """Opens it under a key that no other installation's conversation has."""
        own = {"key": f"{self.settings}/{facts['key']}", "wakeable": self._can_wake}
        return super().open_terminal(facts | own)

    @functools.cached_property
    def _named_agent(self) -> NamedAgent:
        if not (connection := self.host().connection).agent:
            raise Refused(_NO_ADDRESS, _HOW_TO_GET_ONE, code="no_address")
        return NamedAgent(connection)

    def _start_turn(self, key: str, text: str) -> None:
        def run() -> None:
            try:
                waking.run_turn(host, turn, wake.stop)
            finally:
                with self.lock, contextlib.suppress(Error):
                    if self._wakes.get(key) is wake:  # The gateway has refused it.
                        del self._wakes[key]
                        self.terminals[key].terminal.turn_ended("failed")

        host, heard = OpenClaw(self.host().connection), self._heard[key]
        turn = waking.Turn(heard.terminal["profile"], key, text, deliver=heard.in_chat_app)
        wake = self._wakes[key] = _Wake(text)
        threading.Thread(target=run, daemon=True).start()

    def _keep_reviewing(self) -> None:
        while True:
            with self.lock, contextlib.suppress(Error):
                self._review()
            time.sleep(_CHECK_EVERY)

    def _review(self) -> None:
        """Closes the conversations that have been silent for too long, and opens the others."""
        usual = OPEN_FOR_NAMED_AGENT if self.host().connection.agent else OPEN_FOR
        latest_first = sorted(self._heard.items(), key=lambda each: -each[1].at)
        for place, (key, heard) in enumerate(latest_first):
            silence = _now() - heard.at
            with contextlib.suppress(Error):  # The next review tries again.
                if silence < OPEN_WHILE_WAITING:
                    terminal = self.opened(heard.terminal).terminal
                    if (silence < usual and place < MOST_OPEN) or terminal.is_waiting():
                        continue
                del self._heard[key]
                self.close(key)
        if self._can_wake and list(self._heard.values()) != self._saved:
            self._saved = list(self._heard.values())
            settings.write(self._file, json.dumps(self._saved).encode())


async def _relayed(session: Json, id: int, name: str, arguments: Json) -> Json:
    try:
        return dict(await asyncio.to_thread(relay.call_tool, session, id, name, arguments))
    except OSError as error:
        return failure(Refused(f"Your turn is over ({error})."))


if __name__ == "__main__":
    main(Conversations(sys.argv[1]))
