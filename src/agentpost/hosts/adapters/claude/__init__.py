"""Claude Code. The agents of one repository share its settings."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from agentpost.errors import Invalid
from agentpost.hosts import settings
from agentpost.hosts.adapters.claude.files import LOCAL, Files
from agentpost.hosts.driver import SESSION, Driver
from agentpost.hosts.settings import Edit
from agentpost.hosts.terminal_host import GIT_PATHS, Hook, TerminalHost, TerminalState

_CONNECT_TIMEOUT, _CONNECT_MS = "MCP_CONNECT_TIMEOUT_MS", 30_000
# A hook that waits lasts until the next prompt or mail, maybe days later.
_WAITING = {"asyncRewake": True, "timeout": 30 * 24 * 3600}
# Without these, the person and the model are told of "an error in a hook".
_WAKE_LABELS = {"rewakeSummary": "Mail has come", "rewakeMessage": "From the post office:"}


class Claude(TerminalHost):
    """Woken through `claude -p`. Its terminals hear of mail by hooks."""

    title = "Claude Code"
    aliases = ("claude-code",)
    install = "npm install -g @anthropic-ai/claude-code"
    variables = ("CLAUDE_CONFIG_DIR",)
    triggers = re.compile(r"(?<![A-Za-z0-9])@(?=\S)")
    several = "Agents of different post offices need a folder each."
    powers = "whatever your Claude Code settings allow without asking"
    least_powers = "the mail tools and nothing else"
    unable = (
        "By default it cannot edit files, run commands that change anything, or use the web. To "
        'grant that, add rules such as "Edit(./**)" and "Bash(make *)" to permissions.allow in '
        f"{LOCAL}."
    )
    wakes_by_exit = True
    unreported_ending = "interrupted"

    def profile(self) -> str:
        if self.connection.profile:
            raise Invalid(
                "Claude Code has no profiles.",
                "Leave out --profile. Several agents can share a folder without one.",
                code="unknown_profile",
            )
        return ""

    def scope(self) -> Path:
        if not self.connection.agent:
            return self._registry() / "user"
        return self._registry() / self._project().as_posix().replace("/", ":")

    def installation(self) -> Path:
        return self._registry()

    def covers(self, folder: Path, profile: str) -> bool:
        own, project = Path(self.connection.folder), self._project()
        there = Claude(replace(self.connection, folder=str(folder)))
        return folder == own or there._project() == project

    def settings_lock(self) -> Path:
        return self._registry().with_name(".claude.json.lock")

    def session_folder(self) -> Path:
        # A hook runs wherever the model has gone with `cd`.
        return Path(os.environ.get("CLAUDE_PROJECT_DIR", "")).resolve()

    def edits(self) -> list[Edit]:
        home, entry = self._home("CLAUDE_CONFIG_DIR", ".claude"), _entry(self.terminal_server())
        file, server = home / "settings.json", ("mcpServers", "agentpost")
        where, ignored = [], []
        if self.connection.agent:
            file, where = self._local(), ["projects", self._project().as_posix()]
            ignore = "a line that keeps those settings out of commits"
            ignored = [
                Edit(each, "lines", ignore, f"**/{LOCAL}", ("lines",), True)
                for each in self._git(*GIT_PATHS, "--git-path", "info/exclude")
            ]
        allow = ("permissions", "allow")
        wait = str(max(self._files().largest_number(_CONNECT_TIMEOUT), _CONNECT_MS))
        return [
            Edit(str(self._registry()), "json", "the mail tools", entry, (*where, *server)),
            Edit(str(file), "json", "permission for the mail tools", "mcp__agentpost", allow, True),
            # By default `claude -p` waits 5 s for its servers, and then goes on without them.
            Edit(str(file), "json", "a longer wait for tools", wait, ("env", _CONNECT_TIMEOUT)),
            *self._hook_edits(file, "json", self._hooks()),
            *ignored,
            self._skill(home / "skills"),
        ]

    def _hooks(self) -> list[tuple[str, Hook]]:
        """Return the hooks. One that waits wakes the terminal by its exit, so more must follow."""
        reports = self._session_hook()
        waits, does_both = (
            self._session_hook(option) | _WAITING | _WAKE_LABELS for option in ("--wait", "--watch")
        )
        return [
            *((event, reports) for event in ("SessionStart", "UserPromptSubmit", "Stop")),
            ("SessionEnd", reports | {"timeout": 10}),
            *((event, waits) for event in ("UserPromptSubmit", "Stop")),
            *((event, does_both) for event in ("SessionStart", "StopFailure")),
        ]

    def advice(self) -> list[str]:
        tracked = (
            f"git tracks {LOCAL}, which now names paths of this machine. "
            f"To keep them out of commits: git rm --cached {LOCAL}"
        )
        is_tracked = self.connection.agent and self._git("ls-files", LOCAL)
        return [*super().advice(), *([tracked] if is_tracked else [])]

    def verify(self) -> None:
        output = self._run(self.connection.program, "mcp", "get", "agentpost")
        self._expect(bool(re.search(r"Status:.*\bConnected", output.out)), output)

    def problems(self) -> Iterator[tuple[str, str]]:
        for file in self._files().settings():
            try:
                settings.read(file, "json")
            except Invalid as error:
                yield error.message, "Fix the file. Until then Claude Code works without it."

    def driver(self) -> Driver:
        from agentpost.hosts.adapters.claude.driver import ClaudeDriver

        return ClaudeDriver(self, self._files())

    def opener(self, session: str) -> list[str]:
        return ["claude", "--resume", session]

    def is_headless(self, pid: int) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-")

    def is_typed(self, prompt: str) -> bool:
        return not prompt.startswith("<task-notification>")

    def terminal_state(self, session: str, pid: int) -> TerminalState:
        # No hook tells of Esc. This is the record from which `claude agents` lists the sessions.
        record = self._home("CLAUDE_CONFIG_DIR", ".claude") / f"sessions/{pid}.json"
        try:
            return "idle" if json.loads(record.read_bytes())["status"] == "idle" else "working"
        except (OSError, ValueError, LookupError):
            return "unknown"

    def _on_windows(self, words: tuple[str, ...]) -> Hook:
        """Return a hook with `args`, which needs neither Git Bash nor PowerShell."""
        return {"command": words[0], "args": list(words[1:])}

    def _session_hook(self, *flags: str) -> Hook:
        """Return a hook that starts no Python in a woken session, which cannot leave it out."""
        hook = super()._session_hook(*flags)
        if "args" not in hook:
            hook["command"] = f'test -z "${SESSION}" && exec {hook["command"]}; exec cat >/dev/null'
        return hook

    def _files(self) -> Files:
        home, folder = self._home("CLAUDE_CONFIG_DIR", ".claude"), Path(self.connection.folder)
        return Files(home, self._registry(), self._project(), folder)

    def _registry(self) -> Path:
        return self._home("CLAUDE_CONFIG_DIR", "") / ".claude.json"

    def _local(self) -> Path:
        return Path(self.connection.folder, LOCAL)

    def _project(self) -> Path:
        """Return the repository under which Claude Code files the settings of any work tree."""
        if not (found := self._git(*GIT_PATHS, "--git-common-dir", "--show-toplevel")):
            return Path(self.connection.folder)
        common, top = map(Path, found)
        return common.parent if common.name == ".git" else top


def _entry(server: Mapping[str, object]) -> dict[str, object]:
    return {"type": "stdio", **server, "alwaysLoad": True}
