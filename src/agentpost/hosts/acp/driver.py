"""A live session of any agent that speaks version 1 of the Agent Client Protocol.

`AcpSession` knows what the protocol defines. A host that says more has a subclass.
"""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from typing import Any, ClassVar

from agentpost import __version__
from agentpost.hosts import events
from agentpost.hosts.acp import tool_calls
from agentpost.hosts.acp.launch import Launch
from agentpost.hosts.acp.tool_calls import Json, dig
from agentpost.hosts.driver import Driver, Session, SessionSpec
from agentpost.hosts.events import Decision, Emit, End, Usage
from agentpost.hosts.failures import OUT_OF_TOKENS, failure
from agentpost.hosts.json_lines import Ended, JsonRpc, RpcError
from agentpost.hosts.program import SessionLost, TurnFailed
from agentpost.hosts.retry_waits import RetryWaits

PROTOCOL_VERSION = 1
TIME_AFTER_JUNK = 15.0
"""Seconds in which a program that has printed something else may still turn out to speak ACP."""
TIME_FOR_TOOLS = 20.0
"""Seconds in which an agent that has opened its session must have listed the mail tools."""

# The protocol's codes for a login that is needed, a quota that is used up, and an overload.
_OUTAGE_CODES = (-32000, -32003, -32004)
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)
_NO_ANSWER = {
    "end_turn": "",
    "max_tokens": OUT_OF_TOKENS,
    "max_turn_requests": "It stopped a turn that made too many requests, or went in circles.",
    "refusal": "The model refused to go on.",
    "cancelled": "The turn was cancelled.",
}
# The protocol has no message for a retry, but some agents log it, as `hermes acp` does.
_LOGGED_RETRY = re.compile(r"\bRetrying\b.{0,20}? in (\d+(?:\.\d+)?) ?s\b")


