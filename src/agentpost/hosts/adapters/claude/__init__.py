"""Claude Code. The agents of one repository share its settings."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from agentpost.errors import Invalid
from agentpost.hosts import settings
from agentpost.hosts.adapters.claude.files import LOCAL, Files
from agentpost.hosts.driver import SESSION, Driver
from agentpost.hosts.settings import Edit
from agentpost.hosts.terminal_host import GIT_PATHS, MAIL_TOOLS, WEEK, Hook, TerminalHost

_CONNECT_TIMEOUT, _CONNECT_MS = "MCP_CONNECT_TIMEOUT_MS", 30_000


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
    wake_status = 2
    moments: ClassVar = {**TerminalHost.moments, "StopFailure": "after_failure"}

    def profile(self) -> str:
        if self.connection.profile:
            raise Invalid(
                "Claude Code has no profiles.",
                "Leave out --profile. Several agents can share a folder without one.",
                code="unknown_profile",
            )
        return ""

    def scope(self) -> Path:
        return self._registry() / self._project().as_posix().replace("/", ":")

    def settings_lock(self) -> Path:
        return self._registry().with_name(".claude.json.lock")

    def session_folder(self) -> Path:
        # A hook runs wherever the model has gone with `cd`.
        return Path(os.environ.get("CLAUDE_PROJECT_DIR", "")).resolve()

    def edits(self) -> list[Edit]:
        hook, local = self._session_hook(), self._local()
        # This one waits in the background, and wakes an idle terminal by its exit status.
        watch = self._session_hook("--watch") | {"asyncRewake": True, "timeout": WEEK}
        hooks: list[tuple[str, Hook]] = [
            *((event, {"hooks": [watch]}) for event in ("SessionStart", "Stop", "StopFailure")),
            *((event, {"hooks": [hook]}) for event in ("UserPromptSubmit", "SessionEnd")),
            ("PostToolUse", {"matcher": MAIL_TOOLS, "hooks": [hook]}),
        ]
        server = ("projects", self._project().as_posix(), "mcpServers", "agentpost")
        entry, allow = _entry(self._session_server()), ("permissions", "allow")
        wait = str(max(self._files().largest_number(_CONNECT_TIMEOUT), _CONNECT_MS))
        ignore = "a line that keeps those settings out of commits"
        return [
            Edit(str(self._registry()), "json", "the mail tools", entry, server),
            Edit(
                str(local), "json", "permission for the mail tools", "mcp__agentpost", allow, True
            ),
            # By default `claude -p` waits 5 s for its servers, and then goes on without them.
            Edit(str(local), "json", "a longer wait for tools", wait, ("env", _CONNECT_TIMEOUT)),
            *self._hook_edits(local, "json", hooks),
            *(
                Edit(file, "lines", ignore, f"**/{LOCAL}", ("lines",), True)
                for file in self._git(*GIT_PATHS, "--git-path", "info/exclude")
            ),
            self._skill(self._home("CLAUDE_CONFIG_DIR", ".claude") / "skills"),
        ]

    def advice(self) -> list[str]:
        tracked = (
            f"git tracks {LOCAL}, which now names paths of this machine. "
            f"To keep them out of commits: git rm --cached {LOCAL}"
        )
        return [*super().advice(), *(tracked for _ in self._git("ls-files", LOCAL))]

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

    def can_be_watched(self) -> bool:
        # `claude -p` would wait for its background hooks before it exits.
        return not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-")

    def _on_windows(self, words: tuple[str, ...]) -> Hook:
        """With `args` it uses no shell, which there could be Git Bash or PowerShell."""
        return {"command": words[0], "args": list(words[1:])}

    def _session_hook(self, *flags: str) -> Hook:
        """A woken session cannot leave out single hooks, so a shell keeps Python from starting."""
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
        """Claude Code files a folder's settings under its repository, even from a work tree."""
        if not (found := self._git(*GIT_PATHS, "--git-common-dir", "--show-toplevel")):
            return Path(self.connection.folder)
        common, top = map(Path, found)
        return common.parent if common.name == ".git" else top


def _entry(server: Mapping[str, object]) -> dict[str, object]:
    return {"type": "stdio", **server, "alwaysLoad": True}
