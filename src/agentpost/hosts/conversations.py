"""Which of a host's conversations each thread belongs to, and which of them a person has open.

Hooks, watchers and the waker are separate processes, so each fact is a small file of its own.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from agentpost.errors import NotFound
from agentpost.hosts.connection import Connection
from agentpost.hosts.settings import write
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import status
from agentpost.office.values import names

# Some hosts keep a conversation in a process that never ends. After this long with no turn and no
# watcher, no one is taken to be there.
_DESERTED = 3600
_HOPS = 8


class Conversations:
    """The conversations of one connected agent, for whom `desk` speaks."""

    def __init__(self, connection: Connection, desk: Desk) -> None:
        self._state, self._desk = Path(connection.state), desk
        self._ours = (names.fold(connection.agent), names.POSTMASTER)

    def of(self, thread: str) -> tuple[str | None, str]:
        """The conversation for `thread`, if there is one, and the thread from which it has it.

        A thread that the agent began while it handled another belongs with that other one.
        """
        for _ in range(_HOPS):
            if conversation := self._read("threads", thread):
                while successor := self._read("successors", conversation):
                    conversation = successor
                return conversation, thread
            try:
                first = self._desk.call(status.message, thread)
                if not first.cause or names.fold(first.sender) not in self._ours:
                    break
                thread = self._desk.call(status.message, first.cause).thread
            except NotFound:
                break
        return None, thread

    def bind(self, thread: str, conversation: str) -> None:
        """Says that `thread` goes on in `conversation`."""
        write(self._file("threads", thread), conversation.encode())

    def succeed(self, old: str, new: str) -> None:
        """Moves all threads of a conversation that the host has lost or renamed."""
        self._file("successors", new).unlink(missing_ok=True)
        write(self._file("successors", old), new.encode())

    def lock(self, key: str) -> Path:
        """The file to lock for a turn in a conversation, or in a thread that has none yet."""
        return self._file("locks", key)

    def open(self, conversation: str, pid: int) -> None:
        """Says that a person has `conversation` open, for as long as the process `pid` lives."""
        _mark(self._file("open", conversation), pid)

    def close(self, conversation: str) -> None:
        """Says that the person has left."""
        for kind in ("open", "watchers"):
            self._file(kind, conversation).unlink(missing_ok=True)

    def holder(self, conversation: str | None) -> int | None:
        """The process in which a person has it open. One that is killed says no goodbye."""
        return _holder(self._file("open", conversation), _DESERTED) if conversation else None

    def any_open(self) -> bool:
        """Whether a person has any conversation open."""
        return any(_holder(file, _DESERTED) for file in self._state.glob("open/[!.]*"))

    def watch(self, conversation: str) -> None:
        """Makes this process the conversation's watcher, in place of any other."""
        _mark(self._file("watchers", conversation), os.getpid())

    def keeps_watch(self, conversation: str) -> bool:
        """Whether this process is still wanted as its watcher, which then keeps it open."""
        with contextlib.suppress(FileNotFoundError):
            os.utime(self._file("open", conversation))
        wanted = _holder(self._file("watchers", conversation)) == os.getpid()
        return wanted and self.holder(conversation) is not None

    @contextlib.contextmanager
    def waking(self) -> Iterator[None]:
        """Shows that a waker runs, to which terminals leave the mail that is not theirs."""
        file = self._file("wakers", os.urandom(8).hex())
        _mark(file, os.getpid())
        try:
            yield
        finally:
            file.unlink(missing_ok=True)

    def has_waker(self) -> bool:
        """Whether a waker runs."""
        return any(map(_holder, self._state.glob("wakers/[!.]*")))

    def announce(self, news: str) -> bool:
        """True for the first to ask, so that one piece of news wakes one terminal, once."""
        file = self._file("announced", news)
        file.parent.mkdir(exist_ok=True)
        try:
            file.touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def is_announced(self, news: str) -> bool:
        """Whether a terminal has been told of it."""
        return self._file("announced", news).exists()

    def retract(self, news: str) -> None:
        """Takes back an announcement that reached no one."""
        self._file("announced", news).unlink(missing_ok=True)

    def _file(self, kind: str, key: str) -> Path:
        return self._state / kind / hashlib.sha256(key.encode()).hexdigest()[:24]

    def _read(self, kind: str, key: str) -> str | None:
        try:
            return self._file(kind, key).read_text("utf-8")
        except FileNotFoundError:
            return None


def _mark(file: Path, pid: int) -> None:
    write(file, json.dumps([pid, _birth(pid)]).encode())


def _holder(file: Path, longest: float | None = None) -> int | None:
    """The process that marked `file`, if it lives and did so in the last `longest` seconds."""
    try:
        pid, birth = json.loads(file.read_bytes())
        if birth is None or _birth(pid) != birth:
            file.unlink()
            return None
        return None if longest and time.time() - file.stat().st_mtime > longest else int(pid)
    except FileNotFoundError:
        return None


def _birth(pid: int) -> str | None:
    """When the process began, which tells it from a later one with its id. None if it is gone."""
    if sys.platform == "linux":
        try:
            state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        except OSError:
            return None
        return None if state == b"Z" else fields[18].decode()
    try:
        ask = ["ps", "-o", "lstart=", "-p", str(pid)]
        return subprocess.check_output(ask, env={"PATH": "/bin:/usr/bin"}, text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