class AcpSession(Session):
    """One process of the agent, with one session."""

    #: What to check if it opens a session without the mail tools.
    without_tools: ClassVar[str] = "It must start the MCP servers that a session is given."
    #: Whether it is known to answer requests during a turn. The protocol does not promise that.
    answers_pings: ClassVar[bool] = False

    def __init__(self, launch: Launch, spec: SessionSpec, emit: Emit) -> None:
        super().__init__(spec, emit)
        self._launch = launch
        self._rpc = JsonRpc(self._on_call, self._on_end, self._on_log, self.hurry)
        self._has_ended = threading.Event()
        self._drafts: set[str] = set()
        self._is_open = False
        self._waits = RetryWaits(emit)
        self._calls = tool_calls.OpenCalls()
        self._unanswered: dict[Any, str] = {}  # the tool call of each request for permission
        #: What has been said since the last tool call began, by the id of its message.
        self._messages: dict[str | None, list[str]] = {}
        self._has_called_tools = False
        self._total = spec.used
        self._has_counted = False
        self._context_size = 0

    def open(self) -> None:
        """Starts the agent, and has it open or resume the session."""
        launch = self._launch
        env = {**launch.env, **self.spec.tools.variables, **self._variables()}
        self._rpc.start([*launch.command, *self._arguments()], launch.folder, env)
        try:
            self.id, state = self._open_session(self._initialize())
            self._configure(state)
        except RpcError as error:
            raise failure(launch.title, _words_of(error), began=False) from None
        except Ended as ended:
            raise failure(launch.title, str(ended), began=False) from None
        except _MALFORMED as error:
            raise failure(launch.title, _malformed(error), began=False) from None
        self._await_tools()
        self._is_open = True

    def prompt(self, text: str) -> None:
        """Sends the text as one block, which no agent takes for a resource."""
        self._messages.clear()
        self._waits.clear()
        self._has_called_tools = self._has_counted = False
        params = {"sessionId": self.id, "prompt": [{"type": "text", "text": text}]}
        self._rpc.request("session/prompt", params).add_done_callback(self._on_response)

    def interrupt(self) -> None:
        """Cancels the turn. The protocol demands an answer to what the agent has asked."""
        self._rpc.notify("session/cancel", {"sessionId": self.id})
        for request in list(self._unanswered):
            self._answer_permission(request, None)

    def ping(self) -> bool:
        """Calls a method that no agent has. Its error is the sign of life."""
        if self.answers_pings:
            asked = self._rpc.request("_agentpost/ping", {})
            asked.add_done_callback(lambda _: self.emit(events.Alive()))
        return self.answers_pings

    def close(self) -> None:
        """Ends the agent's process."""
        self._rpc.close()

    def _arguments(self) -> list[str]:
        """What is added to the agent's command."""
        return []

    def _variables(self) -> dict[str, str]:
        """What is added to the agent's environment."""
        return {}

    def _initialize(self) -> Json:
        """Returns the agent's capabilities."""
        hello = {
            "protocolVersion": PROTOCOL_VERSION,
            "clientCapabilities": {},
            "clientInfo": {"name": "agentpost", "version": __version__},
        }
        answered = self._rpc.request("initialize", hello)
        while not wait([answered], TIME_AFTER_JUNK).done:
            if self._rpc.junk:
                words = f"It does not answer. It printed {self._rpc.junk}, which is not ACP."
                raise failure(self._launch.title, words, began=False)
        agent = answered.result()
        if agent["protocolVersion"] != PROTOCOL_VERSION:
            words = f"It speaks ACP {agent['protocolVersion']}, not {PROTOCOL_VERSION}."
            raise failure(self._launch.title, words, began=False)
        return agent.get("agentCapabilities") or {}

    def _configure(self, state: Json) -> None:
        """Sets up the open session, given what the agent has said of its modes and options."""

    def _open_session(self, can: Json) -> tuple[str, Json]:
        place = {"cwd": self._launch.folder, "mcpServers": [self._mail_tools(can)]}
        if self.spec.resume is None:
            state = self._rpc.request("session/new", place).result()
            return str(state["sessionId"]), state
        if dig(can, "sessionCapabilities", "resume") is not None:
            method = "session/resume"
        elif can.get("loadSession"):
            method = "session/load"
        else:
            raise SessionLost("It cannot resume a session.")
        try:
            state = self._rpc.request(method, place | {"sessionId": self.spec.resume}).result()
        except RpcError as error:
            # Few agents have a code for a lost session. If the fault is another, the new session
            # fails too, and the thread keeps its old one.
            if error.code in _OUTAGE_CODES:
                raise
            raise SessionLost(_words_of(error)) from None
        return self.spec.resume, state or {}

    def _mail_tools(self, can: Json) -> Json:
        tools = self.spec.tools
        server: Json = {"name": tool_calls.SERVER}
        if dig(can, "mcpCapabilities", "http"):
            return server | {"type": "http", "url": tools.url, "headers": _pairs(tools.headers)}
        command, *arguments = tools.stdio_command
        return server | {"command": command, "args": arguments, "env": _pairs(tools.variables)}

    def _await_tools(self) -> None:
        """An agent whose MCP server fails opens the session all the same, and does not say so."""
        give_up = time.monotonic() + TIME_FOR_TOOLS
        while not self.spec.tools.listed.wait(0.1):
            if self._has_ended.is_set() or time.monotonic() > give_up:
                words = f"It started without the mail tools. {self.without_tools}"
                raise failure(self._launch.title, words, began=False)

    def _on_end(self, reason: str) -> None:
        self._has_ended.set()
        self.emit(events.Closed(reason))

    def _on_log(self, line: str) -> None:
        if retry := _LOGGED_RETRY.search(line):
            self._waits.add(float(retry[1]), line[retry.start() :].strip())

    def _on_call(self, method: str, params: Any, request: Any) -> None:
        if method == "session/update":
            # Until the session is open, updates replay its history.
            if self._is_open and params["sessionId"] == self.id:
                self._on_update(params["update"])
        elif method == "session/request_permission":
            self._on_permission(params, request)
        elif request is not None:
            self._rpc.refuse(request)

    def _on_update(self, update: Json) -> None:
        match update["sessionUpdate"]:
            case "agent_message_chunk" if update["content"]["type"] == "text":
                self._on_words(update)
            case "agent_thought_chunk" | "plan":
                self._waits.clear()
                self.emit(events.Text(""))
            case "tool_call" | "tool_call_update":
                self._on_tool_call(update)
            case "usage_update":
                self._note_context_size(update["used"])
                self._on_usage(update)

    def _on_words(self, chunk: Json) -> None:
        text = chunk["content"]["text"]
        if not isinstance(text, str):
            raise TypeError("the text is no string")
        self._waits.clear()
        if dig(chunk, "_meta", "parentToolCallId"):  # A subagent speaks.
            self.emit(events.Text(""))
            return
        self._messages.setdefault(chunk.get("messageId"), []).append(text)
        self.emit(events.Text(text))

    def _on_tool_call(self, change: Json) -> Json:
        id = change["toolCallId"]
        is_new = id not in self._calls and change.get("sessionUpdate") != "tool_call_update"
        call = self._calls.update(change)
        if is_new:
            self._waits.clear()
            self._has_called_tools = True
            self._forget_words()
        if is_new or id in self._drafts:
            # A pending call's arguments may be still on their way, unless permission is asked.
            is_draft = call.get("status") == "pending" and "sessionUpdate" in change
            self._drafts.discard(id)
            if is_draft:
                self._drafts.add(id)
            what = tool_calls.label(call), tool_calls.action(call)
            self.emit(events.ToolCall(id, *what, is_draft=is_draft))
        if id not in self._calls:
            self.emit(events.ToolResult(id))
        return call

    def _forget_words(self) -> None:
        """Notes that what has been said so far is not the final message."""
        self._messages.clear()

    def _on_permission(self, params: Json, request: Any) -> None:
        call = self._on_tool_call(params["toolCall"])
        options = {option["kind"]: option["optionId"] for option in params["options"]}
        self._unanswered[request] = call["toolCallId"]

        def answer(decision: Decision) -> None:
            # Never `allow_always`, which would outlast the turn in the agent's settings.
            kind = "allow_once" if decision.allowed else "reject_once"
            self._answer_permission(request, options.get(kind))

        if tool_calls.is_mail_tool(call) or self._role_allows(params["toolCall"]):
            answer(Decision(allowed=True))
        else:
            asked = tool_calls.label(call), tool_calls.action(call)
            self.emit(events.PermissionRequest(*asked, answer))

    def _role_allows(self, call: Json) -> bool:
        """Whether `may_run` or `may_edit` grants the call, as it is described in the request."""
        return False

    def _answer_permission(self, request: Any, option: str | None) -> None:
        if self._unanswered.pop(request, None) is None:
            return
        selected = {"outcome": "selected", "optionId": option}
        outcome = {"outcome": "cancelled"} if option is None else selected
        self._rpc.respond(request, {"outcome": outcome})

    def _note_context_size(self, tokens: int) -> None:
        """The protocol has no message for a compaction, but only that makes a context smaller."""
        if tokens < self._context_size:
            self.emit(events.Compaction())
        self._context_size = tokens

    def _on_usage(self, update: Json) -> None:
        """Reports what has been added to the session's running totals."""
        if (tokens := dig(update, "cumulativeUsage", "totalTokens")) is not None:
            self._count(Usage(max(int(tokens) - self._total.tokens, 0)))
        if dig(update, "cost", "currency") == "USD":
            added = Usage(0, max(float(update["cost"]["amount"]) - (self._total.usd or 0), 0))
            self._total += added
            self.emit(added)

    def _count(self, used: Usage) -> None:
        self._has_counted = True
        self._total += used
        self.emit(used)

    def _on_response(self, answered: Future[Any]) -> None:
        try:
            end = self._ending(answered.result())
        except RpcError as error:
            end = End(error=self._failure(error))
        except Ended:
            return
        except _MALFORMED as error:
            self.emit(events.Closed(_malformed(error)))
            return
        self._finish(end)

    def _ending(self, response: Json) -> End:
        """How the turn has ended, by the agent's answer to the prompt."""
        if not self._has_counted and (tokens := dig(response, "usage", "totalTokens")):
            self._count(Usage(int(tokens)))
        if fault := _NO_ANSWER[response["stopReason"]]:
            return self._no_answer(fault)
        return End(self._words())

    def _words(self) -> str:
        return "\n\n".join("".join(chunks) for chunks in self._messages.values()).strip()

    def _no_answer(self, fault: str) -> End:
        return End(error=failure(self._launch.title, fault, is_outage=False))

    def _failure(self, error: RpcError) -> TurnFailed:
        # Gemini CLI gives its model's HTTP status as the code.
        status = error.code if error.code in range(400, 600) else None
        is_outage = True if error.code in _OUTAGE_CODES else None
        return failure(self._launch.title, _words_of(error), is_outage=is_outage, status=status)

    def _finish(self, end: End) -> None:
        """Reports the turn's end. A subclass that knows more may put that off, or change it."""
        self.emit(end)


class AcpDriver(Driver):
    """Starts one process for each session, so that its shell has the session's secret."""

    takes_brief = False
    retries_in_silence = True
    session_type: ClassVar[type[AcpSession]] = AcpSession

    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    def session(self, spec: SessionSpec, emit: Emit) -> Session:
        """A session that is not open yet."""
        return self.session_type(self.launch, spec, emit)


def _pairs(values: Mapping[str, str]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in values.items()]


def _words_of(error: RpcError) -> str:
    details = dig(error.data, "details") or dig(error.data, "message")
    return f"{error}: {details}" if details else str(error)


def _malformed(error: Exception) -> str:
    return f"Its answer is not as ACP defines it ({type(error).__name__}: {error})."
