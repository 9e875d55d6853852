"""Codex. An agent is the whole installation, or one of its profiles."""

from __future__ import annotations

import json
import re
import shlex
from pathlib import Path

from agentpost.errors import Invalid
from agentpost.hosts.host import Host, SessionLost, Turn
from agentpost.hosts.program import Cutoff, failure
from agentpost.hosts.settings import Edit

_LEAST_SETTINGS = (
    'approval_policy="never"',
    'sandbox_mode="read-only"',
    'web_search="disabled"',
    "agents.enabled=false",
)
_OTHER_TOOLS = (
    *("shell_tool", "multi_agent", "view_image", "goals"),
    *("apps", "plugins", "image_generation", "sleep_tool"),
)


class Codex(Host):
    """Driven through `codex exec`."""

    title = "Codex"
    install = "npm install -g @openai/codex"
    variables = ("CODEX_HOME",)
    triggers = re.compile(r"\$(?=[\w-])|(?<=\[)@")
    several = "For several agents, give each of them a --profile."
    powers = "whatever your Codex sandbox allows without asking"
    least_powers = "the mail tools, in a read-only sandbox with no shell"
    approval = "At its next start Codex asks you to review the new hooks. Trust them."
    can_nudge = True

    def profile(self) -> str:
        if not re.fullmatch(r"(\w[\w-]*)?", self.connection.profile, re.ASCII):
            raise Invalid(
                f'"{self.connection.profile}" cannot be the name of a Codex profile.',
                "Use letters, digits, - and _.",
                code="unknown_profile",
            )
        return self.connection.profile

    def scope(self) -> Path:
        # A profile is layered on the base settings, and so would run the base agent's hooks too.
        return self._home("CODEX_HOME", ".codex") / self.connection.profile

    def edits(self) -> list[Edit]:
        file = str(self._files()[-1])
        # Without `required` a server that is slow to start is left out in silence.
        entry = self.server | {"required": True, "startup_timeout_sec": 60}
        entry["default_tools_approval_mode"] = "approve"
        run = [{"type": "command", "command": f"{shlex.join(self.hook)} --pid $PPID"}]
        hooks = {
            "UserPromptSubmit": {"hooks": run},
            "PostToolUse": {"matcher": "mcp__agentpost__(send|ask|reply)", "hooks": run},
            "Stop": {"hooks": run},
            "SessionEnd": {"hooks": run},
        }
        return [
            Edit(file, "toml", "the mail tools", entry, ("mcp_servers", "agentpost")),
            *(
                Edit(file, "toml", "hooks that tell of new mail", value, ("hooks", event), True)
                for event, value in hooks.items()
            ),
            self._skill(self._home("CODEX_HOME", ".codex") / "skills"),
        ]

    def verify(self) -> None:
        output = self._run(*self._codex(), "mcp", "get", "agentpost", "--json")
        entry = output.document() or {}
        ours = entry.get("transport", {}).get("args") == self.server["args"]
        self._expect(ours and entry.get("enabled", False), output)

    def turn(self, prompt: str, session: str | None, cutoff: Cutoff) -> Turn:
        # Codex forgets these between turns, so a resumed one needs them all again.
        flags = ["--json", "--skip-git-repo-check"]
        flags += ["-c", "features.unbounded_connection_retries=false"]
        if self.connection.mail_tools_only:
            for setting in (*_LEAST_SETTINGS, *(f"features.{t}=false" for t in _OTHER_TOOLS)):
                flags += ["-c", setting]
            off = ", ".join(f"{json.dumps(name)}={{enabled=false}}" for name in self._others())
            flags += ["-c", f"mcp_servers={{{off}}}"] if off else []
        command = ["resume", *flags, session] if session else flags
        output = self._run(*self._codex(), "exec", *command, "-", input=prompt, cutoff=cutoff)
        events = output.events()
        last = {event.get("type"): event for event in events}
        if "turn.completed" in last:
            items = [event["item"] for event in events if event["type"] == "item.completed"]
            said = [item["text"] for item in items if item["type"] == "agent_message"]
            return Turn(said[-1] if said else "", last["thread.started"]["thread_id"])
        if session and not events and re.search("no rollout found|is archived", output.err):
            raise SessionLost(output.err)
        words = last.get("turn.failed", {}).get("error", {}).get("message") or output.err
        raise failure(self.title, words, began="turn.started" in last)

    def tools(self) -> str:
        return f"{super().tools()} They can also be called from exec."

    def nudge(self, session: str, notice: str) -> None:
        queue = ["queue", "--thread", session, "--message", notice]
        output = self._run(*self._codex(), *queue)
        if output.status:
            raise failure(self.title, output.err, began=False)

    def _codex(self) -> list[str]:
        profile = self.connection.profile
        return [self.connection.program, *(["--profile", profile] if profile else [])]

    def _files(self) -> list[Path]:
        home, profile = self._home("CODEX_HOME", ".codex"), self.connection.profile
        return [home / "config.toml", *([home / f"{profile}.config.toml"] if profile else [])]

    def _others(self) -> list[str]:
        """The user's other MCP servers, from whichever layer of settings."""
        output = self._run(*self._codex(), "mcp", "list", "--json")
        if output.status:
            raise failure(self.title, output.err, began=False)
        return [server["name"] for server in output.document() if server["name"] != "agentpost"]
