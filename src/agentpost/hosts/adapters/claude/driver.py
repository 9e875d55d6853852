"""Keeps a Claude Code session open: one `claude -p` that speaks stream-json in both directions.

The messages are those of `sdk.d.ts` in the npm package @anthropic-ai/claude-agent-sdk.
"""

from __future__ import annotations

import json
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path

from agentpost.hosts import events
from agentpost.hosts.adapters.claude import permissions, results
from agentpost.hosts.adapters.claude.files import Files
from agentpost.hosts.driver import Driver, Session, SessionSpec
from agentpost.hosts.events import Decision, Emit, End, Usage
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host
from agentpost.hosts.json_lines import Json, JsonLines
from agentpost.hosts.program import TurnFailed

_PROTOCOL = (
    *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
    *("--permission-prompt-tool", "stdio", "--replay-user-messages", "--include-partial-messages"),
)
# No person is there to answer a dialog, and only mail may start a turn.
_UNUSABLE_TOOLS = "AskUserQuestion,ScheduleWakeup,CronCreate"
_MAIL_TOOLS_ONLY = ("--tools", "", "--strict-mcp-config", "--permission-mode", "dontAsk")
_TOKENS = ("input", "output", "cache_read_input", "cache_creation_input")
_LONGEST_RETRY_DELAY = 60


class ClaudeDriver(Driver):
    """Starts one process for each session."""

    def __init__(self, host: Host, files: Files) -> None:
        self._host, self._files = host, files

    def session(self, spec: SessionSpec, emit: Emit) -> Session:
        """A session that is not open yet."""
        return _Session(self._host, self._files, spec, emit)

    def settings_files(self) -> list[Path]:
        """Its settings, lists of MCP servers and standing instructions."""
        return [*self._files.settings(), *self._files.instructions()]

    def fingerprint(self) -> object:
        """Also the MCP servers in the registry, whose other parts change with every turn."""
        return super().fingerprint(), self._files.registered_servers()


@dataclass
class _Prompt:
    """One of our prompts, from when it is written until its `End`."""

    id: str
    #: Whether Claude Code has taken it from its queue. Until then, a turn is one of its own.
    is_taken: bool = False
    #: The corrections that are still in its queue, by their ids.
    steers: dict[str, str] = field(default_factory=dict)
    #: Whether the history has gained more than the prompt, so that it cannot be taken back.
    has_sequel: bool = False
    is_interrupted: bool = False
    is_limited: bool = False


