"""Hermes Agent. An agent is a profile."""

from __future__ import annotations

import contextlib
import json
import re
import shlex
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, ClassVar

import apsw

from agentpost.errors import NotFound
from agentpost.hosts import settings
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host, Moment, SessionLost
from agentpost.hosts.settings import Edit
from agentpost.hosts.turn import Turn, Usage

# Hermes takes a prompt only as an argument, which is limited to 128 KB and shows in the process
# list. So its own interpreter adds that argument from standard input, then runs its script.
_FROM_STDIN = (
    "import runpy, sys; del sys.argv[0]; "
    "sys.argv.append('--query=' + sys.stdin.buffer.read().decode()); "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)
_DISCOVERY_TIMEOUT = 30

_LAST_WORDS = (
    "SELECT role, content FROM messages WHERE session_id = ? "
    "AND role IN ('user', 'assistant') ORDER BY id DESC LIMIT 1"
)
# Only among the newest, since it is asked ten times a second until the session is there.
_WOKEN_WITH = (
    "SELECT s.id FROM (SELECT id, source, started_at FROM sessions ORDER BY rowid DESC LIMIT ?) s "
    "WHERE s.source = 'tool' AND instr((SELECT content FROM messages WHERE session_id = s.id "
    "AND role = 'user' ORDER BY id LIMIT 1), ?) ORDER BY s.started_at DESC LIMIT 1"
)
# A session that is compressed goes on in a child, and each subagent has one.
_TOTALS = (
    "WITH RECURSIVE family (id) AS (SELECT ? UNION SELECT s.id FROM sessions s "
    "JOIN family f ON s.parent_session_id = f.id) "
    "SELECT input_tokens + output_tokens + cache_read_tokens + cache_write_tokens, "
    "CASE WHEN cost_status <> 'unknown' THEN coalesce(actual_cost_usd, estimated_cost_usd) END "
    "FROM sessions WHERE id IN family"
)


