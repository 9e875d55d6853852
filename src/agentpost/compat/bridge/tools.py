"""OpenClaw's session tools, if a program injects them. They deliver; the post office records."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from agentpost.compat.bridge.agent_client import AgentClient
from agentpost.compat.bridge.errors import BridgeError, BridgeErrorCode
from agentpost.compat.bridge.outgoing import Outgoing, log
from agentpost.compat.bridge.results import MessageInfo, SendResult
from agentpost.extensions.bridge.tracked_mail import SendOutcome, record_carriage
from agentpost.office.values import headers, validation

Tool = Callable[..., Awaitable[Any]]

_CODES = {"timeout": BridgeErrorCode.TIMEOUT, "forbidden": BridgeErrorCode.PERMISSION_DENIED}


@dataclass(frozen=True)
class Tools:
    """The injected tools. Where one is None, the post office does its job."""

    send: Tool | None = None
    history: Tool | None = None
    sessions: Tool | None = None

    async def carry(self, client: AgentClient, id: str, mail: Outgoing, pause: float) -> SendResult:
        """Send the recorded message `id`, once, and record what comes of it."""
        try:
            result = await self._exchange(mail, pause)
        except BridgeError as error:
            await _record(client, id, "failed", error.message)
            raise
        except asyncio.CancelledError:
            await _record(client, id, "timeout", "Its sender stopped waiting.")
            raise
        result.session_key = result.session_key or mail.session_key
        result.run_id = str(result.run_id or id)
        if isinstance(result.reply, str):
            result.reply = headers.attested(result.reply, mail.target)
        if result.error:
            outcome: SendOutcome = "timeout" if result.status == "timeout" else "failed"
            await _record(client, id, outcome, result.error.message, result.run_id)
        else:
            outcome = "answered" if mail.timeout else "accepted"
            await _record(client, id, outcome, str(result.reply or ""), result.run_id)
        return result

    async def transcript(self, session_key: str, limit: int, tools: bool) -> list[dict[str, Any]]:
        """Return the latest messages of a session."""
        found = await _call(self.history, sessionKey=session_key, limit=limit, includeTools=tools)
        return list(found.get("messages") or [])

    async def active_sessions(self, minutes: int) -> list[dict[str, Any]]:
        """List the sessions that were used lately."""
        return list((await _call(self.sessions, activeMinutes=minutes)).get("sessions") or [])

    async def _exchange(self, mail: Outgoing, pause: float) -> SendResult:
        began = time.time()
        said = await self._send(mail, pause)
        result = SendResult.from_dict(said)
        if result.status == "timeout" and self.history:
            # In place of asking again, look for the answer for as long as that would have taken.
            retries = mail.tries - 1
            until = time.time() + (time.time() - began) * retries + pause * (2**retries - 1)
            while result.status == "timeout" and (left := until - time.time()) > 0:
                await asyncio.sleep(min(max(pause, 0.1), left))
                if late := await self._late_answer(mail, began):
                    result.status, result.reply = "ok", late
        if result.status in ("ok", "accepted", "no_reply"):
            result.status = "ok"
            return result
        fault = f"sessions_send to {mail.target}: {result.status}. {said.get('error') or ''}"
        code = _CODES.get(result.status, BridgeErrorCode.UNKNOWN_ERROR)
        if code is BridgeErrorCode.TIMEOUT:
            fault += " Do not send it again: it may still be answered in that session."
        else:
            result.status = "error"
        result.error = BridgeError(code, " ".join(fault.split()), {"run_id": result.run_id})
        return result

    async def _send(self, mail: Outgoing, pause: float) -> dict[str, Any]:
        arguments = {"sessionKey": mail.session_key, "message": mail.text}
        failures = 0
        while True:
            try:
                return await _call(self.send, **arguments, timeoutSeconds=mail.timeout)
            except BridgeError as error:
                failures += 1
                # Only a refused connection proves that the question did not arrive.
                if failures == mail.tries or not isinstance(
                    error.__cause__, ConnectionRefusedError
                ):
                    raise
            await asyncio.sleep(pause * 2 ** (failures - 1))

    async def _late_answer(self, mail: Outgoing, since: float) -> str | None:
        try:
            transcript = await self.transcript(mail.session_key, 20, False)
        except BridgeError:
            return None
        answer, asked = None, False
        for raw in transcript:
            said = MessageInfo.from_dict(raw)
            if said.role == "user":
                # OpenClaw counts milliseconds, and other sources seconds.
                at = said.timestamp if isinstance(said.timestamp, int | float) else 0
                earlier = 0 < (at / 1000 if at > 1e11 else at) < since - 1
                asked = mail.text.strip() in said.content and not earlier
                answer = None if asked else answer
            elif asked and said.role == "assistant" and raw.get("stopReason") != "toolUse":
                answer = answer or said.content
        return answer


async def _call(tool: Tool | None, **arguments: object) -> dict[str, Any]:
    assert tool is not None
    try:
        return dict(await tool(**arguments))
    except BridgeError:
        raise
    except Exception as error:
        fault = f"An injected tool failed: {type(error).__name__}: {error}"
        raise BridgeError(BridgeErrorCode.NETWORK_ERROR, fault, {"params": arguments}) from error


async def _record(
    client: AgentClient, id: str, outcome: SendOutcome, text: str, run_id: str = ""
) -> None:
    """Record the outcome of a send. If that fails, the caller still gets its answer."""
    try:
        try:
            await client.run(record_carriage, id, outcome, text, run_id[:500])
        except BridgeError:
            await client.run(record_carriage, id, outcome, validation.note(text), run_id[:500])
    except BridgeError as error:
        log.warning("What came of message %s was not recorded: %s", id, error.message)
