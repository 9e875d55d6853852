"""The terminals of the hosts that have plugins, and a model for what is said in them."""

from __future__ import annotations

import contextlib
import itertools
import json
import re
import threading
from pathlib import Path

import pytest

from tests.driving import eventually
from tests.hosts.model import Call, Request, Step
from tests.hosts.sandbox import Sandbox

TIMEOUT = 120
# The command, what it shows when it takes input, and the keys that interrupt a turn.
PROGRAMS = {
    "hermes": ("hermes", "❯", ["C-c"]),
    "hermes --tui": ("hermes --tui", "ready", ["C-c"]),
    "opencode": ("opencode", r"ctrl\+p", ["Escape", "Escape"]),
    "openclaw": ("openclaw tui --session agent:main:main", r"connected \| idle", ["Escape"]),
}
_numbers = itertools.count()


class Screen:
    """A program in tmux, in the sandbox's folder or in one of that name beside it."""

    def __init__(self, sandbox: Sandbox, program: str, folder: str = "work", more: str = ""):
        command, ready, self._interrupting = PROGRAMS[program]
        self._sandbox, self._socket = sandbox, str(sandbox.root / f"tmux-{next(_numbers)}")
        place = Path(sandbox.root, folder)
        place.mkdir(exist_ok=True)
        size = ("-x", "150", "-y", "60")
        self.tmux("new-session", "-d", *size, "-c", str(place), f"exec {command} {more}")
        self.shows(ready)

    def tmux(self, *words: str) -> str:
        return self._sandbox.run("tmux", "-u", "-S", self._socket, *words).stdout

    @property
    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    @property
    def pid(self) -> int:
        return int(self.tmux("display-message", "-p", "#{pane_pid}"))

    def shows(self, pattern: str) -> None:
        try:
            eventually(lambda: re.search(pattern, self.text), TIMEOUT)
        except AssertionError:
            pytest.fail(f"No {pattern!r} in:\n{self.text}")

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", text)
        self.shows(re.escape(text.strip()))

    def say(self, text: str, until: str = "") -> None:
        self.type(text)
        self.tmux("send-keys", "Enter")
        self.shows(until)

    def interrupt(self) -> None:
        for key in self._interrupting:
            self.tmux("send-keys", key)
            threading.Event().wait(0.3)  # Two at once would be one key.

    def close(self) -> None:
        self.tmux("kill-server")


class Colleague:
    """A model that knows only what is in its conversation. `gate` holds up mail that says Wait."""

    def __init__(self) -> None:
        self.gate, self.waiting = threading.Event(), threading.Event()

    def __call__(self, request: Request) -> Step:
        if '"claim": ' in request.prompt:
            return self._on_mail(request)
        if "ask the other terminal" in request.prompt:
            return self._ask_the_other(request)
        if order := re.search(r"write to (\S+)", request.prompt):
            letter = {"to": order[1], "body": "Which bird?", "kind": "query"}
            return f"Sent: {_found('id', request)}" if request.results else Call("send", letter)
        if "waiting for you" in request.prompt:
            return f"Read: {_found('body', request)}" if request.results else Call("read")
        return "Noted."

    def _on_mail(self, request: Request) -> Step:
        body = request.mail.get("body", "")
        if body.startswith("Wait") and not self.waiting.is_set():
            self.waiting.set()
            self.gate.wait(TIMEOUT)
        if "password" in body:
            known = re.findall(r"the password is (\w+)", request.history)
            return known[-1] if known else "I do not know."
        return f"Heard: {body}"

    def _ask_the_other(self, request: Request) -> Step:
        if not request.results:
            return Call("agents")
        if len(request.results) == 1:
            names = re.findall(r"name\W+((?:hermes|openc)[\w-]+)", request.results[0])
            other = next(name for name in names if name != _found("you", request))
            return Call("ask", {"to": other, "body": "What is the password?"})
        return f"They say: {_found('body', request)}"


def _found(field: str, request: Request) -> str:
    """A field of the last result, which hosts wrap in any number of layers of JSON."""
    result = request.results[-1].rpartition('"content"')[2]
    with contextlib.suppress(TypeError):
        return re.search(rf'"{field}\\*": ?\\*"([^"\\]+)', result)[1]
    return json.dumps(result)


def addresses(sandbox: Sandbox) -> list[str]:
    """The names of the agents that have a terminal open."""
    return [agent.name for agent in sandbox.office.agents() if agent.terminal]
