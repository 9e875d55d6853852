"""OpenClaw. An agent is one of the installation's agents.

All of them share one list of MCP servers, and a server is not told who calls it. So each
connected agent gets a server of its own, which the others are denied.
"""

from __future__ import annotations

import contextlib
import json
import re
import uuid
from importlib import resources
from pathlib import Path
from typing import Any

from agentpost.errors import NotFound
from agentpost.hosts import settings
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host, SessionLost
from agentpost.hosts.program import Output, TurnFailed, alone, noted
from agentpost.hosts.settings import Edit
from agentpost.hosts.turn import Turn, Usage

_LEEWAY = 15
_TOKENS = ("input", "output", "cacheRead", "cacheWrite")
_UNREADABLE = (OSError, LookupError, TypeError, ValueError, AttributeError)
# OpenClaw's own classes of errors. For any other, the status and the words decide.
_IS_OUTAGE = dict.fromkeys(
    (
        *("auth", "auth_permanent", "billing", "rate_limit", "overloaded", "server_error"),
        *("timeout", "tls_certificate", "model_not_found"),
    ),
    True,
) | dict.fromkeys(("context_overflow", "image_size", "role_ordering", "hook_block"), False)
_STARTED_INSIDE = (
    "it lets no command that one of its agents runs start a turn. "
    "Start `agentpost run` outside OpenClaw, in a terminal or as a service."
)