class Hermes(Host):
    """Driven through `hermes chat -Q`. Never `hermes -z`, which approves every command."""

    title = "Hermes Agent"
    aliases = ("hermes-agent",)
    install = "pip install 'hermes-agent[mcp]'"
    variables = ("HERMES_HOME",)
    several = "Each agent needs a --profile of its own."
    powers = "all of this profile's tools, which by default run shell commands without asking"
    least_powers = "the mail tools and nothing else"
    approval = "At its next start Hermes asks whether to allow the two new hooks. Say yes."
    moments: ClassVar[Mapping[str, Moment]] = {"post_tool_call": "after_tool"}

    def profile(self) -> str:
        root, home = self._root(), self._home("HERMES_HOME", ".hermes")
        sticky = root / "active_profile"
        profile = (
            self.connection.profile.lower()
            or (home.name if home != root else "")
            or (sticky.read_text("utf-8").strip() if sticky.exists() else "")
            or "default"
        )
        known = ["default", *sorted(folder.name for folder in root.glob("profiles/*/"))]
        if profile not in known:
            raise NotFound(
                f'Hermes has no profile "{profile}", only {", ".join(known)}.',
                f"To make it: hermes profile create {shlex.quote(profile)}",
                code="unknown_profile",
            )
        return profile

    def scope(self) -> Path:
        profile = self.connection.profile
        home = self._root() if profile == "default" else self._root() / "profiles" / profile
        return home / "config.yaml"

    def edits(self) -> list[Edit]:
        file = str(self.scope())
        wait = settings.read(self.scope(), "yaml").get("mcp_discovery_timeout")
        wait = (
            max(wait, _DISCOVERY_TIMEOUT) if isinstance(wait, int | float) else _DISCOVERY_TIMEOUT
        )
        hook = {"command": shlex.join(self.hook)}
        hooks = {
            "pre_llm_call": hook,
            "post_tool_call": hook | {"matcher": "mcp__agentpost__(send|ask|reply|read)"},
        }
        plugin, what = self.scope().with_name("plugins") / "agentpost", "a plugin for corrections"
        return [
            Edit(file, "yaml", "the mail tools", self.server, ("mcp_servers", "agentpost")),
            # By default a turn waits 1.5 s for its servers, and then goes on without them.
            Edit(file, "yaml", "a longer wait for tools", wait, ("mcp_discovery_timeout",)),
            *(
                Edit(file, "yaml", "hooks that tell of new mail", value, ("hooks", event), True)
                for event, value in hooks.items()
            ),
            Edit(file, "yaml", what, "agentpost", ("plugins", "enabled"), True),
            *(Edit(str(plugin / part), "text", what, text) for part, text in self._plugin()),
            self._skill(self.scope().with_name("skills")),
        ]

    def verify(self) -> None:
        connection = self.connection
        output = self._run(connection.program, "-p", connection.profile, "mcp", "test", "agentpost")
        self._expect(bool(re.search(r"Tools discovered: [1-9]", output.out)), output)

    def turn(self, turn: Turn) -> str:
        arguments = ["-p", self.connection.profile, "chat", "-Q", "--source", "tool"]
        if self.connection.mail_tools_only:
            arguments += ["-t", "agentpost"]
        if not turn.is_new:
            arguments += ["--resume", str(turn.session), "--no-restore-cwd"]
        if found := _interpreter(Path(self.connection.program)):
            command, text = [found[0], "-P", "-c", _FROM_STDIN, found[1], *arguments], turn.prompt
        else:
            command, text = [self.connection.program, *arguments, f"--query={turn.prompt}"], ""
        mark = f'"claim": "{turn.woken.claim}"'
        output = self._run_turn(
            turn, *command, input=text, session_in=lambda _: self._woken_with(mark, among=20)
        )
        # Hermes chooses the id, and may change it in the middle of a turn.
        ids = re.findall(r"^session_id: (\S+)", output.err, re.MULTILINE)
        if output.status and not turn.is_new and "Session not found" in output.out + output.err:
            raise SessionLost(output.err)
        if ids:
            turn.goes_on_in(ids[-1])
        if output.status == 0 and ids:
            return self._last_words(ids[-1], otherwise=output.out.strip())
        # Its notices begin with a symbol, and may quote the session's title.
        words = re.sub(r"(?m)^ *(⚠|↻|session_id:).*", "", output.out + output.err)
        raise failure(self.title, words, began=bool(ids))

    def opener(self, session: str) -> list[str]:
        return ["hermes", "-p", self.connection.profile, "--resume", session]

    def find_session(self, mail: str) -> str | None:
        return self._woken_with(f'"claim": "{mail}.', among=1000)

    def used_by(self, session: str) -> Usage | None:
        rows = self._history(_TOTALS, session)
        prices = [usd for tokens, usd in rows if tokens]
        usd = None if None in prices or not prices else float(sum(prices))
        return Usage(sum(tokens for tokens, _ in rows), usd) if rows else None

    def tool_result(self, event: Mapping[str, Any]) -> object:
        return event.get("extra", {}).get("result")

    def hook_output(self, notice: str, event: str) -> dict[str, Any]:
        return {"context": notice}

    def _root(self) -> Path:
        home = self._home("HERMES_HOME", ".hermes")
        return home.parent.parent if home.parent.name == "profiles" else home

    def _last_words(self, session: str, otherwise: str) -> str:
        """From Hermes's own record, since its output also holds warnings and reasoning."""
        ((role, content),) = self._history(_LAST_WORDS, session) or [("", "")]
        return str(content or "") if role == "assistant" else otherwise

    def _woken_with(self, mark: str, among: int) -> str | None:
        """Hermes prints a session's id only when the turn is over, but stores the prompt first."""
        return next((str(id) for (id,) in self._history(_WOKEN_WITH, among, mark)), None)

    def _history(self, query: str, *values: str | int) -> list[Any]:
        """Rows from Hermes's own record, or none if that is not as we know it."""
        file = str(self.scope().with_name("state.db"))
        try:
            opened = apsw.Connection(file, flags=apsw.SQLITE_OPEN_READONLY)
            with contextlib.closing(opened) as history:
                history.set_busy_timeout(10_000)
                return history.execute(query, values).fetchall()
        except apsw.Error:
            return []

    def _plugin(self) -> list[tuple[str, str]]:
        code = resources.files(__package__).joinpath("hermes_plugin.py").read_text("utf-8")
        seat = {"hook": [*self.hook, "--corrections"], "flags": self.flags}
        manifest = "name: agentpost\ndescription: Shows a turn the mail that corrects its work.\n"
        return [("__init__.py", code), ("seat.json", json.dumps(seat)), ("plugin.yaml", manifest)]


def _interpreter(launcher: Path, hops: int = 2) -> tuple[str, str] | None:
    """Hermes's Python and its script. The installer puts a shell script in front of them."""
    try:
        with launcher.open("rb") as stream:
            head = stream.read(4096).decode(errors="replace")
    except OSError:
        return None
    # Where the path is long or has spaces, pip starts with `/bin/sh` and a line `'''exec' PYTHON`.
    python = re.search(r"^(?:#!|'''exec' )[\"']?(/[^\"'\n]*/python[\d.]*)\b", head, re.MULTILINE)
    if python and "hermes_cli" in head:
        return python[1], str(launcher)
    target = re.search(r"^exec [\"']?(/[^\"'\n]*/hermes)[\"']? \"\$@\"", head, re.MULTILINE)
    return _interpreter(Path(target[1]), hops - 1) if target and hops else None
