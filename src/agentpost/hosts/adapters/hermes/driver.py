"""A live session of Hermes, over the JSON-RPC protocol of its TUI gateway.

Unlike `hermes acp`, the gateway needs no extra package, and tells an error from an answer.
"""

from __future__ import annotations

import json
import re
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentpost.hosts import events, settings
from agentpost.hosts.adapters.hermes.approvals import Approvals
from agentpost.hosts.adapters.hermes.launcher import gateway_command
from agentpost.hosts.adapters.hermes.usage import used_by
from agentpost.hosts.driver import Driver, Session, SessionSpec
from agentpost.hosts.events import Decision, Emit, End, Usage
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host
from agentpost.hosts.json_lines import Ended, Json, JsonRpc, RpcError
from agentpost.hosts.program import SessionLost
from agentpost.hosts.retry_waits import RetryWaits

_NO_SUCH_SESSION = 4007
_OPENING = 40
_TIME_FOR_TOOLS = 60.0
_FIX = "To fix that, connect it again."
_MAIL_TOOL = "mcp__agentpost__"
_PLUGINS_NOTE = "agentpost retry: "
# The tools that read say "BLOCKED" to a model that repeats itself.
_READERS = ("read_file", "search_files")
# What Hermes gives as its model's words if that was silent, broke off or went in circles.
_STAND_IN = re.compile(
    r"\(empty\)\Z|I stopped retrying .* tool-call guardrail |(?s:.*)⚠️ No reply: "
)
_NO_ONE_HERE = "No one can answer here. Go on, or ask in your final message."
# Questions that would hold up the turn for minutes, with the field and the value of their answer.
_QUESTIONS = {
    "clarify.request": ("answer", _NO_ONE_HERE),
    "sudo.request": ("password", ""),
    "secret.request": ("value", ""),
    "terminal.read.request": ("text", ""),
}


@dataclass
class _Prompt:
    text: str
    is_sent: bool = False