class OpenClaw(Host):
    """Driven through `openclaw agent`: by way of the gateway if one runs, else with `--local`."""

    title = "OpenClaw"
    install = "npm install -g openclaw"
    variables = ("OPENCLAW_HOME", "OPENCLAW_PROFILE", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH")
    name_variables = ("OPENCLAW_PROFILE",)
    # `$name` loads a skill, and the path of a picture attaches it.
    triggers = re.compile(
        r"\$(?=[\w-])|\.(?=(?:png|jpe?g|gif|webp|bmp|tiff?|hei[cf])\b)", re.IGNORECASE
    )
    several = "Name another of its agents with --profile."
    powers = "all of this agent's tools, which by default run shell commands without asking"
    least_powers = None
    how_to_limit = "Connect an agent of its own, whose `tools` settings allow only the mail tools."
    unable = (
        "If you have OpenClaw ask before commands, a woken turn is denied them unless one of "
        "OpenClaw's own apps is connected to ask you. To grant one: openclaw approvals allowlist "
        "add --agent ID PROGRAM"
    )
    shares_sessions = True

    def profile(self) -> str:
        agents = self._agents()
        wanted = (self.connection.profile or self.connection.agent).lower()
        if wanted in agents:
            return wanted
        if len(agents) == 1 and not self.connection.profile:
            return agents[0]
        raise NotFound(
            f'OpenClaw has no agent "{wanted}", only {", ".join(agents)}.',
            "Say which of them is meant with --profile.",
            code="unknown_profile",
        )

    def scope(self) -> Path:
        return self._file() / self.connection.profile

    def edits(self) -> list[Edit]:
        file, name = str(self._file()), self._name()
        config = settings.read(self._file(), "json5")
        # The plugin's hook on prompts counts as access to the session.
        plugin = {"enabled": True, "hooks": {"allowConversationAccess": True}}
        what = "a plugin that tells of new mail"
        edits = [
            Edit(file, "json5", "the mail tools", self.server, ("mcp", "servers", name)),
            Edit(file, "json5", what, plugin, ("plugins", "entries", name)),
        ]
        if config.get("plugins", {}).get("allow"):
            edits.append(Edit(file, "json5", what, name, ("plugins", "allow"), True))
        listed = [
            str(agent.get("id")).lower() for agent in config.get("agents", {}).get("list", [])
        ]
        for other in self._agents():
            if other != self.connection.profile:
                place = ("list", listed.index(other)) if other in listed else ("entries", other)
                keys = ("agents", *place, "tools", "deny")
                rule = "a rule that keeps other agents from them"
                edits.append(Edit(file, "json5", rule, f"{name}__*", keys, True))
        for part, text in self._plugin().items():
            edits.append(Edit(str(self._state() / "extensions" / name / part), "text", what, text))
        return [*edits, self._skill(self._state() / "skills")]

    def verify(self) -> None:
        output = self._run(self.connection.program, "mcp", "probe", self._name(), "--json")
        self._expect(output.status == 0 and f"{self._name()}__send" in output.out, output)

    def turn(self, turn: Turn) -> str:
        file, cutoff = turn.woken.folder / "mail.txt", turn.cutoff
        file.write_bytes(turn.prompt.encode())
        command = [self.connection.program, "agent", "--agent", self.connection.profile, "--json"]
        command += ["--session-key", str(turn.session), "--message-file", str(file)]
        # Its own limit cannot be put off, and it needs none: stopping the command stops the turn.
        command += ["--timeout", "0" if cutoff.overtime else str(round(cutoff.seconds) + _LEEWAY)]
        if ":agentpost-" not in str(turn.session):
            command.append("--deliver")  # A person began it, and reads it in their chat app.
        try:
            output = self._run_turn(turn, *command)
            # Only this error proves that no turn began. After any other, one may still be running.
            if output.status and "Gateway not reachable" in output.out + output.err:
                output = self._run_locally(turn, command)
        finally:
            with contextlib.suppress(*_UNREADABLE):
                if attempts := noted(turn.woken.folder, "usage"):
                    turn.reported = Usage(sum(map(_tokens, attempts)))
        report = output.document() or {}
        with contextlib.suppress(*_UNREADABLE):
            about = report.get("result", report)["meta"]["agentMeta"]
            # A model for which no prices are set counts as free.
            turn.reported = Usage(_tokens(about["usage"]), float(about.get("costUsd") or 0) or None)
        if (answer := _answer(report, output)) is None:
            raise self._failure(report, output, turn)
        return answer

    def new_session(self) -> str:
        return f"agent:{self.connection.profile}:agentpost-{uuid.uuid4().hex[:16]}"

    def opener(self, session: str) -> list[str]:
        return ["openclaw", "tui", "--session", session]

    def tells_turns_apart(self) -> bool:
        # The plugin does that, but for the one that the first release installed.
        installed = (edit.value for edit in self.connection.edits if edit.format == "text")
        return any("agentpost_woken" in text for text in installed) or not self.connection.edits

    def tools(self) -> str:
        name = f"{self._name()}__send"
        return f"The mail tools are named {name} and so on; if not listed, use tool_search."

    def hook_output(self, notice: str, event: str) -> dict[str, Any]:
        return {"context": notice}

    def _failure(self, report: dict[str, Any], output: Output, turn: Turn) -> TurnFailed:
        result = report.get("result", report)
        meta, payloads = result.get("meta", {}), result.get("payloads") or []
        error = report.get("error") or meta.get("error") or {}
        errors = (each.get("text") or "" for each in payloads if each.get("isError"))
        words = error.get("message") or " ".join(errors) or output.err
        if "from agent exec" in words:
            # The refusal is deliberate, so we neither hide where we run nor try another way in.
            return failure(self.title, _STARTED_INSIDE, began=False)
        if not turn.is_new and re.search("is archived|ended during restart recovery", words):
            return SessionLost(words)
        if meta.get("stopReason") == "length":
            return failure(self.title, "The answer was cut at the model's limit.", is_outage=False)
        if not report or re.search("state ownership|Gateway is running|config", words):
            return failure(self.title, words, began=False)
        last = (meta.get("executionTrace", {}).get("attempts") or [{}])[-1]
        verdict = _IS_OUTAGE.get(error.get("kind", ""), _IS_OUTAGE.get(last.get("reason", "")))
        return failure(self.title, words, is_outage=verdict, status=last.get("status"))

    def _run_locally(self, turn: Turn, command: list[str]) -> Output:
        """OpenClaw refuses a second `--local` turn, even for another agent, so they queue."""
        with alone(Path(self.connection.state).with_name("openclaw.lock"), turn.cutoff):
            return self._run_turn(turn, *command, "--local")

    def _name(self) -> str:
        return f"agentpost-{self.connection.profile}"

    def _state(self) -> Path:
        profile = self.connection.env.get("OPENCLAW_PROFILE", "default")
        folder = ".openclaw" if profile.lower() == "default" else f".openclaw-{profile}"
        return self._home("OPENCLAW_STATE_DIR", str(self._home("OPENCLAW_HOME", "") / folder))

    def _file(self) -> Path:
        return self._home("OPENCLAW_CONFIG_PATH", str(self._state() / "openclaw.json"))

    def _agents(self) -> list[str]:
        config = settings.read(self._file(), "json5")
        agents = config.get("agents", {})
        if "$include" in config or "$include" in json.dumps(agents):
            output = self._run(self.connection.program, "agents", "list", "--json")
            if output.status:
                raise failure(self.title, output.err, began=False)
            return [agent["id"] for agent in output.document()]
        ids = list(agents.get("entries", {})) or [agent["id"] for agent in agents.get("list", [])]
        return [id.lower() for id in ids] or ["main"]

    def _plugin(self) -> dict[str, str]:
        name = self._name()
        given = {"name": name, "agent": self.connection.profile, "hook": self.hook}
        given["state"] = self.connection.state
        code = resources.files(__package__).joinpath("openclaw_plugin.js").read_text("utf-8")
        package = {"name": name, "type": "module", "openclaw": {"extensions": ["./index.js"]}}
        manifest: dict[str, Any] = {"id": name, "activation": {"onStartup": True}}
        manifest["contracts"] = {"agentToolResultMiddleware": ["openclaw"]}
        return {
            # Any change to these texts makes `doctor` ask for a new `connect`.
            "index.js": f"const seat = {json.dumps(given)};\n{code}",
            "package.json": json.dumps(package | {"version": "1.0.0"}),
            "openclaw.plugin.json": json.dumps(manifest | {"configSchema": {"type": "object"}}),
        }


def _answer(report: dict[str, Any], output: Output) -> str | None:
    """The model's last words; None if the turn failed, which OpenClaw may yet call `ok`."""
    result = report.get("result", report)
    meta = result.get("meta", {})
    if str(meta.get("finalAssistantRawText")).strip() == "NO_REPLY":
        return "NO_REPLY"  # OpenClaw reports this silence as an error.
    is_ok = report.get("status") == "ok" or (output.status == 0 and report)
    if not is_ok or meta.get("error") or meta.get("aborted") or meta.get("stopReason") == "length":
        return None
    payloads = [p for p in result.get("payloads") or [] if not p.get("isStatusNotice")]
    if said := [p["text"] for p in payloads if p.get("text") and not p.get("isError")]:
        return str(said[-1])
    return None if any(p.get("isError") for p in payloads) else ""


def _tokens(usage: dict[str, Any]) -> int:
    return sum(int(usage.get(kind, 0)) for kind in _TOKENS)
