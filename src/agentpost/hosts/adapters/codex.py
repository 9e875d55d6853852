"""Codex. An agent is the whole installation, or one of its profiles."""

from __future__ import annotations

import contextlib
import glob
import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentpost.errors import Invalid
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host, SessionLost
from agentpost.hosts.program import records
from agentpost.hosts.settings import Edit
from agentpost.hosts.turn import Turn, Usage
from agentpost.worker.woken import CLAIM, WOKEN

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
            "PostToolUse": {"matcher": "mcp__agentpost__(send|ask|reply|read)", "hooks": run},
            "Stop": {"hooks": run},
            "SessionEnd": {"hooks": run},
        }
        corrections, after_tool = self.corrections_hook(), ("hooks", "PostToolUse")
        return [
            Edit(file, "toml", "the mail tools", entry, ("mcp_servers", "agentpost")),
            *(
                Edit(file, "toml", "hooks that tell of new mail", value, ("hooks", event), True)
                for event, value in hooks.items()
            ),
            Edit(file, "toml", "hooks that tell of new mail", corrections, after_tool, True),
            self._skill(self._home("CODEX_HOME", ".codex") / "skills"),
        ]

    def verify(self) -> None:
        output = self._run(*self._codex(), "mcp", "get", "agentpost", "--json")
        entry = output.document() or {}
        ours = entry.get("transport", {}).get("args") == self.server["args"]
        self._expect(ours and entry.get("enabled", False), output)

    def turn(self, turn: Turn) -> str:
        # Codex forgets these between turns, so a resumed one needs them all again.
        flags = ["--json", "--skip-git-repo-check"]
        flags += ["-c", "features.unbounded_connection_retries=false"]
        if self.connection.mail_tools_only:
            for setting in (*_LEAST_SETTINGS, *(f"features.{t}=false" for t in _OTHER_TOOLS)):
                flags += ["-c", setting]
            off = ", ".join(f"{json.dumps(name)}={{enabled=false}}" for name in self._others())
            flags += ["-c", f"mcp_servers={{{off}}}"] if off else []
        if self.connection.edits:  # Last, since a later setting of the whole table would undo it.
            flags += ["-c", f"mcp_servers.agentpost.env_vars={json.dumps([CLAIM, WOKEN])}"]
        words = flags if turn.is_new else ["resume", *flags, str(turn.session)]
        command = [*self._codex(), "exec", *words, "-"]
        output = self._run_turn(turn, *command, input=turn.prompt, session_in=_thread_started)
        events = output.events()
        last = {event.get("type"): event for event in events}
        if "thread.started" in last:
            turn.goes_on_in(last["thread.started"]["thread_id"])
        if "turn.completed" in last:
            with contextlib.suppress(LookupError, TypeError, ValueError):
                # It is the total of the whole session.
                turn.reported = _usage(last["turn.completed"]["usage"]) if turn.is_new else None
            items = [event["item"] for event in events if event["type"] == "item.completed"]
            texts = [item["text"] for item in items if item["type"] == "agent_message"]
            return str(texts[-1]) if texts else ""
        if not turn.is_new and not events and re.search("no rollout found|is archived", output.err):
            raise SessionLost(output.err)
        said = last.get("turn.failed", {}).get("error", {}).get("message") or output.err
        raise failure(self.title, said, began="turn.started" in last)

    def opener(self, session: str) -> list[str]:
        return ["codex", *self._codex()[1:], "resume", session]

    def used_by(self, session: str) -> Usage | None:
        # Its output has nothing on a turn that fails, and it states no price.
        sessions = self._home("CODEX_HOME", ".codex") / "sessions"
        files = list(sessions.glob(f"*/*/*/rollout-*-{glob.escape(session)}.jsonl"))
        calls = counted = 0
        for file in files:
            for record in records(file, "token_usage_record", "token_count"):
                payload = record["payload"]
                if record["type"] == "token_usage_record":
                    calls += _usage(payload["usage"]).tokens
                elif payload.get("type") == "token_count" and payload.get("info"):
                    counted = _usage(payload["info"]["total_token_usage"]).tokens
        # Older releases write only the count, which lags behind while a tool runs.
        return Usage(max(calls, counted)) if files else None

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


def _thread_started(output: bytes) -> str | None:
    found = re.search(rb'^\{"type":"thread.started","thread_id":"([\w-]+)"', output, re.MULTILINE)
    return found[1].decode() if found else None


def _usage(counts: Mapping[str, Any]) -> Usage:
    """Cached tokens are a part of the input, and reasoning of the output."""
    return Usage(int(counts["input_tokens"]) + int(counts["output_tokens"]))
