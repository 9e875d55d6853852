"""Claude Code. An agent is a project folder, so one installation can hold many."""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

from agentpost.errors import Invalid
from agentpost.hosts import settings
from agentpost.hosts.host import Host, SessionLost, Turn
from agentpost.hosts.program import Cutoff, Outage, failure
from agentpost.hosts.settings import Edit

# A watcher lasts until the next turn ends, which can be days away.
_WEEK = 7 * 24 * 3600


class Claude(Host):
    """Driven through `claude -p`."""

    title = "Claude Code"
    aliases = ("claude-code",)
    install = "npm install -g @anthropic-ai/claude-code"
    variables = ("CLAUDE_CONFIG_DIR",)
    triggers = re.compile(r"(?<![A-Za-z0-9])@(?=\S)")
    several = "Each agent needs a project folder of its own."
    powers = "whatever your Claude Code settings allow without asking"
    least_powers = "the mail tools and nothing else"
    wake_status = 2

    def profile(self) -> str:
        if self.connection.profile:
            raise Invalid(
                "Claude Code has no profiles: each project folder is an agent.",
                "Leave out --profile, and connect from that folder.",
                code="unknown_profile",
            )
        return ""

    def scope(self) -> Path:
        return self._registry() / self._project().as_posix().replace("/", ":")

    def edits(self) -> list[Edit]:
        local = str(self._local())
        hook = {"type": "command", "command": f"{shlex.join(self.hook)} --pid $PPID"}
        # This one waits in the background, and wakes an idle terminal by its exit status.
        watch = hook | {"command": f"{hook['command']} --watch", "asyncRewake": True}
        hooks = {
            "SessionStart": {"hooks": [watch | {"timeout": _WEEK}]},
            "Stop": {"hooks": [watch | {"timeout": _WEEK}]},
            "UserPromptSubmit": {"hooks": [hook]},
            "SessionEnd": {"hooks": [hook]},
            "PostToolUse": {"matcher": "mcp__agentpost__(send|ask|reply)", "hooks": [hook]},
        }
        entry = ("projects", self._project().as_posix(), "mcpServers", "agentpost")
        allow = ("permissions", "allow")
        return [
            Edit(str(self._registry()), "json", "the mail tools", self._entry(), entry),
            Edit(local, "json", "permission for the mail tools", "mcp__agentpost", allow, True),
            *(
                Edit(local, "json", "hooks that tell of new mail", value, ("hooks", event), True)
                for event, value in hooks.items()
            ),
            self._skill(self._home("CLAUDE_CONFIG_DIR", ".claude") / "skills"),
        ]

    def verify(self) -> None:
        output = self._run(self.connection.program, "mcp", "get", "agentpost")
        self._expect(bool(re.search(r"Status:.*\bConnected", output.out)), output)

    def turn(self, prompt: str, session: str | None, cutoff: Cutoff) -> Turn:
        # A file, since the entry may hold a token and arguments show in the process list.
        servers = Path(self.connection.state, "servers.json")
        settings.write(servers, json.dumps({"mcpServers": {"agentpost": self._entry()}}).encode())
        flags = ["--mcp-config", str(servers), "--allowedTools", "mcp__agentpost"]
        flags += ["--settings", json.dumps({"disabledMcpjsonServers": self._unapproved()})]
        if self.connection.mail_tools_only:
            flags += ["--tools", "", "--strict-mcp-config", "--permission-mode", "dontAsk"]
        if session:
            flags += ["--resume", session]
        output = self._run(
            *(self.connection.program, "-p", "--output-format", "stream-json", "--verbose", *flags),
            input=prompt,
            cutoff=cutoff,
            CLAUDE_CODE_DISABLE_FILE_MENTIONS="1",
            # The default retries for three minutes. The post office is better at waiting.
            CLAUDE_CODE_MAX_RETRIES=os.environ.get("CLAUDE_CODE_MAX_RETRIES", "3"),
        )
        events = output.events()
        result = {event.get("type"): event for event in events}.get("result", {})
        words = result.get("result") or " ".join(result.get("errors", [])) or output.err
        if output.status == 0 and result and not result.get("is_error"):
            return Turn(result.get("result", ""), result["session_id"])
        if session and "No conversation found" in words:
            raise SessionLost(words)
        if result.get("api_error_status") == 404:
            raise Outage(f"{self.title}: {words}")
        raise failure(self.title, words, began=bool(events))

    def can_be_watched(self) -> bool:
        # `claude -p` would wait for its background hooks before it exits.
        return not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-")

    def _entry(self) -> dict[str, object]:
        return {"type": "stdio", **self.server, "alwaysLoad": True}

    def _registry(self) -> Path:
        return self._home("CLAUDE_CONFIG_DIR", "") / ".claude.json"

    def _local(self) -> Path:
        return Path(self.connection.folder, ".claude/settings.local.json")

    def _project(self) -> Path:
        """Claude Code files a folder's settings under its repository, even from a work tree."""
        folder = self.connection.folder
        ask = ["git", "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel"]
        try:
            found = subprocess.check_output(ask, cwd=folder, stderr=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError):
            return Path(folder)
        common, top = (Path(os.fsdecode(line)) for line in found.splitlines())
        return common.parent if common.name == ".git" else top

    def _unapproved(self) -> list[str]:
        """The project's servers that a terminal would ask about, and `-p` would just start."""
        project = self._project().as_posix()
        choices = [
            settings.read(self._registry(), "json").get("projects", {}).get(project, {}),
            settings.read(self._home("CLAUDE_CONFIG_DIR", ".claude") / "settings.json", "json"),
            settings.read(self._local(), "json"),
        ]
        if any(choice.get("enableAllProjectMcpServers") for choice in choices):
            return []
        folder = Path(self.connection.folder)
        offered = {
            name
            for place in (folder, *folder.parents)
            for name in settings.read(place / ".mcp.json", "json").get("mcpServers", {})
        }
        approved = {name for choice in choices for name in choice.get("enabledMcpjsonServers", [])}
        return sorted(offered - approved)
