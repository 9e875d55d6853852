"""Hermes Agent. An agent is a profile."""

from __future__ import annotations

import functools
import json
import os
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Any, ClassVar

from agentpost.errors import NotFound
from agentpost.hosts import settings
from agentpost.hosts.adapters.hermes.history import History
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host, Moment, SessionLost
from agentpost.hosts.program import Output, noted
from agentpost.hosts.settings import Edit
from agentpost.hosts.turn import Turn, Usage

# Hermes 0.19 takes a prompt only as an argument. So its own interpreter adds that argument from
# standard input, then runs its script.
_FROM_STDIN = (
    "import runpy, sys; del sys.argv[0]; "
    "sys.argv.append('--query=' + sys.stdin.buffer.read().decode()); "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)
_DISCOVERY_TIMEOUT = 30
_LOST = re.compile("Session not found|Cannot resume session")
# Hermes's own classes of a model's errors. For any other, the status and the words decide.
_IS_OUTAGE = dict.fromkeys(
    (
        *("auth", "auth_permanent", "billing", "rate_limit", "upstream_rate_limit", "overloaded"),
        *("server_error", "timeout", "ssl_cert_verification", "model_not_found"),
        *("provider_policy_blocked", "upstream_blocked"),
    ),
    True,
) | dict.fromkeys(("content_policy_blocked", "context_overflow", "payload_too_large"), False)


class Hermes(Host):
    """Driven through `hermes chat -Q`. Never `hermes -z`, which approves every command."""

    title = "Hermes Agent"
    aliases = ("hermes-agent",)
    install = "curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash"
    variables = ("HERMES_HOME",)
    several = "Each agent needs a --profile of its own."
    powers = "all of this profile's tools, which by default run shell commands without asking"
    least_powers = "the mail tools and nothing else"
    unable = (
        "A woken turn cannot run a command that Hermes takes for dangerous, such as rm -r, since "
        "`hermes chat` asks only a person at its terminal. To grant one, answer “always” there, "
        "or add it to command_allowlist in the profile's config.yaml. To be asked each time, "
        "connect it this way instead: agentpost connect acp --as NAME --approvals -- hermes acp"
    )
    approval = "At its next start Hermes asks whether to allow the two new hooks. Say yes."
    moments: ClassVar[Mapping[str, Moment]] = {"post_tool_call": "after_tool"}

    def profile(self) -> str:
        root, home = self._root(), self._own_home()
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
        plugin = self.scope().with_name("plugins") / "agentpost"
        what = "a plugin that follows a turn"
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
        # Hermes ends promptly, but the watchdog of each of its MCP servers lingers for 6 s.
        turn.cutoff = replace(turn.cutoff, grace=3)
        output = self._chat(turn, arguments)
        # Hermes chooses the id, and may change it in the middle of a turn.
        ids = re.findall(r"^session_id: (\S+)", output.err, re.MULTILINE)
        if not (ids or turn.is_new) and _LOST.search(output.out + output.err):
            raise SessionLost(output.err)
        if not ids:
            raise failure(self.title, _said(output), began=False)
        turn.goes_on_in(ids[-1])
        return self._answer(ids[-1], output, turn.woken.folder)

    def opener(self, session: str) -> list[str]:
        return ["hermes", "-p", self.connection.profile, "--resume", session]

    def find_session(self, mail: str) -> str | None:
        return self._history().woken_with(f'"claim": "{mail}.', among=1000)

    def used_by(self, session: str) -> Usage | None:
        return self._history().used_by(session)

    def tool_result(self, event: Mapping[str, Any]) -> object:
        return event.get("extra", {}).get("result")

    def hook_output(self, notice: str, event: str) -> dict[str, Any]:
        return {"context": notice}

    def _chat(self, turn: Turn, arguments: list[str]) -> Output:
        """Keeps the prompt off the command line, which is limited in size and seen by all."""
        program, mark = self.connection.program, f'"claim": "{turn.woken.claim}"'
        # Hermes prints a session's id only when the turn is over, but stores the prompt first.
        run = functools.partial(
            self._run_turn, turn, session_in=lambda _: self._history().woken_with(mark, among=20)
        )
        if found := _interpreter(Path(program)):
            return run(found[0], "-P", "-c", _FROM_STDIN, found[1], *arguments, input=turn.prompt)
        output = run(program, *arguments, "--query-file", "-", input=turn.prompt)
        if output.status == 2 and "unrecognized arguments: --query-file" in output.err:
            return run(program, *arguments, f"--query={turn.prompt}")
        return output

    def _answer(self, session: str, output: Output, folder: Path) -> str:
        """Hermes can exit 0 after a turn that was cut, empty, or out of steps."""
        *_, call = {}, *noted(folder, "calls")
        ends = {end["session"]: end["completed"] for end in noted(folder, "ends")}
        answer = self._history().last_words(session, otherwise=output.out.strip())
        if answer and output.status == 0 and ends.get(session, True):
            return answer
        if call.get("failed"):
            verdict = _IS_OUTAGE.get(call["reason"])
            raise failure(self.title, _said(output), is_outage=verdict, status=call["status"])
        if call or output.status == 0:  # The model was reached, and the output may be its words.
            words = f"The turn ended without a whole answer. {_said(output)[-400:]}"
            raise failure(self.title, words, is_outage=False)
        raise failure(self.title, _said(output))

    def _own_home(self) -> Path:
        if sys.platform == "win32":
            local = os.environ.get("LOCALAPPDATA") or "AppData/Local"
            return self._home("HERMES_HOME", f"{local}/hermes")
        return self._home("HERMES_HOME", ".hermes")

    def _root(self) -> Path:
        home = self._own_home()
        return home.parent.parent if home.parent.name == "profiles" else home

    def _history(self) -> History:
        return History(self.scope().with_name("state.db"))

    def _plugin(self) -> list[tuple[str, str]]:
        code = resources.files(__package__).joinpath("plugin.py").read_text("utf-8")
        seat = {"hook": [*self.hook, "--corrections"], "flags": self.flags}
        manifest = (
            "name: agentpost\ndescription: Shows a turn its corrections, and notes its end.\n"
        )
        return [("__init__.py", code), ("seat.json", json.dumps(seat)), ("plugin.yaml", manifest)]


def _said(output: Output) -> str:
    """Less its notices, which begin with a symbol and may quote the session's title."""
    return re.sub(r"(?m)^ *(⚠ |↻|session_id:).*", "", output.out + output.err).strip()


def _interpreter(launcher: Path, hops: int = 2) -> tuple[str, str] | None:
    """Hermes's Python and its script, if pip wrote that. A shell script may stand in front."""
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
