"""One run of an ACP agent: open a session that has the mail tools, prompt it, and wind up."""

from __future__ import annotations

import asyncio
import contextlib
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import acp
from acp import schema
from acp.connection import Connection
from pydantic import BaseModel

from agentpost import __version__
from agentpost.errors import excerpt
from agentpost.hosts import prompt
from agentpost.hosts.acp import tool_calls
from agentpost.hosts.acp.pipes import Pipes
from agentpost.hosts.acp.tool_calls import Json
from agentpost.hosts.acp.transcript import Transcript
from agentpost.hosts.failures import OUT_OF_TOKENS, failure
from agentpost.hosts.host import SessionLost
from agentpost.hosts.program import TurnFailed
from agentpost.hosts.turn import Turn, Usage
from agentpost.worker.approvals import Decision

START = 90.0
"""Seconds in which an agent must have opened its session."""
JUNK = 15.0
"""Seconds for which a program that has printed something else may still turn out to speak ACP."""
TOOLS = 20.0
"""Seconds after that in which it must have listed the mail tools."""
SILENCE = 600.0
"""Seconds for which it may send nothing, unless one of its tools runs."""

_POLL = 0.05
_EXIT = 1.0
_REMINDERS = 3
# The protocol's codes for a login that is needed, a quota that is used up, and an overload.
_OUTAGE_CODES = (-32000, -32003, -32004)
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)
_NO_ANSWER = {
    "max_tokens": OUT_OF_TOKENS,
    "max_turn_requests": "It stopped a turn that made too many requests, or went in circles.",
    "refusal": "The model refused to go on.",
    "cancelled": "It cancelled the turn.",
}


class _Broken(Exception):
    """The agent does not keep to the protocol, or not in time."""


@dataclass(frozen=True)
class Setup:
    """What a host gives a conversation. `server` starts the mail tools."""

    title: str
    folder: str
    server: Json
    without_tools: str
    triggers: prompt.Triggers
    takes_cancel: bool
    transcript: Transcript
    decide: Callable[[str, dict[str, object], threading.Event], Decision]
    on_total: Callable[[str, Usage], None]


