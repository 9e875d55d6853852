"""A conversation of OpenClaw, whose turns go over a connection to its gateway.

With no gateway to connect to, each turn runs `openclaw agent`. We start no gateway of our own: it
would hold OpenClaw's state, and so keep the user's gateway from starting.
"""

from __future__ import annotations

import contextlib
import json
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from agentpost.hosts import events, program
from agentpost.hosts.adapters.openclaw import report
from agentpost.hosts.adapters.openclaw.gateway import Address, Gateway, Refused, key_file
from agentpost.hosts.adapters.openclaw.plugin_files import PluginFiles
from agentpost.hosts.adapters.openclaw.report import TITLE
from agentpost.hosts.driver import Driver, Session, SessionSpec
from agentpost.hosts.events import Decision, Emit, End, Usage
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host
from agentpost.hosts.json_lines import Ended, Json
from agentpost.hosts.program import Cutoff, Output, TurnFailed
from agentpost.hosts.retry_waits import RetryWaits

_STARTED_INSIDE = (
    "it lets no command that one of its agents runs start a turn. "
    "Start `agentpost run` outside OpenClaw, in a terminal or as a service."
)
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)
_TIME_TO_STOP = 3.0


class OpenClawSession(Session):
    """One conversation. The gateway is the user's, and is shared with all their others."""

    def __init__(self, driver: OpenClawDriver, spec: SessionSpec, emit: Emit) -> None:
        super().__init__(spec, emit)
        self._driver, self._connection = driver, driver.host.connection
        new = f"agent:{self._connection.profile}:agentpost-{uuid.uuid4().hex[:16]}"
        self.id = self._key = spec.resume or new
        # In any other conversation a person reads the answer, in their chat app.
        self._is_ours = ":agentpost-" in self._key
        self._env = driver.host.process_environment()
        self._files = PluginFiles(self._connection.state, self._key, spec, self._env)
        self._gateway: Gateway | None = None
        self._command: threading.Thread | None = None
        self._stop = threading.Event()
        self._run = ""  # the id of our run, while there is one
        self._others_runs: set[str] = set()
        self._was_used = False
        self._waits = RetryWaits(emit)
        self._arguments: dict[str, Json] = {}  # of the tool calls under way
        self._was_asked = False
        self._error: Json = {}  # what the turn's events have said of its provider's last error
        self._tokens = 0

    def open(self) -> None:
        # OpenClaw's command refuses this on purpose, so we do not take the other way in.
        if self._env.get("OPENCLAW_SHELL") == "exec":
            raise failure(TITLE, _STARTED_INSIDE, began=False)
        self._connect()

    def prompt(self, text: str) -> None:
        self._run = f"agentpost-{self._connection.profile}:{uuid.uuid4().hex}"
        self._error, self._tokens, self._was_used = {}, 0, True
        self._waits.clear()
        if self._gateway:
            self._ask_gateway(self._gateway, text)
        else:
            self._command = threading.Thread(target=self._run_command, args=(text,), daemon=True)
            self._command.start()

    def steer(self, text: str) -> None:
        """Goes through our plugin. OpenClaw's own steering would begin a turn if it came late."""
        self._files.offer(text)

    def interrupt(self) -> None:
        if self._gateway and self._run:
            self._gateway.request("chat.abort", {"sessionKey": self._key, "runId": self._run})
        else:
            self._stop.set()

    def ping(self) -> bool:
        if self._gateway:
            asked = self._gateway.request("last-heartbeat", {})
            asked.add_done_callback(lambda _: self.emit(events.Alive()))
        return self._gateway is not None

    def close(self) -> None:
        self._stop.set()
        if self._command:
            self._command.join()
        if gateway := self._gateway:
            # Only a full stop ends the user's MCP servers for it, which would else live on.
            is_full = self._is_ours and self._was_used and not self._others_runs
            if is_full or self._run:
                stop = {"clearQueued": True} if is_full else {"runId": self._run}
                with contextlib.suppress(Refused, Ended, TimeoutError):
                    asked = gateway.request("sessions.abort", {"key": self._key, **stop})
                    asked.result(_TIME_TO_STOP)
            gateway.close()
        self._files.end_turn()

    def _connect(self) -> None:
        if not (address := self._driver.address()):
            return
        capabilities = ["tool-events", *(["exec-approvals"] if self._connection.approvals else [])]
        gateway = Gateway(self._on_event, lambda reason: self.emit(events.Closed(reason)))
        if not gateway.connect(address, key_file(self._connection), capabilities):
            return
        self._gateway = gateway
        if self._stop.is_set():  # It was closed meanwhile.
            gateway.close()
        elif run := self._files.abandoned_run():
            with contextlib.suppress(Refused, Ended, TimeoutError):
                stop = {"sessionKey": self._key, "runId": run}
                gateway.request("chat.abort", stop).result(_TIME_TO_STOP)

    def _ask_gateway(self, gateway: Gateway, text: str) -> None:
        def on_answer(answered: Future[Any]) -> None:
            try:
                said = answered.result()
            except Refused as error:
                said = error.payload | {"error": {"message": str(error)}}
            except Ended:
                return
            self._finish(said, said.get("status") == "ok")

        self._files.begin_turn(self._run, by_command=False)
        turn: Json = {"agentId": self._connection.profile, "sessionKey": self._key, "message": text}
        turn |= {"idempotencyKey": self._run, "timeout": 0, "extraSystemPrompt": self.spec.brief}
        if model := self._connection.role.model:
            turn["model"] = model
        if not self._is_ours:
            turn |= {"deliver": True, "bestEffortDeliver": True}
        gateway.request("agent", turn).add_done_callback(on_answer)

    def _run_command(self, text: str) -> None:
        self._connect()  # A gateway may have been started since the last turn.
        if self._gateway:
            self._ask_gateway(self._gateway, text)
            return
        file = self.spec.scratch / "mail.txt"
        command = [self._connection.program, "agent", "--agent", self._connection.profile]
        command += ["--session-key", self._key, "--message-file", str(file)]
        command += ["--json", "--timeout", "0", *([] if self._is_ours else ["--deliver"])]
        if model := self._connection.role.model:
            command += ["--model", model]
        try:
            file.write_bytes(text.encode())
            self._files.begin_turn(self._run, by_command=True)
            output = self._through_gateway_or_locally(command)
        except TurnFailed as error:
            self._end(End(error=error))
        except (OSError, *_MALFORMED) as error:
            self.emit(events.Closed(f"{type(error).__name__}: {error}"))
        else:
            if said := output.document():
                self._finish(said, said.get("status", "ok") == "ok" and output.status == 0)
            else:
                self._end(End(error=failure(TITLE, output.err, began=False), prompt_kept=False))

    def _through_gateway_or_locally(self, command: list[str]) -> Output:
        cutoff = Cutoff(float("inf"), self._stop, lambda _: self._take_noted_events())
        env = self._env | self.spec.tools.variables

        def run(*more: str) -> Output:
            folder = self._connection.folder
            return program.run([*command, *more], folder=folder, env=env, cutoff=cutoff)

        output = run()
        # Only this error proves that no turn began. After any other, one may still be running.
        if not (output.status and "Gateway not reachable" in output.out + output.err):
            return output
        # OpenClaw refuses a second `--local` turn, even for another agent, so they queue.
        with program.alone(Path(self._connection.state).with_name("openclaw.lock"), cutoff):
            return run("--local")

    def _on_event(self, name: str, facts: Json) -> None:
        if name == "agent" and facts["runId"] == self._run:
            self._on_progress(facts["stream"], facts["data"])
        elif name == "agent" and facts.get("sessionKey") == self._key:
            if facts["stream"] == "lifecycle" and facts["data"].get("phase") == "start":
                self._others_runs.add(facts["runId"])
            elif facts["stream"] == "lifecycle" and facts["data"].get("phase") in ("end", "error"):
                self._others_runs.discard(facts["runId"])
        elif name == "exec.approval.requested" and self._connection.approvals:
            is_for_us = self._arguments and facts["request"].get("sessionKey") == self._key
            if is_for_us:
                self._on_approval(facts["id"], facts["request"])

    def _take_noted_events(self) -> None:
        for event in self._files.events():
            self._on_progress(event["stream"], event["data"])

    def _on_progress(self, stream: str, facts: Json) -> None:
        match stream, facts.get("phase"):
            case "assistant" | "thinking", _ if facts.get("delta"):
                self._waits.clear()
                self.emit(events.Text(facts["delta"] if stream == "assistant" else ""))
            case "tool", "start":
                self._waits.clear()
                arguments = self._arguments[facts["toolCallId"]] = facts.get("args") or {}
                self.emit(events.ToolCall(facts["toolCallId"], facts["name"], arguments))
            case "tool", "result":
                self._on_tool_result(facts)
            case "lifecycle", _ if "error" in facts:
                self._error = (facts.get("errorObservation") or {}) | {"words": facts["error"]}
            case "run_status", "retrying":
                reason = self._error.get("words") or facts.get("reason", "")
                self._waits.add(facts.get("delayMs", 0) / 1000, reason)
            case "compaction", "end":
                self.emit(events.Compaction())
            case "attempt", _:
                self._tokens += report.tokens_in(facts)

    def _on_tool_result(self, call: Json) -> None:
        arguments = self._arguments.pop(call["toolCallId"], {})
        is_denied = '"exec denied' in json.dumps(call.get("result"))[:200].lower()
        if call["name"] == "exec" and is_denied and not self._was_asked:
            action = arguments.get("command", arguments)
            self.emit(events.Denied("exec", action, "OpenClaw blocked it"))
        self._was_asked = False
        self.emit(events.ToolResult(call["toolCallId"]))
        for text in self._files.taken():
            self.emit(events.Steered(text))

    def _on_approval(self, id: str, request: Json) -> None:
        def answer(decision: Decision) -> None:
            assert self._gateway
            choice = "allow-once" if decision.allowed else "deny"
            self._gateway.request("exec.approval.resolve", {"id": id, "decision": choice})

        self._was_asked = True
        shown = {name: request[name] for name in ("command", "cwd") if request.get(name)}
        self.emit(events.PermissionRequest("exec", shown, answer))

    def _finish(self, said: Json, is_ok: bool) -> None:
        try:
            self._take_noted_events()
            self._end(report.ending(said, is_ok, self._error), report.used(said))
        except _MALFORMED as error:
            words = f"Its report of the turn cannot be read ({type(error).__name__}: {error})."
            self.emit(events.Closed(words))

    def _end(self, end: End, used: Usage | None = None) -> None:
        for text in self._files.taken(withdraw_rest=True):
            self.emit(events.Steered(text))
        self._files.end_turn()
        self._run = ""
        self._arguments.clear()
        if used or self._tokens:
            self.emit(used or Usage(self._tokens))
        self.emit(end)


class OpenClawDriver(Driver):
    """Makes conversations of one of OpenClaw's agents. `address` finds its gateway."""

    def __init__(self, host: Host, address: Callable[[], Address | None]) -> None:
        self.host, self.address = host, address

    def session(self, spec: SessionSpec, emit: Emit) -> Session:
        return OpenClawSession(self, spec, emit)
