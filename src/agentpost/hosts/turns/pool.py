"""Keeps an agent's latest sessions open between turns, and a spare for its next new thread."""

from __future__ import annotations

import contextlib
import os
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection

from agentpost.errors import Error
from agentpost.extensions.sessions.rows import digest
from agentpost.extensions.sessions.turns import HostSession, release_session
from agentpost.hosts.brief import Brief
from agentpost.hosts.driver import Driver
from agentpost.hosts.events import Usage
from agentpost.hosts.host import Host
from agentpost.hosts.turns.live_session import LiveSession
from agentpost.hosts.turns.takeover import Takeover
from agentpost.mcp.turn import SessionAccess
from agentpost.office.desk.local import LocalDesk
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import marks
from agentpost.office.values.model import Caller

IDLE = 590.0
"""Seconds for which an unused session stays open. Its processes are gone within ten minutes."""
MOST_IDLE = 4
"""Open sessions of one agent that have no turn, besides the spare."""

_TICK = 0.5


class Pool:
    """The open sessions of one agent. With `keeps_spare`, more mail is expected.

    `terminals` gives the host's ids of the sessions that a person has open. Our copy of such a
    session would miss what is said there, so it is closed.
    """

    def __init__(
        self,
        host: Host,
        desk: Desk,
        terminals: Callable[[], Collection[str]] = tuple,
        keeps_spare: bool = True,
    ) -> None:
        self._host, self._desk = host, desk
        self._terminals, self._keeps_spare = terminals, keeps_spare
        self._takeover = Takeover(host.connection)
        self._lock = threading.RLock()
        self._driver: Driver | None = None
        self._version: object = None
        self._brief: Brief  # that of the latest turn
        self._users = Counter[Driver]()
        self._idle: dict[str, LiveSession] = {}  # by the stored id, the oldest first
        self._spare: LiveSession | None = None
        self._closing: dict[threading.Thread, str | None] = {}
        self._closed = threading.Event()
        self._sweeper: threading.Thread | None = None

    def take(self, stored: HostSession | None, brief: Brief) -> LiveSession:
        """The stored session, or with None a new one. It may be still opening."""
        with self._lock:
            driver, self._brief = self._current_driver(), brief
            if stored and (warm := self._idle.pop(stored.id, None)):
                if stored.is_ours and warm.is_open:
                    return warm
                self.discard(warm, stored.id)
            if not (stored and stored.host_id) and (spare := self._spare):
                self._spare = None
                is_lost = spare.fault or (spare.is_open and spare.session.is_forgotten())
                if not is_lost and spare.brief.binds_like(brief):
                    return spare
                self.discard(spare)
            in_the_way = [each for each, id in self._closing.items() if stored and id == stored.id]
            self._users[driver] += 1
        try:
            for closing in in_the_way:  # It may still be writing its history.
                closing.join()
            if stored and stored.host_id:
                used = Usage(stored.tokens, stored.usd)
                return LiveSession(driver, self._access(), brief, stored.host_id, used)
            return LiveSession(driver, self._access(), brief, None, Usage(0))
        except BaseException:
            self._leave(driver)
            raise

    def keep(self, live: LiveSession, id: str) -> None:
        """Takes back a session whose turn has ended well."""
        with self._lock:
            driver = live.driver
            if driver is not self._driver or self._closed.is_set():
                self.discard(live, id)
                return
            live.idle_since, self._idle[id] = time.monotonic(), live
            for oldest in list(self._idle)[:-MOST_IDLE]:
                self.discard(self._idle.pop(oldest), oldest)
            self._start_sweeper()
            self.prepare_spare(live)

    def prepare_spare(self, beside: LiveSession) -> None:
        """Opens a spare in this session's host, or keeps the one that there is for longer."""
        with self._lock:
            driver = beside.driver
            if self._spare and not self._spare.brief.binds_like(self._brief):
                self.discard(self._spare)
                self._spare = None
            if self._spare:
                self._spare.idle_since = time.monotonic()
            elif self._keeps_spare and driver is self._driver:
                with contextlib.suppress(OSError):  # The next new thread will say what is wrong.
                    self._spare = LiveSession(driver, self._access(), self._brief, None, Usage(0))
                    self._users[driver] += 1
                    self._start_sweeper()

    def discard(self, live: LiveSession, id: str | None = None) -> threading.Thread:
        """Closes a session in the thread that it returns. `id` is its stored one, if it has any."""
        with self._lock:
            closing = threading.Thread(target=self._close, args=(live,), name="closing")
            self._closing[closing] = id
            closing.start()
        return closing

    def clear(self) -> None:
        """Closes all that has no turn, and has the next turn start the host anew."""
        with self._lock:
            self._discard_where(lambda _: True)
            self._driver = None

    def close(self) -> None:
        """Returns once every session is closed. No turn may be under way."""
        self._closed.set()
        with self._lock:
            self.clear()
            closing = list(self._closing)
        for each in closing:
            each.join()

    def _access(self) -> SessionAccess:
        """A model that is given the mail tools is not given everyone's mail with them."""
        agent, desk = self._host.connection.agent, self._desk
        if isinstance(desk, LocalDesk):
            desk = desk.acting_for(Caller(agent=agent, operator=False))
        mark = self._host.mark
        return SessionAccess(agent, desk.marked(mark), marks.joined(marks.of_this_process(), mark))

    def _current_driver(self) -> Driver:
        """A host reads its settings when it starts, so a change of them needs a new process."""
        program = _version_of(self._host.connection.program)
        if self._driver and self._version == (program, self._driver.fingerprint()):
            return self._driver
        self.clear()
        driver = self._host.driver()
        self._driver, self._version = driver, (program, driver.fingerprint())
        return driver

    def _start_sweeper(self) -> None:
        if self._sweeper is None:
            self._sweeper = threading.Thread(target=self._sweep, name="sessions", daemon=True)
            self._sweeper.start()

    def _sweep(self) -> None:
        while not self._closed.wait(_TICK):
            with self._lock:
                if not (self._idle or self._spare):
                    self._sweeper = None
                    return
                self._discard_unwanted()

    def _discard_unwanted(self) -> None:
        for id in self._takeover.sessions():
            if taken := self._idle.pop(id, None):
                self.discard(taken, id)
        oldest, terminals = time.monotonic() - IDLE, self._terminals()
        self._discard_where(
            lambda live: bool(live.fault) or live.idle_since < oldest or live.host_id in terminals
        )

    def _discard_where(self, is_unwanted: Callable[[LiveSession], bool]) -> None:
        for id in [id for id, live in self._idle.items() if is_unwanted(live)]:
            self.discard(self._idle.pop(id), id)
        if self._spare and is_unwanted(self._spare):
            self.discard(self._spare)
            self._spare = None

    def _close(self, live: LiveSession) -> None:
        try:
            live.close()
            with contextlib.suppress(Error):  # Then it is free when this waker stops.
                self._desk.call(release_session, digest(live.tools.secret))
        finally:
            self._leave(live.driver)
            with self._lock:
                del self._closing[threading.current_thread()]

    def _leave(self, driver: Driver) -> None:
        with self._lock:
            self._users[driver] -= 1
            if self._users[driver]:
                return
            del self._users[driver]
            if self._driver is driver:
                self._driver = None
        driver.close()


def _version_of(program: str) -> object:
    """Changes when the program is updated, whether its file is replaced or a link is moved."""
    try:
        found = os.stat(shutil.which(program) or program)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size
