"""A host's session while it is open: its process, its secret, and where its events go."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path

from agentpost.hosts.brief import Brief
from agentpost.hosts.driver import Driver, SessionSpec
from agentpost.hosts.events import (
    Closed,
    Compaction,
    Decision,
    Emit,
    Event,
    PermissionRequest,
    Renamed,
    Text,
    ToolCall,
    Usage,
)
from agentpost.hosts.program import Outage, Stopped, TurnFailed
from agentpost.hosts.turns import tool_server
from agentpost.mcp.turn import SessionAccess
from agentpost.worker import reaper

TIME_TO_OPEN = 90.0
_NO_TURN = Decision(allowed=False, reason="Your turn is over, so no one can approve this.")


class LiveSession:
    """Begins to open at once, in the background. Its secret opens `access`."""

    def __init__(
        self, driver: Driver, access: SessionAccess, brief: Brief, resume: str | None, used: Usage
    ) -> None:
        self.driver, self.brief, self.access = driver, brief, access
        #: Why it takes no more prompts, once that is so.
        self.fault = ""
        #: Whether the host has summarized its history since this was last cleared.
        self.was_compacted = False
        self.idle_since = self._began = time.monotonic()
        self._resume, self._renamed = resume, ""
        self._lock, self._held = threading.Lock(), contextlib.ExitStack()
        self._listener: Emit | None = None
        self._used: Usage | None = None
        self._opened = Future[None]()
        scratch = Path(self._held.enter_context(reaper.private_folder("agentpost-session-")))
        self.tools = self._held.enter_context(tool_server.admitting(self.access))
        spec = SessionSpec(resume, brief.text, self.tools, scratch, used)
        self.session = driver.session(spec, self._emit)
        threading.Thread(target=self._open, name="opening", daemon=True).start()

    @property
    def host_id(self) -> str | None:
        """The id by which the host resumes it, once that is known."""
        return self._renamed or self.session.id or self._resume

    @property
    def is_open(self) -> bool:
        """Whether it has opened, and has not been heard to fail since."""
        return self._opened.done() and not self.fault

    def wait_until_open(self, title: str, is_stopped: Callable[[], bool]) -> None:
        """Raises whatever keeps it from opening."""
        while not wait([self._opened], timeout=0.1).done:
            if is_stopped():
                raise Stopped("The turn was stopped.")
            if time.monotonic() - self._began > TIME_TO_OPEN:
                raise Outage(f"{title}: It opened no session in {TIME_TO_OPEN:g} s.")
        self._opened.result()

    def listen(self, listener: Emit | None) -> None:
        """Sends the events to a turn from now on, or with None to no one."""
        with self._lock:
            self._listener = listener
            if listener and self.fault:
                listener(Closed(self.fault))

    def take_usage(self) -> Usage | None:
        """What has been used since the last call, also between turns. None if nothing is stated."""
        with self._lock:
            used, self._used = self._used, None
        return used

    def close(self) -> None:
        """Ends its processes, and makes its secret useless."""
        with self._held:
            self.session.close()

    def _open(self) -> None:
        try:
            self.session.open()
        except Exception as error:
            self.fault = str(error) or type(error).__name__
            is_known = isinstance(error, TurnFailed)
            self._opened.set_exception(error if is_known else Outage(f"No session: {error!r}"))
        else:
            self._opened.set_result(None)

    def _emit(self, event: Event) -> None:
        with self._lock:
            match event:
                case Usage():
                    self._used = self._used + event if self._used else event
                case Renamed():
                    self._renamed = event.id
                case Compaction():
                    self.was_compacted = True
                case Closed():
                    self.fault = self.fault or event.reason or "It has ended."
            if self._listener:
                self._listener(event)
                return
        if isinstance(event, PermissionRequest):
            event.answer(_NO_TURN)
        elif isinstance(event, Text | ToolCall) and self.is_open:
            # A background job has ended, and the host has called its model. No one minds that
            # turn, and no cap counts it.
            threading.Thread(target=self._interrupt_unless_minded, daemon=True).start()

    def _interrupt_unless_minded(self) -> None:
        if not self._listener:
            self.session.interrupt()
