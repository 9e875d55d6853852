"""A host for testing the turn loop in milliseconds. The table of cases has the real ones.

Each session has a real process, `cat`, through which all of its events pass. So it dies, hangs
and writes garbage as a host's process does. A script plays the host and its model.
"""

import json
import os
import queue
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from agentpost.hosts import events
from agentpost.hosts.connection import Connection
from agentpost.hosts.driver import Driver, Session
from agentpost.hosts.host import Host
from agentpost.hosts.json_lines import JsonLines
from agentpost.hosts.program import SessionLost
from agentpost.hosts.waker import Options, Waker
from agentpost.mcp import relay

TIMEOUT = 60


@dataclass
class Prompt:
    """What a script is given. It returns the final message, an `End`, or None for no end."""

    text: str
    session: "StandInSession"

    @property
    def mail(self):
        return json.loads(self.text.rpartition("\n")[2])

    def emit(self, *some):
        self.session.report(*some)

    def call(self, tool, **arguments):
        """Calls a mail tool, and returns its result."""
        tools = self.session.spec.tools
        result = relay.call_tool({"url": tools.url, "secret": tools.secret}, 1, tool, arguments)
        return json.loads(result["content"][0]["text"])

    def ask_permission(self, action):
        answers = queue.SimpleQueue()
        self.emit(events.PermissionRequest("Bash", action, answers.put))
        return answers.get(timeout=TIMEOUT)


class StandInSession(Session):
    def __init__(self, world, spec, emit):
        super().__init__(spec, emit)
        self.world, self.has_job, self.is_closed = world, False, False
        self.steered, self.interrupted = queue.SimpleQueue(), threading.Event()
        self._reported, self._started = [], threading.Event()
        self.process = JsonLines(self._take, lambda why: emit(events.Closed(why)))

    def open(self):
        self.world.on_open(self)
        if self.spec.resume and self.spec.resume not in self.world.histories:
            raise SessionLost("No such session.")
        shell = ["sh", "-c", 'echo "{\\"pid\\": $$}"; exec cat']
        self.process.start(shell, ".", os.environ)
        assert self._started.wait(TIMEOUT)
        self.id = self.spec.resume or os.urandom(4).hex()
        self.history = self.world.histories.setdefault(self.id, [])

    def prompt(self, text):
        self.history.append(text)
        self.world.prompts.append(asked := Prompt(text, self))
        threading.Thread(target=self._answer, args=(asked,), daemon=True).start()

    def steer(self, text):
        self.steered.put(text)

    def ping(self):
        self.report(events.Alive())
        return True

    def interrupt(self):
        self.interrupted.set()
        self.report(events.End())

    def close(self):
        self.process.close()
        self.is_closed = True

    def has_background_work(self):
        return self.has_job

    def report(self, *some):
        for event in some:
            self._reported.append(event)
            self.process.send({"n": self._reported.index(event)})

    def _answer(self, asked):
        end = self.world.script(asked)
        if isinstance(end, str):
            self.report(events.Text(end), events.Usage(10, 0.5), events.End(end))
        elif end:
            self.report(end)

    def _take(self, message):
        if "pid" in message:
            self.pid = message["pid"]
            self._started.set()
        else:
            self.emit(self._reported[message["n"]])


class World:
    """The agent bob in the stand-in host, and all that has happened there."""

    def __init__(self, url, folder):
        self.url, self.folder, self.settings = url, Path(folder), Path(folder, "settings")
        self.program = Path(shutil.copy(shutil.which("true"), folder))
        self.script, self.on_open = lambda _: "Hello.\n[DONE]", lambda _: None
        self.histories, self.sessions, self.prompts = {}, [], []
        self.takes_brief, self.reports = True, queue.SimpleQueue()
        self._threads, self._wakers = ThreadPoolExecutor(), []

    def host(self):
        world = self

        class StandInDriver(Driver):
            takes_brief = world.takes_brief

            def session(self, spec, emit):
                world.sessions.append(session := StandInSession(world, spec, emit))
                return session

            def settings_files(self):
                return [world.settings]

        class StandIn(Host):
            title, variables = "Stand-in", ()
            scope = edits = verify = None

            def driver(self):
                return StandInDriver()

            def opener(self, session):
                return ["stand-in", session]

        return StandIn

    def connection(self, **settings):
        place = {"folder": str(self.folder), "state": str(self.folder / "state")}
        return Connection(
            "bob", self.url, "stand-in", str(self.program), senders=("*",), **place, **settings
        )

    def says(self, *answers):
        """Has the prompts answered with these in turn. The last one is repeated."""
        left = list(answers)
        self.script = lambda _: left.pop(0) if len(left) > 1 else left[0]

    def serve(self, connection=None, **options):
        waker = Waker(
            connection or self.connection(), Options(on_report=self.reports.put, **options)
        )
        self._wakers.append((waker, running := self._threads.submit(waker.run)))
        return running

    def once(self, connection=None, **options):
        """Serves the mail that is due, and returns how each turn ended."""
        self.serve(connection, once=True, **options).result(TIMEOUT)
        return [self.reports.get().ending for _ in range(self.reports.qsize())]

    def ending(self):
        return self.reports.get(timeout=TIMEOUT).ending

    def open_sessions(self):
        return [each for each in self.sessions if not each.is_closed]

    def stop(self):
        while self._wakers:
            waker, running = self._wakers.pop()
            waker.stop()
            running.result(TIMEOUT)
