"""Keeps a Codex session open: one `codex app-server` with one thread, and its subagents.

The messages are those that `codex app-server generate-json-schema` describes.
"""

from __future__ import annotations

import functools
import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentpost import __version__
from agentpost.hosts import events
from agentpost.hosts.adapters.codex import approvals, config, errors, sandbox
from agentpost.hosts.driver import Driver, Session, SessionSpec
from agentpost.hosts.events import Action, Decision, Emit, End
from agentpost.hosts.host import Host
from agentpost.hosts.json_lines import Ended, Json, JsonRpc, RpcError
from agentpost.hosts.program import TurnFailed

HOLD = 20.0
"""Seconds for which an idle thread stays loaded. Meanwhile no terminal can write to it."""

_TIME_TO_UNLOAD = 10.0
_NOT_TOOLS = (
    *("userMessage", "hookPrompt", "agentMessage", "reasoning", "plan"),
    *("contextCompaction", "subAgentActivity"),
)
_SIGNS_OF_LIFE = (
    *("item/agentMessage/delta", "item/plan/delta"),
    *("item/reasoning/summaryTextDelta", "item/reasoning/textDelta"),
)


class CodexDriver(Driver):
    """Starts one process for each session, so that closing it ends all that the session began."""

    def __init__(self, host: Host, places: config.Places) -> None:
        self._host, self._places = host, places

    def session(self, spec: SessionSpec, emit: Emit) -> Session:
        """A session that is not open yet."""
        return _Session(self._host, self._places, spec, emit)

    def settings_files(self) -> list[Path]:
        """Its settings, rules and standing instructions, the user's and the project's."""
        home, profile = self._places.home, self._places.profile
        folder = Path(self._host.connection.folder)
        places = (folder, *folder.parents)
        layers = (home, *(place / ".codex" for place in places))
        return [
            *([profile] if profile else []),
            *(layer / name for layer in layers for name in ("config.toml", "hooks.json")),
            *(file for layer in layers for file in sorted(layer.glob("rules/*.rules"))),
            *(
                place / name
                for place in (home, *places)
                for name in ("AGENTS.md", "AGENTS.override.md")
            ),
        ]


@dataclass
class _Prompt:
    """One of our prompts, until its `End`."""

    #: The id of its turn, once Codex has said it.
    turn: str | None = None
    #: The corrections that have not reached the model yet, by their ids.
    steers: dict[str, str] = field(default_factory=dict)
    #: Whether the history has gained more than the prompt, so that it cannot be taken back.
    has_sequel: bool = False
    is_interrupted: bool = False
    #: Where its part of the thread's file begins.
    offset: int = 0


