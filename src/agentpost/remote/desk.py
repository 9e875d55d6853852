"""The desk for a server. Each operation is a request, which is retried until it is answered."""

from __future__ import annotations

import contextlib
import copy
import time
from collections.abc import Callable
from typing import Any, Concatenate, Self, cast
from urllib.parse import quote

from agentpost.errors import Invalid
from agentpost.office.agents import tokens
from agentpost.office.desk.protocol import P, R, W
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values.marks import SEPARATOR, joined, read
from agentpost.remote import paging, wire
from agentpost.remote.call import Call
from agentpost.remote.retry_policy import FAILURES, RetryPolicy
from agentpost.remote.transport import Transport

_SILENCE = 60.0
"""How long the server may take beyond a wait. It may queue for a busy store."""
_WITHDRAWAL = 5.0


class RemoteDesk:
    """A `Desk` that works over HTTP. Unless it is given a name, it speaks as the token's agent."""

    retry_for = 15.0
    """Seconds for which a call is tried again, which is enough for a server to restart."""

    def __init__(self, url: str, token: str | None) -> None:
        self._transport = Transport(url)
        self._token, _, self._marks = (token or "").strip().partition(SEPARATOR)
        self._marks = joined(*(mark.text for mark in read(self._marks)))
        self._agent: str | None = None

    def __repr__(self) -> str:
        return f"<RemoteDesk at {self.location}>"

    @property
    def location(self) -> str:
        """The server's URL."""
        return self._transport.location

    def speaking_as(self, agent: str | None) -> Self:
        """Return a desk for another agent.

        The server refuses it unless the token may be that agent.
        """
        desk = copy.copy(self)
        desk._agent = agent
        return desk

    def marked(self, marks: str) -> Self:
        """Return a desk that also sends these marks, after its token."""
        desk = copy.copy(self)
        desk._marks = joined(self._marks, marks)
        return desk

    def call(
        self, operation: Callable[Concatenate[Transaction, P], R], /, *a: P.args, **k: P.kwargs
    ) -> R:
        """Run an operation once, however often its request has to be sent."""
        try:
            return cast(R, self._call(operation, *a, **k))
        except Invalid as refusal:
            return cast(R, paging.in_pages(self._call, refusal, operation, *a, **k))

    def _call(self, operation: Callable[..., Any], /, *a: Any, **k: Any) -> Any:
        return self._complete(Call(operation, self._headers(), *a, **k), None)

    def wait(
        self,
        operation: Callable[Concatenate[Transaction, P], W],
        seconds: float,
        /,
        *a: P.args,
        **k: P.kwargs,
    ) -> W:
        """Wait by a series of long polls. An outage is an error only if it outlasts the wait."""
        call, deadline = Call(operation, self._headers(), *a, **k), time.monotonic() + seconds
        while True:
            outcome: W = self._complete(call, deadline)
            if outcome.ready or time.monotonic() >= deadline:
                return outcome
            call.renew_id()

    async def wait_async(
        self,
        operation: Callable[Concatenate[Transaction, P], W],
        seconds: float,
        /,
        *a: P.args,
        **k: P.kwargs,
    ) -> W:
        """Wait as `wait` does. If it is cancelled, the server gives back what was claimed."""
        call, deadline = Call(operation, self._headers(), *a, **k), time.monotonic() + seconds
        while True:
            outcome: W = await self._complete_async(call, deadline)
            if outcome.ready or time.monotonic() >= deadline:
                return outcome
            call.renew_id()

    def close(self) -> None:
        """Close the connections."""
        self._transport.close()

    def _headers(self) -> dict[str, str]:
        # This refuses what is not a token, and so may be another secret.
        tokens.digest_of(self._token)
        headers = {"Authorization": f"Bearer {joined(self._token, self._marks)}"}
        if self._agent is not None:
            headers[wire.AGENT] = quote(str(self._agent)[:200] or " ", safe="", errors="replace")
        return headers

    def _complete(self, call: Call, deadline: float | None) -> Any:
        policy = RetryPolicy(self._transport, self.retry_for, deadline)
        try:
            while True:
                wait = policy.next_poll()
                try:
                    response = self._transport.exchange(call.request(wait), wait + _SILENCE)
                    return call.result(response, self.location)
                except FAILURES as failure:
                    pause = policy.pause_after(failure, call)
                time.sleep(pause)
        except (KeyboardInterrupt, SystemExit):
            self._withdraw(call)
            raise

    async def _complete_async(self, call: Call, deadline: float | None) -> Any:
        import asyncio

        from agentpost.office.desk.threads import to_the_end

        policy, exchange = RetryPolicy(self._transport, 0, deadline), self._transport.exchange_async
        try:
            while True:
                wait = policy.next_poll()
                try:
                    response = await exchange(call.request(wait), wait + _SILENCE)
                    return call.result(response, self.location)
                except FAILURES as failure:
                    pause = policy.pause_after(failure, call)
                await asyncio.sleep(pause)
        except asyncio.CancelledError:
            await to_the_end(lambda: self._withdraw(call))
            raise

    def _withdraw(self, call: Call) -> None:
        """Have the server give back mail that is on its way here. Failing that, its lease will."""
        if call.operation.waits == "mail":
            with contextlib.suppress(*FAILURES):
                self._transport.exchange(call.withdrawal(), _WITHDRAWAL)