class Conversation:
    """The conversation of `turn`. One with no prompt ends once the session has the tools."""

    def __init__(self, setup: Setup, turn: Turn) -> None:
        self._setup, self._turn, self._transcript = setup, turn, setup.transcript
        self._session: str | None = None  # from the prompt on; before it, history is replayed
        self._heard = time.monotonic()
        self._refusals: list[str] = []
        self._over = threading.Event()
        self._malformed = ""
        self._outcome: str | BaseException = ConnectionError()

    def talk(self, process: subprocess.Popen[bytes], ending: threading.Event) -> None:
        """Holds the conversation with a running agent, until `ending` is set at the latest."""
        try:
            asyncio.run(self._supervise(process, ending))
        except Exception as error:
            self._outcome = error
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT)  # It may still be writing its history.

    def answer(self, status: int, log: str) -> str:
        """The model's last words, given how the program ended and its standard error."""
        outcome, title = self._outcome, self._setup.title
        if isinstance(outcome, str):
            return outcome
        said = " ".join(log[-4000:].split())[-300:]
        said = said and f" It said: {said}"
        if isinstance(outcome, _Broken):
            raise failure(title, f"{outcome}{said}", is_outage=True)
        if isinstance(outcome, ConnectionError):
            words = f"It ended with status {status} before it had answered.{self._junk()}{said}"
            raise failure(title, words, began=self._transcript.has_begun)
        raise self._failure(outcome) if isinstance(outcome, acp.RequestError) else outcome

    def _failure(self, error: acp.RequestError) -> TurnFailed:
        details = tool_calls.dig(error.data, "details") or tool_calls.dig(error.data, "message")
        words = f"{error}: {details}" if details else str(error)
        # Gemini CLI gives its model's HTTP status as the code.
        status = error.code if error.code in range(400, 600) else None
        is_outage = error.code in _OUTAGE_CODES or None
        began = self._session is not None
        return failure(self._setup.title, words, began=began, is_outage=is_outage, status=status)

    async def _supervise(self, process: subprocess.Popen[bytes], ending: threading.Event) -> None:
        assert process.stdin and process.stdout
        self._pipes = Pipes(process.stdin, process.stdout)
        async with Connection(self._handle, self._pipes) as self._agent:
            work = asyncio.create_task(self._converse())
            try:
                await self._watch(work, process, ending)
            finally:
                self._over.set()
                if not work.done() and self._session and self._setup.takes_cancel:
                    cancel = schema.CancelNotification(session_id=self._session)
                    await self._agent.send_notification("session/cancel", _json(cancel))
                    await asyncio.wait([work], timeout=_EXIT)
                work.cancel()
                await asyncio.gather(work, return_exceptions=True)

    async def _watch(
        self, work: asyncio.Task[str], process: subprocess.Popen[bytes], ending: threading.Event
    ) -> None:
        began = clean = alive = time.monotonic()
        while not ending.is_set():
            await asyncio.wait([work], timeout=_POLL)
            now = time.monotonic()
            if self._pipes.is_garbled or self._malformed:
                raise _Broken(self._malformed or self._junk().strip())
            if work.done():
                self._outcome = work.result()
                return
            if self._pipes.has_spoken or not self._pipes.junk:
                clean = now
            if process.poll() is None:
                alive = now
            if now - alive > _EXIT:  # Something that it has left behind keeps its output open.
                raise ConnectionError
            if now - clean > JUNK:
                raise _Broken(f"It does not answer.{self._junk()}")
            if self._session is None and now - began > START:
                raise _Broken(f"It opened no session in {START:g} s.{self._junk()}")
            if self._session and now - self._heard > SILENCE and not self._transcript.runs_a_tool():
                raise _Broken(f"It has sent nothing for {SILENCE:g} s.{self._junk()}")

    def _junk(self) -> str:
        return self._pipes.junk and f" It printed {self._pipes.junk}, which is not ACP."

    async def _converse(self) -> str:
        try:
            session = await self._open()
            await self._await_tools()
            if not self._turn.prompt:
                return ""
            await asyncio.to_thread(self._turn.goes_on_in, session)
            self._session = session
            return await self._last_words(session)
        except _MALFORMED as error:
            raise _Broken(f"Its answer is not as ACP defines it ({_brief(error)}).") from None

    async def _open(self) -> str:
        client = schema.Implementation(name="agentpost", version=__version__)
        hello = schema.InitializeRequest(
            protocol_version=acp.PROTOCOL_VERSION,
            client_capabilities=schema.ClientCapabilities(),
            client_info=client,
        )
        agent = schema.InitializeResponse.model_validate(await self._ask("initialize", hello))
        if agent.protocol_version != acp.PROTOCOL_VERSION:
            raise _Broken(f"It speaks ACP {agent.protocol_version}, not {acp.PROTOCOL_VERSION}.")
        server = self._setup.server
        variables = server.get("env", {}) | self._turn.woken.variables()
        tools = schema.McpServerStdio(
            name=tool_calls.SERVER,
            command=server["command"],
            args=server["args"],
            env=[schema.EnvVariable(name=name, value=value) for name, value in variables.items()],
        )
        place: Json = {"cwd": self._setup.folder, "mcp_servers": [tools]}
        if self._turn.session is None:
            opened = await self._ask("session/new", schema.NewSessionRequest(**place))
            return schema.NewSessionResponse.model_validate(opened).session_id
        await self._resume(agent.agent_capabilities, place | {"session_id": self._turn.session})
        return self._turn.session

    async def _resume(self, can: schema.AgentCapabilities | None, place: Json) -> None:
        try:
            if can and can.session_capabilities and can.session_capabilities.resume is not None:
                await self._ask("session/resume", schema.ResumeSessionRequest(**place))
            elif can and can.load_session:
                await self._ask("session/load", schema.LoadSessionRequest(**place))
            else:
                raise SessionLost("It cannot resume a session.")
        except acp.RequestError as error:
            # Few agents have a code for a lost session. If the fault is another, the new session
            # fails too, and the thread keeps its old one.
            if error.code in _OUTAGE_CODES:
                raise
            raise SessionLost(str(error)) from None

    async def _await_tools(self) -> None:
        """An agent whose MCP server fails opens the session all the same, and does not say so."""
        give_up = time.monotonic() + TOOLS
        while not self._turn.woken.has_tools():
            if time.monotonic() > give_up:
                raise _Broken(f"It started without the mail tools. {self._setup.without_tools}")
            await asyncio.sleep(_POLL)

    async def _last_words(self, session: str) -> str:
        """Some agents end their turn at a refused tool call, and the model has had no say."""
        text, transcript = self._turn.prompt, self._transcript
        for reminders in range(_REMINDERS + 1):
            self._refusals.clear()
            self._heard = time.monotonic()
            block = schema.TextContentBlock(type="text", text=text)
            request = schema.PromptRequest(session_id=session, prompt=[block])
            response = await self._ask("session/prompt", request)
            self._record(transcript.end, response)
            reason = schema.PromptResponse.model_validate(response).stop_reason
            if fault := _NO_ANSWER.get(reason) or transcript.fault():
                raise failure(self._setup.title, fault, is_outage=False)
            if words := transcript.words():
                return words
            if self._over.is_set() or (reminders and not self._refusals):
                break
            text = prompt.reminder(self._refusals, self._setup.triggers)
        raise failure(self._setup.title, "The turn ended with no final message.", is_outage=False)

    async def _ask(self, method: str, request: BaseModel) -> Any:
        return await self._agent.send_request(method, _json(request))

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Any:
        """Updates are read as they came, since the SDK's models drop what agents add to them."""
        try:
            if method == "session/request_permission":
                return await self._permit(params)
            if method == "session/update" and self._session:
                self._heard = time.monotonic()
                if params["sessionId"] == self._session:
                    self._record(self._transcript.take, params["update"])
        except _MALFORMED as error:
            self._malformed = f"Its {method} is not as ACP defines it ({_brief(error)})."
        if not is_notification:
            raise acp.RequestError.method_not_found(method)
        return None

    def _record(self, take: Callable[[Json], None], news: Json) -> None:
        before = self._transcript.total
        take(news)
        if self._session and (total := self._transcript.total) and total != before:
            self._setup.on_total(self._session, total)

    async def _permit(self, params: Json) -> schema.RequestPermissionResponse:
        """Grants a call once at most: `always` would outlast the turn in the agent's settings."""
        options = schema.RequestPermissionRequest.model_validate(params).options
        call = self._transcript.tool_call(params["toolCall"])
        wanted = "allow_once"
        if not tool_calls.is_mail_tool(call):
            asked = tool_calls.label(call), tool_calls.action(call)
            decision = await asyncio.to_thread(self._setup.decide, *asked, self._over)
            self._heard = time.monotonic()
            if not decision.allowed:
                wanted = "reject_once"
                self._refusals.append(decision.reason)
        chosen = next((option for option in options if option.kind == wanted), None)
        if chosen is None or self._over.is_set():
            return schema.RequestPermissionResponse(
                outcome=schema.DeniedOutcome(outcome="cancelled")
            )
        outcome = schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
        return schema.RequestPermissionResponse(outcome=outcome)


def _json(message: BaseModel) -> Json:
    return message.model_dump(mode="json", by_alias=True, exclude_none=True, exclude_unset=True)


def _brief(error: Exception) -> str:
    return excerpt(" ".join(f"{type(error).__name__}: {error}".split()), 160)