class _Session(Session):
    def __init__(self, host: Host, files: Files, spec: SessionSpec, emit: Emit) -> None:
        super().__init__(spec, emit)
        self._host, self._files = host, files
        self._process = JsonLines(self._take, self._on_end, hurry=self.hurry)
        self._lock = threading.RLock()
        self._requests: dict[str, Callable[[Json | None], None]] = {}
        self._is_open = False
        self._fatal: TurnFailed | None = None
        self._prompt: _Prompt | None = None
        #: What the model has said since its last tool call, by the ids of the messages.
        self._said: dict[str, str] = {}
        self._error_kind: str | None = None
        self._reset: float | None = None
        self._asked_about: set[str] = set()
        self._jobs: set[str] = set()
        #: Whether a job has ended too late for the model to hear of it in this turn.
        self._has_news = False
        self._is_running = False
        self._total = Usage(0, 0)
        #: The tokens that have been reported ahead of the next total, by the model's answer.
        self._ahead: dict[str, int] = {}

    def open(self) -> None:
        self.id = self.spec.resume or str(uuid.uuid4())
        self._process.start(self._command(), self._host.connection.folder, self._environment())
        self._ask_and_wait("initialize", appendSystemPrompt=self.spec.brief)
        self._wait_for_mail_tools()
        if self.spec.resume:
            # Its total runs on from the history's, which counts a person's turns too.
            used = self._ask_and_wait("get_usage", skip_behaviors=True).get("session")
            self._total = self.spec.used
            if used:
                self._total = results.running_total(used["model_usage"], used["total_cost_usd"])
        with self._lock:
            if self._fatal:
                raise self._fatal
            self._is_open = True

    def prompt(self, text: str) -> None:
        with self._lock:
            self._prompt = _Prompt(self._write_user(text))

    def steer(self, text: str) -> None:
        with self._lock:
            if self._prompt and not self._prompt.is_interrupted:
                self._prompt.steers[self._write_user(text)] = text

    def interrupt(self) -> None:
        with self._lock:
            if prompt := self._prompt:
                prompt.is_interrupted = True

            def end_if_never_taken(receipt: Json | None) -> None:
                if prompt and prompt.id in (receipt or {}).get("cancelled", ()):
                    self._prompt = None
                    error = TurnFailed("The turn was interrupted before it began.")
                    self.emit(End(error=error, prompt_kept=False))

            self._ask(end_if_never_taken, "interrupt", cancel_queued=True)

    def ping(self) -> bool:
        self._ask(lambda _: self.emit(events.Alive()), "get_binary_version")
        return True

    def close(self) -> None:
        # It would stay for its jobs, and call the model when one of them ends.
        if self.has_background_work():
            for job in self._jobs:
                self._ask(lambda _: None, "stop_task", task_id=job)
            self._ask(lambda _: None, "interrupt", cancel_queued=True)
        self._process.close()

    def has_background_work(self) -> bool:
        return bool(self._jobs) or self._has_news or self._is_running

    def _command(self) -> list[str]:
        tools, connection = self.spec.tools, self._host.connection
        entry = {"type": "http", "url": tools.url, "headers": tools.headers, "alwaysLoad": True}
        servers = self.spec.scratch / "servers.json"
        servers.write_text(json.dumps({"mcpServers": {"agentpost": entry}}), "utf-8")
        settings = {"disabledMcpjsonServers": self._files.unapproved_servers()}
        role = connection.role
        return [
            *(connection.program, *_PROTOCOL, "--mcp-config", str(servers)),
            *("--settings", json.dumps(settings | permissions.settings(role, self._files))),
            *("--allowedTools", "mcp__agentpost", "--disallowedTools", _UNUSABLE_TOOLS),
            *(_MAIL_TOOLS_ONLY if connection.mail_tools_only else permissions.flags(role)),
            *(("--model", role.model) if role.model else ()),
            *("--resume" if self.spec.resume else "--session-id", str(self.id)),
        ]

    def _environment(self) -> dict[str, str]:
        inherited = self._host.process_environment()
        own = {
            "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
            "CLAUDE_CODE_STARTUP_FAILURE_RESULTS": "1",
            # The default retries for three minutes. The post office is better at waiting.
            "CLAUDE_CODE_MAX_RETRIES": inherited.get("CLAUDE_CODE_MAX_RETRIES", "3"),
        }
        return inherited | self.spec.tools.variables | own

    def _wait_for_mail_tools(self) -> None:
        while True:
            servers = self._ask_and_wait("mcp_status").get("mcpServers", [])
            ours: Json = next((each for each in servers if each["name"] == "agentpost"), {})
            if ours.get("status") == "connected":
                return
            if ours.get("status") != "pending":
                why = ours.get("error") or ours.get("status") or "its settings leave them out"
                raise failure(results.TITLE, f"It has no mail tools: {why}.", began=False)
            time.sleep(0.01)

    def _write_user(self, text: str) -> str:
        id, message = str(uuid.uuid4()), {"role": "user", "content": text}
        self._process.send(
            {"type": "user", "uuid": id, "message": message, "parent_tool_use_id": None}
        )
        return id

    def _ask(self, then: Callable[[Json | None], None], subtype: str, **fields: object) -> None:
        """Sends a control request. `then` gets its response, or None if it is refused or lost."""
        id, request = str(uuid.uuid4()), {"subtype": subtype, **fields}
        with self._lock:
            if self._fatal:
                then(None)
                return
            self._requests[id] = then
        self._process.send({"type": "control_request", "request_id": id, "request": request})

    def _ask_and_wait(self, subtype: str, **fields: object) -> Json:
        response = Future[Json | None]()
        self._ask(response.set_result, subtype, **fields)
        found = response.result()
        if self._fatal:
            raise self._fatal
        return found or {}

    def _on_end(self, reason: str) -> None:
        with self._lock:
            self._fatal = self._fatal or results.startup_error(reason)
            while self._requests:
                self._requests.popitem()[1](None)
            if self._is_open:
                self.emit(events.Closed(reason))

    def _take(self, message: Json) -> None:
        with self._lock:
            match message["type"]:
                case "assistant":
                    self._on_assistant(message)
                case "user":
                    self._on_user(message)
                case "stream_event" if message["event"]["type"] == "content_block_delta":
                    self.emit(events.Text(""))
                case "system":
                    self._on_system(message)
                case "rate_limit_event":
                    limit = message["rate_limit_info"]
                    self._reset = limit.get("resetsAt") if limit["status"] == "rejected" else None
                case "result":
                    self._on_result(message)
                case "control_request":
                    self._on_request(message["request_id"], message["request"])
                case "control_response":
                    response = message["response"]
                    if then := self._requests.pop(response["request_id"], None):
                        then(response.get("response"))

    def _on_assistant(self, message: Json) -> None:
        is_subagent, answer = bool(message.get("parent_tool_use_id")), message["message"]
        if not is_subagent:
            self._error_kind = message.get("error")
        if message.get("error"):  # Claude Code's own words, in the form of the model's.
            return
        if self._prompt:
            self._prompt.has_sequel = True
        self._report_ahead(answer)
        for replaced in message.get("supersedes", ()):
            self._said.pop(replaced, None)
        for block in answer["content"]:
            if block["type"] == "tool_use":
                if not is_subagent:
                    self._said.clear()
                self.emit(events.ToolCall(block["id"], block["name"], block["input"]))
            elif block["type"] == "text" and not is_subagent:
                self._said[message["uuid"]] = self._said.get(message["uuid"], "") + block["text"]
                self.emit(events.Text(block["text"] + "\n"))
            else:
                self.emit(events.Text(""))

    def _on_user(self, message: Json) -> None:
        prompt, id, content = self._prompt, message.get("uuid"), message["message"]["content"]
        if prompt and id == prompt.id:
            prompt.is_taken = True
            self._said.clear()
        elif prompt and id in prompt.steers:
            prompt.has_sequel = True
            self._said.clear()
            self.emit(events.Steered(prompt.steers.pop(id)))
        elif message.get("refusal_retry") and not message.get("parent_tool_use_id"):
            self._said.clear()  # A safety filter has cut that off, and the rest will never come.
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for block in blocks:
            if block["type"] == "tool_result":
                self._has_news &= bool(message.get("parent_tool_use_id"))
                self.emit(events.ToolResult(block["tool_use_id"]))
            elif self._said and block.get("text", "").startswith("Stop hook feedback"):
                self._said[str(id)] = "\n\n"  # After any other pause it goes on in mid-sentence.

    def _on_system(self, message: Json) -> None:
        match message["subtype"]:
            case "background_tasks_changed":
                jobs = {task["task_id"] for task in message["tasks"] if not task.get("ambient")}
                self._has_news |= bool(self._jobs - jobs)
                self._jobs = jobs
            case "init":  # A turn begins.
                self._has_news, self._is_running = False, True
                self.model = message.get("model") or self.model
            case "compact_boundary":
                self.emit(events.Compaction())
            case "api_retry" if message["error"] == "rate_limit":
                delay = message["retry_delay_ms"] / 1000
                if self._prompt and delay > _LONGEST_RETRY_DELAY:
                    self._prompt.is_limited = True
                    until = message.get("usage_limit", {}).get("resets_at", time.time() + delay)
                    self.emit(events.Limit(f"{results.TITLE}: it is rate-limited.", until))

    def _on_request(self, id: str, request: Json) -> None:
        def respond(**response: object) -> None:
            self._process.send(
                {"type": "control_response", "response": {"request_id": id, **response}}
            )

        def answer(decision: Decision) -> None:
            allow = {"behavior": "allow", "updatedInput": request["input"]}
            deny = {"behavior": "deny", "message": decision.reason}
            respond(subtype="success", response=allow if decision.allowed else deny)

        if request["subtype"] != "can_use_tool":
            respond(subtype="error", error="No person is present to answer that.")
        elif permissions.is_granted(
            self._host.connection, self._files, request["tool_name"], request["input"]
        ):
            answer(Decision(allowed=True))
        else:
            self._asked_about.add(request["tool_use_id"])
            self.emit(events.PermissionRequest(request["tool_name"], request["input"], answer))

    def _on_result(self, result: Json) -> None:
        text, error = "".join(self._said.values()), None
        if result["is_error"]:
            text, error = "", results.error_in(result, self._error_kind, self._reset)
        self._said, self._error_kind, self._is_running = {}, None, False
        if not self._is_open:
            reason = result.get("startup_failure_reason")
            self._fatal = results.startup_error(" ".join(result.get("errors", ())), reason)
            return
        self._report_total(result)
        self._report_denials(result)
        if result["session_id"] != self.id:
            self.id = result["session_id"]
            self.emit(events.Renamed(result["session_id"]))
        prompt = self._prompt
        if not prompt or not (prompt.is_taken or prompt.id in result.get("user_message_uuids", ())):
            self.emit(End(text, error, prompted=False))
        elif prompt.steers and not prompt.is_interrupted:
            prompt.is_taken = True  # Claude Code goes on with the correction that came too late.
        else:
            self._prompt = None
            was_refused = error and (prompt.is_limited or not prompt.is_interrupted)
            if was_refused and not prompt.has_sequel:
                self._take_back(prompt, error)
            else:
                self.emit(End(text, error))

    def _take_back(self, prompt: _Prompt, error: TurnFailed | None) -> None:
        """Removes a refused prompt from the history.

        The SDK does not list this request. If a release refuses it, the prompt counts as kept.
        """

        def end(response: Json | None) -> None:
            self.emit(End(error=error, prompt_kept=not (response or {}).get("rewound")))

        self._ask(end, "rewind_conversation", target_message_uuid=prompt.id)

    def _report_ahead(self, answer: Json) -> None:
        """Reports an answer's tokens at once, since a process that dies states no total."""
        if answer["id"] not in self._ahead:
            used = answer.get("usage") or {}
            tokens = sum(used.get(f"{kind}_tokens") or 0 for kind in _TOKENS)
            self._ahead[answer["id"]] = tokens
            self.emit(Usage(tokens))

    def _report_total(self, result: Json) -> None:
        total = results.running_total(result["modelUsage"], result["total_cost_usd"])
        if total.tokens > self._total.tokens and (added := total.since(self._total)):
            self.emit(Usage(max(added.tokens - sum(self._ahead.values()), 0), added.usd))
        if total.tokens:  # After a crash it is 0.
            self._total = total
        self._ahead.clear()

    def _report_denials(self, result: Json) -> None:
        for call in result["permission_denials"]:
            if call["tool_use_id"] not in self._asked_about:
                why = "its settings do not allow it"
                self.emit(events.Denied(call["tool_name"], call["tool_input"], why))
        self._asked_about -= {call["tool_use_id"] for call in result["permission_denials"]}
