"""Claude Code. An agent is a project folder, so one installation can hold many."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import shlex
import subprocess
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentpost.errors import Invalid
from agentpost.hosts import settings
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host, SessionLost
from agentpost.hosts.program import Outage, records
from agentpost.hosts.settings import Edit
from agentpost.hosts.turn import Turn, Usage

# A watcher lasts until the next turn ends, which can be days away.
_WEEK = 7 * 24 * 3600
_IN_TOTALS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_IN_A_TURN = ("input", "output", "cache_read_input", "cache_creation_input")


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
            "PostToolUse": {"matcher": "mcp__agentpost__(send|ask|reply|read)", "hooks": [hook]},
        }
        entry = ("projects", self._project().as_posix(), "mcpServers", "agentpost")
        allow, after_tool = ("permissions", "allow"), ("hooks", "PostToolUse")
        corrections = self.corrections_hook()
        return [
            Edit(str(self._registry()), "json", "the mail tools", self._entry(), entry),
            Edit(local, "json", "permission for the mail tools", "mcp__agentpost", allow, True),
            *(
                Edit(local, "json", "hooks that tell of new mail", value, ("hooks", event), True)
                for event, value in hooks.items()
            ),
            Edit(local, "json", "hooks that tell of new mail", corrections, after_tool, True),
            self._skill(self._home("CLAUDE_CONFIG_DIR", ".claude") / "skills"),
        ]

    def verify(self) -> None:
        output = self._run(self.connection.program, "mcp", "get", "agentpost")
        self._expect(bool(re.search(r"Status:.*\bConnected", output.out)), output)

    def turn(self, turn: Turn) -> str:
        # A file, since the entry may hold a token and arguments show in the process list.
        servers = Path(self.connection.state, "servers.json")
        settings.write(servers, json.dumps({"mcpServers": {"agentpost": self._entry()}}).encode())
        flags = ["--mcp-config", str(servers), "--allowedTools", "mcp__agentpost"]
        # With the hook, since an earlier release's `connect` wrote none. A repeated one runs once.
        hooks = {"PostToolUse": [self.corrections_hook()]}
        own = {"disabledMcpjsonServers": self._unapproved(), "hooks": hooks}
        flags += ["--settings", json.dumps(own)]
        if self.connection.mail_tools_only:
            flags += ["--tools", "", "--strict-mcp-config", "--permission-mode", "dontAsk"]
        flags += ["--session-id" if turn.is_new else "--resume", str(turn.session)]
        output = self._run_turn(
            turn,
            *(self.connection.program, "-p", "--output-format", "stream-json", "--verbose", *flags),
            input=turn.prompt,
            CLAUDE_CODE_DISABLE_FILE_MENTIONS="1",
            # The default retries for three minutes. The post office is better at waiting.
            CLAUDE_CODE_MAX_RETRIES=os.environ.get("CLAUDE_CODE_MAX_RETRIES", "3"),
        )
        events = output.events()
        result = {event.get("type"): event for event in events}.get("result", {})
        words = result.get("result") or " ".join(result.get("errors", [])) or output.err
        turn.reported = _reported(result, turn.is_new)
        if output.status == 0 and result and not result.get("is_error"):
            turn.goes_on_in(result["session_id"])
            return str(result.get("result", ""))
        if not turn.is_new and "No conversation found" in words:
            raise SessionLost(words)
        if result.get("api_error_status") == 404:
            raise Outage(f"{self.title}: {words}")
        raise failure(self.title, words, began=bool(events))

    def new_session(self) -> str:
        return str(uuid.uuid4())

    def opener(self, session: str) -> list[str]:
        return ["claude", "--resume", session]

    def used_by(self, session: str) -> Usage | None:
        # The total that it reports runs on from the transcript's, which has a person's turns too.
        projects = self._home("CLAUDE_CONFIG_DIR", ".claude") / "projects"
        totals = [
            record
            for file in projects.glob(f"*/{glob.escape(session)}.jsonl")
            for record in records(file, "cost-state")
            if record["type"] == "cost-state"
        ]
        if not totals:
            return None
        models, is_priced = totals[-1]["modelUsage"], not totals[-1].get("hasUnknownModelCost")
        tokens = sum(model.get(kind, 0) for model in models.values() for kind in _IN_TOTALS)
        return Usage(int(tokens), float(totals[-1]["totalCostUSD"]) if is_priced else None)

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


def _reported(result: Mapping[str, Any], is_new: bool) -> Usage | None:
    """The price is that of the whole session, and so this turn's only if that is new."""
    with contextlib.suppress(LookupError, TypeError, ValueError, AttributeError):
        tokens = sum(int(result["usage"].get(f"{kind}_tokens", 0)) for kind in _IN_A_TURN)
        usd = result.get("total_cost_usd") if is_new else None
        return Usage(tokens, None if usd is None else float(usd))
    return None
