"""Codex. The agents of one installation, or of one of its profiles, share its settings."""

from __future__ import annotations

import contextlib
import functools
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentpost.errors import Invalid, Unavailable
from agentpost.hosts import settings
from agentpost.hosts.driver import Driver
from agentpost.hosts.failures import failure
from agentpost.hosts.host import ATTACH
from agentpost.hosts.settings import Edit
from agentpost.hosts.terminal_host import GIT_PATHS, TerminalHost, TerminalState
from agentpost.office.values import marks

if TYPE_CHECKING:
    from agentpost.hosts.adapters.codex.daemon import Daemon

# Codex gives an MCP server only the variables that its entry names.
_PASSED_ON = (
    *(f"AGENTPOST_{name}" for name in ("AGENT", "URL", "TOKEN", "CLAIM", "WOKEN")),
    *(ATTACH, marks.VARIABLE, "XDG_STATE_HOME"),
)
_UNLOAD_DELAY = "thread_unload_delay_secs"
_STATES: dict[str, TerminalState] = {"active": "working", "notLoaded": "closed"}


class Codex(TerminalHost):
    """Woken through `codex app-server`. Its terminals hear of mail by hooks."""

    title = "Codex"
    install = "npm install -g @openai/codex"
    variables = ("CODEX_HOME",)
    triggers = re.compile(r"\$(?=[\w-])|(?<=\[)@")
    several = (
        "Give a --profile to all of its agents or to none, "
        "and a folder each to agents of different post offices."
    )
    powers = "whatever your Codex sandbox allows without asking"
    least_powers = "the mail tools, in a read-only sandbox with no shell"
    unable = (
        "By default it cannot reach the network, nor write files unless you have trusted its "
        'folder. To let it write there, set sandbox_mode = "workspace-write" in its config.toml.'
    )
    approval = "At its next start Codex asks you to review the new hooks. Trust them."
    unreported_ending = "failed"
    stop_needs_block = True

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
        file = self._files()[-1]
        # Without `required` a server that is slow to start is left out in silence.
        entry = self.terminal_server() | {"required": True, "startup_timeout_sec": 60}
        entry |= {"default_tools_approval_mode": "approve", "env_vars": list(_PASSED_ON)}
        run = self._session_hook()
        hooks = [(event, run) for event in ("SessionStart", "UserPromptSubmit", "Stop")]
        # These two have one second by default, and three at most.
        hooks += [(event, run | {"timeout": 3}) for event in ("Interrupt", "SessionEnd")]
        # Its background server keeps a closed terminal's thread open for this long.
        delay = settings.read(file, "toml").get(_UNLOAD_DELAY, 0)
        return [
            Edit(str(file), "toml", "the mail tools", entry, ("mcp_servers", "agentpost")),
            Edit(str(file), "toml", "word of a closed terminal at once", delay, (_UNLOAD_DELAY,)),
            *self._hook_edits(file, "toml", hooks),
            self._skill(self._home("CODEX_HOME", ".codex") / "skills"),
        ]

    def verify(self) -> None:
        output = self._run(*self._codex(), "mcp", "get", "agentpost", "--json")
        entry = output.document() or {}
        ours = entry.get("transport", {}).get("args") == self.terminal_server()["args"]
        self._expect(ours and entry.get("enabled", False), output)

    def driver(self) -> Driver:
        from agentpost.hosts.adapters.codex import config
        from agentpost.hosts.adapters.codex.driver import CodexDriver

        profile = self._files()[-1] if self.connection.profile else None
        repository = self._git(*GIT_PATHS, "--git-dir", "--git-common-dir")
        return CodexDriver(
            self, config.Places(self._home("CODEX_HOME", ".codex"), profile, repository)
        )

    def opener(self, session: str) -> list[str]:
        # The background server would keep this terminal's variables, and give them to later ones.
        return ["codex", *self._codex()[1:], "--no-daemon", "resume", session]

    def tools(self) -> str:
        return f"{super().tools()} They can also be called from exec."

    def terminal_key(self, session: str | None, pid: int) -> str:
        # One background server holds the threads of many terminals.
        return f"codex/{session if session and _is_server(pid) else pid}"

    def calling_session(self, meta: Mapping[str, Any]) -> str | None:
        # A subagent has a thread of its own, in the session of its terminal.
        return str(meta.get("sessionId") or meta.get("threadId") or "") or None

    def is_headless(self, pid: int) -> bool:
        return not {"exec", "e", "review"}.isdisjoint(_arguments(pid))

    def can_show_mail(self, pid: int) -> bool:
        return sys.platform != "win32" and _is_server(pid) and "unix://" in _arguments(pid)

    def terminal_state(self, session: str, pid: int) -> TerminalState:
        if self.can_show_mail(pid):
            with contextlib.suppress(Unavailable):
                if session not in self._daemon.call("thread/loaded/list")["data"]:
                    return "closed"
                thread = self._daemon.call("thread/read", threadId=session)["thread"]
                return _STATES.get(thread["status"]["type"], "idle")
        return "unknown"

    def loaded_sessions(self, folder: Path, pid: int) -> dict[str, str] | None:
        if not self.can_show_mail(pid):
            return {}
        with contextlib.closing(self._daemon) as daemon:
            hooks = daemon.call("hooks/list", cwds=[str(folder)])["data"][0]["hooks"]
            ours = [hook for hook in hooks if "agentpost.hosts.hook" in (hook.get("command") or "")]
            if not all(hook["enabled"] and hook["trustStatus"] == "trusted" for hook in ours):
                return None
            loaded = daemon.call("thread/loaded/list")["data"]
            threads = [daemon.call("thread/read", threadId=id)["thread"] for id in loaded]
        return {
            thread["id"]: thread.get("model") or ""
            for thread in threads
            if Path(thread["cwd"]).resolve() == folder
            and not (thread.get("parentThreadId") or thread.get("ephemeral"))
        }

    def show_mail(self, session: str, text: str) -> None:
        # As a tool's output, it is not taken for the person's words, and their draft stays.
        output = {"namespace": "mcp__agentpost", "name": "read", "output": text}
        self._daemon.call("turn/start", threadId=session, input=[], toolOutput=output)

    @functools.cached_property
    def _daemon(self) -> Daemon:
        from agentpost.hosts.adapters.codex.daemon import Daemon

        return Daemon(self._home("CODEX_HOME", ".codex"))

    def nudge(self, session: str, notice: str) -> None:
        queue = ["queue", "--thread", session, "--message", notice]
        output = self._run(*self._codex(), *queue)
        if output.status:
            raise failure(self.title, output.err, began=False)

    def _terminal(self) -> list[str]:
        # Its background server would give this terminal the variables of another.
        return ["codex", *self._codex()[1:], *(["--no-daemon"] if self._shares_folder() else [])]

    def _codex(self) -> list[str]:
        profile = self.connection.profile
        return [self.connection.program, *(["--profile", profile] if profile else [])]

    def _files(self) -> list[Path]:
        home, profile = self._home("CODEX_HOME", ".codex"), self.connection.profile
        return [home / "config.toml", *([home / f"{profile}.config.toml"] if profile else [])]


def _is_server(pid: int) -> bool:
    return "app-server" in _arguments(pid)


@functools.cache
def _arguments(pid: int) -> tuple[str, ...]:
    import psutil

    try:
        return tuple(psutil.Process(pid).cmdline()[1:])
    except psutil.Error:
        return ()
