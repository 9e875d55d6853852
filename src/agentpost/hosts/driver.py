"""The interface between the turn loop and a host's own protocol.

A driver only translates. Deadlines, approvals, retries, and what a final message means are the
loop's business, and are the same for every host.
"""

from __future__ import annotations

import sys
import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from agentpost.hosts.events import Emit, Usage
from agentpost.office.values.marks import VARIABLE as MARKS

SESSION = "AGENTPOST_SESSION"
"""The variable that holds a session's secret, by which its shell commands are known."""
TOOLS_URL = "AGENTPOST_TOOLS_URL"


@dataclass(frozen=True)
class MailTools:
    """Where one session finds the mail tools. The secret must not appear in a command line."""

    #: An MCP endpoint (streamable HTTP) on the loopback interface.
    url: str
    secret: str = field(repr=False)
    #: Set once the host has fetched the list of tools. Some hosts go on without them in silence.
    listed: threading.Event = field(default_factory=threading.Event, compare=False)
    #: By these the post office knows that a shell command belongs to a woken turn.
    marks: str = ""

    #: An MCP server on standard input and output that passes everything on to `url`.
    stdio_command: ClassVar[tuple[str, ...]] = (sys.executable, "-P", "-m", "agentpost.mcp.relay")

    @property
    def headers(self) -> dict[str, str]:
        """What each request to `url` must carry."""
        return {"Authorization": f"Bearer {self.secret}"}

    @property
    def variables(self) -> dict[str, str]:
        """What `stdio_command` and the session's shell commands need in their environment."""
        return {SESSION: self.secret, TOOLS_URL: self.url, MARKS: self.marks}


@dataclass(frozen=True)
class SessionSpec:
    """The session that is to be opened. The agent's own settings are in the host's connection."""

    #: The host's id of the session to resume, or None for a new one.
    resume: str | None
    #: Standing instructions, to be added to the system prompt if the driver `takes_brief`.
    brief: str
    tools: MailTools
    #: An empty private folder for the driver's files. It is deleted when the session is closed.
    scratch: Path
    #: The sum of the session's earlier `Usage` events, for a host that states only running totals.
    used: Usage = field(default_factory=lambda: Usage(0))


class Session(ABC):
    """One conversation that a host keeps open. It has one turn at a time.

    Only `open` and `close` may wait. What goes wrong after `open` is reported as an event.
    """

    #: The host's id, by which it is resumed. If `open` cannot set it, `Renamed` says it later.
    id: str | None = None
    #: The model that it uses, once the host has named one.
    model: str = ""

    def __init__(self, spec: SessionSpec, emit: Emit) -> None:
        self.spec, self.emit = spec, emit
        #: Set before `close` if a person waits for that, which must then take under a second.
        self.hurry = threading.Event()

    @abstractmethod
    def open(self) -> None:
        """Returns once the host is ready for a prompt and has the mail tools. Calls no model.

        Raises `SessionLost` if the session cannot be resumed, and `Outage` for any other cause.
        It needs no deadline: `close`, from another thread, must make it raise.
        """

    @abstractmethod
    def prompt(self, text: str) -> None:
        """Begins a turn. The characters in `Host.triggers` have been escaped already."""

    def steer(self, text: str) -> None:  # noqa: B027
        """Shows `text` to the model in the turn under way, if the host has a way to do that.

        `Steered` confirms it. A text that is not confirmed before the turn's `End` must never
        reach the model, because the loop then sends it as a prompt.
        """

    @abstractmethod
    def interrupt(self) -> None:
        """Asks the host to end the turn. If no `End` follows soon, the session is closed."""

    @abstractmethod
    def close(self) -> None:
        """Ends the session's processes, and keeps its history. Safe to repeat, and at any time."""

    def ping(self) -> bool:
        """Asks a silent host for a sign of life, which is `Alive`. False if there is no way to."""
        return False

    def is_forgotten(self) -> bool:
        """Whether the host has deleted this unused session's record, so it could not be resumed."""
        return False

    def has_background_work(self) -> bool:
        """Whether a job still runs at whose end the host will begin a turn by itself."""
        return False


class Driver(ABC):
    """Makes the sessions of one agent.

    Each has a process of its own, unless the host can give each session in a shared process its
    own mail tools and its own variables for shell commands.
    """

    #: Whether the brief becomes part of the system prompt. If not, the loop puts it into a
    #: session's first prompt, and again after a `Compaction`.
    takes_brief: ClassVar[bool] = True
    #: Whether the host may retry a provider's error and not say so. A turn that times out before
    #: its model has said a word is then an outage.
    retries_in_silence: ClassVar[bool] = False

    @abstractmethod
    def session(self, spec: SessionSpec, emit: Emit) -> Session:
        """A session that is not open yet. This does no work."""

    def settings_files(self) -> list[Path]:
        """The files that the host reads only at its start, whether or not they exist."""
        return []

    def fingerprint(self) -> object:
        """A value that changes when open sessions are out of date. It is asked before each turn.

        The loop then makes a new driver. It watches the host's program by itself.
        """
        return [_version_of(file) for file in self.settings_files()]

    def close(self) -> None:  # noqa: B027
        """Ends what the sessions have shared. It is called when the last of them is closed."""


def _version_of(file: Path) -> tuple[int, int] | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size