class _Session(Session):
    def __init__(self, host: Host, places: config.Places, spec: SessionSpec, emit: Emit) -> None:
        super().__init__(spec, emit)
        self._host, self._places = host, places
        self._server = JsonRpc(self._on_call, self._on_end, hurry=self.hurry)
        self._lock = threading.RLock()
        self._is_open = False
        self._settings: Json = {}
        self._file: Path | None = None
        #: Done once Codex has unloaded the thread. None while we hold it.
        self._released: Future[None] | None = None
        self._idle: threading.Timer | None = None
        self._prompt: _Prompt | None = None
        #: The turns under way by their threads, the tool calls by their ids.
        self._turns: dict[str, str] = {}
        self._calls: dict[str, Json] = {}
        #: What the model has said since its last tool call, and whether that broke off.
        self._said, self._was_cut = "", False
        self._limits: Json = {}
        #: The running total of tokens of each thread.
        self._totals: dict[str, int] = {}

    def open(self) -> None:
        connection = self._host.connection
        environment = self._host.process_environment() | self.spec.tools.variables
        self._server.start([connection.program, "app-server"], connection.folder, environment)
        try:
            self._open_thread()
        except (RpcError, Ended) as error:
            raise errors.opening_error(str(error)) from None
        self._is_open = True

    def prompt(self, text: str) -> None:
        with self._lock:
            prompt = self._prompt = _Prompt()
            if self._idle:
                self._idle.cancel()
            start = functools.partial(self._start_turn, prompt, text)
            if released := self._released:
                released.add_done_callback(lambda _: self._reload(start))
            else:
                start()

    def steer(self, text: str) -> None:
        with self._lock:
            if prompt := self._prompt:
                id = uuid.uuid4().hex
                prompt.steers[id] = text
                if prompt.turn:
                    self._steer(self.id, prompt.turn, text, id)

    def interrupt(self) -> None:
        with self._lock:
            if self._prompt:
                self._prompt.is_interrupted = True
            for thread, turn in self._turns.items():
                self._server.request("turn/interrupt", {"threadId": thread, "turnId": turn})

    def ping(self) -> bool:
        answer = self._server.request("thread/loaded/list", {})
        answer.add_done_callback(lambda _: self.emit(events.Alive()))
        return True

    def close(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._server.close()

    def _open_thread(self) -> None:
        request, connection = self._server.request, self._host.connection
        client = {"name": "agentpost", "version": __version__}
        request("initialize", {"clientInfo": client}).result()
        self._server.notify("initialized", {})
        in_force = request("config/read", {"cwd": connection.folder})
        hooks = request("hooks/list", {"cwds": [connection.folder]})
        overrides = config.Overrides(
            connection,
            in_force.result()["config"],
            [hook for each in hooks.result()["data"] for hook in each["hooks"]],
            self._places,
        )
        own = overrides.for_thread(self.spec.tools)
        # A new thread is given no `cwd`, since Codex might then record the folder as trusted.
        self._settings = {"config": own, "developerInstructions": self.spec.brief}
        self._settings |= config.rights_of(connection)
        if not self.spec.resume:
            self._note_thread(request("thread/start", self._settings).result())
            return
        trial = request(
            "thread/start", {"config": overrides.for_trial(), "ephemeral": True}
        ).result()
        request("thread/unsubscribe", {"threadId": trial["thread"]["id"]})
        self._settings |= config.like_new_thread(trial, own, config.rights_of(connection))
        self.id = self.spec.resume
        self._note_thread(self._resume().result())

    def _resume(self) -> Future[Any]:
        thread = {"threadId": self.id, "cwd": self._host.connection.folder, "excludeTurns": True}
        return self._server.request("thread/resume", self._settings | thread)

    def _note_thread(self, response: Json) -> None:
        self.id, path = response["thread"]["id"], response["thread"].get("path")
        self._file = Path(path) if path else None
        self.model = response.get("model") or self.model

    def _after(self, response: Future[Any], then: Callable[[Any], None]) -> None:
        """Goes on with a step towards the prompt's turn. If Codex refuses, that is its end."""

        def go_on(_: object) -> None:
            with self._lock:
                if (error := response.exception()) is None:
                    then(response.result())
                elif isinstance(error, RpcError):
                    self._end(End(error=errors.refusal(error), prompt_kept=False))

        response.add_done_callback(go_on)

    def _reload(self, then: Callable[[], None]) -> None:
        def loaded(response: Json) -> None:
            self._released = None
            self._note_thread(response)
            then()

        self._after(self._resume(), loaded)

    def _release(self) -> None:
        """Lets a terminal have the thread. That ends the commands that were left running."""
        with self._lock:
            if not (self._prompt or self._released):
                self.interrupt()  # Subagents that no one waits for.
                self._released = Future()
                self._server.request("thread/unsubscribe", {"threadId": self.id})
                # Some releases keep it loaded for much longer, and it can then be resumed as it is.
                _later(_TIME_TO_UNLOAD, self._note_released)

    def _note_released(self) -> None:
        with self._lock:
            if self._released and not self._released.done():
                self._released.set_result(None)

    def _start_turn(self, prompt: _Prompt, text: str) -> None:
        def started(response: Json) -> None:
            turn = prompt.turn = response["turn"]["id"]
            for id, correction in prompt.steers.items():
                self._steer(self.id, turn, correction, id)

        prompt.offset = sandbox.end_of(self._file)
        params = {"threadId": self.id, "input": _input(text)}
        self._after(self._server.request("turn/start", params), started)

    def _steer(self, thread: str | None, turn: str, text: str, id: str | None) -> Future[Any]:
        params = {"threadId": thread, "expectedTurnId": turn, "input": _input(text)}
        return self._server.request("turn/steer", params | {"clientUserMessageId": id})

    def _on_end(self, reason: str) -> None:
        if self._is_open:
            self.emit(events.Closed(reason))

    def _on_call(self, method: str, params: Json, id: object) -> None:
        with self._lock:
            match method:
                case _ if id is not None:
                    self._on_request(method, params, id)
                case "turn/started":
                    self._turns[params["threadId"]] = params["turn"]["id"]
                    if self._prompt and self._prompt.is_interrupted:
                        self.interrupt()
                case "item/started":
                    self._on_item_started(params["item"], params["threadId"] == self.id)
                case "item/completed":
                    self._on_item_completed(params["item"], params["threadId"] == self.id)
                case "thread/tokenUsage/updated":
                    self._on_usage(params)
                case "account/rateLimits/updated":
                    self._limits = params["rateLimits"]
                case "error" if params["threadId"] == self.id:
                    self._was_cut = True
                case "turn/completed":
                    self._turns.pop(params["threadId"], None)
                    if params["threadId"] == self.id:
                        self._on_turn_completed(params["turn"])
                case "thread/closed" if params["threadId"] == self.id:
                    self._note_released()
                case _ if method in _SIGNS_OF_LIFE:
                    self.emit(events.Text(""))

    def _on_item_started(self, item: Json, is_main: bool) -> None:
        if item["type"] not in _NOT_TOOLS:
            self._calls[item["id"]] = item
            self._note_sequel()
            if is_main:
                self._said = ""
            self.emit(events.ToolCall(item["id"], *_tool_call(item)))

    def _on_item_completed(self, item: Json, is_main: bool) -> None:
        if self._calls.pop(item["id"], None):
            self.emit(events.ToolResult(item["id"]))
        elif item["type"] == "reasoning" or not is_main:
            self.emit(events.Text(""))
        elif item["type"] == "contextCompaction":
            self.emit(events.Compaction())
        elif item["type"] == "userMessage":
            self._said = ""
            if self._prompt and (text := self._prompt.steers.pop(item.get("clientId") or "", "")):
                self._note_sequel()
                self.emit(events.Steered(text))
        elif item["type"] == "agentMessage":
            self._note_sequel()
            if item.get("phase") != "commentary":
                self._said += ("\n\n" if self._said and not self._was_cut else "") + item["text"]
            self._was_cut = False
            self.emit(events.Text(item["text"] + "\n"))

    def _note_sequel(self) -> None:
        if self._prompt:
            self._prompt.has_sequel = True

    def _on_usage(self, params: Json) -> None:
        """Cached tokens are a part of the input, and reasoning of the output."""
        thread, usage = params["threadId"], params["tokenUsage"]
        total, last = (
            usage[part]["inputTokens"] + usage[part]["outputTokens"] for part in ("total", "last")
        )
        # A subagent's total may begin with its parent's, and an overflow sets it back.
        added = total - self._totals.get(thread, total - last if last else 0)
        self._totals[thread] = total
        # A thread that is resumed repeats its total so far, for a turn that is long over.
        if added > 0 and self._turns.get(thread) == params["turnId"]:
            self._note_sequel()
            self.emit(events.Usage(added))

    def _on_request(self, method: str, params: Json, id: object) -> None:
        item = self._calls.get(params.get("itemId", ""), {})
        connection = self._host.connection
        question = approvals.question(method, params, item, connection.folder)
        if question and approvals.is_granted(connection, method, params, item):
            self._server.respond(id, question.yes)
        elif question:

            def answer(decision: Decision) -> None:
                if decision.allowed:
                    self._server.respond(id, question.yes)
                    return
                # The response has no room for the reason, so that goes ahead of it.
                told = self._steer(params["threadId"], params["turnId"], decision.reason, None)
                told.add_done_callback(lambda _: self._server.respond(id, question.no))

            self.emit(events.PermissionRequest(question.tool, question.action, answer))
        elif response := approvals.without_a_person(method, params):
            self._server.respond(id, response)
        else:
            self._server.refuse(id)

    def _on_turn_completed(self, turn: Json) -> None:
        text, self._said, self._was_cut, error = self._said, "", False, None
        if turn["status"] == "interrupted":
            text, error = "", TurnFailed("The turn was interrupted.")
        elif turn["status"] != "completed":
            text, error = "", errors.turn_error(turn["error"], self._limits)
        prompt = self._prompt
        if not prompt or prompt.turn != turn["id"]:
            return self.emit(End(text, error, prompted=False))
        for denied in sandbox.denials(self._file, prompt.offset):
            self.emit(denied)
        if turn["status"] == "failed" and not prompt.has_sequel:
            return self._take_back(turn["id"], error)
        return self._end(End(text, error))

    def _take_back(self, turn: str, error: TurnFailed | None) -> None:
        """Removes a refused prompt from the history, which an older thread does not allow."""

        def end(response: Future[Any]) -> None:
            with self._lock:
                if was_reverted := response.exception() is None:
                    self._note_thread(response.result())
                self._end(End(error=error, prompt_kept=not was_reverted))

        self._prompt = None
        params = {"threadId": self.id, "beforeTurnId": turn}
        self._server.request("thread/revert", params).add_done_callback(end)

    def _end(self, end: End) -> None:
        self._prompt = None
        self.emit(end)
        self._idle = _later(HOLD, self._release)


def _later(seconds: float, action: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer


def _input(text: str) -> Sequence[Json]:
    return [{"type": "text", "text": text}]


def _tool_call(item: Json) -> tuple[str, Action]:
    match item["type"]:
        case "commandExecution":
            return "Bash", approvals.script(item["command"])
        case "fileChange":
            return "apply_patch", approvals.changes(item)
        case "mcpToolCall":
            return f"mcp__{item['server']}__{item['tool']}", {"arguments": item["arguments"]}
    return item["type"], item.get("query") or item.get("prompt") or item.get("path") or ""
