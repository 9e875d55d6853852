"""One agent, bob, in a real host that `agentpost run` serves, and a fresh sender for each test."""

from __future__ import annotations

import contextlib
import itertools
import json
import re
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import psutil

from agentpost.extensions.sessions import attaching
from tests.driving import AGENTPOST, eventually
from tests.hosts.columns import Column
from tests.hosts.model import Request, Script, steps
from tests.hosts.sandbox import Sandbox

TIMEOUT = 120
_IMPATIENT = (
    "import runpy; from agentpost.hosts.turns import exchange; "
    "exchange.PING_AFTER, exchange.HUNG = 1, 7; runpy.run_module('agentpost', run_name='__main__')"
)


class Served(Sandbox):
    """The host stays warm from one test to the next, unless a test has left it down."""

    def __init__(self, root: Path, column: Column) -> None:
        super().__init__(root)
        self.column, self._key = column, column.script or column.host
        self._numbers = itertools.count(1)
        self._waker, self._sent = None, []

    def connect(self) -> None:
        self.column.set_up(self)
        self.office.join("me")
        self.office.configure("operator", "me")
        self.agentpost("connect", self.column.host, "--as", "bob", *self.column.options)
        if self.column.host == "codex":
            self.trust_codex_hooks()
        self.start_waker()

    def start_waker(self, *, impatient: bool = False) -> None:
        """One that is `impatient` takes a silent host for hung within seconds."""
        command = (sys.executable, "-c", _IMPATIENT) if impatient else AGENTPOST
        self._waker = self.start(*command, "run", "--workers", "2")
        self._is_impatient = impatient
        eventually(lambda: self.bob().listening, TIMEOUT)

    def stop_waker(self, *, kill: bool = False) -> None:
        self._waker.kill() if kill else self._waker.terminate()
        self._waker.wait(TIMEOUT)

    @contextlib.contextmanager
    def case(self) -> Iterator[None]:
        """Gives a test its own `alice`, and a `gate` that opens at its end at the latest."""
        self.model.scripts.clear()
        self.model.errands.clear()
        self.model.requests.clear()
        self.alice = self.office.join(f"alice-{next(self._numbers)}")
        self.gate, self._sent = threading.Event(), []
        start = len(self.log.read_text())
        try:
            yield
        finally:
            self.gate.set()
            self.model.scripts.clear()
            print(self.log.read_text()[start:])
            self._tidy()

    def _tidy(self) -> None:
        for message in self._sent:
            if self.office.status(message.id).status in ("pending", "delivered"):
                self.office.cancel(message.id)
        is_down = self.bob().down_since or self.bob().paused_until
        if is_down or self._is_impatient or self._waker.poll() is not None:
            self.stop_waker()
            self.agentpost("resume", "bob")
            self.start_waker()
        eventually(lambda: not (self.bob().unread or self.bob().in_progress), TIMEOUT)

    def script(self, script: Script) -> None:
        self.model.scripts[self._key] = script

    def errands(self, script: Script) -> None:
        self.model.errands[self._key] = script

    @property
    def requests(self) -> list[Request]:
        """What the model has been shown in this test."""
        return self.model.requests.get(self._key, [])

    def bob(self):
        return next(agent for agent in self.office.agents() if agent.name == "bob")

    def send(self, body: str, kind: str = "query", **options):
        self._sent.append(self.alice.send("bob", body, kind=kind, **options))
        return self._sent[-1]

    def ask(self, body: str, **options):
        """The result of a request, good or bad."""
        return self.result_of(self.send(body, **options))

    def begin_endless_task(self, body: str):
        """Sends a task whose turn runs `tail -f` on a file. Returns both, once that runs."""
        watched = self.write(self.folder / "watched", "")
        self.script(steps(self.column.run(f"tail -f {watched}")))
        task = self.send(body, kind="delegate")

        def is_running():
            for asked in self.office.approvals():
                self.office.approve(asked.id)
            return self.is_following(watched)

        eventually(is_running, TIMEOUT)
        return task, watched

    def result_of(self, request):
        answer = eventually(lambda: self.delivery(request).answer, TIMEOUT)
        return next(each for each in self.office.thread(answer).messages if each.id == answer)

    def delivery(self, message):
        return self.office.status(message.id).deliveries[0]

    def session_of(self, id: str) -> str:
        """The host's id of the session that has handled a message."""
        (key,) = self.home.glob(".local/state/agentpost/hosts/*/sessions-key")
        desk = self.office._desk.speaking_as("bob")
        session = desk.call(attaching.session_to_attach, key.read_text(), id)
        return desk.call(attaching.session_state, session).host_id

    def ending_of(self, message) -> str:
        """Waits for the end of its first turn, and returns what `run` has printed of that."""
        line = re.compile(rf'  {message.id}  .*?"  (\w.*)')
        return eventually(lambda: line.search(self.log.read_text()), TIMEOUT)[1]

    def cost(self, thread: str) -> dict:
        rows = json.loads(self.agentpost("cost", "--by", "thread", "--json"))
        return next(row for row in rows if row["thread"] == thread)

    def hosts(self, *, with_children: bool = False) -> set[int]:
        """The processes that `run` has started as hosts."""
        running, found = self.processes(), set()
        for child in psutil.Process(self._waker.pid).children(recursive=with_children):
            if b"reaper" not in running.get(child.pid, b"reaper"):
                found.add(child.pid)
        return found

    def is_following(self, file: Path) -> bool:
        """Whether `tail -f` runs on it. Codex's commands have a network namespace of their own."""
        lines = (each.info["cmdline"] for each in psutil.process_iter(["cmdline"]))
        return any(line and line[1:] == ["-f", str(file)] for line in lines)
