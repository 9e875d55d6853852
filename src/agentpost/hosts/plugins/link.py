"""The process through which a host's plugin reaches the post office.

    python -m agentpost.hosts.plugins.link SETTINGS

A plugin starts one for its host's whole process, and the two exchange lines of JSON. A request has
an `id`, a `call` that names a method of `Link`, and that method's arguments. Its answer has the
same `id`, and a `result`, or an `error` with its `code`. A line with `wake` names an idle
terminal, in which the plugin is to start a turn with the line's `text`.

Each request describes its terminal, so a link that is started anew needs no other knowledge. The
end of the input means that the host has gone, however it ended, and closes all its terminals.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import json
import os
import sys
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from agentpost.client.failures import needs_restart
from agentpost.errors import Error, Refused
from agentpost.extensions.terminals.turns import How
from agentpost.hosts.host import Host
from agentpost.hosts.json_lines import Json
from agentpost.hosts.terminals import places
from agentpost.hosts.terminals.terminal import Terminal
from agentpost.hosts.terminals.tools import TerminalTools
from agentpost.mcp.sdk import Origin

# A plugin waits for a tool's result for as long as that takes.
ORIGIN = Origin(None, client="agentpost-plugin")
_REOPEN_AFTER = 1.0
_CALLS = ("open", "clear", "before_turn", "take_mail", "after_tool", "turn_ended", "call_tool")


@dataclass
class OpenTerminal:
    """A terminal, with its `facts` as the plugin last told them, and what stops its listener."""

    terminal: Terminal
    tools: TerminalTools
    facts: Json
    closed: threading.Event = field(default_factory=threading.Event)


class Link:
    """Serves one plugin. Requests are handled in order, but tools run side by side."""

    calls: tuple[str, ...] = _CALLS

    def __init__(self, settings: str) -> None:
        self.settings = settings
        self.terminals: dict[str, OpenTerminal] = {}
        self.lock = threading.RLock()
        self._host_pid = os.getppid()
        self._writing = threading.Lock()
        self._running_tools: dict[int, Future[Json]] = {}

    def serve(self) -> None:
        """Answers requests until the host has gone."""
        try:
            for line in sys.stdin.buffer:
                with self.lock:
                    self._answer(json.loads(line))
        finally:
            self.close_all()

    def open(self, terminal: Json) -> str:
        """Gives a terminal its address, unless it has one, and returns that."""
        return self.opened(terminal).terminal.address

    def clear(self, terminal: Json) -> None:
        """Says that the person has left the terminal's session for a new one or another."""
        self.opened(terminal, cleared=True)

    def before_turn(self, terminal: Json, prompt: str, by_person: bool = True) -> str:
        """Returns what to show the model beside the prompt."""
        return self.opened(terminal).terminal.before_turn(prompt, by_person)

    def take_mail(self, terminal: Json) -> str:
        """Claims the mail behind a wake, for a plugin that starts the turn with that mail."""
        return self.opened(terminal).terminal.take_mail()

    def after_tool(self, terminal: Json) -> str:
        """Returns what to add to the result of any tool."""
        return self.opened(terminal).terminal.after_tool()

    def turn_ended(self, terminal: Json, how: How, final_text: str = "") -> str:
        """Returns the words with which to start another turn, if one is needed."""
        return self.opened(terminal).terminal.turn_ended(how, final_text)

    def call_tool(
        self, id: int, terminal: Json, name: str, arguments: Json
    ) -> Coroutine[None, None, Json]:
        """Runs a mail tool as the terminal's address, and gives MCP's form of its result."""
        return self.opened(terminal).tools.call_tool(ORIGIN, id, name, arguments)

    def wake(self, key: str, text: str) -> None:
        """Starts a turn in an idle terminal."""
        self._write({"wake": key, "text": text})

    def close(self, key: str) -> None:
        """Closes a terminal, if it is open. If the post office is away, it finds out by itself."""
        with self.lock:
            opened = self.terminals.pop(key, None)
        if opened:
            opened.closed.set()
            with contextlib.suppress(Error):
                opened.terminal.close()

    def close_all(self) -> None:
        """Closes every terminal."""
        for key in list(self.terminals):
            self.close(key)

    def host(self) -> Host:
        """Returns the host whose plugin this is, as it is connected now."""
        if not (host := places.host_at(self.settings)):
            raise Refused("This host is no longer connected.", code="no_address")
        return host

    def open_terminal(self, facts: Json) -> Terminal:
        """Opens the terminal that a plugin describes."""
        if places.is_ours():
            raise Refused("What `agentpost run` has started is no terminal.", code="no_address")
        return Terminal.open(self.host(), pid=self._host_pid, **facts)

    def opened(self, facts: Json, cleared: bool = False) -> OpenTerminal:
        """Returns the terminal that a plugin describes, opened if need be, and in that session."""
        key, session = facts["key"], facts.get("session")
        if not (opened := self.terminals.get(key)):
            terminal = self.open_terminal(facts)
            tools = TerminalTools(lambda _: terminal)
            opened = self.terminals[key] = OpenTerminal(terminal, tools, facts)
            threading.Thread(target=self._listen, args=(key, opened), daemon=True).start()
        elif cleared or session != opened.facts.get("session"):
            opened.terminal.session_is(session, cleared=cleared)
        opened.facts = facts
        return opened

    def _listen(self, key: str, opened: OpenTerminal) -> None:
        with contextlib.suppress(Error):
            while notice := opened.terminal.wait_for_notice(opened.closed):
                self.wake(key, notice)
        # The post office has let go of a terminal that is still there, as after the machine slept.
        if not opened.closed.wait(_REOPEN_AFTER):
            with self.lock, contextlib.suppress(Error):
                if self.terminals.get(key) is opened:
                    self.close(key)
                    self.opened(opened.facts)

    def _answer(self, request: Json) -> None:
        id, call = request.pop("id"), request.pop("call")
        if call == "cancel_tool":
            if running := self._running_tools.get(id):
                running.cancel()
            return
        assert call in self.calls, call
        try:
            if call == "call_tool":
                self._start_tool(id, self.call_tool(id, **request))
            else:
                self._write({"id": id, "result": getattr(self, call)(**request)})
        except Error as error:
            words = f"{error.message} {error.hint}".strip()
            self._write({"id": id, "error": words, "code": error.code})
            if needs_restart(error):  # The plugin starts a new link, of the release now installed.
                raise

    def _start_tool(self, id: int, work: Coroutine[None, None, Json]) -> None:
        def on_end(ended: Future[Json]) -> None:
            del self._running_tools[id]
            if ended.cancelled():
                self._write({"id": id, "error": "The call was cancelled."})
            elif error := ended.exception():
                self._write({"id": id, "error": f"The call has failed: {error}"})
            else:
                self._write({"id": id, "result": ended.result()})

        running = self._running_tools[id] = asyncio.run_coroutine_threadsafe(work, self._loop)
        running.add_done_callback(on_end)

    @functools.cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        return loop

    def _write(self, line: dict[str, Any]) -> None:
        with self._writing, contextlib.suppress(OSError):  # The end of the input follows.
            sys.stdout.buffer.write(json.dumps(line).encode() + b"\n")
            sys.stdout.buffer.flush()


def main(link: Link) -> None:
    """Serves, and then exits without waiting for tools whose results no one would read."""
    link.serve()
    os._exit(0)


if __name__ == "__main__":
    main(Link(sys.argv[1]))
