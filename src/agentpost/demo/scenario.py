"""One task goes from manager to pm to dev to qa and back. pm defers it, and dev is killed."""

from __future__ import annotations

import contextlib
import json
import subprocess
import time

from agentpost.client.address import open_desk
from agentpost.demo import team
from agentpost.demo.office import PYTHON, DemoOffice
from agentpost.demo.screen import Screen
from agentpost.errors import Error
from agentpost.office.mail import events
from agentpost.office.values.model import Event, Thread

_LEASE = 2
_TIMEOUT = 60
_WISH = "Our links need readable slugs."


def run(demo: DemoOffice, screen: Screen) -> Thread:
    """Show the post office's history as it is written. Raises unless the result comes back."""
    for name in ("manager", "pm", "dev", "qa"):
        demo.office.join(name)
    demo.office.configure("lease", _LEASE)
    with contextlib.closing(open_desk(demo.url)) as desk:
        cursor = desk.call(events.log).cursor
        workers = {name: _start_worker(demo, name) for name in ("pm", "dev", "qa")}
        ask = ("ask", "pm", _WISH, "--kind", "delegate", "--timeout", str(_TIMEOUT))
        manager = demo.start(*ask, "--as", "manager", "--json", stdout=subprocess.PIPE)
        screen.open({"manager": manager.pid} | {name: each.pid for name, each in workers.items()})
        narrator = _Narrator(demo, screen, workers["dev"])
        while True:
            over = manager.poll() is not None
            page = desk.wait(events.log, 0 if over else 0.1, after=cursor, limit=1000)
            cursor = page.cursor
            for event in page.events:
                narrator.follow(event)
            if over:
                break
    assert manager.stdout
    printed = manager.stdout.read()
    if manager.returncode or not narrator.recovered:
        raise Error(
            "The demo's result did not come back.",
            f"Its processes said:\n{printed.decode(errors='replace')}{demo.errors()}",
            code="demo_failed",
        )
    thread = demo.office.thread(json.loads(printed)["thread"])
    screen.close(len(thread.messages))
    return thread


def _start_worker(demo: DemoOffice, name: str) -> subprocess.Popen[bytes]:
    return demo.start("run", "--as", name, "--", *PYTHON, "agentpost.demo.team")


class _Narrator:
    """Turns events into lines, and kills dev in the middle of its task."""

    def __init__(self, demo: DemoOffice, screen: Screen, dev: subprocess.Popen[bytes]) -> None:
        self.recovered = False
        self._demo, self._screen, self._dev = demo, screen, dev
        self._killed = False

    def follow(self, event: Event) -> None:
        if event.type == "sent" and event.message:
            message = self._demo.office.message(event.message)
            self._screen.message(message)
            if message.body == team.LAST_NOTE and not self._killed:
                self._kill()
        elif event.type == "deferred":
            self._screen.remark("wait", "pm defers its own task: it stays open, and nothing runs.")
        elif event.type == "lapsed" and event.agent == "dev":
            self._screen.remark("good", "The lease has run out. The task is back in dev's inbox.")
        elif event.type == "claimed" and event.agent == "dev" and self._killed:
            self.recovered = True
            self._screen.remark("good", f"A new dev (pid {self._dev.pid}) takes it: attempt 2.")

    def _kill(self) -> None:
        time.sleep(0.6)
        self._dev.kill()
        self._killed = True
        self._screen.remark("bad", f"kill -9 {self._dev.pid}: dev dies with the task in hand.")
        self._screen.remark("wait", f"No one renews its lease, which is {_LEASE} s here…")
        self._dev = _start_worker(self._demo, "dev")
