"""Watches over a terminal whose host has only hooks, for as long as that terminal is open.

The watcher wakes the terminal, and notices what no hook reports: a host that was killed, and a turn
that has ended in silence.
"""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

from agentpost.errors import Error
from agentpost.hosts.host import FLAGS
from agentpost.hosts.terminal_host import TerminalHost
from agentpost.hosts.terminals import places
from agentpost.hosts.terminals.terminal import LONGEST_WAIT, Terminal, locate
from agentpost.office.agents import presence

# A host that is found idle twice in a row has not merely yet to begin or to report its turn.
_LOOK_AT_WORK = 1.0
_LOOKS_TO_BE_SURE = 2
# Seconds before each look for a new session. A host lists it only once its tools have started.
_LOOKS_FOR_SESSION = (0.3, 0.7, 2, 5)


class Watcher:
    """Watches the terminal that is open in the process `pid`, whose hooks name `settings`."""

    def __init__(self, host: TerminalHost, terminal: Terminal, settings: str, pid: int) -> None:
        self._host, self._terminal, self._pid = host, terminal, pid
        self._session = terminal.found.session or ""
        self._flag = Path(settings, FLAGS, str(os.getpid()))
        self._quiet_looks = 0

    def run(self) -> str:
        """Watch until the terminal closes or has a newer watcher, or return mail that wakes it."""
        terminal, is_working, flagged = self._terminal, False, False
        try:
            while True:
                news = terminal.news(_LOOK_AT_WORK if is_working else LONGEST_WAIT, flagged)
                is_working = news.is_working
                if news.action == "leave":
                    return ""
                if news.action in ("flag", "unflag"):
                    flagged = news.action == "flag"
                    self._set_flag(flagged)
                elif self._has_closed(is_working):
                    terminal.close()
                    return ""
                elif news.action == "wake" and (mail := self._wake()):
                    return mail
        finally:
            self._set_flag(False)

    def _has_closed(self, is_working: bool) -> bool:
        """Return whether the terminal has gone. A turn that has ended unreported is ended here."""
        if not (presence.process_lives(self._pid) and self._terminal.is_connected()):
            return True
        state = self._host.terminal_state(self._session, self._pid)
        self._quiet_looks = self._quiet_looks + 1 if is_working and state == "idle" else 0
        if self._quiet_looks >= _LOOKS_TO_BE_SURE:
            self._terminal.turn_ended(self._host.unreported_ending)
        return state == "closed"

    def _wake(self) -> str:
        """Start a turn, or return the text with which the host starts it when this process ends."""
        host, terminal = self._host, self._terminal
        try:
            if not host.can_show_mail(self._pid):
                host.nudge(self._session, terminal.wake_notice(is_queued=True))
            elif not (mail := terminal.take_mail()):
                time.sleep(_LOOK_AT_WORK)
            elif host.wakes_by_exit:
                return mail
            else:
                host.show_mail(self._session, mail)
        except Error:
            terminal.turn_ended("failed")
        return ""

    def _set_flag(self, is_up: bool) -> None:
        """The hook after each tool call starts Python only while the folder of flags exists."""
        while is_up and not self._flag.exists():
            with contextlib.suppress(FileNotFoundError):  # Another has removed the empty folder.
                self._flag.parent.mkdir(parents=True, exist_ok=True)
                self._flag.touch()
        if not is_up:
            with contextlib.suppress(OSError):
                for flag in list(self._flag.parent.iterdir()):
                    if flag == self._flag or not presence.process_lives(int(flag.name)):
                        flag.unlink()
                self._flag.parent.rmdir()


def ensure(host: TerminalHost, terminal: Terminal, settings: str, pid: int) -> None:
    """Leave a watcher behind if the terminal has none, for a host that waits for its hooks."""
    watching, _, _ = terminal.found.watcher.partition(".")
    if host.wakes_by_exit or (watching.isdecimal() and presence.process_lives(int(watching))):
        return
    watcher = subprocess.Popen(
        [*host.hook_command(settings), "--pid", str(pid), "--wait"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert watcher.stdin
    with watcher.stdin as pipe:
        event = {"hook_event_name": "Watch", "session_id": terminal.found.session}
        pipe.write(json.dumps(event).encode())


def open_unprompted(settings: str, pid: int) -> None:
    """Open the terminals of this folder that have had no prompt, for which no hook has run yet."""
    with contextlib.suppress(Error):  # The hook of its first prompt will say what is wrong.
        host = places.host_at(settings)
        if not isinstance(host, TerminalHost) or places.is_ours():
            return
        folder = host.session_folder()
        for pause in _LOOKS_FOR_SESSION:
            time.sleep(pause)
            while (loaded := host.loaded_sessions(folder, pid)) is None:
                time.sleep(LONGEST_WAIT)
            for session, model in loaded.items():
                key = host.terminal_key(session, pid)
                if not Terminal.find(host, key, locate(host, key, folder)):
                    terminal = Terminal.open(
                        host, key, folder=folder, pid=pid, session=session, model=model
                    )
                    ensure(host, terminal, settings, pid)
