"""Which of a host's conversations each thread belongs to, and which of them a person has open.

Hooks, watchers and the waker are separate processes, so each fact is a small file of its own.
"""

from __future__ import annotations

import hashlib
import json
import subprocess
import sys
import uuid
from collections.abc import Collection
from pathlib import Path

from agentpost.hosts.settings import write


class Conversations:
    """The conversations of the connection whose folder is `state`."""

    def __init__(self, state: str) -> None:
        self._state = Path(state)

    def of(self, thread: str) -> str | None:
        """The conversation in which `thread` was last handled."""
        conversation = self._read("threads", thread)
        while conversation and (successor := self._read("successors", conversation)):
            conversation = successor
        return conversation

    def bind(self, thread: str, conversation: str) -> None:
        """Says that `thread` goes on in `conversation`."""
        write(self._file("threads", thread), conversation.encode())

    def succeed(self, old: str, new: str) -> None:
        """Moves all threads of a conversation that the host has lost or renamed."""
        self._file("successors", new).unlink(missing_ok=True)
        write(self._file("successors", old), new.encode())

    def open(self, conversation: str, pid: int) -> None:
        """Says that a person has `conversation` open, for as long as the process `pid` lives."""
        write(self._file("open", conversation), json.dumps([pid, _birth(pid)]).encode())

    def close(self, conversation: str) -> None:
        """Says that the person has left."""
        for kind in ("open", "watchers"):
            self._file(kind, conversation).unlink(missing_ok=True)

    def is_open(self, conversation: str) -> bool:
        """Whether a person has it open. A terminal that is killed says no goodbye."""
        pid, birth = json.loads(self._read("open", conversation) or "[0, null]")
        return birth is not None and _birth(pid) == birth

    def take_watch(self, conversation: str) -> str:
        """Relieves the conversation's watcher, if it has one, and gives the new one's ticket."""
        ticket = uuid.uuid4().hex
        write(self._file("watchers", conversation), ticket.encode())
        return ticket

    def has_watch(self, conversation: str, ticket: str) -> bool:
        """Whether the watcher with this ticket is still wanted."""
        return self._read("watchers", conversation) == ticket and self.is_open(conversation)

    def announce(self, message: str) -> bool:
        """True for the first to ask, so that a message wakes one terminal, once."""
        file = self._file("announced", message)
        file.parent.mkdir(exist_ok=True)
        try:
            file.touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def retract(self, messages: Collection[str]) -> None:
        """Takes back announcements that did not reach anyone."""
        for message in messages:
            self._file("announced", message).unlink(missing_ok=True)

    def _file(self, kind: str, key: str) -> Path:
        return self._state / kind / hashlib.sha256(key.encode()).hexdigest()[:24]

    def _read(self, kind: str, key: str) -> str | None:
        try:
            return self._file(kind, key).read_text("utf-8")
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
