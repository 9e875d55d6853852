"""What Claude Code and Codex have in common: hooks that are commands, and shared settings."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

from agentpost.hosts.connection import Connection, load
from agentpost.hosts.host import FLAGS, PYTHON, Host
from agentpost.hosts.role import HOST_KEYS
from agentpost.hosts.settings import Edit, Format

Hook = dict[str, Any]
TerminalState = Literal["idle", "working", "closed", "unknown"]

GIT_PATHS = ("rev-parse", "--path-format=absolute")


class TerminalHost(Host):
    """A host whose terminals report their events through hooks.

    All connections of one installation write the same hooks and the same mail tools, which find
    out for themselves which terminal has started them.
    """

    shares_settings = True
    has_terminals = True
    can_ask = True
    honours = HOST_KEYS
    #: Whether a hook may wait in the background, and wake its terminal by its exit status.
    wakes_by_exit: ClassVar[bool] = False
    #: Whether a turn goes on only if its last hook blocks it, which is shown as a fault.
    stop_needs_block: ClassVar[bool] = False
    #: How a turn has ended if the terminal is idle and no hook has said so.
    unreported_ending: ClassVar[Literal["interrupted", "failed"]]

    def hook_command(self, settings: str = "") -> list[str]:
        """Return the command of the hooks, which name the folder `settings`."""
        return [*PYTHON, "agentpost.hosts.hook", settings or self.terminal_settings]

    def session_folder(self) -> Path:
        """In a hook or the mail tools, return the folder in which the session was started."""
        return Path.cwd()

    def terminal_key(self, session: str | None, pid: int) -> str:
        """Return what tells the terminal of this session from the machine's others."""
        return f"{self.connection.host}/{pid}"

    def calling_session(self, meta: Mapping[str, Any]) -> str | None:
        """Return the session that has made a tool call, if the call's `_meta` names it."""
        return None

    def is_headless(self, pid: int) -> bool:
        """Return whether the process runs one prompt and exits, so that it is no terminal."""
        raise NotImplementedError

    def is_typed(self, prompt: str) -> bool:
        """Return whether a prompt is a person's, and not one that the host has made."""
        return True

    def terminal_state(self, session: str, pid: int) -> TerminalState:
        """Return how the host itself says that the terminal stands."""
        return "unknown"

    def loaded_sessions(self, folder: Path, pid: int) -> dict[str, str] | None:
        """Return each session that the process has open in the folder, with its model.

        It is None for as long as the host's person has not allowed our hooks.
        """
        return {}

    def can_show_mail(self, pid: int) -> bool:
        """Return whether a turn can be started with words that do not pass for the person's."""
        return True

    def show_mail(self, session: str, text: str) -> None:
        """Start a turn with such words, in a host that is not woken by a hook's exit."""
        raise NotImplementedError

    def nudge(self, session: str, notice: str) -> None:
        """Start a turn with words that pass for the person's."""
        raise NotImplementedError

    def session_variables(self) -> dict[str, str]:
        """Add its name, if its folder alone does not tell it from the others."""
        named = {"AGENTPOST_AGENT": self.connection.agent} if self._shares_folder() else {}
        return super().session_variables() | named

    def advice(self) -> list[str]:
        if not (self.connection.agent and self._others()):
            return super().advice()
        how = f"Other agents share its settings. To be {self.connection.agent} in a terminal:"
        return [*super().advice(), how, f"  {self.in_a_shell(self._terminal())}"]

    def _session_hook(self, *options: str) -> Hook:
        words = self.hook_command()
        if sys.platform == "win32":  # No shell there knows its parent, so the hook looks for it.
            return self._hook(*words, *options)
        command = " ".join([shlex.join(words), "--pid $PPID", *options])
        return {"type": "command", "command": command}

    def _tool_hook(self) -> Hook:
        """Return the hook for after every tool call, which most often starts no Python.

        It reads the event all the same, or the host's write would fail.
        """
        hook = TerminalHost._session_hook(self)
        if sys.platform != "win32":
            flags = shlex.quote(str(Path(self.terminal_settings, FLAGS)))
            hook["command"] = f"test -d {flags} && exec {hook['command']}; exec cat >/dev/null"
        return hook

    def _hook(self, *words: str) -> Hook:
        form = (
            self._on_windows(words) if sys.platform == "win32" else {"command": shlex.join(words)}
        )
        return {"type": "command", **form}

    def _on_windows(self, words: tuple[str, ...]) -> Hook:
        """Return a command for PowerShell, which also takes curly quotes for quotes."""
        quoted = ("'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'" for word in words)
        return {"command": f"& {' '.join(quoted)}"}

    def _hook_edits(self, file: Path, format: Format, hooks: list[tuple[str, Hook]]) -> list[Edit]:
        what = "hooks that tell of new mail"
        return [
            Edit(str(file), format, what, {"hooks": [hook]}, ("hooks", event), append=True)
            for event, hook in (*hooks, ("PostToolUse", self._tool_hook()))
        ]

    def _others(self) -> list[Connection]:
        """Return the other agents that share its settings."""
        own = self.connection
        found = (load(Path(state)) for state in own.sharers if state != own.state)
        return [other for other in found if other and other.agent]

    def _shares_folder(self) -> bool:
        return any(other.folder == self.connection.folder for other in self._others())

    def _terminal(self) -> list[str]:
        """Return the command that opens a new session."""
        return [self.connection.host]

    def _git(self, *words: str) -> list[str]:
        """Return the lines that git prints in the agent's folder. None outside a repository."""
        ask, folder = ["git", *words], self.connection.folder
        try:
            found = subprocess.check_output(ask, cwd=folder, stderr=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError):
            return []
        return [os.fsdecode(line) for line in found.splitlines()]


def host_process() -> int:
    """Return the id of the host that has started this process.

    On Windows, a shell and the launcher of a virtual environment can stand in between.
    """
    if sys.platform == "win32":
        import psutil

        for parent in psutil.Process().parents():
            if not re.match(r"python|pwsh|powershell|cmd\.", parent.name(), re.IGNORECASE):
                return parent.pid
    return os.getppid()