class HermesSession(Session):
    """One gateway process, with one session of the profile in the folder `home`."""

    def __init__(self, host: Host, home: Path, spec: SessionSpec, emit: Emit) -> None:
        super().__init__(spec, emit)
        self._host, self._home = host, home
        self._rpc = JsonRpc(self._on_call, self._on_end, self._on_log, self.hurry)
        self._live_id = ""  # its name within this process; `id` is the one that is stored
        self._first_id = ""
        self._built: Future[Json] = Future()
        self._waits = RetryWaits(emit)
        self._approvals = Approvals(0, self._answer_approval)
        self._was_asked = self._has_jobs = self._has_called_tools = False
        self._total = Usage(0)
        self._compactions = 0
        self._streamed: list[str] = []
        self._corrections: list[str] = []  # those that the next result of a tool will carry
        self._lock = threading.Lock()
        self._prompt: _Prompt | None = None
        self._is_busy = self._is_over = False

    def open(self) -> None:
        host, connection = self._host, self._host.connection
        config = settings.read(self._home / "config.yaml", "yaml")
        timeout = (config.get("approvals") or {}).get("timeout", 60)
        self._approvals = Approvals(float(timeout), self._answer_approval)
        env = host.process_environment() | self._variables()
        self._rpc.start(gateway_command(connection.program, env), connection.folder, env)
        try:
            self._await_tools()
            self._open_session()
            self._check_tools(self._built.result())
            if self.spec.resume:
                self._switch_model(self._built.result()["model"], config.get("model"))
        except RpcError as error:
            if error.code == _NO_SUCH_SESSION:
                raise SessionLost(str(error)) from None
            raise failure(host.title, str(error), began=False) from None
        except Ended as ended:
            raise failure(host.title, str(ended), began=False) from None
        self._first_id = str(self.id)
        self._total = used_by(self._home, self._first_id)

    def prompt(self, text: str) -> None:
        with self._lock:
            self._prompt = _Prompt(text)
            self._submit_if_idle()

    def steer(self, text: str) -> None:
        """Has Hermes add the text to the next result of a tool. It drops it if none follows."""

        def on_answer(answered: Future[Any]) -> None:
            if not answered.exception() and answered.result()["status"] == "queued":
                self._corrections.append(text)

        if self._prompt and self._prompt.is_sent:
            self._call("session.steer", text=text).add_done_callback(on_answer)

    def interrupt(self) -> None:
        with self._lock:
            if self._prompt and not self._prompt.is_sent:
                self._prompt = None
                error = failure(self._host.title, "The turn was cancelled.", is_outage=False)
                self.emit(End(error=error, prompt_kept=False))
        self._call("session.interrupt")

    def ping(self) -> bool:
        self._call("ping").add_done_callback(lambda _: self.emit(events.Alive()))
        return True

    def has_background_work(self) -> bool:
        return self._has_jobs

    def close(self) -> None:
        self._rpc.close()

    def _variables(self) -> dict[str, str]:
        secret = self.spec.tools.variables
        # Of all variables, Hermes passes on to an MCP server only a few and those of XDG.
        variables = secret | {f"XDG_{name}": value for name, value in secret.items()}
        variables |= {"HERMES_HOME": str(self._home), "HERMES_TUI_TOOL_PROGRESS": "all"}
        if self._host.connection.mail_tools_only:
            variables["HERMES_TUI_TOOLSETS"] = "agentpost"
        return variables

    def _await_tools(self) -> None:
        """The gateway does not wait for its MCP servers, and goes on without one that fails."""
        give_up = time.monotonic() + _TIME_FOR_TOOLS
        while self._host.has_tools() and not self.spec.tools.listed.wait(0.1):
            if self._built.done():
                self._built.result()  # It has ended.
            if time.monotonic() > give_up:
                raise failure(self._host.title, f"It has no mail tools. {_FIX}", began=False)

    def _open_session(self) -> None:
        # Sessions whose source is "tool" are left out of a person's lists.
        place = {"source": "tool", "cwd": self._host.connection.folder}
        if self.spec.resume is None:
            model = self._host.connection.role.model
            opened = self._rpc.request("session.create", place | {"model": model}).result()
            self.id = opened["stored_session_id"]
        else:
            wanted = {"source": "tool", "session_id": self.spec.resume}
            opened = self._rpc.request("session.resume", wanted).result()
            self.id = opened["resumed"]
        self._live_id = opened["session_id"]
        if opened["info"].get("cwd") != place["cwd"]:  # A person began it in another folder.
            self._call("session.cwd.set", cwd=place["cwd"]).result()

    def _switch_model(self, present: str, configured: object) -> None:
        """A resumed session has the model that it began with, though another is now wanted."""
        usual = configured if isinstance(configured, dict) else {"default": configured}
        own, provider = self._host.connection.role.model, usual.get("provider") or "auto"
        wanted = own or usual.get("default")
        if not wanted or wanted == present:
            return
        choice = f"{wanted} --session" + ("" if provider == "auto" else f" --provider {provider}")
        switch = self._call("config.set", key="model", value=choice, confirm_expensive_model=True)
        try:
            switch.result()
        except RpcError as error:
            # Hermes switches only to a model that its provider lists. A new session takes any.
            if own:
                raise SessionLost(str(error)) from None

    def _check_tools(self, about: Json) -> None:
        """If Hermes does not know the set of tools that it is given, it takes all that it has."""
        names = [name for toolset in about["tools"].values() for name in toolset]
        has_others = any(not name.startswith(_MAIL_TOOL) for name in names)
        if self._host.connection.mail_tools_only and has_others:
            words = f"It has more than the mail tools. {_FIX}"
            raise failure(self._host.title, words, began=False)

    def _call(self, method: str, **params: object) -> Future[Any]:
        return self._rpc.request(method, {"session_id": self._live_id, **params})

    def _submit_if_idle(self) -> None:
        """A prompt to a busy session would interrupt it, or be taken for a correction."""

        def on_answer(answered: Future[Any]) -> None:
            if isinstance(error := answered.exception(), RpcError):
                self._prompt = None
                refused = failure(self._host.title, str(error), began=False)
                self.emit(End(error=refused, prompt_kept=False))

        if self._prompt and not (self._prompt.is_sent or self._is_busy):
            self._prompt.is_sent = True
            self._call("prompt.submit", text=self._prompt.text).add_done_callback(on_answer)

    def _on_end(self, reason: str) -> None:
        if not self._built.done():
            self._built.set_exception(Ended(reason))
        self.emit(events.Closed(reason))

    def _on_log(self, line: str) -> None:
        if line.startswith(_PLUGINS_NOTE):
            self._waits.add(*json.loads(line.removeprefix(_PLUGINS_NOTE)))

    def _on_call(self, method: str, params: Json, request: Any) -> None:
        if method == "event":
            self._on_event(params["type"], params.get("payload") or {})
        elif method == "approval":  # Later releases ask by a request of the protocol.

            def answer(decision: Decision) -> None:
                self._rpc.respond(request, {"choice": "once" if decision.allowed else "deny"})

            self._was_asked = True
            self.emit(events.PermissionRequest("terminal", {"command": params["command"]}, answer))
        elif request is not None:
            self._rpc.refuse(request)

    def _on_event(self, kind: str, facts: Json) -> None:
        match kind:
            case "session.info":
                self._on_info(facts)
            case "message.start":
                with self._lock:
                    self._is_busy, self._is_over, self._has_called_tools = True, False, False
                self._streamed.clear()
                self._waits.clear()
            case "message.delta" | "reasoning.delta":
                self._waits.clear()
                self._streamed.append(facts["text"] or "" if kind == "message.delta" else "")
                self.emit(events.Text(self._streamed[-1]))
            case "tool.start":
                self._waits.clear()
                self._has_called_tools = True
                self.emit(events.ToolCall(facts["tool_id"], facts["name"], facts["context"]))
            case "tool.complete":
                self._on_tool_result(facts)
            case "approval.request":
                self._on_approval(facts["command"])
            case "message.complete":
                self._on_complete(facts)
            case "error" if not self._built.done():
                self._built.set_exception(Ended(facts["message"]))
            case "error" if self._is_busy and not self._is_over:
                self._end(End(error=failure(self._host.title, facts["message"])))
            case question if question in _QUESTIONS:
                field, value = _QUESTIONS[question]
                method = question.replace(".request", ".respond")
                self._call(method, request_id=facts["request_id"], **{field: value})

    def _on_info(self, about: Json) -> None:
        """Hermes sends this once its agent is built, and when it has wound up a turn."""
        if not self._built.done():
            self._built.set_result(about)
        elif about.get("stored_session_id", self.id) != self.id:  # A compaction changes the id.
            self.id = about["stored_session_id"]
            self.emit(events.Renamed(about["stored_session_id"]))
        with self._lock:
            if self._is_over:
                self._is_busy = self._is_over = False
                self._submit_if_idle()

    def _on_tool_result(self, call: Json) -> None:
        result, arguments = call.get("result"), call.get("args") or {}
        error = str(result.get("error")) if isinstance(result, dict) else ""
        if error.startswith("BLOCKED") and call["name"] not in _READERS and not self._was_asked:
            action = arguments.get("command") or arguments
            self.emit(events.Denied(call["name"], action, "Hermes blocked it"))
        self._was_asked = False
        self.emit(events.ToolResult(call["tool_id"]))
        while self._corrections:
            self.emit(events.Steered(self._corrections.pop(0)))
        self._count()

    def _on_approval(self, command: str) -> None:
        self._was_asked = True
        if answer := self._approvals.asked():
            self.emit(events.PermissionRequest("terminal", {"command": command}, answer))
        else:
            self.emit(events.Denied("terminal", command, "another approval was pending"))

    def _answer_approval(self, choice: str) -> None:
        self._call("approval.respond", choice=choice, all=choice == "deny")

    def _count(self) -> None:
        """The gateway's own figures have no price, and leave out subagents."""
        before, self._total = self._total, used_by(self._home, self._first_id)
        if (added := self._total.since(before)) and added.tokens:
            self.emit(added)

    def _on_complete(self, turn: Json) -> None:
        words, usage = str(turn["text"] or "").strip(), turn.get("usage") or {}
        if usage.get("compressions", 0) > self._compactions:
            self._compactions = usage["compressions"]
            self.emit(events.Compaction())
        # The text of an error may hold what the model had said, which tells nothing of the cause.
        streamed = "".join(self._streamed)
        is_the_models = "safety refusal" in words or (words and words[:_OPENING] in streamed)
        if turn["status"] == "error" and not is_the_models:
            end = End(error=failure(self._host.title, words))
        elif turn["status"] != "complete" or _STAND_IN.match(words):
            words = f"The turn ended without a whole answer. {words[-400:]}"
            end = End(error=failure(self._host.title, words, is_outage=False))
        else:
            end = End(words)
        self._end(end, has_subagents=bool(usage.get("active_subagents")))

    def _end(self, end: End, has_subagents: bool = False) -> None:
        """Reports the turn's end, once it is known whether the model has left a job running."""
        with self._lock:
            self._is_over = True
            prompted = bool(self._prompt and self._prompt.is_sent)
            if prompted:
                self._prompt = None
        self._corrections.clear()
        self._count()

        def report(answered: Future[Any] | None = None) -> None:
            jobs = answered.result()["processes"] if answered and not answered.exception() else []
            self._has_jobs = has_subagents or any(
                job["status"] == "running" and job.get("notify_on_complete") for job in jobs
            )
            self.emit(End(end.text, end.error, prompted=prompted))

        if self._has_called_tools or self._has_jobs:
            self._call("process.list").add_done_callback(report)
        else:
            report()


class HermesDriver(Driver):
    """Starts one process for each session, since its mail tools are those of the whole process."""

    takes_brief = False
    retries_in_silence = True

    def __init__(self, host: Host, home: Path) -> None:
        self._host, self._home = host, home

    def session(self, spec: SessionSpec, emit: Emit) -> Session:
        return HermesSession(self._host, self._home, spec, emit)

    def settings_files(self) -> list[Path]:
        return [self._home / name for name in ("config.yaml", ".env", "SOUL.md")]
